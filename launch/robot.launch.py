"""The four nodes on a real robot. Start the Kobuki's driver yourself. Nothing moves until you ask."""

from plume_locator.nodes import launching
from plume_locator.nodes.launch_plan import robot_plan


def start(context):
    parameters = launching.configured(context, "robot.yaml")
    for values in parameters.values():
        values.update(launching.given(context, "use_sim_time"))
    if port := context.launch_configurations["port"]:
        parameters["gas_sensor"]["port"] = port
    return launching.start_nodes(context, robot_plan(parameters))


def generate_launch_description():
    return launching.description(
        start,
        launching.optional_argument("port", "The Arduino's serial port, best under /dev/serial/by-id."),
        launching.optional_argument("use_sim_time", "true under a simulator of your own."),
        *launching.common_arguments(),
    )
