"""Builds messages. Every number goes through `float`: rclpy sends an int in a float field as garbage."""

import array
import importlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, TransformStamped, Vector3, Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from plume_interfaces.msg import Samples
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.stream import Reading, Wind
from plume_locator.placing.geometry import IDENTITY, Transform

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: For subscribing: it matches reliable and best-effort publishers alike.
BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


def optional_type(module: str, name: str) -> Any:
    """A message type such as ("tf2_msgs.msg", "TFMessage"), or None where its package is not installed."""
    try:
        return getattr(importlib.import_module(module), name)
    except ImportError:
        return None


def stamp(t_s: float) -> Time:
    # Whole seconds are split off first: `t_s * 1e9` would lose the last bit of a present-day time.
    carry, nanosec = divmod(round(t_s % 1 * 1e9), 10**9)
    return Time(sec=int(t_s // 1) + carry, nanosec=nanosec)


def point(position_m: Iterable[float]) -> Point:
    x, y, z = map(float, position_m)
    return Point(x=x, y=y, z=z)


def header_at(t_s: float, frame: str) -> Header:
    return Header(stamp=stamp(t_s), frame_id=frame)


def pose_message(pose: Transform) -> Pose:
    x, y, z, w = map(float, pose.rotation)
    return Pose(position=point(pose.position), orientation=Quaternion(x=x, y=y, z=z, w=w))


def pose_stamped(t_s: float, frame: str, pose: Transform) -> PoseStamped:
    return PoseStamped(header=header_at(t_s, frame), pose=pose_message(pose))


def wind_message(frame: str, wind: Wind) -> Vector3Stamped:
    u, v = map(float, wind.velocity_m_s)
    return Vector3Stamped(header=header_at(wind.t_s, frame), vector=Vector3(x=u, y=v))


def samples_message(frame: str, readings: Sequence[Reading], robot_m: Iterable[float]) -> Samples:
    """The readings share one time."""
    times_s, positions_m, ppm, sensors, saturated, _ = zip(*readings, strict=True)
    return Samples(
        header=header_at(times_s[0], frame),
        sensor=sensors,
        position=[point(position_m) for position_m in positions_m],
        ppm=ppm,
        saturated=list(saturated),
        robot=point(robot_m),
    )


def point_cloud(header: Header, points: NDArray[np.float64]) -> PointCloud2:
    """From rows of x, y, z and a value. Viewers colour by a field named intensity without being asked."""
    fields = [
        PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
        for index, name in enumerate(("x", "y", "z", "intensity"))
    ]
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=fields,
        point_step=16,
        row_step=16 * len(points),
        data=array.array("B", points.astype("<f4").tobytes()),
        is_dense=True,
    )


def transform_stamped(t_s: float, parent: str, child: str, pose: Transform) -> TransformStamped:
    """`pose` is the child's, in the parent."""
    message = TransformStamped(header=header_at(t_s, parent), child_frame_id=child)
    x, y, z = map(float, pose.position)
    message.transform.translation = Vector3(x=x, y=y, z=z)
    message.transform.rotation = pose_message(pose).orientation
    return message


def occupancy_grid(header: Header, plan: FloorPlan, placing: Transform = IDENTITY) -> OccupancyGrid:
    """`placing` takes points from the plan's frame to the header's."""
    message = OccupancyGrid(header=header, data=array.array("b", plan.cells.tobytes()))
    message.info.height, message.info.width = plan.cells.shape
    message.info.resolution = float(plan.resolution_m)
    message.info.origin = pose_message(placing @ Transform.planar(*plan.origin_m, 0.0))
    return message
