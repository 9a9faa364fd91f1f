"""Imports point one way, and the searcher cannot see the simulator."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROS = r"rclpy|plume_interfaces|\w+_msgs|\w+_srvs"

FOLDERS = "core board placing estimation search motion recording mission sim bench nodes commands".split()  # noqa: SIM905


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        *(
            (
                f"plume_locator/{folder}",
                rf"plume_locator\.({'|'.join([*FOLDERS[index + 1 :], 'demo', 'cli'])})",
            )
            for index, folder in enumerate(FOLDERS)
        ),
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


def test_every_folder_has_its_place_in_the_order():
    assert {path.parent.name for path in ROOT.glob("plume_locator/*/__init__.py")} == set(FOLDERS)
