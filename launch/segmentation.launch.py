"""The image, point-cloud and mesh segmentation services, one process each."""

import posixpath

from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch_ros.actions import Node

from plume_locator.nodes import launching
from plume_locator.parameter_files import checked_parameters
from seg_nodes.image.settings import ImageNodeSettings
from seg_nodes.mesh.settings import MeshServiceSettings
from seg_nodes.nodes.settings import CloudNodeSettings, StreamSettings

SETTINGS = {"image": ImageNodeSettings, "cloud": CloudNodeSettings, "mesh": MeshServiceSettings}


def start(context):
    arguments = context.launch_configurations
    groups = {f"{subject}_segmenter": (group, StreamSettings) for subject, group in SETTINGS.items()}
    parameters = checked_parameters([arguments["config"]], arguments["namespace"], groups)
    depth_topic = arguments["depth_topic"]
    info_topic = arguments["camera_info_topic"] or posixpath.join(
        posixpath.dirname(depth_topic), "camera_info"
    )
    other_inputs = {"cloud": [("depth", depth_topic), ("camera_info", info_topic)]}
    return [
        Node(
            package=launching.PACKAGE,
            executable=f"{subject}_segmenter",
            namespace=arguments["namespace"] or None,
            parameters=[parameters[f"{subject}_segmenter"]],
            remappings=[(subject, arguments[f"{subject}_topic"]), *other_inputs.get(subject, [])],
            condition=IfCondition(arguments[subject]),
            output="screen",
        )
        for subject in SETTINGS
    ]


def subject_arguments(subject):
    return [
        DeclareLaunchArgument(subject, default_value="true", description=f"Start {subject}_segmenter."),
        DeclareLaunchArgument(
            f"{subject}_topic", default_value=subject, description="Its input, when `stream` is set."
        ),
    ]


def generate_launch_description():
    config = launching.shipped("config/segmentation.yaml")
    return launching.description(
        start,
        DeclareLaunchArgument("config", default_value=config, description="Parameter file."),
        DeclareLaunchArgument("namespace", default_value="", description="Namespace of the nodes."),
        *(argument for subject in SETTINGS for argument in subject_arguments(subject)),
        DeclareLaunchArgument(
            "depth_topic", default_value="depth", description="Depth images, for cloud_segmenter."
        ),
        launching.optional_argument("camera_info_topic", "Their CameraInfo; by default, beside them."),
    )
