"""The robot's four nodes in Gazebo (Harmonic or later), with our gas laid over its world."""

import atexit
import shutil
import tempfile
from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess, Shutdown
from launch_ros.actions import Node

from plume_locator.nodes import launching
from plume_locator.sim.gazebo_world import world_sdf
from plume_locator.sim.graph_settings import SimulatorSettings


def written_world(settings):
    path = Path(tempfile.mkdtemp(prefix="plume_gazebo_")) / "world.sdf"
    atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    path.write_text(world_sdf(settings, Path(launching.shipped("worlds/lab.sdf"))))
    return str(path)


def start(context):
    parameters = launching.simulated(context, "gazebo.yaml", "seed")
    headless = ["-s", "--headless-rendering"] if launching.given(context, "headless").get("headless") else []
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[{"config_file": launching.shipped("config/gazebo_bridge.yaml")}],
        on_exit=Shutdown(),
        **launching.node_options(context),
    )
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-r", *headless, written_world(SimulatorSettings(**parameters["simulator"]))],
        output="screen",
        on_exit=Shutdown(),
    )
    return [bridge, gazebo, *launching.start_nodes(context, parameters)]


def generate_launch_description():
    return launching.description(
        start,
        DeclareLaunchArgument("headless", default_value="false", description="Open no Gazebo window."),
        launching.optional_argument("seed", "Picks the turbulence, the sensors, and any site but the lab."),
        *launching.site_arguments(),
        *launching.common_arguments(),
    )
