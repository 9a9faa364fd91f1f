import math
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation import network
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.gas_map import GasMap, Window, turned, turned_grid
from plume_locator.estimation.inference import infer
from plume_locator.estimation.posterior import PlumePosterior
from plume_locator.search.locate import locate
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings

BOUNDS = ((0, 0, 0), (8, 6, 2.5))
SEEDS = range(6000, 6009)


def two_rooms(door_m=0.9):
    cells = np.zeros((120, 160), np.int8)
    cells[:, 79:81] = 100
    cells[95 : 95 + round(door_m / 0.05), 79:81] = 0
    return cells, 0.05, (0, 0)


@cache
def searched(seed, **world):
    scenario = random_scenario(seed, SimSettings(site="building", odometry_drift=False, **world))
    search = Search(scenario.bounds, scenario.sensor_heights_m, seed=seed)
    mission = Mission(search, scenario)
    return search, math.dist(mission.run().position, scenario.source_m), mission.world.robot


def wander(step_s=0.25, speed_m_s=0.3, height_m=0.5):
    t_s = np.arange(0, 200, step_s)
    turn = t_s * speed_m_s / 1.5
    path_m = np.column_stack(
        [2 + 1.5 * np.cos(turn), 3 + 1.5 * np.sin(1.3 * turn), np.full(len(t_s), height_m)]
    )
    gas = 30 * np.exp(-np.sum((path_m[:, :2] - (1, 3)) ** 2, axis=1))
    return Readings(path_m, 1 + gas, t_s, wind_m_s=np.tile([0.2, 0.1], (len(t_s), 1)))


def test_most_leaks_in_buildings_are_found_without_touching_a_wall():
    runs = [searched(seed) for seed in SEEDS]
    found = [error_m for search, error_m, _ in runs if search.estimate().status == "found"]
    assert sum(error_m < 0.5 for error_m in found) >= 6 and max(found) < 1
    assert sum(error_m <= search.estimate().radius95 for search, error_m, _ in runs) >= 7
    assert not any(robot.contacts for *_, robot in runs)


def test_a_lidar_alone_maps_enough_to_find_them():
    runs = [searched(seed, give_map=False, scan_hz=5) for seed in SEEDS[:5]]
    assert np.median([error_m for _, error_m, _ in runs]) < 0.5
    assert not any(search.site.is_open or robot.contacts for search, _, robot in runs)


def test_the_readings_and_the_plan_alone_give_the_answer_in_any_unit_and_place():
    search = next(search for search, *_ in map(searched, SEEDS) if search.estimate().status == "found")
    readings, plan, bounds = search.readings(), search.site.plan, search.site.bounds
    assert locate(readings, bounds, plan) == search.estimate()
    shift_m = np.array([500_000.0, 4_000_000.0, 30.0])
    value = readings.value * np.array([1e-6, 7e-6])[readings.sensor]
    moved = replace(readings, position_m=readings.position_m + shift_m, value=value)
    estimate = locate(moved, bounds + shift_m, replace(plan, origin_m=tuple(plan.origin_m + shift_m[:2])))
    assert math.dist(estimate.position - shift_m, search.estimate().position) < 0.05


@pytest.mark.parametrize("door_m", [0.9, 0.6])
@pytest.mark.parametrize("heights_m", [(0.3, 0.9), None])
def test_in_clean_air_straight_legs_lead_through_the_door_and_never_through_the_wall(door_m, heights_m):
    search, robot_m, t_s, path_m = (
        Search(BOUNDS, heights_m, time_budget_s=200),
        (1, 1, float(not heights_m)),
        0,
        [],
    )
    search.observe_map(*two_rooms(door_m))
    while waypoint_m := search.next_waypoint(robot_m):
        leg_m = np.linspace(robot_m, waypoint_m, 2 + int(math.dist(robot_m, waypoint_m) / 0.075))[1:]
        for place_m in leg_m:
            t_s += 0.25
            for sensor, height_m in enumerate(heights_m or [0]):
                search.observe(
                    t_s, np.add(place_m, (0, 0, height_m)), 0.4 + 0.004 * math.sin(9 * t_s), sensor
                )
        robot_m, path_m = waypoint_m, [*path_m, *leg_m]
    path_m, walls_m = np.array(path_m)[:, :2], search.site.plan.wall_points_m()
    assert path_m[:, 0].max() > 6 and search.estimate().status == "no_gas"
    assert np.linalg.norm(path_m[:, None] - walls_m, axis=2).min() > 0.18


@pytest.mark.parametrize(
    "readings",
    [wander(step_s=2.5), wander(speed_m_s=2), wander(height_m=4), replace(wander(), t_s=None)],
    ids=["slow sensor", "fast", "high", "untimed"],
)
def test_outside_its_training_the_network_gives_way_and_walls_widen_the_radius(readings):
    site = Site(BOUNDS, FloorPlan.checked(*two_rooms()))
    assert not isinstance(infer(sensor_signals(wander()), site, thorough=False), PlumePosterior)
    posterior = infer(sensor_signals(readings), site, thorough=False)
    assert isinstance(posterior, PlumePosterior) and posterior.estimate(settled=True).radius95 > 2


@pytest.mark.parametrize("symmetry", range(8))
def test_turning_a_picture_is_the_same_as_turning_the_world(symmetry):
    def turn(vectors):
        vectors = vectors * [-1 if symmetry & 1 else 1, -1 if symmetry & 2 else 1]
        return vectors[:, ::-1] if symmetry & 4 else vectors

    def picture(readings):
        gas_map = GasMap(sensor_signals(readings), Site(((-5, -5, 0), (5, 5, 2))))
        return gas_map.picture(Window.round(np.zeros(2), 0.3))

    before = wander()
    position_m = np.column_stack([turn(before.position_m[:, :2]), before.position_m[:, 2]])
    after = replace(before, position_m=position_m, wind_m_s=turn(before.wind_m_s))
    assert turned(picture(before), symmetry) == pytest.approx(picture(after), abs=1e-3)
    assert np.array_equal(turned_grid(turned_grid(position_m, symmetry), symmetry, back=True), position_m)


@settings(max_examples=20)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([0.3, 8, 300]),
    st.sampled_from([0.0, 0.05, 0.6, 1.0]),
    st.booleans(),
)
def test_any_map_gives_waypoints_within_the_bounds_and_a_finite_estimate(seed, size_m, occupied, flying):
    rng = np.random.default_rng(seed)
    search = Search(
        ((0, 0, 0), (size_m, size_m * rng.uniform(0.1, 1), 2)), None if flying else (0.3,), speed_m_s=5
    )
    cells = np.where(rng.random((30, 40)) < occupied, 100, rng.integers(-1, 1, (30, 40)))
    search.observe_map(cells, size_m / 30, rng.uniform(-0.5, 0.1, 2) * size_m)
    place_m = rng.uniform(*search.site.bounds)
    for step in range(60):
        place_m = place_m + rng.normal(0, 0.03, 3)
        search.observe(step / 4, place_m, 1 + 50 * (step > 30) * rng.random())
        if step % 20 == 19 and (waypoint_m := search.next_waypoint(place_m)):
            assert search.site.contains(np.array([*waypoint_m[:2], 1]))
    assert np.isfinite([*search.estimate().position, search.estimate().radius95]).all()


@pytest.mark.parametrize(
    "arguments",
    [
        (None, 0.1, (0, 0)),
        ([0, 100], 0.1, (0, 0)),
        ([[0]], 0, (0, 0)),
        ([[0]], 0.1, (0,)),
        ([[0, 200]], 0.1, (0, 0)),
    ],
)
def test_a_bad_map_is_refused_and_changes_nothing(arguments):
    search = Search(BOUNDS)
    search.observe_map(*two_rooms())
    site = search.site
    with pytest.raises(InputError, match="a map"):
        search.observe_map(*arguments)
    assert search.site is site


def test_the_weights_are_small_and_fit_the_network():
    assert len((files("plume_locator.estimation") / "weights.npz").read_bytes()) < 2_000_000
    for name, (side, inputs, outputs) in network.layer_shapes().items():
        assert network.shipped_weights()[name].shape == (side**2 * inputs + 1, outputs)
