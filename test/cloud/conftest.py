import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def shapes():
    """The generated clouds of benchmarks/cloud_shapes.py."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/cloud_shapes.py")))


@pytest.fixture(scope="session")
def scenes():
    """The generated rooms of benchmarks/cloud_scenes.py."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/cloud_scenes.py")))


@pytest.fixture(scope="session")
def room(scenes):
    """A Kinect frame from 0.4 m up, and its truth: the floor, two walls, two boxes and a drum."""
    walls = [scenes.plane((0, 0, 1), 0), scenes.plane((1, 0, 0), 4), scenes.plane((0, 1, 0), 1.6)]
    boxes = [scenes.box(2, -0.6, (0.5, 0.3, 0.3), turn=0.6), scenes.box(3.8, 0, (0.4, 0.6, 1))]
    return scenes.kinect([*walls, *boxes, scenes.drum(1.5, 0.4, 0.06, 0.15)], height_m=0.4)
