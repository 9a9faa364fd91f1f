"""The robot's four nodes against the built-in simulator."""

from plume_locator.nodes import launching

ARGUMENTS = {
    "seed": "Picks the site, the source, the wind and the sensors.",
    "world": "normal, or one that breaks an assumption, such as clean_air or turning_wind.",
    "robots": "How many search together, in the namespaces robot0, robot1 and so on.",
    "camera": "true: a depth camera and cloud_segmenter, and objects of which one leaks.",
    "objects": "How many boxes and drums stand about; with a camera, 6.",
    "real_time_factor": "Top speed of simulated time; 1 to watch in RViz.",
}


def generate_launch_description():
    return launching.description(
        lambda context: launching.start_nodes(context, launching.simulated(context, "sim.yaml", *ARGUMENTS)),
        *(launching.optional_argument(name, description) for name, description in ARGUMENTS.items()),
        *launching.site_arguments(),
        *launching.common_arguments(),
    )
