"""Settings of a search."""

import re
from dataclasses import dataclass
from importlib.metadata import entry_points

from plume_common.errors import InputError
from plume_common.settings import Settings, setting

#: Where each lies in `search.strategies`.
STRATEGIES = {
    "informative": "informative:Informative",
    "posterior": "informative:Informative",
    "paper": "paper:Paper",
    "infotaxis": "infotaxis:Infotaxis",
    "raster": "raster:Raster",
    "surge_cast": "surge_cast:SurgeCast",
}
ENTRY_POINT_GROUP = "plume_locator.strategies"


def strategy_path(name: str) -> str:
    """The `module:Class` that a name stands for. Nothing is imported."""
    if name in STRATEGIES:
        return f"plume_locator.search.strategies.{STRATEGIES[name]}"
    if re.fullmatch(r"\w+(\.\w+)*(?<!\.py):\w+(\.\w+)*", name):
        return name
    installed = entry_points(group=ENTRY_POINT_GROUP)
    paths = sorted({entry.value for entry in installed if entry.name == name})
    if len(paths) > 1:
        raise InputError(f"several packages offer the strategy {name}; set it to {' or '.join(paths)}")
    if not paths:
        known = ", ".join([*STRATEGIES, *sorted(installed.names)])
        raise InputError(
            f"strategy is {name!r}; set it to one of {known}, or to my_module:MyClass for my_module.py"
        )
    return paths[0]


@dataclass(frozen=True)
class SearchSettings(Settings):
    strategy: str = setting(
        "informative",
        f"How waypoints are chosen: one of {', '.join(STRATEGIES)}, an installed plug-in's name, or "
        "`my_module:MyClass`. `posterior` is `informative`.",
    )
    seed: int = setting(0, "The same seed and readings give the same search.", low=0, high=2**32 - 1)
    time_budget_s: float = setting(
        600.0, "Reading time within which the search settles on a status.", unit="s", low=10, high=1e6
    )
    find_all: bool = setting(False, "Go on after the first leak, until the whole site is cleared.")
    speed_m_s: float = setting(0.3, "Travel speed that plans assume.", unit="m/s", low=0.01, high=20)
    robot_radius_m: float = setting(
        0.18, "Of the body that must fit through the floor plan.", unit="m", low=0.05, high=1
    )
    drift_share: float = setting(
        0.015,
        "Odometry's error over the distance driven, which the radius allows for; each 0.01 also stands for "
        "1° a minute. Not applied to a flyer, or to a robot that localises on a map.",
        low=0,
        high=0.5,
    )
    seeding: str = setting("density", "How fuzzy c-means is started.", choices=("density", "random"))
    assume_plume: bool = setting(False, "`paper` starts at once from the readings it has, as in its article.")

    def __post_init__(self) -> None:
        strategy_path(str(self.strategy))
        super().__post_init__()
