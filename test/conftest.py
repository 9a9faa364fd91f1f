import os

import pytest
from hypothesis import settings

# Set before rclpy is imported, and inherited by every node a test starts.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def require_ros(*modules):
    """Skip where ROS cannot be had, but never in CI."""
    for module in ("rclpy", "plume_interfaces.msg", *modules):
        (__import__ if os.environ.get("CI") else pytest.importorskip)(module)


@pytest.fixture
def graph(tmp_path, monkeypatch):
    """A ROS graph for one test: see `ros_graph.Graph`."""
    require_ros()
    from ros_graph import Graph

    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros_home"))
    with Graph(tmp_path) as running:
        yield running
