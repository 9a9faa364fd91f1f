"""Settings of the locator."""

import re
from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting
from plume_locator.core.conventions import MAX_ROBOTS, corners


@dataclass(frozen=True)
class LocatorSettings(Settings):
    bounds: tuple[float, ...] = setting(
        (),
        "The box to search and stay in, in the search frame: x, y, z of its low corner, then of its high "
        "corner. No search starts without it.",
        unit="m",
    )
    robot_names: tuple[str, ...] = setting(
        (), "A team's namespaces, under the locator's. Empty: one robot, in the locator's own."
    )
    autostart: bool = setting(False, "Start a search at once, without waiting to be asked.")
    passive: bool = setting(False, "Only estimate the source from the samples heard; publish no waypoints.")
    flying: bool = setting(False, "The platform reaches any height, so waypoints are 3D.")
    own_follower: bool = setting(
        False, "Your own node drives to each `waypoint`. Arrival is then judged from the samples' positions."
    )
    arrival_radius_m: float = setting(
        0.3, "With `own_follower`, how near a waypoint counts as there.", unit="m", low=0.01, high=20
    )
    use_map: bool = setting(True, "Search with the floor plan on `map`, if anything publishes it.")
    use_objects: bool = setting(True, "Take what `cloud_segmenter/objects` shows for candidates.")
    silence_timeout_s: float = setting(
        3.0,
        "The search waits when samples or the follower stay silent this long.",
        unit="s",
        low=0.5,
        high=60,
    )
    restart_of_s: float = setting(
        0.0,
        "For the launch file to set when it restarts a crashed locator: the Unix time at which that one "
        "started. Only a mission cut off since then drives on unasked.",
        unit="s",
        low=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        corners("bounds", self.bounds)
        check_robot_names(self.robot_names)

    @property
    def namespaces(self) -> tuple[str, ...]:
        """Each robot's, under the locator's."""
        return self.robot_names or ("",)


def check_robot_names(names: tuple[str, ...]) -> None:
    is_valid = all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in names)
    if not is_valid or len(set(names)) < len(names) or len(names) > MAX_ROBOTS:
        raise InputError(
            f"the robots are named {', '.join(names[: MAX_ROBOTS + 1])}; give up to {MAX_ROBOTS} different "
            "names, each a letter and then letters, digits or underscores"
        )


def numbered_robots(count: int) -> tuple[str, ...]:
    """Names for the robots of a simulation or a replay."""
    return tuple(f"robot{number}" for number in range(count))
