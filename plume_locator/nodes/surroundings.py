"""Brings the scan, the map, keep-out areas and teammates to the follower, and says when one is of no use."""

import math
import time
from contextlib import suppress

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from plume_interfaces.msg import Area
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from plume_common.errors import InputError
from plume_locator.core.area import WHOLE_SITE
from plume_locator.core.conventions import Bounds
from plume_locator.core.mapping import LidarScan
from plume_locator.core.site import Site
from plume_locator.motion.follower import Follower
from plume_locator.motion.settings import FollowerSettings
from plume_locator.nodes.convert import LATCHED
from plume_locator.nodes.frames import lookup_on_demand
from plume_locator.nodes.health import Health
from plume_locator.nodes.map_feed import MapFeed
from plume_locator.nodes.scan_mapper import ScanMapper
from plume_locator.nodes.wiring import NEWEST, hear_once
from plume_locator.placing.geometry import Track, Transform, seconds
from plume_locator.placing.maps import floor_axes
from plume_locator.recording.messages import checked_area

_LONGEST_POSE_DELAY_S = 0.3  # a scan further ahead of the poses is on another clock
_SILENT_SCAN = "nothing on {scan}; check the scanner, or set use_scan to false"
_SILENT_MAP = "nothing on {map}; publish the map as transient local, or set use_map to false"


class Surroundings:
    def __init__(self, node: Node, settings: FollowerSettings, follower: Follower, health: Health) -> None:
        self.base_frame = settings.base_frame
        self._lookup = lookup_on_demand(node)
        self.map = MapFeed(node, self._lookup, settings.use_map)
        self._node, self._settings, self._follower, self._health = node, settings, follower, health
        self._mapper = ScanMapper(node)
        self._poses = Track(50)
        self._bounds: Bounds | None = None
        self._scan: LaserScan | None = None
        self._scan_stamp_s = 0.0
        self._scan_heard_s = self._scan_used_s = -math.inf
        used = {"scan": settings.use_scan, "map": settings.use_map}
        self._topics = {name: node.resolve_topic_name(name) for name in used if used[name]}
        #: What the user has named, or anything has ever published.
        self._expected = {
            name
            for name, topic in self._topics.items()
            if topic != node.resolve_topic_name(name, only_expand=True)
        }
        self._scan_fault = _SILENT_SCAN
        if settings.use_scan:
            node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
            if any(settings.scan_mount):
                self._expected.add("scan")
        node.create_subscription(PoseArray, "teammates", self._on_teammates, LATCHED)
        self._area, self._area_fault = WHOLE_SITE, ""
        self._area_stamp: Time | None = None
        self._area_topic = node.create_subscription(Area, "goal_area", self._on_area, LATCHED).topic_name
        if not self.base_frame:
            hear_once(node, Odometry, "odom", self._learn_base_frame)

    def problem(self) -> str:
        """A robot that has a scanner or a map does not drive without it."""
        unseen = self._topics.keys() - self._expected
        self._expected.update(name for name in unseen if self._node.count_publishers(self._topics[name]))
        fresh_since_s = time.monotonic() - 3 * self._settings.stale_after_s
        fault = _SILENT_MAP if "map" in self._expected and not self.map.heard else self.map.fault
        if "scan" in self._expected and self._scan_used_s < fresh_since_s:
            fault = _SILENT_SCAN if self._scan_heard_s < fresh_since_s else self._scan_fault
        for name, topic in self._topics.items():
            fault = fault.replace(f"{{{name}}}", topic)
        return self._area_fault or fault

    def knows_area(self, first_sample: Time) -> bool:
        """Of the search that began then. Its waypoints may come sooner than its keep-out areas."""
        if self._area_stamp is None:
            return not self._node.count_publishers(self._area_topic)
        return bool(self._area_stamp == first_sample)

    def set_bounds(self, bounds: Bounds | None) -> None:
        if bounds != self._bounds:
            self._bounds = bounds
            self._mapper.start(self._take_site())

    def add_pose(self, t_s: float, frame: str, pose: Transform) -> None:
        self._poses.add(t_s, pose)
        if self._bounds and self.map.update(frame, self._bounds):
            self._take_site()
        if self._scan and not 0 < seconds(self._scan.header.stamp) - t_s < _LONGEST_POSE_DELAY_S:
            self._place_scan(self._scan, t_s, frame)
            self._scan = None

    def _take_site(self) -> Site | None:
        site = None
        with suppress(InputError):  # no box, so nowhere to go
            site = Site(self._bounds or (), self.map.plan, area=self._area)
        self._follower.obstacles.set_site(site)
        return site

    def _learn_base_frame(self, message: Odometry) -> None:
        self.base_frame = message.child_frame_id

    def _on_area(self, message: Area) -> None:
        try:
            before, self._area = self._area, checked_area(message)
        except InputError as error:
            self._area_fault = f"cannot use {self._area_topic}: {error}"
            return
        self._area_stamp, self._area_fault = message.header.stamp, ""
        if self._area != before:
            self._take_site()

    def _on_teammates(self, message: PoseArray) -> None:
        places_m = [(pose.position.x, pose.position.y) for pose in message.poses]
        if np.isfinite(places_m).all():
            self._follower.obstacles.set_teammates(places_m)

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

    def _place_scan(self, scan: LaserScan, now_s: float, frame: str) -> None:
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
        east, north = (np.column_stack([np.cos(angles_rad), np.sin(angles_rad)]) @ floor_axes(scanner)).T
        reach_m = scan.range_max if scan.range_max > 0 else math.inf
        beams = np.arctan2(north, east), np.asarray(scan.ranges, dtype=float)
        placed = LidarScan(scanner.position[:2], *beams, (scan.range_min, reach_m))
        of_site = self._follower.add_scan(robot.position[:2], placed)
        nearest_m = max(self._settings.robot_radius_m, scan.range_min)  # or it maps its own mast
        self._mapper.add_scan(now_s, frame, of_site._replace(limits_m=(nearest_m, reach_m)))

    def _scan_mount(self, frame: str, t_s: float) -> Transform | None:
        """Never a guess: many scanners are mounted backwards or upside down."""
        from_tf = self._lookup(self.base_frame, frame, t_s) if frame else None
        stated = bool(self._settings.scan_mount) and (from_tf is None or frame == self.base_frame)
        self._health.values["scan mount"] = "from scan_mount" if stated else "from TF"
        return Transform.planar(*self._settings.scan_mount) if stated else from_tf
