"""What the locator publishes for RViz and Foxglove."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.mission.progress import Findings
from plume_locator.nodes.convert import LATCHED, occupancy_grid, point_cloud
from plume_locator.nodes.markers import search_markers, site_markers, with_removals


class Displays:
    """They are costly, so each is drawn only for a viewer, and only once for the same findings."""

    def __init__(self, node: Node) -> None:
        drawers: dict[str, tuple[type, Callable[[Header, Findings], Any]]] = {
            "markers": (MarkerArray, self._search_markers),
            "gas_map": (OccupancyGrid, partial(_grid, "gas_map")),
            "source_probability": (OccupancyGrid, partial(_grid, "source_probability")),
            "gas_cloud": (PointCloud2, lambda header, of: point_cloud(header, of.result.gas_points())),
            "source_cloud": (PointCloud2, lambda header, of: point_cloud(header, of.result.source_points())),
        }
        self._topics = {
            name: (node.create_publisher(kind, name, LATCHED), draw) for name, (kind, draw) in drawers.items()
        }
        self._drawn: dict[str, Findings] = {}
        self._markers = MarkerArray()

    def show(self, header: Header, findings: Findings) -> None:
        for name, (publisher, draw) in self._topics.items():
            if self._drawn.get(name) is not findings and publisher.get_subscription_count():
                self._drawn[name] = findings
                publisher.publish(draw(header, findings))

    def _search_markers(self, header: Header, findings: Findings) -> MarkerArray:
        before = self._markers
        self._markers = search_markers(
            header, findings.bounds, findings.result.excess, findings.steps, findings.estimate
        )
        self._markers.markers += site_markers(header, findings.result)
        return with_removals(self._markers, before)


def _grid(name: str, header: Header, findings: Findings) -> OccupancyGrid:
    grid, full = findings.result.grids()[name]
    return occupancy_grid(header, FloorPlan(grid.percent_of(full), grid.resolution_m, grid.origin_m))
