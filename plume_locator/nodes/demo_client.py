"""Asks the locator for a search and follows it, for the demo."""

import time
from collections.abc import Callable

import rclpy
from plume_interfaces.action import LocateSource
from plume_interfaces.msg import SearchStatus
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions

from plume_common.errors import InputError

_DISCOVERY_PATIENCE_S = 60.0


def run_search(on_status: Callable[[SearchStatus], None], check: Callable[[], None]) -> LocateSource.Result:
    """`check` is called several times a second, and may raise to give up."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("demo")

    def spin_until(done: Callable[[], bool], patience_s: float) -> None:
        deadline_s = time.monotonic() + patience_s
        while not done():
            check()
            if time.monotonic() > deadline_s:
                raise InputError("the locator does not answer; allow UDP multicast on the loopback interface")
            rclpy.spin_once(node, timeout_sec=0.2)

    try:
        client = ActionClient(node, LocateSource, "locate_source")
        spin_until(client.server_is_ready, _DISCOVERY_PATIENCE_S)
        answer = client.send_goal_async(
            LocateSource.Goal(), lambda message: on_status(message.feedback.search)
        )
        spin_until(answer.done, _DISCOVERY_PATIENCE_S)
        ending = answer.result().get_result_async()
        spin_until(ending.done, float("inf"))
        return ending.result().result
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
