"""Which nodes a launch starts, with what parameters and topic names. It needs no ROS."""

import os
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plume_common.errors import InputError, cure_for_unknown
from plume_common.settings import Settings
from plume_locator.board.settings import GasSensorSettings
from plume_locator.core.conventions import MAX_ROBOTS
from plume_locator.estimation.settings import SourceSettings, WatcherNodeSettings, WatchSettings
from plume_locator.mission.settings import LocatorSettings, check_robot_names, numbered_robots
from plume_locator.motion.settings import FollowerSettings
from plume_locator.placing.settings import MountSettings, SamplerSettings
from plume_locator.recording.settings import LogSettings, ReplaySettings
from plume_locator.search.settings import SearchSettings
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.stage import graph_parameters, launched_settings

Parameters = dict[str, dict[str, Any]]  # by node, with a robot's name before a slash in a team

ROBOT_NODES = ("gas_sensor", "sampler", "locator", "follower")
NODE_SETTINGS: dict[str, tuple[type[Settings], ...]] = {
    "gas_sensor": (GasSensorSettings,),
    "sampler": (SamplerSettings,),
    "locator": (LocatorSettings, SearchSettings, SourceSettings, LogSettings, MountSettings),
    "follower": (FollowerSettings,),
    "simulator": (SimulatorSettings,),
    "replay": (ReplaySettings,),
    "watcher": (WatcherNodeSettings, WatchSettings, SourceSettings),
}
_SIMULATED_OBJECTS = 6  # for a camera to see
_FOLLOWER_TELLS_LOCATOR = ("robot_radius_m", "use_map")  # unless the locator has a value of its own
_DRIVER_TOPICS = {
    "bumper_topic": "events/bumper",
    "cliff_topic": "events/cliff",
    "wheel_drop_topic": "events/wheel_drop",
    "core_topic": "sensors/core",
}
#: The launch argument for each name that joins the robot's nodes to others.
TOPICS = {
    "odom_topic": "odom",
    "velocity_topic": "commands/velocity",
    **_DRIVER_TOPICS,
    "scan_topic": "scan",
    "map_topic": "map",
    "gas_topic": "gas",
    "anemometer_topic": "anemometer",
    "anemometer_vector_topic": "anemometer_vector",
    "objects_topic": "cloud_segmenter/objects",
    "tf_topic": "/tf",
    "tf_static_topic": "/tf_static",
    "clock_topic": "/clock",
    "nav2_velocity_topic": "cmd_vel",
    "nav2_action": "navigate_to_pose",
}


def remappings(arguments: Mapping[str, str]) -> list[tuple[str, str]]:
    """A Kobuki driver in a namespace has its switches beside its `commands/velocity`."""
    driver, is_kobuki, rest = arguments.get("velocity_topic", "").rpartition(TOPICS["velocity_topic"])
    names = {name: driver + topic for name, topic in _DRIVER_TOPICS.items() if is_kobuki and not rest}
    names.update({name: arguments[name] for name in TOPICS if arguments.get(name)})
    return [(TOPICS[name], topic) for name, topic in names.items() if topic != TOPICS[name]]


def check_arguments(given: Iterable[str], declared: Collection[str]) -> None:
    """ros2 launch ignores an argument that the file does not declare."""
    for name in given:
        if name not in declared:
            cure = cure_for_unknown(name, declared, "set parameters in a file, with config:=FILE")
            raise InputError(f"this launch file has no argument {name}; {cure}")


def robot_plan(configured: Parameters) -> Parameters:
    """Without the nodes whose job something else does."""
    plan = {node: configured[node] for node in ROBOT_NODES}
    shared = {name: value for name, value in plan["follower"].items() if name in _FOLLOWER_TELLS_LOCATOR}
    plan["locator"] = {**shared, **plan["locator"]}
    if plan["sampler"].get("gas_topics"):
        del plan["gas_sensor"]
    if plan["locator"].get("own_follower") or plan["locator"].get("passive"):
        del plan["follower"]
    return plan


def robot_names(text: str) -> tuple[str, ...]:
    """From a launch argument: a list of names, or how many there are."""
    names = tuple(text.translate(str.maketrans("[],'\"", "     ")).split())
    if len(names) == 1 and names[0].isdecimal() and 0 < int(names[0]) <= MAX_ROBOTS:
        return numbered_robots(int(names[0]))
    check_robot_names(names)
    return names


def team_plan(
    locator: Parameters | None, names: Sequence[str], robots: Mapping[str, Parameters]
) -> Parameters:
    """For one computer: the locator of the robots in `names`, if it runs here, and these robots' nodes."""
    plan = {"locator": {**robot_plan(locator)["locator"], "robot_names": list(names)}} if locator else {}
    for name, configured in robots.items():
        if locator and name not in names:
            raise InputError(f"robot is {name}, which is not in the team; add it to robots")
        plan |= {
            f"{name}/{node}": values for node, values in robot_plan(configured).items() if node != "locator"
        }
    return plan


def check_shared_frame(configured: Parameters) -> None:
    if not configured["sampler"].get("search_frame"):
        raise InputError(
            "each robot's odometry has its own origin; set search_frame to the frame that all share"
        )


def watch_plan(configured: Parameters, arguments: Mapping[str, str]) -> Parameters:
    """The Arduino is read only where its channels have positions, and nothing else is to send them."""
    has_board = configured["watcher"].get("sensor_positions") and not arguments.get("gas_topic")
    if arguments.get("port") and not has_board:
        raise InputError("port is of no use here; give sensor_positions, and leave gas_topic out")
    return {node: configured[node] for node in (("gas_sensor", "watcher") if has_board else ("watcher",))}


def simulation_plan(configured: Parameters) -> Parameters:
    """The simulator, and the robot's nodes set up to match it wherever the user has not said otherwise."""
    world = {name: value for name, value in configured["simulator"].items() if name != "use_sim_time"}
    for node in ("sampler", "locator"):
        heights_m = configured[node].get("sensor_heights")
        if heights_m and world.setdefault("sensor_heights", heights_m) != heights_m:
            raise InputError("sensor_heights differs between nodes; set it once, under /**")
    if world.get("port", "auto") == "auto":
        world["port"] = str(Path(tempfile.gettempdir()) / f"plume_port_{os.getpid()}")
    if configured["gas_sensor"].get("port", "auto") not in ("auto", world["port"]):
        raise InputError("a simulation has its own Arduino; leave gas_sensor's port out")
    if not all(configured[node].get("use_sim_time", True) for node in ROBOT_NODES):
        raise InputError("a simulation has its own clock; leave use_sim_time out")
    if configured["locator"].get("robot_names"):
        raise InputError("a simulation names its own robots; leave robot_names out, and set robots")
    if configured["locator"].get("gas_unit", "auto") != "auto":
        raise InputError("the simulated MQ-3s are not calibrated; leave gas_unit out")
    if world.get("camera"):
        world.setdefault("objects", _SIMULATED_OBJECTS)
    settings = launched_settings(world)
    staged = graph_parameters(settings)
    robot = {node: {**staged[node], **configured[node]} for node in ROBOT_NODES}
    each = {
        name: {**robot, "gas_sensor": {**robot["gas_sensor"], "port": settings.port_of(name)}}
        for name in settings.robot_names
    }
    nodes = team_plan(robot, settings.robot_names, each) if settings.robots > 1 else robot_plan(each[""])
    if settings.camera:
        nodes["cloud_segmenter"] = {"stream": True}
    return {"simulator": staged["simulator"], **nodes}
