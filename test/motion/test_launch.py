"""Needs a full ROS install with this package built, so CI skips it."""

import signal
import subprocess

import pytest


@pytest.mark.parametrize(
    ("arguments", "state"),
    [
        (["robot.launch.py", "bounds:=[0,-3,0,8,3,2.5]", "port:=/nonexistent"], "idle"),
        (["sim.launch.py"], "running"),
    ],
)
def test_only_the_simulated_robot_starts_by_itself(graph, arguments, state):
    pytest.importorskip("launch_ros")
    from plume_interfaces.msg import SearchStatus

    statuses = graph.collect(SearchStatus, "status")
    with subprocess.Popen(
        ["ros2", "launch", "plume_locator", *arguments, f"namespace:={graph.namespace}"]
    ) as launch:
        try:
            graph.wait_for(lambda: statuses and statuses[-1].state == state, state, timeout_s=200)
        finally:
            launch.send_signal(signal.SIGINT)
    assert statuses[-1].bounds_max.z == 2.5 and launch.returncode == 0
