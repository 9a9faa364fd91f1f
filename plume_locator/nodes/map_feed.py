"""Keeps the `map` topic placed in the search frame, for the follower and the locator."""

import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.nodes.convert import LATCHED
from plume_locator.nodes.frames import Lookup
from plume_locator.placing.geometry import IDENTITY, Transform, from_pose
from plume_locator.placing.maps import SAME_PLACE_M, FramedPlan

_PERIOD_S = 0.5


class MapFeed:
    def __init__(self, node: Node, lookup: Lookup, use_map: bool) -> None:
        #: The last map that could be placed. None also where it shows nothing near the bounds.
        self.plan: FloorPlan | None = None
        #: Why the newest map is of no use, with the cure.
        self.fault = ""
        self.heard = False
        #: Where the raw origin of the search frame lies, after odometry resets.
        self.frame_offset = IDENTITY
        self._lookup, self._topic = lookup, node.resolve_topic_name("map")
        self._grid: FramedPlan | None = None
        self._bounds: Bounds | None = None
        self._placing: Transform | None = None
        self._due_s = -math.inf
        node.create_subscription(PoseStamped, "frame_offset", self._on_frame_offset, LATCHED)
        if use_map:
            node.create_subscription(OccupancyGrid, "map", self._on_map, LATCHED)

    def update(self, frame: str, bounds: Bounds | None) -> bool:
        """Says whether `plan` was made anew. Cheap enough to call for each pose."""
        if bounds != self._bounds:
            self._bounds, self._placing, self._due_s = bounds, None, -math.inf
        if self._grid is None or time.monotonic() < self._due_s:
            return False
        self._due_s = time.monotonic() + _PERIOD_S
        link = self._lookup(frame, self._grid.frame, None)
        if link is None:
            cure = "start the robot's localisation, or set use_map to false"
            self.fault = f"no fresh TF from {self._grid.frame} to {frame} to place {self._topic}; {cure}"
            return False
        self.fault, placing = "", self.frame_offset @ link
        if not self._has_moved(placing):
            return False
        try:
            self.plan, self._placing = self._grid.placed(placing, bounds), placing
        except InputError as error:
            self._refuse(error)
        return not self.fault

    def _has_moved(self, placing: Transform) -> bool:
        if self._placing is None or self.plan is None:
            return placing != self._placing
        (x0, y0), (x1, y1) = self.plan.origin_m, self.plan.high_m
        move = placing @ self._placing.inverse()
        corners_m = np.array([(x, y, 0) for x in (x0, x1) for y in (y0, y1)])
        return any(math.dist(move.apply(corner_m)[:2], corner_m[:2]) > SAME_PLACE_M for corner_m in corners_m)

    def _on_frame_offset(self, message: PoseStamped) -> None:
        if (offset := from_pose(message.pose)).is_valid:
            self.frame_offset, self._due_s = offset, -math.inf

    def _on_map(self, message: OccupancyGrid) -> None:
        self.heard = True
        try:
            self._grid, self._placing, self._due_s = FramedPlan.from_message(message), None, -math.inf
        except InputError as error:
            self._grid = None
            self._refuse(error)

    def _refuse(self, error: InputError) -> None:
        self.fault = f"cannot use {self._topic}: {error}; check its resolution, origin and cells"
