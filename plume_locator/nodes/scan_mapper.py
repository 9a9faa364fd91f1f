"""Maps the search area from the follower's scans, for the locator."""

import math

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from plume_locator.core.mapping import LidarScan, SeenMap
from plume_locator.core.site import Site
from plume_locator.nodes.convert import LATCHED, header_at, occupancy_grid

_PERIOD_S = 0.55  # every third scan at 5 Hz


class ScanMapper:
    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(OccupancyGrid, "seen_map", LATCHED)
        self.start(None)

    def start(self, site: Site | None) -> None:
        """Afresh."""
        self._seen = SeenMap(site) if site else None
        self._sent_cells = np.empty(0, np.int8)
        self._mapped_s = -math.inf

    def add_scan(self, t_s: float, frame: str, scan: LidarScan) -> None:
        if self._seen is None or abs(t_s - self._mapped_s) < _PERIOD_S:
            return
        self._mapped_s = t_s
        self._seen.add_scan(scan)
        plan = self._seen.plan()
        if not np.array_equal(plan.cells, self._sent_cells):
            self._sent_cells = plan.cells
            self._publisher.publish(occupancy_grid(header_at(t_s, frame), plan))
