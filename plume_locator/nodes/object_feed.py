"""Brings the objects that one robot's camera sees into the search frame."""

from collections.abc import Callable

from numpy.typing import NDArray
from plume_interfaces.msg import SceneObject, SceneObjects
from rclpy.node import Node

from plume_locator.nodes.health import Health
from plume_locator.nodes.wiring import NEWEST, under
from plume_locator.placing.geometry import Transform, from_pose, seconds
from plume_locator.placing.objects import MOST_PER_FRAME, upright_box_m
from plume_locator.recording.messages import xyz

_TF_PATIENCE_S = 1.5  # a localiser's link comes about once a second
_UNREMARKED_LOSSES = 3  # TF is only listened to from the first frame on


class ObjectFeed:
    """A frame waits for the TF of its own moment: a turning robot's later pose would misplace all in it."""

    def __init__(self, node: Node, name: str, health: Health, take: Callable[[list[NDArray]], None]) -> None:
        self._health, self._take = health, take
        self._waiting: SceneObjects | None = None
        self._losses = 0
        topic = under(name, "cloud_segmenter/objects")
        self._topic = node.create_subscription(SceneObjects, topic, self._on_objects, NEWEST).topic_name

    def update(self, placing: Callable[[str, float], Transform | None]) -> None:
        """`placing` gives where a frame lay in the search frame at a time."""
        if (message := self._waiting) is None:
            return
        if camera := placing(message.header.frame_id, seconds(message.header.stamp)):
            self._waiting, self._losses = None, 0
            self._health.report(self._topic, None)
            things = [each for each in message.objects if each.kind == SceneObject.OBJECT][:MOST_PER_FRAME]
            boxes = [(from_pose(each.box_pose), xyz(each.box_size)) for each in things]
            self._take([upright_box_m(camera @ pose, size_m) for pose, size_m in boxes if pose.is_valid])

    def _on_objects(self, message: SceneObjects) -> None:
        if self._waiting is not None:
            if abs(seconds(message.header.stamp) - seconds(self._waiting.header.stamp)) < _TF_PATIENCE_S:
                return
            self._losses += 1
        self._waiting = message
        if self._losses > _UNREMARKED_LOSSES:
            self._health.report(
                self._topic,
                f"cannot place {self._topic}: no TF from {message.header.frame_id!r} to the search frame "
                "at its stamp, or no samples; publish the camera's mount, or set use_objects to false",
            )
