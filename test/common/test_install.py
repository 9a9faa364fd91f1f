"""Clashes with what a machine already has. .ci/ubuntu runs the install itself."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(command, folder, **variables):
    environment = {**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", **variables}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture
def broken_numba(tmp_path):
    (tmp_path / "numba.py").write_text("raise AttributeError('coverage has no Tracer')")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "from swarm_fcm import PointSet",
        "from plume_locator import Search",
        "from seg_nodes import segment_cloud",
    ],
)
def test_a_library_that_does_not_import_is_not_hidden(broken_numba, line):
    last_line = run([sys.executable, "-c", line], broken_numba).stderr.splitlines()[-1]
    assert last_line.endswith("does not load: coverage has no Tracer")


def test_the_doctor_notices_that_no_search_can_run(broken_numba):
    # Without ROS, so that it does not wait for odometry.
    program = "import sys; sys.modules['rclpy'] = None; from plume_locator.cli import main; sys.exit(main())"
    done = run([sys.executable, "-c", program, "doctor", "--port", "missing"], broken_numba)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search(r"FAIL +search .*coverage has no Tracer; install", done.stdout)


def test_setup_says_at_once_that_humble_is_too_old_and_goes_on_without_it(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "numpy.py").write_text("__version__ = '1.21.5'")
    # With no package to install in that folder, the script ends at its first use of pip.
    done = run(["scripts/setup"], tmp_path, ROS_DISTRO="humble", PYTHON=sys.executable, PIP_NO_INDEX="1")
    assert re.match(r"ROS 2 humble is sourced, but .*NumPy 1\.21\.5.*Jazzy.*without it", done.stdout)
    assert "include-system-site-packages = false" in (tmp_path / ".venv/pyvenv.cfg").read_text()
    later = ["sh", "-c", '. .venv/ros.sh && echo "$ROS_DISTRO$PYTHONPATH$PATH"']
    assert (
        run(later, tmp_path, ROS_DISTRO="humble", PATH="/opt/ros/humble/bin:/usr/bin").stdout == "/usr/bin\n"
    )
