"""Subscribes to a camera, whether it sends raw or compressed images."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

_LOOK_PERIOD_S = 0.2
_COMPRESSED = "/compressed"


class ImageInput:
    """Hears `topic` in either type, or else image_transport's `<topic>/compressed`.

    There is one subscription at a time: a topic cannot have two types in one process, and a camera that
    offers both kinds would send every frame twice.
    """

    def __init__(self, node: Node, topic: str, on_frame: Callable[[Any], None], qos: QoSProfile) -> None:
        self._node, self._on_frame, self._qos = node, on_frame, qos
        self._topic = node.resolve_topic_name(topic)
        first_type = CompressedImage if self._topic.endswith(_COMPRESSED) else Image
        self._subscription = node.create_subscription(first_type, topic, on_frame, qos)
        node.create_timer(_LOOK_PERIOD_S, self._follow_publishers)

    def _follow_publishers(self) -> None:
        sources = (
            (Image, self._topic),
            (CompressedImage, self._topic),
            (CompressedImage, self._topic + _COMPRESSED),
        )
        for message_type, topic in sources:
            if f"sensor_msgs/msg/{message_type.__name__}" in self._published_types(topic):
                self._listen(message_type, topic)
                return
        if others := self._published_types(self._topic):
            self._node.get_logger().warning(
                f"{self._topic} carries {', '.join(others)}; choose a topic of Image or CompressedImage",
                once=True,
            )

    def _published_types(self, topic: str) -> list[str]:
        return sorted({info.topic_type for info in self._node.get_publishers_info_by_topic(topic)})

    def _listen(self, message_type: Any, topic: str) -> None:
        if (message_type, topic) != (self._subscription.msg_type, self._subscription.topic_name):
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._node.create_subscription(
                message_type, topic, self._on_frame, self._qos
            )
            self._node.get_logger().info(f"following {message_type.__name__} on {topic}")
