"""Listens to a robot's odometry for the doctor."""

import time

import rclpy
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from plume_common.errors import InputError
from plume_locator.board.finding import Finding
from plume_locator.nodes.convert import BEST_EFFORT
from plume_locator.placing.checks import HeardPose, check_odometry
from plume_locator.placing.geometry import from_pose, seconds

_DISCOVERY_S = 5.0


def probe_odometry(topic: str, listen_s: float) -> Finding:
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = Node("plume_doctor", context=context)
    try:
        heard = _listen(node, topic, listen_s)
        topic = node.resolve_topic_name(topic)
        others = [
            name
            for name, types in node.get_topic_names_and_types()
            if "nav_msgs/msg/Odometry" in types and name != topic
        ]
        return check_odometry(topic, heard, others)
    except InvalidTopicNameException:
        raise InputError(f"odom_topic is {topic!r}; set it to a topic name such as /robot1/odom") from None
    finally:
        node.destroy_node()
        context.try_shutdown()


def _listen(node: Node, topic: str, listen_s: float) -> list[HeardPose]:
    heard: list[HeardPose] = []

    def hear(message: Odometry) -> None:
        heard.append(HeardPose(seconds(message.header.stamp), time.time(), from_pose(message.pose.pose)))

    node.create_subscription(Odometry, topic, hear, BEST_EFFORT)
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    give_up_s = time.time() + max(_DISCOVERY_S, listen_s)
    while time.time() < (heard[0].arrival_s + listen_s if heard else give_up_s):
        executor.spin_once(timeout_sec=0.1)
    return heard
