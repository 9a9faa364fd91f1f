import math

import numpy as np
import pytest

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.mapping import LidarScan
from plume_locator.core.site import Site
from plume_locator.motion.follower import Follower
from plume_locator.motion.obstacles import SCAN_MEMORY_S, Obstacles
from plume_locator.motion.route import SAFE_GAP_M, find_route
from plume_locator.motion.settings import FollowerSettings
from plume_locator.sim.furniture import BEAM_ANGLES_RAD, Room, box

AHEAD_RAD = np.radians(np.arange(-30.0, 31.0))
LIMITS_M = (0.45, 4.0)

BOUNDS = (-10, -10, 0), (10, 10, 2)


@pytest.fixture
def obstacles():
    obstacles = Obstacles(0.2)
    obstacles.set_site(Site(BOUNDS))
    return obstacles


def scan(obstacles, range_m, t_s=0.0, yaw_rad=0.0):
    obstacles.add_scan(
        t_s, LidarScan((0, 0), AHEAD_RAD + yaw_rad, np.full(len(AHEAD_RAD), range_m), LIMITS_M)
    )
    return obstacles.free_run_m((0, 0, 0), 0.0)


@pytest.mark.parametrize(
    ("reading", "run_m"),
    [(math.inf, 9.8), (4.0, 9.8), (3.0, 2.8), (math.nan, 1.8), (0.0, 1.8), (-math.inf, 0.25)],
)
def test_special_ranges_clear_keep_or_mark_as_rep_117_says(obstacles, reading, run_m):
    assert scan(obstacles, 2.0) == pytest.approx(1.8, abs=0.02)
    assert scan(obstacles, reading) == pytest.approx(run_m, abs=0.02)


def test_what_leaves_the_field_of_view_is_remembered_for_a_while(obstacles):
    scan(obstacles, 2.0)
    assert scan(obstacles, math.inf, 1.0, yaw_rad=math.pi) < 2
    assert scan(obstacles, math.inf, SCAN_MEMORY_S + 1, yaw_rad=math.pi) > 9


def test_the_robots_own_mast_is_no_obstacle():
    follower = Follower(FollowerSettings())
    follower.obstacles.set_site(Site(BOUNDS))
    follower.add_scan((0, 0), LidarScan((-0.1, 0), AHEAD_RAD, np.full(len(AHEAD_RAD), 0.2), (0.1, 4)))
    assert follower.obstacles.free_run_m((0, 0, 0), 0.0) > 9


def test_a_route_keeps_its_distance_from_a_mapped_wall(obstacles):
    obstacles.set_site(Site(BOUNDS, FloorPlan.of(np.ones((80, 1), bool), False, 0.05, (1.975, -2))))
    route_m = find_route(obstacles, np.zeros(2), np.array([4.0, 0.0]))
    assert route_m[-1].tolist() == [4, 0] and obstacles.clearance_m(route_m).min() >= SAFE_GAP_M
    assert np.hypot(*np.diff(route_m, axis=0).T).sum() < 7.5


def test_the_simulated_lidar_measures_walls_and_cylinders():
    ranges_m = Room([box((0, 0), (8, 6))], [(0, 2, 0.5)]).ranges_m((0, 0, math.pi / 2))
    at = [np.abs(BEAM_ANGLES_RAD - angle).argmin() for angle in (0, math.pi / 2, -math.pi)]
    assert ranges_m[at] == pytest.approx([1.5, 4, 3])
