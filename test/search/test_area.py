import math
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.core.area import Area
from plume_locator.core.site import Site
from plume_locator.estimation.candidates import candidate_probabilities, checked_candidates
from plume_locator.estimation.clearing import cleared_share
from plume_locator.estimation.posterior import Posterior
from plume_locator.motion.follower import Follower
from plume_locator.motion.settings import FollowerSettings
from plume_locator.search.locate import locate
from plume_locator.search.strategies.base import Strategy
from plume_locator.sim.driving import Driving
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings
from plume_locator.sim.world import World

BOUNDS = ((0, 0, 0), (14, 6, 2.5))


def box(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def drive(search, start_m, gas=lambda position_m: 0.0, most_legs=400):
    """In straight lines. Returns the waypoints and the whole path."""
    rng, path_m, waypoints_m = np.random.default_rng(0), [np.array(start_m, float)], []
    start_s = search.spans_s.get(0, (0, 0))[1]
    while len(waypoints_m) < most_legs and (waypoint_m := search.next_waypoint(path_m[-1])) is not None:
        waypoints_m.append(waypoint_m)
        for robot_m in np.linspace(path_m[-1], waypoint_m, 3 + int(math.dist(path_m[-1], waypoint_m) / 0.06))[
            1:
        ]:
            path_m.append(robot_m)
            for sensor, z_m in enumerate((0.3, 0.9)):
                at_m = np.add(robot_m, (0, 0, z_m))
                search.observe(start_s + 0.2 * len(path_m), at_m, rng.normal(0.4 + gas(at_m), 0.004), sensor)
    return np.array(waypoints_m), np.array(path_m)


def plume(position_m):
    along, across, up = position_m - (2.0, 3.0, 0.8)
    width = 0.1 + 0.2 * max(along, 0)
    return math.exp(-(min(along, 0) ** 2 + across**2 + up**2) / (2 * width**2)) / width**2


class Stray(Strategy):
    def plan(self, robot_m):
        return self.rng.uniform(*self.arena.bounds)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"area": [(1, 1), (2, 2)]}, "the area has fewer than 3"),
        ({"area": [(1, 1), (4, 4), (4, 1), (1, 5)]}, "the area crosses itself"),
        ({"area": [(1, 1), (2, 2), (3, 3)]}, "encloses no floor"),
        ({"area": [(1, 1), (2, math.nan), (3, 1)]}, "not a finite place"),
        ({"area": "kitchen"}, "not a list of"),
        ({"area": np.zeros((10**5, 2))}, "over 500 corners"),
        ({"area": box(20, 20, 30, 30)}, "no floor within the bounds"),
        ({"area": box(1, 1, 5, 1.3)}, "too narrow"),
        ({"keep_out": [box(1, 1, 2, 2), []]}, "keep-out area 2 has fewer"),
        ({"keep_out": box(1, 1, 2, 2)}, "keep-out area 1 is not a list"),
        ({"keep_out": [box(1, 1, 5000, 2)]}, "m round"),
        ({"area": box(1, 1, 3, 3), "keep_out": [box(0, 0, 4, 4)]}, "no room"),
        ({"gas": "steam"}, "gas is 'steam'"),
        ({"gas_unit": "percent"}, "gas_unit is 'percent'"),
        ({"candidates": [("valve", (1, 2))]}, "candidate 1 is not usable"),
        ({"candidates": [("valve", (1, 2, 3))] * 2}, "is taken"),
    ],
)
def test_what_cannot_be_searched_is_refused_with_the_reason(given, reason):
    with pytest.raises(InputError, match=reason):
        Search(BOUNDS, **given)


def test_a_closed_ring_either_way_round_is_the_same_floor():
    ring = [(0, 0), (4, 0), (4, 1), (1, 1), (1, 4), (0, 4), (0, 0)]
    for corners in (ring, ring[::-1]):
        assert Area.checked(corners).depth_m([(0.5, 3), (3, 3), (3, 0.2)]) == pytest.approx([0.5, -2, 0.2])


@pytest.mark.parametrize("strategy", ["informative", "raster", Stray])
def test_the_robot_drives_round_a_keep_out_area_to_the_area_and_then_stays_there(strategy):
    polygon = [(8, 0), (14, 0), (14, 6), (11.5, 6), (11.5, 2.5), (8, 2.5)]
    keep_out = [box(3, -1, 3.02, 4.5), box(11.5, 2, 12.6, 2.6)]
    search = Search(BOUNDS, strategy=strategy, area=polygon, keep_out=keep_out, time_budget_s=140)
    waypoints_m, path_m = drive(search, (1, 1, 0))
    area, first_in = search.site.area, np.argmax(search.site.area.contains(path_m))
    assert area.keep_out_gap_m(path_m).min() > search.settings.robot_radius_m
    assert 0 < np.linalg.norm(np.diff(path_m[:first_in], axis=0), axis=1).sum() < 13
    assert area.depth_m(path_m[first_in:]).min() > -0.1 and area.contains(waypoints_m).sum() > 3


def test_a_way_between_two_parts_of_the_area_may_lead_outside_it():
    class Across(Strategy):
        def plan(self, robot_m):
            return None if robot_m[0] > 8.5 else np.array([9.0, 1, 0])

    search = Search(BOUNDS, strategy=Across, area=box(1, 0, 10, 2), keep_out=[box(5, -1, 6, 4)])
    _, path_m = drive(search, (2, 1, 0), most_legs=20)
    assert search.is_over and path_m[-1, 0] > 8.5
    assert search.site.area.keep_out_gap_m(path_m).min() > search.settings.robot_radius_m


def test_no_gas_and_the_cleared_share_are_about_the_area():
    search = Search(BOUNDS, strategy="raster", area=box(0, 0, 4, 6), time_budget_s=80)
    drive(search, (1, 1, 0))
    assert (search.estimate().status, search.estimate().cleared_share) == ("no_gas", 1)
    whole = locate(search.readings(), BOUNDS)
    assert whole.status == "uncertain" and whole.cleared_share < 0.7

    signals, rng = search._strategy.estimator.case().sensed.signals, np.random.default_rng(0)
    first = Posterior(signals, search.site, rng.normal((2, 3, 1), 0.1, (500, 3)))
    first.another = Posterior(signals, search.site, rng.uniform((7, 0, 0), BOUNDS[1], (1000, 3)))
    first.another.chance = 0.5
    assert cleared_share(signals, search.site, first) > 0.99
    assert cleared_share(signals, Site(BOUNDS), first) < 0.6


def test_a_source_outside_the_area_is_not_found_and_candidates_can_be_replaced():
    bounds = ((0, 0, 0), (8, 6, 2.5))
    search = Search(bounds, gas="ethanol", candidates=[("sink", (7, 5, 0.8))])
    _, path_m = drive(search, (7, 1, 0), plume, most_legs=4)
    search.candidates = [*search.candidates, ("tank", (1.5, 2.7, 0), (2, 3.3, 1))]
    drive(search, path_m[-1], plume)
    source = search.estimate().sources[0]
    assert (
        source.likeliest == "tank" and source.rate_g_h is None and "not known to be in ppm" in source.no_rate
    )
    assert locate(search.readings(), bounds, area=Area.checked(box(1, 1, 4, 5))).status == "found"
    beside = locate(search.readings(), bounds, area=Area.checked(box(4, 0, 8, 6)))
    assert beside.status == "uncertain" and "outside the area" in beside.notes[0]


@pytest.mark.parametrize("width_m", [0.3, 0.6, 2.0])
def test_a_leak_on_a_boxs_side_counts_for_that_box_and_not_for_a_smaller_neighbour(width_m):
    samples_m = np.random.default_rng(0).normal((5, 3, 0.6), 0.12, (1000, 3))
    posterior = Posterior([], Site(((0, 0, 0), (9, 6, 2.5))), samples_m)
    boxes = [("leaking", (5 - width_m, 3 - width_m / 2, 0), (5, 3 + width_m / 2, 1))]
    boxes += [("beside", (5.5, 2.9, 0), (5.75, 3.15, 1)), ("above", (4.9, 2.9, 1.6), (5.1, 3.1, 1.8))]
    chances = candidate_probabilities(posterior, posterior.estimate(False), checked_candidates(boxes))
    assert next(iter(chances)) == "leaking" and sum(chances.values()) == pytest.approx(1)


def test_the_follower_keeps_out_whatever_its_waypoint():
    scenario = random_scenario(0, SimSettings(odometry_drift=False))
    robot = World(replace(scenario, bounds=BOUNDS, start_m=(1, 3, 0))).robot
    driving = Driving(Follower(FollowerSettings()), robot, has_lidar=False)
    area = Area.checked(keep_out=[box(3, 1.5, 5, 4.5)])
    driving.follower.obstacles.set_site(Site(BOUNDS, area=area))
    for waypoint_m in ((4, 3, 0), (7, 3, 0)):
        driving.go_to(waypoint_m, None)
        while not driving.outcome:
            driving.step()
            assert area.keep_out_gap_m(robot.pose) > 0.18 and driving.t_s < 200
    assert math.dist(robot.pose[:2], (7, 3)) < 0.2
    assert driving.follower.step(300, (4, 3, 0)) == (0, 0) and "in a keep-out area" in driving.follower.detail


def test_a_team_reaches_the_area_through_one_gap():
    scenario = random_scenario(0, SimSettings(robots=2, world="clean_air", troubles=("none",)))
    scenario = replace(scenario, bounds=BOUNDS, start_m=(1, 1, 0))
    keep_out = [box(3, -1, 3.5, 2.4), box(3, 3.6, 3.5, 7)]
    search = Search(BOUNDS, area=box(5, 0, 9, 6), keep_out=keep_out, time_budget_s=70)
    mission, paths_m, area = Mission(search, scenario), [], search.site.area
    mission.run(on_tick=lambda: paths_m.append([robot.position_m for robot in mission.world.robots]))
    assert area.keep_out_gap_m(paths_m).min() > 0.178 and not mission.world.robot_contacts
    assert area.depth_m(paths_m[-100:]).min() > -0.2
