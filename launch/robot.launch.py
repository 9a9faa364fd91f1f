"""The four nodes on a real robot. Start the Kobuki's driver yourself. Nothing moves until you ask."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from plume_locator.nodes import launching
from plume_locator.parameter_files import parse_numbers

TOPICS = {"odom_topic": "odom", "velocity_topic": "commands/velocity", "scan_topic": "scan"}


def start(context):
    arguments = context.launch_configurations
    shared = launching.given(context, "use_sim_time")
    parameters = {
        node: {**launching.configured(context, node, "robot.yaml"), **shared}
        for node in launching.ROBOT_NODES
    }
    if arguments["port"]:
        parameters["gas_sensor"]["port"] = arguments["port"]
    if arguments["bounds"]:
        parameters["locator"]["bounds"] = parse_numbers("bounds", arguments["bounds"])
    if parameters["sampler"].get("gas_topics"):
        del parameters["gas_sensor"]
    if parameters["locator"].get("own_follower") or parameters["locator"].get("passive"):
        del parameters["follower"]
    return launching.start_nodes(context, parameters, {TOPICS[name]: arguments[name] for name in TOPICS})


def generate_launch_description():
    return LaunchDescription(
        [
            launching.optional_argument(
                "bounds", "The box to search, [x_min,y_min,z_min,x_max,y_max,z_max] in m."
            ),
            launching.optional_argument("port", "The Arduino's serial port, best under /dev/serial/by-id."),
            launching.optional_argument("use_sim_time", "true under a simulator of your own."),
            *(
                DeclareLaunchArgument(name, default_value=topic, description=f"The robot's name for {topic}.")
                for name, topic in TOPICS.items()
            ),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
