"""Runs a whole search headless in the real Gazebo, and fails unless it ends within 0.5 m of the source."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from plume_common.settings import add_flags
from plume_locator import demo
from plume_locator.sim.gazebo_world import world_sdf
from plume_locator.sim.stage import launched_settings

ROOT = Path(__file__).resolve().parents[2]
WORLD_FLAGS = ("seed", "site", "scene", "map", "give_map")
BOOTSTRAPPED = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"


def commands(prefix, world):
    """Gazebo's environment has libraries of its own, so it must not inherit the path to ours."""
    enter = ["env", "-u", BOOTSTRAPPED, "-u", "LD_LIBRARY_PATH", "-u", "PYTHONPATH"]
    enter += [f"CONDA_PREFIX={prefix}", f"PATH={prefix}/bin:/usr/bin:/bin", "GZ_IP=127.0.0.1"]
    enter += [f"GZ_PARTITION=plume{os.getpid()}", "bash", "-c"]
    enter += [
        'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done; exec "$@"',
        "bash",
    ]
    bridge = [str(Path(__file__).with_name("bridge.py")), "--ros-args"]
    return {
        # Gazebo embeds a Python, which the ROS wheels would try to restart.
        "gazebo": [
            *enter,
            "env",
            f"{BOOTSTRAPPED}=1",
            "gz",
            "sim",
            "-s",
            "-r",
            "--headless-rendering",
            str(world),
        ],
        "bridge": [*enter, "python", *bridge, "-p", f"config_file:={ROOT}/config/gazebo_bridge.yaml"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a conda environment with Gazebo, its bindings and rclpy")
    add_flags(parser, demo.DemoSettings, WORLD_FLAGS)
    parser.add_argument("--real-time-factor", type=float, default=3.0)
    parser.add_argument("--report", type=Path, default=Path("gazebo_report.html"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="plume_gazebo_") as name:
        folder = Path(name)
        values = {key: getattr(arguments, key, getattr(demo.DemoSettings, key)) for key in WORLD_FLAGS}
        settings = launched_settings({**values, "gazebo": True, "port": f"{folder}/port"})
        world = folder / "world.sdf"
        world.write_text(world_sdf(settings, ROOT / "worlds/lab.sdf", arguments.real_time_factor))
        error_m = demo.run(settings, folder, arguments.report, commands(arguments.prefix.resolve(), world))
    return 0 if error_m <= 0.5 else "the estimate is more than 0.5 m from the source"


if __name__ == "__main__":
    sys.exit(main())
