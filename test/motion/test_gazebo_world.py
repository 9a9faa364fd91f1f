from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from plume_locator.core.floor_plan import FREE
from plume_locator.sim.gazebo_world import world_sdf
from plume_locator.sim.stage import launched_settings, staged_scenario

LAB = Path(__file__).parents[2] / "worlds/lab.sdf"


def built(**values):
    settings = launched_settings({"gazebo": True, **values})
    world = ElementTree.fromstring(world_sdf(settings, LAB)).find("world")
    return staged_scenario(settings), {model.get("name"): model for model in world.findall("model")}


def numbers(element, path):
    return np.array(element.findtext(path).split(), dtype=float)


def odometry_plugins(robot):
    plugins = robot.findall("plugin")
    return [plugin.get("name") for plugin in plugins if plugin.findtext("odom_topic") == "/kobuki/odom"]


def test_the_default_is_the_lab_on_wheel_odometry_with_the_stand_under_the_source():
    scenario, models = built(source_m=[4, 1, 0.5])
    assert set(models) == {"room", "furniture", "kobuki", "site"}
    assert scenario.bounds == ((-0.8, -2.8, 0), (6.8, 2.8, 2.5)) and scenario.start_m == (0, 0, 0)
    assert numbers(models["site"], "link/collision/pose")[:3] == pytest.approx([4, 1, 0.25])
    assert odometry_plugins(models["kobuki"]) == ["gz::sim::systems::DiffDrive"]


def test_a_buildings_boxes_cover_its_plan_and_the_robot_knows_its_true_pose():
    scenario, models = built(site="building")
    assert set(models) == {"kobuki", "site"}
    plan = scenario.scene.plan
    cells_m = plan.origin_m + plan.resolution_m * (np.moveaxis(np.indices(plan.cells.T.shape), 0, -1) + 0.5)
    boxes = [solid for solid in models["site"].iter("collision") if solid.find("geometry/box") is not None]
    covered = sum(
        (abs(cells_m - numbers(box, "pose")[:2]) < numbers(box, "geometry/box/size")[:2] / 2).all(axis=-1)
        for box in boxes[1:]  # without the floor
    )
    assert np.array_equal(covered, plan.cells.T != FREE) and len(boxes) < 100
    pose = numbers(models["kobuki"], "pose")[[0, 1, 5]]
    assert pose == pytest.approx([*scenario.start_m[:2], scenario.start_yaw_rad], abs=1e-3)
    assert odometry_plugins(models["kobuki"]) == ["gz::sim::systems::OdometryPublisher"]
