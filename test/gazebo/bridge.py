"""A stand-in for ros_gz_bridge's parameter_bridge, which comes only with a full ROS install. For tests.

It reads the same YAML, and needs a Python that has both rclpy and Gazebo's bindings.
"""

import array
import importlib
import signal

import rclpy
import yaml
from builtin_interfaces.msg import Time
from gz.transport14 import Node as GazeboNode
from rclpy.signals import SignalHandlerOptions

CLOCK_PERIOD_S = 0.04  # Gazebo sends its clock at every physics step, which is too much for Python nodes
KEYS = {"ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction"}


def copy(names, source, target):
    for name in names:
        setattr(target, name, getattr(source, name))


def copy_header(source, target):
    data = {entry.key: entry.value[0] for entry in source.header.data}
    target.header.stamp = Time(sec=source.header.stamp.sec, nanosec=source.header.stamp.nsec)
    target.header.frame_id = data.get("frame_id", "")
    return data


def copy_twist(source, target):
    copy("xyz", source.linear, target.linear)
    copy("xyz", source.angular, target.angular)


def copy_clock(source, target):
    target.clock = Time(sec=source.sim.sec, nanosec=source.sim.nsec)


def copy_odometry(source, target):
    target.child_frame_id = copy_header(source, target).get("child_frame_id", "")
    copy("xyz", source.pose.position, target.pose.pose.position)
    copy("xyzw", source.pose.orientation, target.pose.pose.orientation)
    copy_twist(source.twist, target.twist.twist)


def copy_scan(source, target):
    copy_header(source, target)
    copy(("angle_min", "angle_max", "range_min", "range_max"), source, target)
    target.angle_increment, target.ranges = source.angle_step, array.array("f", source.ranges)


CONVERTERS = {
    ("rosgraph_msgs/msg/Clock", "gz.msgs.Clock"): copy_clock,
    ("geometry_msgs/msg/Twist", "gz.msgs.Twist"): copy_twist,
    ("nav_msgs/msg/Odometry", "gz.msgs.Odometry"): copy_odometry,
    ("sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan"): copy_scan,
}


def connect(entry, node, gazebo):
    package, _, ros_name = entry["ros_type_name"].split("/")
    ros_type = getattr(importlib.import_module(f"{package}.msg"), ros_name)
    gz_name = entry["gz_type_name"].rpartition(".")[2]
    gz_type = getattr(importlib.import_module(f"gz.msgs11.{gz_name.lower()}_pb2"), gz_name)
    convert = CONVERTERS[entry["ros_type_name"], entry["gz_type_name"]]
    sent_s = 0.0

    def forward(message, new_type, publisher):
        nonlocal sent_s
        if convert is copy_clock:
            t_s = message.sim.sec + message.sim.nsec * 1e-9
            if 0 <= t_s - sent_s < CLOCK_PERIOD_S:
                return
            sent_s = t_s
        converted = new_type()
        convert(message, converted)
        publisher.publish(converted)

    if entry["direction"] == "ROS_TO_GZ":
        to_gazebo = gazebo.advertise(entry["gz_topic_name"], gz_type)
        node.create_subscription(
            ros_type, entry["ros_topic_name"], lambda m: forward(m, gz_type, to_gazebo), 10
        )
    else:
        to_ros = node.create_publisher(ros_type, entry["ros_topic_name"], 10)
        gazebo.subscribe(gz_type, entry["gz_topic_name"], lambda m: forward(m, ros_type, to_ros))


def main():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Gazebo's threads would outlive an orderly exit
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, gazebo = rclpy.create_node("ros_gz_bridge"), GazeboNode()
    with open(node.declare_parameter("config_file", "").value) as file:  # noqa: PTH123
        entries = yaml.safe_load(file)
    for entry in entries:
        assert set(entry) == KEYS, entry
        if entry["ros_topic_name"] != "/tf":  # only RViz wants it, and the ROS wheels lack its type
            connect(entry, node, gazebo)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
