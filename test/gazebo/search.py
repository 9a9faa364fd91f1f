"""Runs a whole search headless in the real Gazebo, and fails unless it ends within 0.5 m of the source."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from plume_locator import demo
from plume_locator.parameter_files import node_parameters
from plume_locator.sim.graph_settings import SimulatorSettings

ROOT = Path(__file__).resolve().parents[2]
BOOTSTRAPPED = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
REAL_TIME = "<real_time_factor>1<"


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
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real-time-factor", type=float, default=3.0)
    parser.add_argument("--report", type=Path, default=Path("gazebo_report.html"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="plume_gazebo_") as name:
        folder, lab = Path(name), (ROOT / "worlds/lab.sdf").read_text()
        assert REAL_TIME in lab
        (folder / "lab.sdf").write_text(
            lab.replace(REAL_TIME, f"<real_time_factor>{arguments.real_time_factor}<")
        )
        values = node_parameters([ROOT / "config/gazebo.yaml"], "", "simulator")
        settings = SimulatorSettings(**{**values, "seed": arguments.seed, "port": f"{folder}/port"})
        error_m = demo.run(
            settings, folder, arguments.report, commands(arguments.prefix.resolve(), folder / "lab.sdf")
        )
    return 0 if error_m <= 0.5 else "the estimate is more than 0.5 m from the source"


if __name__ == "__main__":
    sys.exit(main())
