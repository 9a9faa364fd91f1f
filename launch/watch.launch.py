"""Keeps watch over fixed sensors. With sensor_positions it also reads them from the Arduino."""

from plume_locator.nodes import launching
from plume_locator.nodes.launch_plan import watch_plan
from plume_locator.parameter_files import parse_numbers


def start(context):
    arguments = context.launch_configurations
    parameters = launching.configured(context, "watch.yaml", "watcher")
    parameters["watcher"].update({name: arguments[name] for name in ("gas", "candidates") if arguments[name]})
    if arguments["sensor_positions"]:
        positions_m = parse_numbers("sensor_positions", arguments["sensor_positions"])
        parameters["watcher"]["sensor_positions"] = positions_m
    if arguments["port"]:
        parameters["gas_sensor"]["port"] = arguments["port"]
    for values in parameters.values():
        values.update(launching.given(context, "use_sim_time"))
    return launching.start_nodes(context, watch_plan(parameters, arguments))


def generate_launch_description():
    return launching.description(
        start,
        launching.optional_argument("sensor_positions", "x, y, z of each channel in m. Without: `samples`."),
        launching.optional_argument("port", "The Arduino's serial port, best under /dev/serial/by-id."),
        launching.optional_argument("gas_topic", "Your own Gas topic, in place of the Arduino."),
        launching.optional_argument("gas", "The gas's name, for a rate."),
        launching.optional_argument("candidates", "A table of named points or boxes that may leak."),
        launching.optional_argument("bounds", "Where a leak may be, if not around the sensors."),
        launching.optional_argument("config", "A parameter file of your own, laid out like watch.yaml."),
        launching.optional_argument("namespace", "For all nodes and topics."),
        launching.optional_argument("use_sim_time", "true under a simulator or a bag."),
    )
