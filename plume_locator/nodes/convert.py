"""Builds messages. Every number goes through `float`: rclpy sends an int in a float field as garbage."""

import array
import importlib
from collections.abc import Iterable
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header

from plume_locator.core.floor_plan import FloorPlan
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


def pose_stamped(t_s: float, frame: str, pose: Transform) -> PoseStamped:
    message = PoseStamped()
    message.header.stamp, message.header.frame_id = stamp(t_s), frame
    position, turn = message.pose.position, message.pose.orientation
    position.x, position.y, position.z = map(float, pose.position)
    turn.x, turn.y, turn.z, turn.w = map(float, pose.rotation)
    return message


def occupancy_grid(header: Header, plan: FloorPlan, placing: Transform = IDENTITY) -> OccupancyGrid:
    """`placing` takes points from the plan's frame to the header's."""
    message = OccupancyGrid(header=header, data=array.array("b", plan.cells.tobytes()))
    message.info.height, message.info.width = plan.cells.shape
    message.info.resolution = float(plan.resolution_m)
    message.info.origin = pose_stamped(0.0, "", placing @ Transform.planar(*plan.origin_m, 0.0)).pose
    return message
