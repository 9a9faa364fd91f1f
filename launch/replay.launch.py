"""Plays a bag, mission log or table to a passive locator. Nothing is started that could move a robot."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument

from plume_common.errors import InputError
from plume_locator.nodes import launching


def start(context):
    arguments = context.launch_configurations
    if not Path(arguments["recording"]).expanduser().exists():
        raise InputError(
            f"{arguments['recording']} does not exist; set recording to a bag, mission log or table"
        )
    configured = launching.configured(context, "replay.yaml")
    parameters = {node: configured[node] for node in ("replay", "locator")}
    parameters["replay"].update(launching.given(context, "rate", "loop"), recording=arguments["recording"])
    parameters["locator"]["passive"] = True
    return launching.start_nodes(context, parameters)


def generate_launch_description():
    return launching.description(
        start,
        DeclareLaunchArgument("recording", description="A bag, mission log or table."),
        launching.optional_argument("rate", "How many times faster than it was recorded."),
        launching.optional_argument("loop", "true: start again at the end."),
        launching.optional_argument("bounds", "Where the source may be, if not the recorded mission's box."),
        launching.optional_argument("config", "A parameter file of your own, laid out like replay.yaml."),
        DeclareLaunchArgument("namespace", default_value="replay", description="Not a running robot's."),
        DeclareLaunchArgument("rviz", default_value="false", description="Show the search in RViz."),
    )
