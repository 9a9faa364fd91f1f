import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.site import Site
from plume_locator.motion.follower import GENTLE_M_S, Follower
from plume_locator.motion.hazards import switches_in_mask
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, steer
from plume_locator.sim.driving import Driving
from plume_locator.sim.furniture import BODY_RADIUS_M, Room, SolidRobot, box, furnish
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings

BOUNDS = ((0, 0, 0), (8, 6, 2.5))
EXACT = SimSettings(odometry_drift=False, solid_source=True)


def driving_in(room, scenario, has_lidar, **limits):
    follower = Follower(FollowerSettings(**limits))
    follower.obstacles.set_site(Site(scenario.bounds))
    return Driving(follower, SolidRobot(scenario, room), has_lidar)


def scene(*boxes, cylinders=(), has_lidar=True, start=(1, 3), **limits):
    scenario = replace(random_scenario(0, EXACT), bounds=BOUNDS, start_m=(*start, 0), start_yaw_rad=0.0)
    return driving_in(Room([box((4, 3), (10, 8)), *boxes], list(cylinders)), scenario, has_lidar, **limits)


def drive(driving, waypoint_m, limit_s=120):
    """Rows of x, y, speed and turn rate."""
    driving.follower.go_to(waypoint_m)
    robot, end_s, trace = driving.robot, driving.t_s + limit_s, []
    while driving.follower.outcome is None and driving.t_s < end_s:
        driving.step()
        trace.append((*robot.pose[:2], robot.linear_m_s, robot.angular_rad_s))
    return np.array(trace)


def under_way():
    driving = scene(has_lidar=False)
    drive(driving, (7, 3), limit_s=3)
    assert driving.robot.linear_m_s == pytest.approx(0.3)
    return driving


@given(st.tuples(*[st.floats(-50, 50)] * 3), st.tuples(*[st.floats(-50, 50)] * 2))
def test_steering_keeps_to_the_limits_and_never_reverses(pose, target):
    linear, angular = steer(pose, target, 0.3, 1.5)
    assert 0 <= linear <= 0.3 and abs(angular) <= 1.5


def test_arrives_within_the_speed_limits():
    driving = scene(speed_m_s=0.2, turn_rad_s=0.8)
    trace = drive(driving, (0.6, 5))
    assert driving.follower.state == "arrived"
    assert math.dist(trace[-1, :2], (0.6, 5)) < 0.16
    assert np.abs(trace[:, 2:]).max(axis=0) == pytest.approx([0.2, 0.8])


def test_finds_its_way_out_of_a_dead_end_without_touching():
    driving = scene(box((4, 3), (0.2, 3)), box((3, 1.5), (2, 0.2)), box((3, 4.5), (2, 0.2)), start=(3, 3))
    drive(driving, (6, 3))
    assert (driving.follower.state, driving.robot.contacts) == ("arrived", [])


@pytest.mark.parametrize("width_m", [0.8, 0.56])
def test_passes_a_doorway(width_m):
    driving = scene(box((4, 0.5), (0.1, 3.2)), box((4, 4.2 + width_m), (0.1, 4.2)))
    drive(driving, (7, 5))
    assert (driving.follower.state, driving.robot.contacts) == ("arrived", [])


@pytest.mark.parametrize("has_lidar", [False, True])
def test_drives_close_along_a_wall_when_the_waypoints_lie_there(has_lidar):
    driving = scene(box((4, 4.5), (6, 1)), has_lidar=has_lidar)
    if not has_lidar:
        cells = np.zeros((60, 80), np.int8)
        cells[40:50, 10:70] = 100
        driving.follower.obstacles.set_site(Site(BOUNDS, FloorPlan.checked(cells, 0.1, (0, 0))))
    drive(driving, (2, 3.77))
    trace = drive(driving, (6, 3.77))
    assert (driving.follower.state, driving.robot.contacts) == ("arrived", [])
    assert np.median(4 - trace[:, 1]) < 0.26 and trace[:, 1].max() < 4 - BODY_RADIUS_M - 0.025
    assert len(trace) < 300


def test_the_narrower_the_gap_the_slower_it_passes():
    def top_speed_m_s(width_m):
        walls = (box((4, 3 + side * (0.5 + width_m / 2)), (4, 1)) for side in (1, -1))
        trace = drive(scene(*walls, start=(2.5, 3), speed_m_s=0.7), (5.5, 3))
        assert trace[-1, 0] > 5.3
        return trace[5:, 2].max()

    assert top_speed_m_s(0.5) <= 2 * GENTLE_M_S + 1e-9 and top_speed_m_s(0.8) > 0.6


def test_drops_a_walled_off_waypoint_and_takes_the_next():
    driving = scene(box((4, 3), (0.2, 8)))
    drive(driving, (7, 3))
    assert driving.follower.state == "unreachable" and driving.follower.outcome.blocked_radius_m > 0
    drive(driving, (2, 5))
    assert (driving.follower.state, driving.robot.contacts) == ("arrived", [])


def test_waits_when_boxed_in_instead_of_dropping_every_waypoint():
    driving = scene(
        *(
            box(at, (0.1, 1), yaw)
            for at, yaw in [((1.5, 3), 0), ((0.5, 3), 0), ((1, 3.5), 1.57), ((1, 2.5), 1.57)]
        )
    )
    drive(driving, (7, 3), limit_s=20)
    assert driving.follower.state == "waiting" and "boxed in" in driving.follower.detail


def test_bumps_backs_off_and_goes_round_without_a_scan():
    driving = scene(cylinders=[(3, 3, 0.15)], has_lidar=False)
    trace = drive(driving, (6, 3))
    assert driving.follower.state == "arrived" and trace[:, 2].min() < -0.05
    bumps = len(driving.robot.contacts)
    drive(driving, (1, 3))
    assert 1 <= bumps <= len(driving.robot.contacts) <= bumps + 1


def test_keeps_off_the_estimated_source_and_goes_gently_near_it_without_a_scan():
    driving = scene(cylinders=[(4, 3.1, 0.12)], has_lidar=False)
    driving.follower.expect_source((4, 3), 0.3)
    trace = np.vstack([drive(driving, (4, 3)), drive(driving, (7, 3))])
    distances_m = np.hypot(*(trace[:, :2] - (4, 3)).T)
    assert driving.robot.contacts == [] and 0.35 < distances_m.min() < 0.6
    assert trace[distances_m < 0.75, 2].max() <= GENTLE_M_S + 0.01


@pytest.mark.parametrize(
    ("has_lidar", "source_radius_m", "gentle"), [(False, 0.15, True), (True, 0.15, False), (False, 0, False)]
)
def test_while_the_source_could_be_anywhere_only_a_blind_robot_crosses_new_floor_gently(
    has_lidar, source_radius_m, gentle
):
    driving = scene(has_lidar=has_lidar, source_radius_m=source_radius_m)
    driving.step()
    driving.follower.expect_source((4, 3), 5.2)
    assert drive(driving, (4, 3))[:, 2].max() == pytest.approx(GENTLE_M_S if gentle else 0.3)


def test_floor_that_it_has_swept_is_crossed_at_full_speed():
    driving = scene(has_lidar=False)
    for waypoint_m in [(3, 3.25), (1, 3.25), (1, 2.75), (3, 2.75), (3.2, 3), (1, 3)]:
        drive(driving, waypoint_m)
    driving.follower.expect_source((4, 3), 5.2)
    trace = drive(driving, (5, 3))
    assert trace[trace[:, 0] < 3, 2].max() > 0.25 and trace[trace[:, 0] > 3.3, 2].max() <= GENTLE_M_S + 0.01


def test_the_estimate_does_not_box_the_robot_in():
    driving = scene(box((1.5, 3.4), (3, 0.1)), box((1.5, 2.6), (3, 0.1)), start=(0.4, 3))
    driving.step()
    driving.follower.expect_source((0.9, 3), 0.2)
    drive(driving, (5, 3))
    assert driving.follower.state == "arrived"


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([0.3, 0.7]))
def test_never_touches_or_leaves_the_bounds_with_a_scan(seed, speed_m_s):
    scenario = random_scenario(seed, EXACT)
    driving = driving_in(furnish(scenario, 8), scenario, has_lidar=True, speed_m_s=speed_m_s)
    size_m = np.array(scenario.bounds[1][:2])
    waypoints_m = np.random.default_rng(seed).uniform(-0.5, size_m + 0.5, (4, 2))
    places_m = np.vstack([drive(driving, tuple(waypoint_m)) for waypoint_m in waypoints_m])[:, :2]
    assert driving.robot.contacts == []
    assert (places_m >= BODY_RADIUS_M).all() and (places_m <= size_m - BODY_RADIUS_M).all()


def test_may_start_on_a_corner_of_the_bounds():
    driving = scene(start=(0, 0))
    assert drive(driving, (3, 3))[:, :2].min() >= 0 and driving.follower.state == "arrived"


def test_will_not_drive_from_outside_the_bounds():
    driving = scene(start=(-0.4, 3))
    assert not drive(driving, (3, 3), limit_s=2)[:, 2:].any()
    assert "outside the bounds" in driving.follower.detail


def test_will_not_drive_without_bounds():
    follower = Follower(FollowerSettings())
    follower.go_to((3, 3))
    assert {follower.step(t / 10, (0, 0, 0)) for t in range(10)} == {STOP}


def test_a_cliff_is_backed_away_from_and_remembered():
    driving = under_way()
    follower, pose = driving.follower, driving.robot.pose
    follower.set_switch(("cliff", "centre"), True)
    assert follower.step(driving.t_s, pose)[0] < 0
    follower.set_switch(("cliff", "centre"), False)
    places_m = drive(driving, (7, 3))[30:, :2]
    assert follower.state == "arrived"
    assert np.hypot(*(places_m - (pose[0] + BODY_RADIUS_M, pose[1])).T).min() > BODY_RADIUS_M


def test_a_switch_that_stays_active_stops_the_robot_after_one_back_off():
    driving = under_way()
    driving.follower.set_switch(("cliff", "left"), True)
    trace = drive(driving, (7, 3), limit_s=10)
    assert not trace[45:, 2:].any() and "left cliff sensor is still active" in driving.follower.detail


def test_a_lifted_robot_stays_put_until_told_to_carry_on():
    driving = under_way()
    driving.follower.set_switch(("wheel_drop", "left"), True)
    drive(driving, (7, 3), limit_s=2)
    driving.follower.set_switch(("wheel_drop", "left"), False)
    assert not drive(driving, (7, 3), limit_s=3)[:, 2:].any()
    assert driving.follower.state == "halted" and "lifted" in driving.follower.detail
    driving.follower.carry_on()
    drive(driving, (7, 3))
    assert driving.follower.state == "arrived"


def test_a_bump_while_paused_moves_nothing():
    driving = under_way()
    driving.follower.set_switch(("bumper", "left"), True)
    pose = driving.robot.pose
    assert {driving.follower.step(10 + t / 10, pose, may_move=False) for t in range(30)} == {STOP}


def test_halts_when_the_pose_stands_still_under_fresh_stamps():
    driving = under_way()
    commands = [driving.follower.step(driving.t_s + t / 10, driving.robot.pose) for t in range(30)]
    assert sum(linear for linear, _ in commands) / 10 < 0.35 and commands[-1] == STOP
    assert driving.follower.state == "halted" and "odometry" in driving.follower.detail


def test_carries_on_when_the_clock_goes_back():
    driving = under_way()
    assert driving.follower.step(-500.0, driving.robot.pose)[0] == pytest.approx(0.3)


def test_core_masks_run_the_other_way_from_event_numbers():
    assert switches_in_mask("bumper", 0b001) == [("bumper", "right")]
    assert switches_in_mask("cliff", 0b110) == [("cliff", "centre"), ("cliff", "left")]
    assert switches_in_mask("wheel_drop", 0b10) == [("wheel_drop", "left")]


@pytest.mark.parametrize("off_m", [0.0, 0.15, 0.3, 0.35, 0.5])
def test_a_post_at_any_distance_from_a_silent_teammates_last_place_is_avoided(off_m):
    driving = scene(cylinders=[(4, 3.05, 0.02)])
    driving.follower.obstacles.set_teammates([(4, 3.05 + off_m)])
    drive(driving, (7, 2.9))
    assert driving.follower.state == "arrived" and not driving.robot.contacts
    against_the_post_m = np.array([(4, 3.05 - BODY_RADIUS_M)])
    assert driving.follower.obstacles.clearance_m(against_the_post_m) < 0
