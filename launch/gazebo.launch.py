"""The robot's four nodes in Gazebo (Harmonic or later), with our plume laid over its lab."""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch_ros.actions import Node

from plume_locator.nodes import launching


def start(context):
    headless = ["-s", "--headless-rendering"] if launching.given(context, "headless").get("headless") else []
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[{"config_file": launching.shipped("config/gazebo_bridge.yaml")}],
        on_exit=Shutdown(),
        **launching.node_options(context),
    )
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-r", *headless, launching.shipped("worlds/lab.sdf")],
        output="screen",
        on_exit=Shutdown(),
    )
    return [bridge, gazebo, *launching.start_simulation(context, "gazebo.yaml", "seed")]


def generate_launch_description():
    return launching.description(
        start,
        DeclareLaunchArgument("headless", default_value="false", description="Open no Gazebo window."),
        launching.optional_argument("seed", "Picks the turbulence, the source's strength and the sensors."),
        *launching.common_arguments(),
    )
