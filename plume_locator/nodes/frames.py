"""Feeds a transform tree from TF. It needs only tf2_msgs, and finds nothing where that is missing."""

import math
from functools import cache, partial
from typing import Any, Protocol

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription

from plume_locator.nodes.convert import BEST_EFFORT, optional_type
from plume_locator.nodes.wiring import now_s
from plume_locator.placing.geometry import IDENTITY, Transform, from_transform
from plume_locator.placing.transform_tree import TransformTree

TFMessage = optional_type("tf2_msgs.msg", "TFMessage")
_STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: A localiser sends its link at least once per scan. Odometry drifts little in this time.
STALE_AFTER_S = 5.0


class Lookup(Protocol):
    def __call__(
        self, target: str, source: str, t_s: float | None, slack_s: float = ...
    ) -> Transform | None: ...


class Frames:
    """Hears /tf, which is costly in Python, only while some look-up needs more than /tf_static has."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._tree = TransformTree()
        self._not_static: set[tuple[str, str]] = set()
        self._moving: Subscription | None = None
        self._heard_s: dict[str, float] = {}  # by the child of each moving link
        if TFMessage:
            node.create_subscription(TFMessage, "/tf_static", partial(self._add, static=True), _STATIC_QOS)

    def lookup(
        self, target: str, source: str, t_s: float | None = None, slack_s: float = math.inf
    ) -> Transform | None:
        """The transform that takes points from `source` to `target`, or None if there is no fresh one."""
        fixed = self._tree.lookup(target, source, static_only=True)
        if fixed is None:
            self._not_static.add((target, source))
            if TFMessage and self._moving is None:
                self._moving = self._node.create_subscription(
                    TFMessage, "/tf", partial(self._add, static=False), BEST_EFFORT
                )
            self._cut_stale_links()
            return self._tree.lookup(target, source, t_s, slack_s=slack_s)
        self._not_static.discard((target, source))
        if self._moving is not None and not self._not_static:
            self._node.destroy_subscription(self._moving)
            self._moving = None
        return fixed

    def _add(self, message: Any, *, static: bool) -> None:
        heard_s = now_s(self._node)
        self._tree.add_message(message, static=static)
        for link in message.transforms:
            if static:
                self._heard_s.pop(link.child_frame_id, None)
            elif from_transform(link.transform).is_valid:
                self._heard_s[link.child_frame_id] = heard_s

    def _cut_stale_links(self) -> None:
        for child, heard_s in list(self._heard_s.items()):
            if abs(now_s(self._node) - heard_s) > STALE_AFTER_S:
                del self._heard_s[child]
                self._tree.add(child, child, None, IDENTITY)  # its own parent, so it leads nowhere


def lookup_on_demand(node: Node) -> Lookup:
    """`Frames.lookup`, for a node that may never need TF. An empty source frame is taken for the target."""
    frames = cache(partial(Frames, node))
    return lambda target, source, t_s, slack_s=math.inf: (
        IDENTITY if source in ("", target) else frames().lookup(target, source, t_s, slack_s)
    )
