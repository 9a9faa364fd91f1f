"""Settings of object segmentation."""

import math
from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting


@dataclass(frozen=True)
class ObjectSettings(Settings):
    up: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0),
        "Roughly which way is up in the cloud's frame, to tell floors from walls; zeros work it out.",
        length=3,
    )


@dataclass(frozen=True)
class TableSettings(Settings):
    pose: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        "Of the cloud's frame in the readings' frame: x y z in m, then qx qy qz qw. For table and JSON.",
        length=7,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(math.hypot(*self.pose[3:]) - 1) > 0.05:
            raise InputError(f"pose ends in {self.pose[3:]}; give a unit quaternion, as qx qy qz qw")
