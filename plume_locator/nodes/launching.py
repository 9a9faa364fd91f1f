"""What the robot, sim and gazebo launch files have in common."""

import os
import signal
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from plume_common.cli import EXIT_BAD_INPUT
from plume_common.errors import InputError
from plume_common.settings import definitions
from plume_locator.parameter_files import node_parameters
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.stage import graph_parameters

PACKAGE = "plume_locator"
ROBOT_NODES = ("gas_sensor", "sampler", "locator", "follower")
_SHORTEST_LIFE_S = 30.0  # a node that fails sooner would only fail again


def shipped(relative_path: str) -> str:
    return str(get_package_share_path(PACKAGE) / relative_path)


def optional_argument(name: str, description: str) -> DeclareLaunchArgument:
    """Left empty, it leaves the parameter files' value alone."""
    return DeclareLaunchArgument(name, default_value="", description=description)


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        optional_argument(
            "config", "A parameter file of your own, with whatever differs from the shipped one."
        ),
        optional_argument("namespace", "For all nodes and topics."),
        optional_argument("autostart", "true: start a search without waiting to be asked."),
        DeclareLaunchArgument("rviz", default_value="false", description="Show the search in RViz."),
    ]


def given(context: LaunchContext, *names: str) -> dict[str, Any]:
    """The launch arguments that are not empty, read as YAML."""
    values = context.launch_configurations
    return {name: yaml.safe_load(values[name]) for name in names if values.get(name)}


def configured(context: LaunchContext, node: str, *shipped_files: str) -> dict[str, Any]:
    arguments = context.launch_configurations
    paths = [*(shipped(f"config/{name}") for name in shipped_files), *filter(None, [arguments["config"]])]
    return node_parameters(paths, arguments["namespace"], node)


def start_nodes(
    context: LaunchContext,
    parameters: Mapping[str, dict[str, Any]],
    remappings: Mapping[str, str] | None = None,
) -> list[Action]:
    options = {
        "namespace": context.launch_configurations["namespace"] or None,
        "remappings": list((remappings or {}).items()),
        "output": "screen",
    }
    parameters["locator"].update(given(context, "autostart"))
    actions = [_watched_node(name, values, options) for name, values in parameters.items()]
    if "simulator" in parameters:
        simulator = actions.pop(list(parameters).index("simulator"))
        actions = [_once_it_speaks(simulator, actions), simulator]
    if given(context, "rviz").get("rviz"):
        rviz_arguments = ["-d", shipped("config/plume.rviz")]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=rviz_arguments, **options))
    return actions


def start_simulation(context: LaunchContext, shipped_file: str, *argument_names: str) -> list[Action]:
    """The simulator, and the robot's nodes set up to match it."""
    values = {**configured(context, "simulator", shipped_file), **given(context, *argument_names)}
    values.setdefault("port", str(Path(tempfile.gettempdir()) / f"plume_port_{os.getpid()}"))
    names = {definition.name for definition in definitions(SimulatorSettings)}
    parameters = graph_parameters(SimulatorSettings(**{name: values[name] for name in names & set(values)}))
    if unknown := set(values) - names - {"use_sim_time", "sensor_heights", "speed_m_s"}:
        raise InputError(f"simulator has no parameter {min(unknown)}; docs/parameters.md lists them")
    for node in ROBOT_NODES:
        parameters[node] = {**configured(context, node, shipped_file), **parameters[node]}
    return start_nodes(context, parameters)


def _once_it_speaks(simulator: Action, actions: list[Action]) -> Action:
    """Started together with the simulator, the robot's nodes would first complain of missing hardware."""
    waiting = [actions]

    def release(_: Any) -> list[Action] | None:
        return waiting.pop() if waiting else None

    return RegisterEventHandler(OnProcessIO(target_action=simulator, on_stdout=release, on_stderr=release))


def _watched_node(name: str, parameters: dict[str, Any], options: dict[str, Any]) -> Action:
    """A robot node that crashes is started again. Any other end of a node ends the launch."""
    started_s = time.monotonic()

    def on_exit(event: Any, context: LaunchContext) -> Action | None:
        if context.is_shutdown:
            return None
        lived_s = time.monotonic() - started_s
        crashed = event.returncode == -signal.SIGKILL or (
            event.returncode not in (0, EXIT_BAD_INPUT, -signal.SIGINT) and lived_s > _SHORTEST_LIFE_S
        )
        if crashed and name in ROBOT_NODES:
            # A restarted locator resumes its mission, but must not begin a new one.
            return _watched_node(
                name, {key: parameters[key] for key in parameters if key != "autostart"}, options
            )
        return Shutdown(reason=f"{name} ended")

    return Node(package=PACKAGE, executable=name, parameters=[parameters], on_exit=on_exit, **options)
