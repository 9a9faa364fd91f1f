"""The image, point-cloud and mesh segmentation services, one process each."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

PACKAGE = "plume_locator"


def segmenter(subject):
    return [
        DeclareLaunchArgument(subject, default_value="true", description=f"Start {subject}_segmenter."),
        DeclareLaunchArgument(
            f"{subject}_topic", default_value=subject, description="Its input, when `stream` is set."
        ),
        Node(
            package=PACKAGE,
            executable=f"{subject}_segmenter",
            namespace=LaunchConfiguration("namespace"),
            parameters=[LaunchConfiguration("config")],
            remappings=[(subject, LaunchConfiguration(f"{subject}_topic"))],
            condition=IfCondition(LaunchConfiguration(subject)),
            output="screen",
        ),
    ]


def generate_launch_description():
    config = PathJoinSubstitution([FindPackageShare(PACKAGE), "config", "segmentation.yaml"])
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", default_value=config, description="Parameter file."),
            DeclareLaunchArgument("namespace", default_value="", description="Namespace of the nodes."),
            *segmenter("image"),
            *segmenter("cloud"),
            *segmenter("mesh"),
        ]
    )
