"""Plays a bag, mission log or table to a passive locator. Nothing is started that could move a robot."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

PACKAGE = "plume_locator"


def shipped(name):
    return PathJoinSubstitution([FindPackageShare(PACKAGE), "config", name])


def end_on_failure(event, _context):
    """After a replay that went well the locator stays, so that its estimate can be looked at."""
    return [Shutdown(reason="the replay failed")] if event.returncode else []


def generate_launch_description():
    config = LaunchConfiguration("config")
    common = {"namespace": LaunchConfiguration("namespace"), "output": "screen"}
    playing = {
        "recording": ParameterValue(LaunchConfiguration("recording"), value_type=str),
        "rate": LaunchConfiguration("rate"),
        "loop": LaunchConfiguration("loop"),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("recording", description="A bag, mission log or table."),
            DeclareLaunchArgument("rate", default_value="10", description="Times faster than recorded."),
            DeclareLaunchArgument("loop", default_value="false", description="Start again at the end."),
            DeclareLaunchArgument("rviz", default_value="false", description="Show the search in RViz."),
            DeclareLaunchArgument(
                "config", default_value=shipped("replay.yaml"), description="Parameter file."
            ),
            DeclareLaunchArgument(
                "namespace", default_value="replay", description="Keep it apart from any running robot's."
            ),
            Node(
                package=PACKAGE,
                executable="replay",
                parameters=[config, playing],
                on_exit=end_on_failure,
                **common,
            ),
            Node(
                package=PACKAGE,
                executable="locator",
                parameters=[config, {"passive": True}],
                on_exit=Shutdown(),
                **common,
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", shipped("plume.rviz")],
                condition=IfCondition(LaunchConfiguration("rviz")),
                **common,
            ),
        ]
    )
