"""What the launch files have in common."""

import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from plume_common.cli import EXIT_BAD_INPUT
from plume_common.errors import InputError
from plume_locator.nodes.launch_plan import (
    NODE_SETTINGS,
    ROBOT_NODES,
    TOPICS,
    Parameters,
    check_arguments,
    remappings,
    simulation_plan,
)
from plume_locator.parameter_files import checked_parameters, parse_numbers

PACKAGE = "plume_locator"
_SHORTEST_LIFE_S = 30.0  # a node that fails sooner would only fail again


def shipped(relative_path: str) -> str:
    return str(get_package_share_path(PACKAGE) / relative_path)


def description(
    start: Callable[[LaunchContext], list[Action]], *arguments: DeclareLaunchArgument
) -> LaunchDescription:
    def check_and_start(context: LaunchContext) -> list[Action]:
        if _named_on_command_line(Path(context.locals.current_launch_file_path)):
            given_names = [word.partition(":=")[0] for word in context.argv]
            check_arguments(given_names, [argument.name for argument in arguments])
        return start(context)

    return LaunchDescription([*arguments, OpaqueFunction(function=check_and_start)])


def optional_argument(name: str, description: str) -> DeclareLaunchArgument:
    """Left empty, it leaves the parameter files' value alone."""
    return DeclareLaunchArgument(name, default_value="", description=description)


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        optional_argument("bounds", "The box to search, [x_min,y_min,z_min,x_max,y_max,z_max] in m."),
        optional_argument(
            "config", "A parameter file of your own, with whatever differs from the shipped one."
        ),
        optional_argument("namespace", "For all nodes and topics."),
        optional_argument("autostart", "true: start a search without waiting to be asked."),
        optional_argument("strategy", "How waypoints are chosen: a name, or my_module:MyClass."),
        optional_argument("find_all", "true: go on after the first leak, until the site is cleared."),
        optional_argument("gas", "The gas's name or formula, for a rate."),
        optional_argument("candidates", "A table of named points or boxes that may leak."),
        DeclareLaunchArgument("rviz", default_value="false", description="Show the search in RViz."),
        *(optional_argument(name, f"Your name for {topic}.") for name, topic in TOPICS.items()),
    ]


def site_arguments() -> list[DeclareLaunchArgument]:
    return [
        optional_argument("site", "room, hall, or building for one of several rooms."),
        optional_argument("scene", "In place of site: an .npz building or a preprocessed GADEN scenario."),
        optional_argument("map", "In place of site: a Nav2 map's .yaml file."),
        optional_argument("leaks", "How many there are, from 1 to 4."),
        optional_argument("give_map", "false: in a building, the robot has only its lidar."),
    ]


def given(context: LaunchContext, *names: str) -> dict[str, Any]:
    """The launch arguments that are not empty, read as YAML."""
    values = context.launch_configurations
    return {name: yaml.safe_load(values[name]) for name in names if values.get(name)}


def configured(
    context: LaunchContext,
    shipped_file: str,
    bounded_node: str = "locator",
    robot: str = "",
    team: Sequence[str] = (),
) -> Parameters:
    """For the namespace, or a `robot` under it. The files may also have sections for the rest of a `team`."""
    arguments = context.launch_configurations
    paths = [shipped(f"config/{shipped_file}"), *filter(None, [arguments["config"]])]
    parameters = checked_parameters(
        paths, _namespace(context, robot), NODE_SETTINGS, [_namespace(context, name) for name in team]
    )
    if arguments["bounds"]:
        parameters[bounded_node]["bounds"] = parse_numbers("bounds", arguments["bounds"])
    return parameters


def _namespace(context: LaunchContext, robot: str) -> str:
    return "/".join(filter(None, [context.launch_configurations["namespace"].rstrip("/"), robot]))


def node_options(context: LaunchContext, robot: str = "") -> dict[str, Any]:
    arguments = context.launch_configurations
    return {
        "namespace": _namespace(context, robot) or None,
        "remappings": remappings(arguments),
        "output": "screen",
    }


def start_nodes(context: LaunchContext, parameters: Parameters) -> list[Action]:
    options, arguments = node_options(context), context.launch_configurations
    texts = {name: arguments[name] for name in ("gas", "candidates") if arguments.get(name)}  # not YAML
    parameters.get("locator", {}).update(given(context, "autostart", "strategy", "find_all"), **texts)
    actions = []
    for name, values in parameters.items():
        robot, _, node = name.rpartition("/")
        actions.append(_watched_node(node, values, node_options(context, robot)))
    if "simulator" in parameters:
        simulator = actions.pop(list(parameters).index("simulator"))
        actions = [_once_it_speaks(simulator, actions), simulator]
    if given(context, "rviz").get("rviz"):
        rviz_arguments = ["-d", shipped("config/plume.rviz")]
        if "simulator" in parameters:  # its TF stays in the namespace
            options = {**options, "remappings": [*options["remappings"], ("/tf", "tf")]}
        actions.append(Node(package="rviz2", executable="rviz2", arguments=rviz_arguments, **options))
    return actions


def simulated(context: LaunchContext, shipped_file: str, *argument_names: str) -> Parameters:
    parameters, arguments = configured(context, shipped_file), context.launch_configurations
    paths = {name: arguments[name] for name in ("scene", "map") if arguments[name]}  # not YAML
    parameters["simulator"].update(given(context, "site", "leaks", "give_map", *argument_names), **paths)
    plan = simulation_plan(parameters)
    if plan["simulator"]["robots"] > 1 and (renamed := [name for name in TOPICS if arguments[name]]):
        raise InputError(f"a simulated team has its own topics; leave {renamed[0]} out")
    arguments["clock_topic"] = arguments["clock_topic"] or "clock"  # each namespace keeps its own time
    if plan["simulator"]["camera"]:
        arguments["tf_topic"] = arguments["tf_topic"] or "tf"  # where the camera's mount is
    return plan


def _named_on_command_line(launch_file: Path) -> bool:
    """If another file includes it, the command line's arguments may be meant for that one."""
    by_package = PACKAGE in sys.argv and launch_file.name in sys.argv
    paths = [Path(word).resolve() for word in sys.argv if word.endswith(launch_file.name)]
    return by_package or launch_file.resolve() in paths


def _once_it_speaks(simulator: Action, actions: list[Action]) -> Action:
    """Started together with the simulator, the robot's nodes would first complain of missing hardware."""
    waiting = [actions]

    def release(_: Any) -> list[Action] | None:
        return waiting.pop() if waiting else None

    return RegisterEventHandler(OnProcessIO(target_action=simulator, on_stdout=release, on_stderr=release))


def _watched_node(name: str, parameters: dict[str, Any], options: dict[str, Any]) -> Action:
    """A robot node or a watcher that crashes is started again. Any other end of a node ends the launch."""
    started_s, started_unix_s = time.monotonic(), time.time()

    def on_exit(event: Any, context: LaunchContext) -> Action | None:
        if context.is_shutdown:
            return None
        lived_s = time.monotonic() - started_s
        crashed = event.returncode == -signal.SIGKILL or (
            event.returncode not in (0, EXIT_BAD_INPUT, -signal.SIGINT) and lived_s > _SHORTEST_LIFE_S
        )
        if crashed and name in (*ROBOT_NODES, "watcher"):
            # A restarted locator drives on with its own mission, but must not begin a new one.
            resuming = {"autostart": False, "restart_of_s": started_unix_s} if name == "locator" else {}
            return _watched_node(name, {**parameters, **resuming}, options)
        return Shutdown(reason=f"{name} ended")

    return Node(package=PACKAGE, executable=name, parameters=[parameters], on_exit=on_exit, **options)
