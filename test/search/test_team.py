"""Teams through the bare API, with robots that drive straight to each waypoint and see nothing."""

import itertools
import math

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.search.regions import region_shares
from plume_locator.search.strategies.base import Strategy

BOUNDS = ((0, 0, 0), (8, 6, 2.5))
STEP_S, BODY_M = 0.25, 0.36
NOISE = np.random.default_rng(0).normal(1, 0.01, 10_000)


def two_rooms():
    """A wall at x = 4, with a door of 0.8 m at y = 3."""
    cells = np.zeros((60, 80), np.int8)
    cells[:26, 39:41] = cells[34:, 39:41] = 100
    return cells, 0.1, (0, 0)


def heading_for(*goals_m):
    """A strategy as release 0.1.0 had them, but for the goal of its own."""

    class Heading(Strategy):
        def plan(self, robot_m):
            return np.array([*goals_m[self.robot], 0.0])

        def estimate(self, settled):
            return self.estimator.anywhere(settled)

    return Heading


def drive(search, starts_m, until_s, is_on=lambda robot, t_s: True, introduce=True):
    """[step, robot, axis]"""
    places_m, waypoints_m, trace = np.array([(*start_m, 0.0) for start_m in starts_m]), {}, []
    for robot, place_m in enumerate(places_m if introduce else []):
        search.observe_robot(place_m, robot)
    for step, t_s in enumerate(np.arange(0, until_s, STEP_S)):
        for robot, place_m in enumerate(places_m):
            if not is_on(robot, t_s):
                continue
            if robot not in waypoints_m or math.dist(place_m, waypoints_m[robot]) < 1e-9:
                waypoints_m[robot] = search.next_waypoint(place_m, robot) or place_m.copy()
            way_m = waypoints_m[robot] - place_m
            place_m += way_m * min(0.3 * STEP_S / (np.linalg.norm(way_m) + 1e-12), 1)
            search.observe(t_s + 1000 * robot, place_m + np.array((0, 0, 0.3)), NOISE[step], robot=robot)
        trace.append(places_m[:, :2].copy())
    return np.array(trace)


def closest_m(trace):
    pairs = itertools.combinations(range(trace.shape[1]), 2)
    return min(np.linalg.norm(trace[:, a] - trace[:, b], axis=1).min() for a, b in pairs)


@pytest.mark.parametrize("strategy", ["informative", "raster"])
def test_robots_that_start_side_by_side_get_apart_and_keep_off_walls(strategy):
    search = Search(BOUNDS, (0.3,), strategy)
    search.observe_map(*two_rooms())
    trace = drive(search, [(1, 1), (1.45, 1), (1.9, 1)], 30)
    assert closest_m(trace) >= 0.45 - 1e-6 and closest_m(trace[-20:]) > 0.55
    assert np.linalg.norm(np.diff(trace, axis=0), axis=2).sum(axis=0).min() > 1
    if strategy == "informative":
        assert search.site.floor.clearance_m.flat[search.site.floor.nearest(trace)].min() > BODY_M / 2
    assert {step.robot for step in search.steps} == {0, 1, 2}


@pytest.mark.parametrize("has_map", [False, True])
def test_the_first_robot_to_ask_does_not_run_into_those_yet_to_be_named(has_map):
    for seed in range(4):
        search = Search(BOUNDS, (0.3,), seed=seed)
        if has_map:
            search.observe_map(*two_rooms())
        assert closest_m(drive(search, [(1, 3), (1.5, 3), (1.25, 3.45)], 2, introduce=False)) > BODY_M


def test_robots_that_are_said_to_be_in_one_place_part():
    trace = drive(Search(BOUNDS, (0.3,), heading_for(*[(7, 3)] * 3)), [(2, 3)] * 3, 15)
    assert closest_m(trace[-20:]) > BODY_M


@pytest.mark.parametrize("seed", range(2))
def test_two_that_meet_in_a_door_both_get_through(seed):
    goals_m = (6, 3), (2, 3)
    search = Search(BOUNDS, (0.3,), heading_for(*goals_m), seed)
    search.observe_map(*two_rooms())
    trace = drive(search, [(3.6, 3), (4.4, 3)], 50)
    assert closest_m(trace) > 0.55 and trace[-1] == pytest.approx(np.array(goals_m), abs=0.2)


def test_a_robot_that_falls_silent_is_driven_round_and_named():
    search = Search(BOUNDS, (0.3,), heading_for((7, 3), (4, 3)), time_budget_s=70)
    trace = drive(search, [(1, 3), (4, 5)], 70, lambda robot, t_s: t_s < 8 if robot else t_s > 7)
    assert closest_m(trace) > 0.55 and math.dist(trace[-1, 0], (7, 3)) < 0.2
    assert search.is_over and "robot 1 has been silent since 8 s" in search.estimate().notes


def test_regions_go_to_the_nearest_robot_that_is_there():
    rooms_m = np.array([(1, 1, 1), (7, 1, 1), (4, 5, 1)])
    sources_m = np.tile(rooms_m, (100, 1)) + np.random.default_rng(0).normal(0, 0.2, (300, 3))
    shares = region_shares(sources_m, rooms_m[::-1] + 0.5)
    assert shares.argmax(axis=0).tolist() == [2, 1, 0] * 100 and np.sort(shares, axis=0)[1].max() < 0.3

    search = Search(BOUNDS)

    def share_after(start_s, robots):
        for t_s, robot in itertools.product(range(start_s, start_s + 40), robots):
            search.observe(t_s, rooms_m[robot], 1.0, robot=robot)
        return np.mean(search.arena.teammates.share(sources_m) > 0.9)

    assert [share_after(0, [0]), share_after(40, [0, 1, 2]), share_after(80, [0])] == [1, 1 / 3, 1]


def test_one_robot_may_be_done_before_the_others():
    class Briefly(heading_for((7, 1), (7, 5))):
        def plan(self, robot_m):
            return super().plan(robot_m) if self.history.elapsed_s < 5 * self.robot else None

    search = Search(BOUNDS, (0.3,), Briefly)
    search.observe(0, (1, 5, 0.3), 1, robot=1)
    assert search.next_waypoint((1, 1, 0)) is None and search.next_waypoint((1, 5, 0), 1)
    search.observe(6, (3, 5, 0.3), 1, robot=1)
    assert search.next_waypoint((3, 5, 0), 1) is None and search.is_over


def test_a_last_long_leg_is_shortened():
    search = Search(BOUNDS, (0.3,), heading_for((7, 3)), time_budget_s=15)
    assert search.next_waypoint((1, 3, 0)) == pytest.approx((2.8, 3, 0))


@pytest.mark.parametrize("leg_s", [0.25, 10])
@pytest.mark.parametrize("offsets_s", [(0, 0, 0), (0, 1.7e9, -500), (100, 105, 70)])
def test_all_clocks_become_one_and_use_the_budget_once(leg_s, offsets_s):
    search = Search(BOUNDS, (0.3,), heading_for((1, 1), (2, 2), (3, 3)))
    for robot in range(3):
        search.next_waypoint((robot, robot, 0), robot)
    for start_s, robot in itertools.product(np.arange(0, 60, leg_s), range(3)):
        for t_s in offsets_s[robot] + np.arange(start_s, start_s + leg_s, STEP_S):
            search.observe_wind(t_s, (robot, 0), robot)
            search.observe(t_s, (robot, robot, 0.3), robot, robot=robot)
    readings = search.readings()
    assert search.elapsed_s == pytest.approx(60, abs=0.5) and np.ptp(readings.t_s) < 60.5
    assert np.array_equal(readings.robot, readings.value) and len(readings) == 3 * 240
    assert np.array_equal(readings.wind_m_s[:, 0], readings.robot)


def test_a_late_joiner_whose_clock_starts_at_zero_is_brought_up_to_date():
    search = Search(BOUNDS)
    for t_s in np.arange(0, 150, STEP_S):
        if t_s < 120:
            search.observe(t_s, (1, 1, 0.3), 1)
        if t_s >= 100:
            search.observe(t_s - 100, (2, 2, 0.3), 1, robot=1)
    readings = search.readings()
    assert (search.elapsed_s, readings.t_s[readings.robot == 1][0]) == pytest.approx((150, 100), abs=0.5)


def test_each_robots_sensors_are_judged_apart():
    search = Search(BOUNDS, (0.3, 0.9))
    for step, robot, sensor in itertools.product(range(400), range(2), range(2)):
        value = 0.0 if (robot, sensor) == (0, 1) and step > 200 else (1 + 20 * robot) * NOISE[step]
        search.observe(step / 4, (step / 60, 1 + robot, 0.3 + 0.6 * sensor), value, sensor, robot=robot)
    estimate = search.estimate()
    states = [(each.robot, each.sensor, each.is_working) for each in estimate.sensors]
    assert states == [(0, 0, True), (0, 1, False), (1, 0, True), (1, 1, True)] and not estimate.gas_seen
    assert estimate.notes[0].startswith("sensor 1 of robot 0 ")


@pytest.mark.parametrize("robot", [-1, 16, 0.5, "a", None])
def test_a_bad_robot_number_is_refused_and_changes_nothing(robot):
    search = Search(BOUNDS)
    for call in (
        lambda: search.observe(0, (1, 1, 1), 1, robot=robot),
        lambda: search.observe_wind(0, (1, 0), robot),
        lambda: search.observe_robot((1, 1, 0), robot),
        lambda: search.next_waypoint((1, 1, 0), robot),
    ):
        with pytest.raises(InputError, match="number the robots from 0 to 15"):
            call()
    assert not len(search.readings()) and not search.steps
