"""Brings the scan, the map and the Kobuki's switches to the follower."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from plume_locator.motion.follower import Follower
from plume_locator.motion.hazards import EVENT_SIDES, Kind, Switch, switches_in_mask
from plume_locator.motion.obstacles import Points
from plume_locator.motion.settings import FollowerSettings
from plume_locator.nodes.convert import LATCHED, optional_type
from plume_locator.nodes.frames import Frames
from plume_locator.nodes.health import Health
from plume_locator.nodes.wiring import NEWEST, hear_once
from plume_locator.placing.geometry import IDENTITY, Track, Transform, from_pose, seconds

KOBUKI_MESSAGES = "kobuki_ros_interfaces.msg"
#: Each event's type, and its field that says which switch.
_EVENTS: dict[Kind, tuple[str, str]] = {
    "bumper": ("BumperEvent", "bumper"),
    "cliff": ("CliffEvent", "sensor"),
    "wheel_drop": ("WheelDropEvent", "wheel"),
}
_OCCUPIED_PERCENT = 65
_MAP_PERIOD_S = 1.0
_LONGEST_POSE_DELAY_S = 0.3  # a scan further ahead of the poses is on another clock


def hear_switches(node: Node, on_switch: Callable[[Switch, bool], None]) -> bool:
    """Returns False where the Kobuki's message package is not installed."""
    sensor_state = optional_type(KOBUKI_MESSAGES, "SensorState")
    if sensor_state is None:
        return False
    changed: set[Switch] = set()

    def on_event(kind: Kind, field: str, event: Any) -> None:
        if getattr(event, field) < len(EVENT_SIDES[kind]):
            switch = kind, EVENT_SIDES[kind][getattr(event, field)]
            changed.add(switch)
            on_switch(switch, bool(event.state))

    def on_state(state: Any) -> None:
        for kind in _EVENTS:
            for switch in set(switches_in_mask(kind, getattr(state, kind))) - changed:
                on_switch(switch, True)

    for kind, (name, field) in _EVENTS.items():
        event_type = optional_type(KOBUKI_MESSAGES, name)
        node.create_subscription(event_type, f"events/{kind}", partial(on_event, kind, field), 100)
    # Events fire only on change, so they miss a switch that was already held.
    hear_once(node, sensor_state, "sensors/core", on_state)
    return True


class Surroundings:
    def __init__(self, node: Node, settings: FollowerSettings, follower: Follower, health: Health) -> None:
        self.base_frame = settings.base_frame
        #: Where the raw origin of the search frame lies, after odometry resets.
        self.frame_offset = IDENTITY
        self._node, self._settings, self._follower, self._health = node, settings, follower, health
        self._frames: Frames | None = None
        self._poses = Track(50)
        self._scan: LaserScan | None = None
        self._scan_heard_s: float | None = None
        self._map: tuple[str, Transform, Points] | None = None
        self._map_placed_s = -math.inf
        node.create_subscription(PoseStamped, "frame_offset", self._on_frame_offset, LATCHED)
        node.create_subscription(OccupancyGrid, "map", self._on_map, LATCHED)
        if settings.use_scan:
            node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
        if not self.base_frame:
            hear_once(node, Odometry, "odom", self._learn_base_frame)

    def scan_problem(self) -> str:
        """A robot that has a scanner does not drive without it."""
        topic = self._node.resolve_topic_name("scan")
        if self._scan_heard_s is None:
            silent = self._settings.use_scan and self._node.count_publishers(topic)
        else:
            silent = time.monotonic() - self._scan_heard_s > 3 * self._settings.stale_after_s
        return f"nothing on {topic}; check the scanner, or set use_scan to false" if silent else ""

    def add_pose(self, t_s: float, frame: str, pose: Transform) -> None:
        self._poses.add(t_s, pose)
        if self._scan and not 0 < seconds(self._scan.header.stamp) - t_s < _LONGEST_POSE_DELAY_S:
            self._place_scan(self._scan, t_s)
            self._scan = None
        if self._map and abs(t_s - self._map_placed_s) >= _MAP_PERIOD_S:
            self._map_placed_s = t_s
            self._place_map(frame, *self._map)

    def _learn_base_frame(self, message: Odometry) -> None:
        self.base_frame = message.child_frame_id

    def _on_frame_offset(self, message: PoseStamped) -> None:
        self.frame_offset = from_pose(message.pose)

    def _on_scan(self, message: LaserScan) -> None:
        if len(message.ranges) and math.isfinite(message.angle_min + message.angle_increment):
            self._scan_heard_s = time.monotonic()
            self._scan = self._scan or message  # it waits for the pose at its stamp

    def _on_map(self, message: OccupancyGrid) -> None:
        info = message.info
        rows, columns = np.divmod(
            np.flatnonzero(np.asarray(message.data) >= _OCCUPIED_PERCENT), info.width or 1
        )
        origin = from_pose(info.origin)
        if not origin.is_valid:
            origin = Transform(origin.position)  # its orientation was left empty
        self._map = (
            message.header.frame_id,
            origin,
            (np.column_stack([columns, rows]) + 0.5) * info.resolution,
        )
        self._map_placed_s = -math.inf

    def _lookup(self, target: str, source: str, t_s: float | None = None) -> Transform | None:
        if target == source or not source:
            return IDENTITY
        self._frames = self._frames or Frames(self._node)
        return self._frames.lookup(target, source, t_s)

    def _place_scan(self, scan: LaserScan, now_s: float) -> None:
        t_s = seconds(scan.header.stamp)
        robot = self._poses.at(t_s if t_s >= self._poses.times_s[0] else now_s)
        mount = self._lookup(self.base_frame, scan.header.frame_id, t_s) if scan.header.frame_id else None
        self._health.values["scan mount"] = "from scan_mount" if mount is None else "from TF"
        if mount is None or mount is IDENTITY:
            mount = Transform.planar(*self._settings.scan_mount)
        scanner = robot @ mount
        angles_rad = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
        east, north = _on_floor(scanner, np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])).T
        self._follower.add_scan(
            (*robot.position[:2], robot.yaw_rad),
            scanner.position[:2],
            np.arctan2(north, east),
            np.asarray(scan.ranges, dtype=float),
            (scan.range_min, scan.range_max or math.inf),
        )

    def _place_map(self, frame: str, map_frame: str, origin: Transform, occupied_m: Points) -> None:
        placing = self._lookup(frame, map_frame)
        text = f"no TF from {map_frame} to {frame}, so the map is not used; start the robot's localisation"
        self._health.report("map", None if placing else text)
        if placing:
            grid = self.frame_offset @ placing @ origin
            self._follower.obstacles.set_map(_on_floor(grid, occupied_m) + grid.position[:2])


def _on_floor(frame: Transform, vectors: Points) -> Points:
    """Turn vectors in a frame's x-y plane into the floor plan. The frame may be upside down."""
    return vectors @ np.array([frame.rotate((1, 0, 0))[:2], frame.rotate((0, 1, 0))[:2]])
