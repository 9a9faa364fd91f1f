"""The Kobuki's switches, and a check that its odometry follows the commands."""

import math
from typing import Literal

from plume_locator.motion.steering import Command, Pose, wrap_angle

KOBUKI_PACKAGE = "kobuki_ros_interfaces"

Kind = Literal["bumper", "cliff", "wheel_drop"]
Side = Literal["left", "centre", "right"]
Switch = tuple[Kind, Side]

#: The part of the body that each side's bumper and cliff sensor stand for.
ARCS_RAD: dict[Side, tuple[float, float]] = {
    "left": (math.radians(25), math.radians(80)),
    "centre": (math.radians(-25), math.radians(25)),
    "right": (math.radians(-80), math.radians(-25)),
}

#: Indexed by the number in an event message.
EVENT_SIDES: dict[Kind, tuple[Side, ...]] = {
    "bumper": ("left", "centre", "right"),
    "cliff": ("left", "centre", "right"),
    "wheel_drop": ("left", "right"),
}


def switches_in_mask(kind: Kind, mask: int) -> list[Switch]:
    """Read a bit mask of `sensors/core`, whose bits run the other way from the events' numbers."""
    return [(kind, side) for bit, side in enumerate(reversed(EVENT_SIDES[kind])) if mask >> bit & 1]


class StallCheck:
    """Notices a pose that stands still, under fresh stamps, while the robot is told to move."""

    _COMMANDED_M, _MOVED_M = 0.25, 0.01
    _COMMANDED_RAD, _MOVED_RAD = 1.5, 0.03

    def __init__(self) -> None:
        self._position_m, self._yaw_rad = (math.inf, math.inf), 0.0
        self._commanded_m = self._commanded_rad = 0.0

    def stalled(self, dt_s: float, pose: Pose, command: Command) -> bool:
        self._commanded_m += command[0] * dt_s
        self._commanded_rad += command[1] * dt_s
        if math.dist(pose[:2], self._position_m) > self._MOVED_M:
            self._position_m, self._commanded_m = pose[:2], 0.0
            self._commanded_rad = 0.0
        if abs(wrap_angle(pose[2] - self._yaw_rad)) > self._MOVED_RAD:
            self._yaw_rad, self._commanded_rad = pose[2], 0.0
        return abs(self._commanded_m) > self._COMMANDED_M or abs(self._commanded_rad) > self._COMMANDED_RAD
