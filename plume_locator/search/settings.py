"""Settings of a search."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

STRATEGIES = ("informative", "posterior", "paper", "raster", "surge_cast")


@dataclass(frozen=True)
class SearchSettings(Settings):
    strategy: str = setting(
        "informative", "How waypoints are chosen. `posterior` is `informative`.", choices=STRATEGIES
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
