"""Ask the locator for a search, print its progress, and cancel it on Ctrl-C."""

import signal
import sys
import threading

import rclpy
from plume_interfaces.action import LocateSource
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions


def show(message):
    search = message.feedback.search
    line = f"{search.state}: {search.detail or f'source known to {search.radius95_m:.2f} m'}"
    print(f"{line:<110}", end="\r", file=sys.stderr)


def main():
    # rclpy's own Ctrl-C handler would close the connection before we could cancel.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    interrupted = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    node = rclpy.create_node("locate_source_client")
    client = ActionClient(node, LocateSource, "locate_source")
    if not client.wait_for_server(timeout_sec=30) or interrupted.is_set():
        return "no locate_source action; start robot.launch.py or sim.launch.py"

    answer = client.send_goal_async(LocateSource.Goal(), show)
    rclpy.spin_until_future_complete(node, answer, timeout_sec=30)
    if not answer.done() or not answer.result().accepted:
        return "the locator did not take the goal; its output says why"

    ending = answer.result().get_result_async()
    while not ending.done():
        if interrupted.is_set():
            interrupted.clear()
            answer.result().cancel_goal_async()
        if not client.server_is_ready():
            return "the locator has gone; run this again to follow the search once it is back"
        rclpy.spin_once(node, timeout_sec=0.1)

    result = ending.result().result
    at = result.position.point
    print(f"\n{result.status}: ({at.x:.2f}, {at.y:.2f}, {at.z:.2f}) m, within {result.radius95_m:.2f} m")
    print(f"log in {result.log_path}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
