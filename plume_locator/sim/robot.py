"""Platforms that take time to turn and drive."""

import math

from plume_locator.core.conventions import Point
from plume_locator.motion.steering import Pose
from plume_locator.sim.scenario import Scenario

# The Kobuki's own limits.
TOP_SPEED_M_S, TOP_TURN_RAD_S = 0.7, math.pi
ACCELERATION_M_S2, TURN_ACCELERATION_RAD_S2 = 0.5, 3.5

DISTANCE_ERROR = 0.01  # standard deviations: share of distance driven,
TURN_ERROR = 0.002  # share of angle turned,
GYRO_BIAS_RAD_S = math.radians(1) / 60  # and heading drift
SLIP_FACTOR = 3.0  # on all three, with the trouble "wheel_slip"


class GroundRobot:
    """A differential drive. `pose` is the truth; `odometry` starts equal to it."""

    def __init__(self, scenario: Scenario) -> None:
        self.pose: Pose = (scenario.start_m[0], scenario.start_m[1], scenario.start_yaw_rad)
        self.odometry: Pose = self.pose
        self.linear_m_s = self.angular_rad_s = 0.0
        drifts = scenario.settings.odometry_drift and scenario.given_plan is None
        errors = scenario.random("odometry").standard_normal(3) * drifts
        errors *= SLIP_FACTOR if "wheel_slip" in scenario.settings.troubles else 1
        self._distance_scale = 1 + DISTANCE_ERROR * float(errors[0])
        self._turn_scale = 1 + TURN_ERROR * float(errors[1])
        self._gyro_bias_rad_s = GYRO_BIAS_RAD_S * float(errors[2])

    @property
    def position_m(self) -> Point:
        return *self.pose[:2], 0.0

    @property
    def believed_m(self) -> Point:
        return *self.odometry[:2], 0.0

    def drive(self, linear_m_s: float, angular_rad_s: float, dt_s: float) -> None:
        linear_m_s, angular_rad_s = _clip(linear_m_s, TOP_SPEED_M_S), _clip(angular_rad_s, TOP_TURN_RAD_S)
        self.linear_m_s += _clip(linear_m_s - self.linear_m_s, ACCELERATION_M_S2 * dt_s)
        self.angular_rad_s += _clip(angular_rad_s - self.angular_rad_s, TURN_ACCELERATION_RAD_S2 * dt_s)
        distance_m, turn_rad = self.linear_m_s * dt_s, self.angular_rad_s * dt_s
        self.pose = _advance(self.pose, distance_m, turn_rad)
        sensed_turn_rad = turn_rad * self._turn_scale + self._gyro_bias_rad_s * dt_s
        self.odometry = _advance(self.odometry, distance_m * self._distance_scale, sensed_turn_rad)


class Flyer:
    """Moves in any direction, with limited acceleration and an exact pose."""

    def __init__(self, scenario: Scenario) -> None:
        self.position_m: Point = scenario.start_m
        self._velocity_m_s = [0.0, 0.0, 0.0]

    @property
    def believed_m(self) -> Point:
        return self.position_m

    def fly_towards(self, target_m: Point, speed_m_s: float, dt_s: float) -> None:
        rate_hz = speed_m_s / max(math.dist(target_m, self.position_m), speed_m_s * 0.5)
        wanted_m_s = [(to - at) * rate_hz for to, at in zip(target_m, self.position_m, strict=True)]
        share = min(1.0, ACCELERATION_M_S2 * dt_s / max(math.dist(wanted_m_s, self._velocity_m_s), 1e-9))
        self._velocity_m_s = [
            v + share * (w - v) for v, w in zip(self._velocity_m_s, wanted_m_s, strict=True)
        ]
        x, y, z = (at + v * dt_s for at, v in zip(self.position_m, self._velocity_m_s, strict=True))
        self.position_m = x, y, z


def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def _advance(pose: Pose, distance_m: float, turn_rad: float) -> Pose:
    x, y, yaw = pose
    heading_rad = yaw + turn_rad / 2
    return (
        x + distance_m * math.cos(heading_rad),
        y + distance_m * math.sin(heading_rad),
        math.remainder(yaw + turn_rad, math.tau),
    )
