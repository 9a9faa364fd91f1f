from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.sim import building
from plume_locator.sim.building import building_on, draw_building
from plume_locator.sim.draught import solve_draught
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.scene import Scene


def two_rooms(door_m=0.8, yaw_rad=0.0, outside="unknown"):
    """8 x 4 m round the origin, with a wall of 0.1 m across the middle."""
    places_m = (np.arange(-140, 140) + 0.5) * 0.05
    turned_m = (places_m + 1j * places_m[:, None]) * np.exp(-1j * yaw_rad)
    x_m, y_m = np.abs(turned_m.real), np.abs(turned_m.imag)
    beyond = (x_m > 4.1) | (y_m > 2.1)
    walls = ~beyond & ((x_m > 4) | (y_m > 2) | ((x_m < 0.05) & (y_m > door_m / 2)))
    return FloorPlan.of(walls, beyond & (outside == "unknown"), 0.05, (-7, -7))


def still_plume(door=False, **air):
    """In the first of two rooms of 3 x 3 x 2.4 m that no air leaves."""
    free = np.pad(np.ones((61, 30, 24), bool), 1)
    free[31] = False
    free[31, 10:20, 1:20] = door
    scene = Scene.of(np.full(3, -0.1), 0.1, free, np.zeros_like(free), np.zeros((*free.shape, 3)))
    scenario = random_scenario(1, scene=scene)
    air = {"sink_m_s": 0.0, "running_s": 120.0, "diffusivity_m2_s": 0.005, "swirl_m_s": 0.0, **air}
    return Plume(replace(scenario, source_m=(2.7, 1.5, 1.2), air=replace(scenario.air, **air)))


def mean_ppm(plume, low_m=(0, 0, 0), high_m=(3, 3, 2.4)):
    return plume.ppm_at(np.random.default_rng(0).uniform(low_m, high_m, (500, 3))).mean()


def test_the_draught_makes_no_air_and_leaves_its_inlet_as_a_jet():
    air = np.pad(np.ones((30, 21, 9), bool), 1)
    inlet, outlet = np.zeros((2, *air.shape), bool)
    inlet[0, 10:13, 4:7] = outlet[-1, 2:5, 4:7] = True
    speed = solve_draught(air, inlet, outlet, np.zeros(air.shape))
    outflow = sum(np.roll(speed[axis], -1, axis) - speed[axis] for axis in range(3))
    assert np.abs(outflow[air]).max() < 1e-3
    assert speed[0, 1:].sum(axis=(1, 2)) == pytest.approx(inlet.sum(), rel=0.02)
    assert speed[0, 8, 11, 5] > 0.5  # spread over the room, it would be 0.05
    assert speed[0, 8].min() < 0  # the eddy that it drives


def test_gas_passes_a_door_but_not_a_wall():
    next_room_m = (3.1, 0, 0), (4, 3, 2.4)
    assert mean_ppm(still_plume(), *next_room_m) == 0
    assert mean_ppm(still_plume(door=True), *next_room_m) > 0.1 * mean_ppm(still_plume())


def test_gas_builds_up_in_a_closed_room():
    assert 5 < mean_ppm(still_plume(running_s=1200.0)) / mean_ppm(still_plume(running_s=120.0)) < 12


@pytest.mark.parametrize("sink_m_s", [0.015, -0.01])
def test_gas_sinks_or_rises(sink_m_s):
    plume = still_plume(sink_m_s=sink_m_s)
    low, high = mean_ppm(plume, high_m=(3, 3, 0.8)), mean_ppm(plume, low_m=(0, 0, 1.6))
    assert low > 2 * high if sink_m_s > 0 else high > 2 * low


def test_about_half_of_the_leaks_are_mounted():
    scene = draw_building(np.random.default_rng(3))
    sources_m = np.array([random_scenario(seed, scene=scene).source_m for seed in range(100)])
    assert scene.is_free(sources_m).all()
    around_m = 0.15 * np.vstack([np.eye(3)[:2], -np.eye(3)])
    assert 0.35 < np.mean(~scene.is_free(sources_m[:, None] + around_m).all(axis=1)) < 0.65


@pytest.mark.parametrize(
    ("yaw_rad", "outside", "most_columns"),
    [(0, "free", 40_000), (0.5, "unknown", 40_000), (0.7, "unknown", 350)],
)
def test_a_map_keeps_its_walls_and_its_door(monkeypatch, yaw_rad, outside, most_columns):
    monkeypatch.setattr(building, "MOST_COLUMNS", most_columns)  # few: cells as coarse as a large map's
    scene = building_on(two_rooms(0.7, yaw_rad, outside), np.random.default_rng(0))
    places_m = np.array([-2, 2, 1.5j, -1.5j, 4.6, 2.6j]) * np.exp(1j * yaw_rad)
    is_air = scene.is_free(np.column_stack([places_m.real, places_m.imag, np.ones(6)]))
    assert is_air.tolist() == [True, True, False, False, False, False]
    assert ndimage.label(scene.free)[1] == 1
    assert scene.outlet.any()
    assert 0.01 < np.abs(scene.wind_m_s).max() < 10


def test_a_shut_room_is_left_out():
    scene = building_on(two_rooms(door_m=0), np.random.default_rng(0))
    assert np.ptp(scene.bounds, axis=0)[:2] == pytest.approx((4, 4), abs=0.25)


def test_an_open_floor_needs_no_walls():
    scene = building_on(FloorPlan.checked(np.zeros((40, 50)), 0.1, (0, 0)), np.random.default_rng(0))
    assert np.allclose(scene.bounds, [(0, 0, 0), (5, 4, 2.6)])


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (FloorPlan.checked(np.full((9, 9), 100), 0.05, (0, 0)), "no free cells"),
        (replace(two_rooms(), resolution_m=0.005), "no floor that a robot fits on"),
        (replace(two_rooms(), resolution_m=5.0), "crop it"),
    ],
)
def test_a_map_that_holds_no_building_is_refused(plan, message):
    with pytest.raises(InputError, match=message):
        building_on(plan, np.random.default_rng(0))
