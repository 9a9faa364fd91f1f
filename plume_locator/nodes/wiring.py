"""Small pieces that the locator, the follower and the simulator share."""

import time
from collections.abc import Callable
from typing import Any

from plume_interfaces.msg import SearchStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.recording.messages import xyz

#: For subscribing where only the newest message matters. It matches any publisher.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def bounds_of(status: SearchStatus) -> Bounds | None:
    low_m, high_m = xyz(status.bounds_min), xyz(status.bounds_max)
    return None if low_m == high_m else (low_m, high_m)


def under(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace else name


def now_s(node: Node) -> float:
    return node.get_clock().now().nanoseconds * 1e-9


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
