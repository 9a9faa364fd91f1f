"""Brings the scan and the map to the follower, and says when one that it should have is of no use."""

import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from plume_locator.core.conventions import Bounds
from plume_locator.motion.follower import Follower
from plume_locator.motion.obstacles import Points
from plume_locator.motion.settings import FollowerSettings
from plume_locator.nodes.convert import LATCHED
from plume_locator.nodes.frames import Frames
from plume_locator.nodes.health import Health
from plume_locator.nodes.wiring import NEWEST, hear_once
from plume_locator.placing.geometry import IDENTITY, Track, Transform, from_pose, seconds

_OCCUPIED_PERCENT = 65
_MAP_PERIOD_S = 1.0
_LONGEST_POSE_DELAY_S = 0.3  # a scan further ahead of the poses is on another clock
_SILENT_SCAN = "nothing on {scan}; check the scanner, or set use_scan to false"


class Surroundings:
    def __init__(self, node: Node, settings: FollowerSettings, follower: Follower, health: Health) -> None:
        self.base_frame = settings.base_frame
        #: Where the raw origin of the search frame lies, after odometry resets.
        self.frame_offset = IDENTITY
        self._node, self._settings, self._follower, self._health = node, settings, follower, health
        self._frames: Frames | None = None
        self._poses = Track(50)
        self._bounds: Bounds | None = None
        self._scan: LaserScan | None = None
        self._scan_stamp_s = 0.0
        self._scan_heard_s = self._scan_used_s = -math.inf
        self._map: tuple[str, Transform, Points] | None = None
        self._map_placed_s = -math.inf
        used = {"scan": settings.use_scan, "map": settings.use_map}
        self._topics = {name: node.resolve_topic_name(name) for name in used if used[name]}
        #: What the user has named, or anything has ever published.
        self._expected = {
            name
            for name, topic in self._topics.items()
            if topic != node.resolve_topic_name(name, only_expand=True)
        }
        self._scan_fault = _SILENT_SCAN
        self._map_fault = "nothing on {map}; publish the map as transient local, or set use_map to false"
        node.create_subscription(PoseStamped, "frame_offset", self._on_frame_offset, LATCHED)
        if settings.use_map:
            node.create_subscription(OccupancyGrid, "map", self._on_map, LATCHED)
        if settings.use_scan:
            node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
            if any(settings.scan_mount):
                self._expected.add("scan")
        if not self.base_frame:
            hear_once(node, Odometry, "odom", self._learn_base_frame)

    def problem(self) -> str:
        """A robot that has a scanner or a map does not drive without it."""
        unseen = self._topics.keys() - self._expected
        self._expected.update(name for name in unseen if self._node.count_publishers(self._topics[name]))
        fresh_since_s = time.monotonic() - 3 * self._settings.stale_after_s
        fault = self._map_fault if "map" in self._expected else ""
        if "scan" in self._expected and self._scan_used_s < fresh_since_s:
            fault = _SILENT_SCAN if self._scan_heard_s < fresh_since_s else self._scan_fault
        for name, topic in self._topics.items():
            fault = fault.replace(f"{{{name}}}", topic)
        return fault

    def set_bounds(self, bounds: Bounds | None) -> None:
        if bounds != self._bounds:
            self._bounds = bounds
            self._follower.obstacles.set_bounds(bounds)
            self._map_placed_s = -math.inf  # only the part near the bounds was kept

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
        self._expected.add("scan")
        self._scan_heard_s, stamp_s = time.monotonic(), seconds(message.header.stamp)
        # Infinity means that nothing is in reach. A covered or failed scanner gives NaN, zero or next to it.
        nearest_m = max(self._settings.robot_radius_m, message.range_min)
        sees = (np.asarray(message.ranges) >= nearest_m).any()
        if not (sees and math.isfinite(message.angle_min + message.angle_increment)):
            self._scan_fault = (
                "no valid range on {scan}; uncover or restart the scanner, or set use_scan to false"
            )
        elif stamp_s and stamp_s == self._scan_stamp_s:
            self._scan_fault = "{scan} repeats one scan; restart the scanner's driver"
        else:
            self._scan_stamp_s = stamp_s
            self._scan = self._scan or message  # it waits for the pose at its stamp

    def _on_map(self, message: OccupancyGrid) -> None:
        self._expected.add("map")
        info = message.info
        origin = from_pose(info.origin)
        if not origin.is_valid:
            origin = Transform(origin.position)  # its orientation was left empty
        whole = len(message.data) == info.width * info.height
        if not (whole and origin.is_valid and 0 < info.resolution < math.inf):
            self._map = None
            self._map_fault = "the size, resolution or origin on {map} is wrong; check what publishes it"
            return
        rows, columns = np.divmod(
            np.flatnonzero(np.asarray(message.data) >= _OCCUPIED_PERCENT), info.width or 1
        )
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
        mount = self._scan_mount(scan.header.frame_id, t_s)
        if mount is None:
            self._scan_fault = (
                f"no TF from the scan's frame {scan.header.frame_id!r} to {self.base_frame or 'the base'}; "
                "publish it, or set scan_mount to the scanner's x, y and yaw"
            )
            return
        self._scan_used_s = time.monotonic()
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

    def _scan_mount(self, frame: str, t_s: float) -> Transform | None:
        """Never a guess: many scanners are mounted backwards or upside down."""
        from_tf = self._lookup(self.base_frame, frame, t_s) if frame else None
        stated = bool(self._settings.scan_mount) and (from_tf is None or frame == self.base_frame)
        self._health.values["scan mount"] = "from scan_mount" if stated else "from TF"
        return Transform.planar(*self._settings.scan_mount) if stated else from_tf

    def _place_map(self, frame: str, map_frame: str, origin: Transform, occupied_m: Points) -> None:
        placing = self._lookup(frame, map_frame)
        cure = "start the robot's localisation, or set use_map to false"
        self._map_fault = (
            "" if placing else f"no fresh TF from {map_frame} to {frame} to place {{map}}; {cure}"
        )
        if placing:
            grid = self.frame_offset @ placing @ origin
            self._follower.obstacles.set_map(_on_floor(grid, occupied_m) + grid.position[:2])


def _on_floor(frame: Transform, vectors: Points) -> Points:
    """Turn vectors in a frame's x-y plane into the floor plan. The frame may be upside down."""
    return vectors @ np.array([frame.rotate((1, 0, 0))[:2], frame.rotate((0, 1, 0))[:2]])
