import math
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.core.floor_plan import OCCUPIED
from plume_locator.sim.driving import take_controls
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings
from plume_locator.sim.world import World


def in_room(**settings):
    scenario = random_scenario(1, SimSettings(world="clean_air", troubles=("none",), **settings))
    return replace(scenario, bounds=((0, 0, 0), (8, 6, 2.5)), start_m=(4.0, 3.0, 0.0))


def face_to_face(scenario):
    world = World(scenario)
    for robot, pose in zip(world.robots, [(2.0, 3.0, 0.0), (6.0, 3.0, math.pi)], strict=True):
        robot.pose = robot.odometry = pose
    return world


def test_robots_are_solid_to_each_other_seen_and_counted():
    world = face_to_face(in_room(robots=2))
    assert world.robot.scan()[180] == pytest.approx(4 - 0.178, abs=0.05)
    for _ in range(100):
        for robot in world.robots:
            robot.drive(0.3, 0, 0.1)
        world.step(0.1, *(robot.position_m for robot in world.robots))
    assert world.robot_contacts == 1 and world.closest_m > 0.355


def test_followers_without_a_lidar_pass_each_other_by_their_shared_poses():
    scenario = in_room(robots=2)
    world = face_to_face(scenario)
    drivings = [take_controls(robot, scenario, 0.3) for robot in world.robots]
    for _ in range(400):
        for driving, other, goal_m in zip(drivings, world.robots[::-1], [(7, 3, 0), (1, 3, 0)], strict=True):
            if driving.follower.state in ("idle", "unreachable"):
                assert not (driving.outcome and driving.outcome.blocked_radius_m)
                driving.go_to(goal_m, None)
            driving.step([other.believed_m])
        world.step(0.1, *(robot.position_m for robot in world.robots))
    assert world.closest_m > 0.42 and [driving.follower.state for driving in drivings] == ["arrived"] * 2


@pytest.mark.parametrize(("absence", "span_s"), [("joins_at_s", (12, 25)), ("drops_out_at_s", (0, 12))])
def test_a_mission_goes_on_without_one_robot_and_maps_none_as_a_wall(absence, span_s):
    scenario = in_room(robots=3, scan_hz=5, **{absence: 12})
    search = Search(scenario.bounds, time_budget_s=30)
    mission = Mission(search, scenario)
    mission.run()
    readings, plan = search.readings(), search.site.plan
    times_s = readings.t_s[readings.robot == 2]
    assert (times_s[0], min(times_s[-1], 25)) == pytest.approx(span_s, abs=3) and 22 < search.elapsed_s <= 30
    assert mission.world.robot_contacts == 0 and search.spans_s[1][0] > 5
    assert not (plan.cropped(np.zeros(2), np.array([8, 6])).cells == OCCUPIED).any()
    assert len({np.median(readings.value[readings.channels() == n]) for n in (0, 1000, 2000)}) == 3


def test_a_lone_robot_cannot_drop_out():
    with pytest.raises(InputError, match="set robots to 2 or more"):
        SimSettings(drops_out_at_s=5)
