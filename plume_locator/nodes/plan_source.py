"""Finds the locator its floor plan, and publishes the one that its estimate rests on."""

from collections.abc import Callable
from functools import partial

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.mission.progress import PlanOffer
from plume_locator.mission.settings import LocatorSettings
from plume_locator.nodes.convert import LATCHED, occupancy_grid
from plume_locator.nodes.frames import Lookup
from plume_locator.nodes.health import Health
from plume_locator.nodes.map_feed import MapFeed
from plume_locator.nodes.wiring import under
from plume_locator.placing.geometry import IDENTITY
from plume_locator.placing.maps import FramedPlan


class PlanSource:
    """`map`, with the loose things that the followers' lidars see. Without it: all they have seen, or the
    plan of a replay.
    """

    def __init__(
        self,
        node: Node,
        settings: LocatorSettings,
        health: Health,
        lookup: Lookup,
        offer: Callable[[PlanOffer], None],
    ) -> None:
        self._health, self._offer = health, offer
        self.map = MapFeed(node, lookup, settings.use_map)
        self._publisher = node.create_publisher(OccupancyGrid, "floor_plan", LATCHED)
        self._published: FloorPlan | None = None
        self._seen: dict[str, FloorPlan] = {}  # by topic, the newest last
        lidars = [under(name, "seen_map") for name in settings.namespaces]
        for topic in ["recorded_plan"] if settings.passive else lidars:
            node.create_subscription(OccupancyGrid, topic, partial(self._on_fallback, topic), LATCHED)

    def update(self, frame: str, bounds: Bounds | None) -> None:
        if self.map.update(frame, bounds):
            self._offer_plan()
            text = "the map shows nothing near the bounds; check that they are in the search frame"
            self._health.report("map's extent", None if self.map.plan else text)
        self._health.report("map", self.map.fault or None)

    def publish(self, header: Header, plan: FloorPlan | None) -> None:
        if plan is not None and plan is not self._published:
            self._published = plan
            self._publisher.publish(occupancy_grid(header, plan))

    def _offer_plan(self) -> None:
        if self.map.plan or self._seen:
            self._offer(PlanOffer(self.map.plan, tuple(self._seen.values())))

    def _on_fallback(self, topic: str, message: OccupancyGrid) -> None:
        problem = None
        try:
            if plan := FramedPlan.from_message(message).placed(IDENTITY, None):
                self._seen.pop(topic, None)
                self._seen[topic] = plan
                self._offer_plan()
        except InputError as error:
            problem = f"cannot use {topic}: {error}; check what publishes it"
        self._health.report(topic, problem)
