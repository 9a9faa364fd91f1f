"""The robot's four nodes in Gazebo (Harmonic or later), with our plume laid over its lab."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from plume_locator.nodes import launching


def start(context):
    headless = ["-s", "--headless-rendering"] if launching.given(context, "headless").get("headless") else []
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        namespace=context.launch_configurations["namespace"] or None,
        parameters=[{"config_file": launching.shipped("config/gazebo_bridge.yaml")}],
        output="screen",
        on_exit=Shutdown(),
    )
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-r", *headless, launching.shipped("worlds/lab.sdf")],
        output="screen",
        on_exit=Shutdown(),
    )
    return [bridge, gazebo, *launching.start_simulation(context, "gazebo.yaml", "seed")]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("headless", default_value="false", description="Open no Gazebo window."),
            launching.optional_argument(
                "seed", "Picks the turbulence, the source's strength and the sensors."
            ),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
