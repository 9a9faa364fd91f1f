"""Decodes ROS messages, whether rclpy's or from a bag. Each kind is told by its fields."""

from typing import Any

import numpy as np

from plume_locator.core.area import Area
from plume_locator.core.conventions import Bounds, Point
from plume_locator.core.stream import Reading, Wind
from plume_locator.placing.geometry import Transform, from_pose
from plume_locator.placing.pairing import Sampler
from plume_locator.recording.olfaction import gas_sensor_ppm, gas_sensors
from plume_locator.search.wind import downwind_vector

_NUMBERS = ("Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)))
NUMBER_KINDS = tuple(f"std_msgs/msg/{name}{array}" for name in _NUMBERS for array in ("", "MultiArray"))
GAS = "plume_interfaces/msg/Gas"
GAS_SENSOR, GAS_SENSOR_ARRAY = "olfaction_msgs/msg/GasSensor", "olfaction_msgs/msg/GasSensorArray"
GAS_KINDS = (GAS, GAS_SENSOR, GAS_SENSOR_ARRAY, *NUMBER_KINDS)
_MOVING_M_S = 0.02


def xyz(point: Any) -> Point:
    return point.x, point.y, point.z


def bounds_of(status: Any) -> Bounds | None:
    low_m, high_m = xyz(status.bounds_min), xyz(status.bounds_max)
    return None if low_m == high_m else (low_m, high_m)


def placed_readings(t_s: float, samples: Any, robot: int = 0) -> list[Reading]:
    """Those of a Samples message, finite or not."""
    columns = map(xyz, samples.position), samples.ppm.tolist(), samples.sensor.tolist(), _saturated(samples)
    return [Reading(t_s, *row)._replace(robot=robot) for row in zip(*columns, strict=False)]


def placed_wind(t_s: float, message: Any, robot: int = 0) -> Wind:
    return Wind(t_s, (message.vector.x, message.vector.y), robot)


def checked_area(message: Any) -> Area:
    """Of an Area message or a SearchArea goal."""
    polygons = message.polygon, *message.keep_out
    first, *rest = ([(corner.x, corner.y) for corner in each.points] for each in polygons)
    return Area.checked(first, rest)


def add_pose(sampler: Sampler, t_s: float, message: Any) -> Transform | None:
    """Takes an Odometry, a PoseStamped or a PoseWithCovarianceStamped. Returns as `Sampler.add_pose`."""
    pose = from_pose(getattr(message.pose, "pose", message.pose))
    moving = hasattr(message, "twist") and abs(message.twist.twist.linear.x) > _MOVING_M_S
    base = getattr(message, "child_frame_id", "base_link")
    return sampler.add_pose(t_s, pose, _frame(message), base.lstrip("/"), moving)


def add_gas(sampler: Sampler, t_s: float, message: Any, first_sensor: int = 0) -> None:
    """Takes any of GAS_KINDS."""
    if hasattr(message, "data"):
        values = np.atleast_1d(message.data).tolist()
        sampler.add_gas(t_s, values, [False] * len(values), first_sensor)
    elif not hasattr(message, "ppm"):
        for sensor, reading in enumerate(gas_sensors(message), first_sensor):
            ppm, saturated = gas_sensor_ppm(reading)
            sampler.add_gas(t_s, [ppm], [saturated], sensor, _frame(reading) or _frame(message))
    elif message.warming_up:
        sampler.events["readings while warming up"] += 1
    else:
        sampler.add_gas(t_s, message.ppm.tolist(), _saturated(message), first_sensor)


def sensor_count(message: Any) -> int:
    """Of any of GAS_KINDS."""
    if hasattr(message, "data"):
        return np.size(message.data)
    return len(message.ppm if hasattr(message, "ppm") else gas_sensors(message))


def add_wind(sampler: Sampler, t_s: float, message: Any, convention: str) -> None:
    """Takes a Vector3Stamped, or an Anemometer whose direction means `convention`."""
    if hasattr(message, "vector"):
        downwind_m_s = message.vector.x, message.vector.y
    else:
        downwind_m_s = tuple(downwind_vector(message.wind_speed, message.wind_direction, convention))
    sampler.add_wind(t_s, downwind_m_s, _frame(message))


def _frame(message: Any) -> str:
    return message.header.frame_id.lstrip("/")  # as ROS 1 wrote them


def _saturated(message: Any) -> list[bool]:
    return list(map(bool, message.saturated)) or [False] * len(message.ppm)
