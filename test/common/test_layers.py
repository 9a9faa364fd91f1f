"""Imports point one way, and the searcher cannot see the simulator."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROS = r"rclpy|plume_interfaces|\w+_msgs|\w+_srvs"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("plume_locator/search", r"plume_locator\.(sim|nodes|recording)"),
        ("plume_locator", "seg_nodes"),
        ("seg_nodes", "plume_locator"),
        ("swarm_fcm", "plume_locator|seg_nodes"),
        ("plume_common", "plume_locator|seg_nodes|swarm_fcm"),
    ],
)
def test_a_layer_imports_nothing_above_it_and_ros_only_in_nodes(folder, forbidden):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    for path in paths:
        pattern = forbidden if path.parent.name == "nodes" else f"{forbidden}|{ROS}"
        assert not [name for name in imports(path) if re.match(rf"({pattern})\b", name)], path
