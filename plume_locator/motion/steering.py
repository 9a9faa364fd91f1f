"""The steering law of a differential-drive robot."""

import math

Pose = tuple[float, float, float]  # x, y (m), yaw (rad)
Command = tuple[float, float]  # linear (m/s), angular (rad/s)

STOP: Command = (0.0, 0.0)

#: Facing further off than this, the robot turns on the spot; an arc would swing wide.
_TURN_ON_SPOT_RAD = 1.0
_TURN_GAIN_PER_S = 2.5
#: Slow down for the target, so that the tightest arc still passes through it.
_APPROACH_GAIN_PER_S = 1.5


def wrap_angle(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


def steer(
    pose_xy_yaw: Pose, target_xy: tuple[float, float], max_speed_m_s: float, max_turn_rad_s: float
) -> Command:
    """The command that leads to the target. It never reverses."""
    x, y, yaw = pose_xy_yaw
    east, north = target_xy[0] - x, target_xy[1] - y
    distance_m = math.hypot(east, north)
    if distance_m == 0.0:
        return STOP
    error_rad = wrap_angle(math.atan2(north, east) - yaw)
    angular = max(-max_turn_rad_s, min(max_turn_rad_s, _TURN_GAIN_PER_S * error_rad))
    alignment = max(0.0, 1.0 - (error_rad / _TURN_ON_SPOT_RAD) ** 2)
    return min(max_speed_m_s, _APPROACH_GAIN_PER_S * distance_m) * alignment, angular
