"""Real robots in a shared frame. Give `robot` on each robot's computer, and `robots` on the locator's."""

from plume_common.errors import InputError
from plume_locator.nodes import launching
from plume_locator.nodes.launch_plan import check_shared_frame, robot_names, team_plan


def start(context):
    arguments = context.launch_configurations
    names, here = robot_names(arguments["robots"]), robot_names(arguments["robot"])
    if not (names or here) or len(here) > 1 or arguments["robot"].isdecimal():
        raise InputError(
            "give robot:=NAME for one robot's nodes, robots:=[NAME,NAME] for the locator, or both"
        )
    team = ("", *names, *here)
    locator = launching.configured(context, "team.yaml", team=team) if names else None
    robots = {name: launching.configured(context, "team.yaml", robot=name, team=team) for name in here}
    for parameters in robots.values():
        check_shared_frame(parameters)
        if arguments["port"]:
            parameters["gas_sensor"]["port"] = arguments["port"]
    plan = team_plan(locator, names, robots)
    for values in plan.values():
        values.update(launching.given(context, "use_sim_time"))
    return launching.start_nodes(context, plan)


def generate_launch_description():
    return launching.description(
        start,
        launching.optional_argument("robot", "Start this robot's nodes, in a namespace of this name."),
        launching.optional_argument("robots", "Start the locator for these robots, as in [ada,bob,cy]."),
        launching.optional_argument("port", "The Arduino's serial port, best under /dev/serial/by-id."),
        launching.optional_argument("use_sim_time", "true under a simulator of your own."),
        *launching.common_arguments(),
    )
