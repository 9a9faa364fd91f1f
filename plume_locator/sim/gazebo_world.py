"""Builds a scenario as a Gazebo world, round the robot and the physics of worlds/lab.sdf."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FINE_M, FREE
from plume_locator.recording.rectangles import merged_rectangles
from plume_locator.sim.furniture import SOURCE_RADIUS_M, WALL_GAP_M, furnish
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.scene import Scene
from plume_locator.sim.stage import staged_scenario

HEIGHTS_M = (0.3, 0.6, 0.9, 1.2)  # all above the lidar; even walls end low, to let you look in
_PANEL_M = 0.02
_FLOOR, _WALL, _FURNITURE, _SOURCE = "0.6 0.6 0.6 1", "0.85 0.85 0.8 1", "0.55 0.4 0.25 1", "0.9 0.3 0.1 1"

Solid = tuple[tuple[float, ...], str, str]  # x, y, z and yaw of its centre; its shape; its colour


def world_sdf(settings: SimulatorSettings, lab_path: Path, real_time_factor: float = 1.0) -> str:
    """With a `room` set, the lab keeps its own walls and furniture."""
    scenario, sdf = staged_scenario(settings), ElementTree.parse(lab_path).getroot()
    world = _one(sdf, "world")
    _one(world, "physics/real_time_factor").text = str(real_time_factor)
    if settings.room:
        stands_m = scenario.leaks_m * settings.solid_source
        solids = [_cylinder(x_m, y_m, SOURCE_RADIUS_M, scenario) for x_m, y_m, _ in stands_m]
    else:
        solids = list(_site(scenario))
    for name in ("source",) if settings.room else ("source", "room", "furniture"):
        for model in world.findall(f"model[@name='{name}']"):
            world.remove(model)
    if solids:
        world.append(_static_model("site", solids))
    robot = _one(world, "model[@name='kobuki']")
    if not (settings.room and settings.odometry_drift):
        robot.insert(0, ElementTree.fromstring(_pose(*scenario.start_m[:2], 0, scenario.start_yaw_rad)))
        _report_true_pose(robot)
    return ElementTree.tostring(sdf, encoding="unicode")


def _report_true_pose(robot: Element) -> None:
    """As its odometry. The wheels' always starts at the origin, so it would not fit the site's frame."""
    wheels = _one(robot, "plugin[@name='gz::sim::systems::DiffDrive']")
    exact = copy.deepcopy(_one(robot, "plugin[@name='gz::sim::systems::OdometryPublisher']"))
    for name in ("odom_topic", "tf_topic", "odom_publish_frequency"):
        exact[:] = [child for child in exact if child.tag != name]
        exact.append(copy.copy(_one(wheels, name)))
    for name in ("odom_topic", "tf_topic"):
        _one(wheels, name).text = f"/kobuki/wheel_{name.removesuffix('_topic')}"
    robot.append(exact)


def _site(scenario: Scenario) -> Iterator[Solid]:
    """What the simulator's own robot would run into."""
    low_m, high_m = np.array(scenario.bounds)[:, :2]
    floor_m = (*(high_m - low_m + 2 * WALL_GAP_M), 0.1)
    yield (*(low_m + high_m) / 2, -0.05, 0), f"<box><size>{_numbers(floor_m)}</size></box>", _FLOOR
    room = furnish(scenario, scenario.settings.furniture)
    if scenario.scene:
        yield from _blocks(scenario.scene)
    else:
        for x, y, east, north in room.edges_m:
            size_m = math.hypot(east, north), _PANEL_M, HEIGHTS_M[-1]
            yield _box((x + east / 2, y + north / 2), size_m, math.atan2(north, east))
    for x_m, y_m, radius_m in room.cylinders_m:
        yield _cylinder(x_m, y_m, radius_m, scenario)


def _blocks(scene: Scene) -> Iterator[Solid]:
    """All that is not free on the plan, and a rim round it."""
    plan = scene.plan.resampled(max(scene.plan.resolution_m, FINE_M))
    plan = plan.cropped(*(np.array(scene.bounds)[:, :2] + [[-WALL_GAP_M], [WALL_GAP_M]]))
    solid = np.pad(plan.cells.T != FREE, 1, constant_values=True)
    corner_m = np.subtract(plan.origin_m, plan.resolution_m)
    centres_m = corner_m + plan.resolution_m * (np.argwhere(solid) + 0.5)
    heights_m = np.zeros(solid.shape)
    heights_m[solid] = HEIGHTS_M[0]
    for height_m in HEIGHTS_M[1:]:
        in_air = scene.is_free(np.insert(centres_m, 2, height_m - 0.15, axis=1))
        heights_m[solid] = np.where(in_air, heights_m[solid], height_m)
    for height_m in HEIGHTS_M:
        for low_m, high_m in corner_m + plan.resolution_m * merged_rectangles(heights_m == height_m):
            yield _box((low_m + high_m) / 2, (*(high_m - low_m), height_m))


def _box(centre_m: ArrayLike, size_m: tuple[float, ...], yaw_rad: float = 0.0) -> Solid:
    shape = f"<box><size>{_numbers(size_m)}</size></box>"
    return (
        (*np.ravel(centre_m), size_m[2] / 2, yaw_rad),
        shape,
        _WALL if size_m[2] == HEIGHTS_M[-1] else _FURNITURE,
    )


def _cylinder(x_m: float, y_m: float, radius_m: float, scenario: Scenario) -> Solid:
    leaks_z_m = [z_m for *place_m, z_m in scenario.leaks_m if place_m == [x_m, y_m]]
    height_m = max(*leaks_z_m, HEIGHTS_M[0]) if leaks_z_m else HEIGHTS_M[1]
    shape = f"<cylinder><radius>{radius_m:.3f}</radius><length>{height_m:.3f}</length></cylinder>"
    return (x_m, y_m, height_m / 2, 0), shape, _SOURCE if leaks_z_m else _FURNITURE


def _static_model(name: str, solids: list[Solid]) -> Element:
    parts = []
    for number, (place, shape, colour) in enumerate(solids):
        body = f"{_pose(*place)}<geometry>{shape}</geometry>"
        material = f"<material><diffuse>{colour}</diffuse><ambient>{colour}</ambient></material>"
        parts.append(f'<collision name="solid{number}">{body}</collision>')
        parts.append(f'<visual name="look{number}">{body}{material}</visual>\n')
    link = f'<link name="link">{"".join(parts)}</link>'
    return ElementTree.fromstring(f'<model name="{name}"><static>true</static>{link}</model>')


def _pose(x_m: float, y_m: float, z_m: float, yaw_rad: float) -> str:
    return f"<pose>{_numbers((x_m, y_m, z_m, 0, 0, yaw_rad))}</pose>"


def _numbers(values: tuple[float, ...]) -> str:
    return " ".join(f"{value:.4f}" for value in values)


def _one(parent: Element, path: str) -> Element:
    found = parent.find(path)
    if found is None:
        raise InputError(f"lab.sdf has no {path}; restore that part of the shipped file")
    return found
