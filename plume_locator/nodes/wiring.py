"""Small pieces that the locator, the follower and the simulator share."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_locator.placing.geometry import seconds

#: For subscribing where only the newest message matters. It matches any publisher.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def under(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace else name


def now_s(node: Node) -> float:
    return node.get_clock().now().nanoseconds * 1e-9


def stamp_or_now_s(node: Node, message: Any) -> float:
    return (seconds(message.header.stamp) if hasattr(message, "header") else 0.0) or now_s(node)


def header_now(node: Node, frame: str = "") -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def state_path(node: Node, subject: str) -> Path:
    """Where a node keeps what outlasts it, apart from those of other domains and namespaces."""
    owner = os.environ.get("ROS_DOMAIN_ID", "0") + node.get_namespace().replace("/", ".").rstrip(".")
    return expand_path(f"~/.ros/plume_locator/{subject}.{owner}.json")


def serve_trigger(node: Node, name: str, act: Callable[[], str]) -> None:
    """The reply is what `act` returns, or the `InputError` with which it refuses."""

    def answer(_: Trigger.Request, reply: Trigger.Response) -> Trigger.Response:
        try:
            reply.message, reply.success = act(), True
        except InputError as error:
            reply.message = str(error)
        return reply

    node.create_service(Trigger, name, answer)


def wall_timer(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """It keeps firing when simulated time stands still or goes back."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin_briefly(node: Node) -> None:
    end_s = time.monotonic() + 0.2
    while node.executor and time.monotonic() < end_s:
        node.executor.spin_once(timeout_sec=0.02)


def hear_once(node: Node, message_type: Any, topic: str, callback: Callable[[Any], None]) -> None:
    """Take one message of a topic that is too busy to keep listening to."""

    def on_message(message: Any) -> None:
        node.destroy_subscription(subscription)
        callback(message)

    subscription = node.create_subscription(message_type, topic, on_message, NEWEST)
