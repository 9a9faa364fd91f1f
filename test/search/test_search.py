import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.search.locate import locate
from plume_locator.search.strategies.paper import short_tour
from plume_locator.search.strategies.raster import Raster
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings

ROOM = ((0, 0, 0), (8, 6, 2.5))


def fly(seed, strategy="posterior", budget_s=600, **world):
    scenario = random_scenario(seed, SimSettings(odometry_drift=False, **world))
    search = Search(scenario.bounds, scenario.sensor_heights_m, strategy, seed, time_budget_s=budget_s)
    estimate = run_mission(search, scenario)
    return search, estimate, math.dist(estimate.position, scenario.source_m)


@pytest.mark.parametrize("platform", ["mast", "flying"])
def test_the_default_finds_most_sources_and_stops_by_itself(platform):
    results = [fly(seed, platform=platform) for seed in range(5000, 5007)]
    assert sum(estimate.status == "found" and error_m < 0.5 for _, estimate, error_m in results) >= 5
    assert np.median([error_m for *_, error_m in results]) < 0.25
    assert np.median([search.elapsed_s for search, *_ in results]) < 400


@pytest.mark.parametrize("strategy", ["paper", "raster", "surge_cast"])
def test_each_yardstick_gets_near_within_bounds_and_budget(strategy):
    results = [fly(seed, strategy, anemometer=True) for seed in range(5000, 5005)]
    assert np.median([error_m for *_, error_m in results]) < 1.5
    for search, estimate, _ in results:
        waypoints_m = np.array([step.waypoint for step in search.steps if step.waypoint])
        assert np.all((search.arena.bounds[0] <= waypoints_m) & (waypoints_m <= search.arena.bounds[1]))
        assert search.elapsed_s <= 600
        assert estimate.status != "searching"


@pytest.mark.parametrize("strategy", ["posterior", "paper", "raster"])
def test_clean_air_ends_as_no_gas_within_the_budget(strategy):
    search, estimate, _ = fly(5000, strategy, budget_s=300, world="clean_air")
    assert estimate.status == "no_gas"
    assert search.elapsed_s <= 300
    assert search.next_waypoint((1, 1, 0)) is None


def test_the_same_seed_gives_the_same_search_and_its_readings_the_same_source():
    (search, estimate, _), (_, again, _) = fly(5001), fly(5001)
    assert estimate == again
    assert math.dist(locate(search.readings(), search.arena.bounds).position, estimate.position) < 0.05


def test_uncalibrated_sensors_give_nearly_the_same_source():
    search, estimate, _ = fly(5001)
    readings = search.readings()
    scaled = replace(readings, value=readings.value * np.array([3000.0, 400.0])[readings.sensor])
    assert math.dist(locate(scaled, search.arena.bounds).position, estimate.position) < 0.2


def test_saturated_readings_of_any_size_leave_the_source_in_place():
    def shift_m(seed):
        search, estimate, _ = fly(seed)
        readings = search.readings()
        saturated = readings.value > 0.5 * readings.value.max()
        flagged = replace(readings, value=np.where(saturated, 5e6, readings.value), saturated=saturated)
        return math.dist(locate(flagged, search.arena.bounds).position, estimate.position)

    assert np.median([shift_m(seed) for seed in range(5000, 5005)]) < 0.3


def test_before_any_reading_there_is_a_waypoint_and_an_honest_estimate():
    search = Search(ROOM)
    x_m, y_m, z_m = search.next_waypoint((1, 1, 0))
    assert (0 < x_m < 8, 0 < y_m < 6, z_m) == (True, True, 0)
    assert (search.estimate().status, search.estimate().radius95 > 5) == ("searching", True)


def test_the_status_settles_once_the_budget_is_used_even_if_nobody_asks_for_waypoints():
    search = Search(ROOM, time_budget_s=20)
    for t_s in range(22):
        search.observe(t_s, (1, 1, 0.3), 0.4)
    assert search.estimate().status == "uncertain"  # it never moved


@pytest.mark.parametrize("strategy", ["posterior", "paper"])
def test_no_waypoint_lies_in_a_place_to_avoid(strategy):
    search, position_m = Search(ROOM, strategy=strategy), (0.5, 0.5, 0)
    search.avoid((4, 3, 0), 2.5)
    for t_s in range(30):
        search.observe(t_s, (*position_m[:2], 0.3), 0.4)
        position_m = search.next_waypoint(position_m)
        assert math.dist(position_m, (4, 3, 0)) > 2.5


def test_a_strategy_class_can_be_passed_in():
    class ToTheCorner(Raster):
        def plan(self, robot_m):
            return np.array([100.0, 100.0, 100.0])

    assert Search(ROOM, strategy=ToTheCorner).next_waypoint((1, 1, 0)) == (7.7, 5.7, 0)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Search(((0, 0, 0), (8, 0, 2))), "two .x, y, z. corners that differ"),
        (lambda: Search((8, 6)), "bounds are"),
        (lambda: Search(ROOM, sensor_heights=()), "one height in m per sensor"),
        (lambda: Search(ROOM, strategy="best"), "one of informative, posterior, paper"),
        (lambda: Search(ROOM, strategy=int), "one of informative"),
        (lambda: Search(ROOM, speed=1), "no setting speed"),
        (lambda: Search(ROOM).observe_wind(0, None), "wind must be 2 finite numbers"),
        (lambda: Search(ROOM).avoid((1, 1, 0), -1), "0 or more"),
        (lambda: Search(ROOM).observe(0, (1, 1, 1), 1, saturated="no"), "saturated"),
        (lambda: Search(ROOM).observe(0, (1, 1, 1), math.nan), "t and ppm must be 2 finite numbers"),
        (lambda: Search(ROOM).observe(0, (1, 1), 1), "position must be 3 finite numbers"),
        (lambda: Search(ROOM).observe(0, (1, 1, 1), 1, sensor=-1), "from 0 to 63"),
    ],
)
def test_bad_input_is_named(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_surge_cast_says_that_it_needs_wind():
    with pytest.raises(InputError, match="got no wind"):
        fly(5001, "surge_cast")


def test_the_tour_is_nearly_the_shortest():
    stops_m = np.random.default_rng(0).uniform(0, 3, (6, 3))

    def length_m(stops):
        return np.linalg.norm(np.diff(np.vstack([np.zeros(3), stops]), axis=0), axis=1).sum()

    tour_m = short_tour(np.zeros(3), stops_m)
    assert sorted(map(tuple, tour_m)) == sorted(map(tuple, stops_m))
    assert length_m(tour_m) <= 1.1 * min(map(length_m, itertools.permutations(stops_m)))


@pytest.mark.parametrize("strategy", ["posterior", "paper", "raster"])
@pytest.mark.parametrize("base_z_m", [0.0, 3.0])
def test_a_ground_robots_waypoints_keep_its_height_outside_the_bounds(strategy, base_z_m):
    search = Search(((0, 0, 0.2), (8, 6, 2.5)), strategy=strategy)
    for t_s in range(20):
        search.observe(t_s, (1 + t_s / 10, 1, 0.3), 0.4)
        assert search.next_waypoint((1 + t_s / 10, 1, base_z_m))[2] == base_z_m


@pytest.mark.parametrize("apart_s", [-1000, -3, -1, 1, 3, 1000])
def test_sensors_on_different_clocks_use_the_budget_once(apart_s):
    search = Search(ROOM)
    for t_s in np.arange(2000, 2030, 0.2):
        search.observe(t_s, (1, 1, 0.3), 0.4, sensor=0)
        search.observe(t_s + apart_s, (1, 1, 0.9), 0.4, sensor=1)
    assert search.elapsed_s == pytest.approx(30, abs=1.1)
    assert np.ptp(search.readings().t_s[search.readings().sensor == 1]) < 30
