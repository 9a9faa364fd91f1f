"""Check a robot before a run, and say what to fix."""

import argparse
import importlib
import itertools
import os
import sys
from collections.abc import Iterator

from plume_common.settings import add_flags, from_flags
from plume_locator.board.finding import FAIL, OK, WARN, Finding
from plume_locator.board.settings import DoctorSettings, GasSensorSettings
from plume_locator.motion.hazards import KOBUKI_PACKAGE
from plume_locator.placing.settings import MountSettings

_OPTIONAL_PACKAGES = {
    KOBUKI_PACKAGE: "a Kobuki's bumpers go unheard, so it will not drive",
    "tf2_msgs": "TF is not used, so only the mount parameters place sensors and scans",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, GasSensorSettings)
    add_flags(parser, MountSettings, only=["sensor_heights"])
    add_flags(parser, DoctorSettings)


def run(arguments: argparse.Namespace) -> int:
    from plume_locator.board.checks import check_board

    settings = from_flags(arguments, DoctorSettings)
    sensors_mounted = len(from_flags(arguments, MountSettings).sensor_heights)
    board = check_board(from_flags(arguments, GasSensorSettings), sensors_mounted, settings.listen_s)
    failures = 0
    for finding in itertools.chain(_check_ros(settings), board, _check_search()):
        print(f"{finding.level:<4}  {finding.subject:<11} {finding.text}", flush=True)
        failures += finding.level == FAIL
    print(f"Not ready: {failures} to fix." if failures else "Ready for a search.")
    return 1 if failures else 0


def _check_ros(settings: DoctorSettings) -> Iterator[Finding]:
    if error := _import_error("rclpy.node"):
        cure = "run `source /opt/ros/jazzy/setup.bash`, and use the Python that ROS was built for"
        yield Finding(FAIL, "ROS", f"{error}; {cure}")
        return
    yield Finding(OK, "ROS", f"rclpy works, on ROS_DOMAIN_ID {os.environ.get('ROS_DOMAIN_ID') or 0}")
    if error := _import_error("plume_interfaces.msg"):
        cure = "build plume_interfaces with colcon as the README says, and source install/setup.bash"
        yield Finding(FAIL, "interfaces", f"{error}; {cure}")
    else:
        yield Finding(OK, "interfaces", "plume_interfaces is built")
    for package, loss in _OPTIONAL_PACKAGES.items():
        if _import_error(f"{package}.msg"):
            apt_name = f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
            yield Finding(WARN, "interfaces", f"without {package}, {loss}; run `sudo apt install {apt_name}`")

    from plume_locator.nodes.probe import probe_odometry

    yield probe_odometry(settings.odom_topic, settings.listen_s)


def _check_search() -> Iterator[Finding]:
    print("Running one search step; the very first takes up to a minute.", file=sys.stderr, flush=True)
    try:
        from plume_locator.search.warm_up import warm_up

        warm_up()
    except Exception as error:  # a clash between libraries can raise anything
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        yield Finding(FAIL, "search", f"{cause}; install the Python libraries again as the README says")
    else:
        yield Finding(OK, "search", "one step ran")


def _import_error(module: str) -> str | None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        return str(error).partition("\n")[0]
    return None
