import math
import os
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_locator.board import mq3
from plume_locator.placing.geometry import IDENTITY, Transform
from plume_locator.placing.odometry import ContinuousOdometry, Fix
from plume_locator.placing.odometry_memory import recall, remember
from plume_locator.placing.pairing import Sampler
from plume_locator.placing.settings import SamplerSettings
from plume_locator.placing.transform_tree import TransformTree
from plume_locator.recording.olfaction import gas_sensor_ppm

planar = Transform.planar


def new_sampler(tree=None, **settings):
    return Sampler(SamplerSettings(**settings), tree)


def on_circle(t_s):
    """0.3 m/s and 1 rad/s, starting at the origin."""
    return planar(0.3 * math.sin(t_s), 0.3 - 0.3 * math.cos(t_s), t_s)


def test_a_reading_waits_for_the_next_pose_and_is_placed_between_the_two():
    sampler = new_sampler(sensor_x_m=0.2, sensor_y_m=(0.1, -0.1))
    sampler.add_pose(10.0, planar(1, 1, math.pi / 2))
    sampler.add_gas(10.1, [5, 6], [False, True])
    assert sampler.pop_ready() == []
    sampler.add_pose(10.4, planar(1, 1.2, math.pi / 2))
    (sample,) = sampler.pop_ready()
    assert sample.readings == [
        (10.1, pytest.approx((0.9, 1.25, 0.3)), 5, 0, False, 0),
        (10.1, pytest.approx((1.1, 1.25, 0.9)), 6, 1, True, 0),
    ]


def test_nan_and_unmounted_channels_are_left_out():
    sampler = new_sampler()
    sampler.add_pose(1, IDENTITY)
    sampler.add_gas(1, [math.nan, 2, 3], [False] * 3)
    assert [reading.sensor for sample in sampler.pop_ready() for reading in sample.readings] == [1]


@pytest.mark.parametrize(("moved_m", "placed"), [(0.0, 1), (1.0, 0)])
def test_readings_in_a_gap_are_placed_only_if_the_robot_stood_still(moved_m, placed):
    sampler = new_sampler()
    sampler.add_pose(10, planar(1, 0, 0))
    for t_s in (5, 12):
        sampler.add_gas(t_s, [1], [False])
    sampler.add_pose(15, planar(1 + moved_m, 0, 0))
    assert len(sampler.pop_ready()) == placed
    assert sampler.events["readings without a pose"] == 2 - placed


@given(st.integers(3, 100), st.sampled_from([0.02, 0.1]), st.floats(1, 50), st.floats(-3, 3), st.booleans())
def test_a_reset_or_jump_at_speed_leaves_the_pose_true(at_step, period_s, shift_m, turn_rad, is_reset):
    sampler, start = new_sampler(), planar(2, 1, 0.5)
    fault = (
        (start @ on_circle(at_step * period_s)).inverse() if is_reset else planar(shift_m + 6, 0, turn_rad)
    )
    for step in range(120):
        truth = start @ on_circle(step * period_s)
        raw = fault @ truth if step >= at_step else truth
        assert sampler.add_pose(step * period_s, raw, moving=True).is_near(truth, 0.01, 0.005)
    assert sampler.events["odometry jumps"] == 1
    assert (sampler.frame_offset @ raw).is_near(truth, 0.01, 0.005)


def test_driving_through_the_origin_with_bunched_stamps_is_no_jump():
    sampler = new_sampler()
    for step in range(-99, 700):
        sampler.add_pose(10 + step // 5 * 0.1 + step % 5 * 1e-4, on_circle(step * 0.02), moving=True)
    assert sampler.odometry.correction == IDENTITY


def test_a_driver_restart_is_a_reset_however_long_it_took():
    sampler = new_sampler()
    sampler.add_pose(0, planar(0.5, 0, 1))
    assert sampler.add_pose(60, IDENTITY).is_near(planar(0.5, 0, 1), 1e-9, 1e-6)


def test_invalid_and_frozen_poses_give_nothing_and_motion_meanwhile_is_kept():
    sampler = new_sampler()
    sampler.add_pose(0, planar(1, 0, 0))
    refused = [planar(math.nan, 0, 0), planar(math.inf, 0, 0), Transform(rotation=(0, 0, 0, 0))]
    assert [sampler.add_pose(0.1, pose) for pose in refused] == [None] * 3
    assert sampler.add_pose(0, planar(1, 0, 0)) is None
    assert sampler.add_pose(1.98, planar(1, 0, 0), moving=True) is None
    assert sampler.add_pose(2, planar(1.6, 0, 0)).position == (1.6, 0, 0)


def test_two_publishers_on_one_topic_stop_the_poses():
    sampler = new_sampler()
    poses = [sampler.add_pose(step / 50, planar(1 + 5 * (step % 2), 0, 0)) for step in range(10)]
    assert poses[2:] == [None] * 8


def test_the_clock_going_back_keeps_the_frame_but_a_looping_bag_starts_afresh():
    sampler = new_sampler()
    sampler.add_pose(100, planar(3, 0, 0))
    sampler.add_pose(100.1, IDENTITY)
    sampler.add_gas(100.2, [1], [False])
    assert sampler.add_pose(50, planar(0.03, 0, 0)).position == pytest.approx((3.03, 0, 0))
    sampler.add_gas(50, [2], [False])
    assert [reading.ppm for sample in sampler.pop_ready() for reading in sample.readings] == [2]
    assert sampler.add_pose(1, planar(7, 0, 0)).position == (7, 0, 0)


def test_in_the_map_a_reset_is_made_up_for_only_until_the_localiser_does():
    tree = TransformTree()
    sampler = new_sampler(tree, search_frame="map")
    tree.add("map", "odom", 0, planar(10, 0, 0))
    assert sampler.add_pose(0.0, planar(2, 0, 0)).position == (12, 0, 0)
    assert sampler.add_pose(0.1, IDENTITY).position == (12, 0, 0)
    tree.add("map", "odom", 0.2, planar(12.05, 0, 0))
    assert sampler.add_pose(0.2, IDENTITY).position == (12.05, 0, 0)
    assert sampler.frame_offset == IDENTITY


def test_a_sensor_frame_that_tf_lacks_falls_back_to_the_mount_and_says_so():
    sampler = new_sampler(sensor_heights=0.4, sensor_frames="nose")
    sampler.add_pose(1, IDENTITY)
    sampler.add_gas(1, [1], [False])
    assert sampler.pop_ready()[0].readings[0].position_m == (0, 0, 0.4)
    assert "no transform from nose to base; using sensor_heights" in sampler.problems["mount 0"]


@pytest.mark.parametrize(
    ("settings", "frame", "wind_m_s"),
    [
        ({}, "anemometer", (0, 0)),
        ({"wind_is_apparent": False}, "", (0, -0.3)),
        ({"wind_is_apparent": False, "anemometer_yaw_rad": math.pi / 2}, "", (0.3, 0)),
        ({}, "odom", (-0.3, 0)),
    ],
)
def test_wind_is_turned_to_the_search_frame_and_rid_of_the_robots_motion(settings, frame, wind_m_s):
    sampler = new_sampler(**settings)
    for step in range(20):
        sampler.add_pose(step / 10, planar(1, 0.03 * step, math.pi / 2))
    sampler.add_wind(1.0, (-0.3, 0), frame)
    sampler.add_wind(1.1, (math.nan, 0), frame)
    assert [wind.velocity_m_s for wind in sampler.pop_ready()] == [pytest.approx(wind_m_s, abs=1e-9)]


@pytest.mark.parametrize("with_odometry", [True, False])
def test_what_it_holds_stays_bounded(with_odometry):
    sampler = new_sampler()
    for step in range(20_000):
        if with_odometry:
            sampler.add_pose(step / 50, on_circle(step / 50))
        sampler.add_gas(step / 50, [1], [False])
        sampler.pop_ready()
    assert len(pickle.dumps(sampler)) < 400_000


@pytest.mark.parametrize(
    ("closed", "age_s", "first", "x_m"),
    [
        (False, 0, Fix(13, planar(1.1, 0, 0)), 4.1),
        (True, 0, Fix(13, planar(1.1, 0, 0)), 4.1),
        (False, 0, Fix(13, IDENTITY), 4),  # reset while the sampler was down
        (True, 0, Fix(13, IDENTITY), 0),  # a new run from a new origin
        (False, 0, Fix(2, planar(1, 0, 0)), 1),  # a new simulation
        (False, 1000, Fix(1013, planar(1.1, 0, 0)), 1.1),
    ],
)
def test_a_restart_keeps_the_correction_unless_it_is_a_new_run(tmp_path, closed, age_s, first, x_m):
    before, after, path = ContinuousOdometry(1.0), ContinuousOdometry(1.0), tmp_path / "state.json"
    for t_s, raw_x_m in [(8, 3), (9, 0), (10, 1)]:
        before.add(t_s, planar(raw_x_m, 0, 0))
    remember(path, before, closing=closed)
    os.utime(path, (0, path.stat().st_mtime - age_s))
    recall(path, after, first)
    assert after.add(*first).position[0] == pytest.approx(x_m)


def test_a_version_1_memory_is_recalled_whole(tmp_path):
    path = shutil.copy(Path(__file__).parent / "fixtures/odometry_v1.json", tmp_path)  # a copy is fresh
    odometry = ContinuousOdometry(1.0)
    recall(Path(path), odometry, Fix(11, planar(1, 0, 0)))
    assert (odometry.last, odometry.correction) == (Fix(10, planar(1, 0, 0)), planar(3, 0, 0))


@pytest.mark.parametrize(
    ("fields", "ppm"),
    [
        ({"raw": 3, "raw_units": 3}, 3),
        ({"raw": 3000, "raw_units": 4}, 3),
        ({"raw": 0.5, "raw_air": 0.5, "raw_units": 1}, mq3.CLEAN_AIR_PPM),
        ({"raw": 1e4, "raw_air": 2e4, "calib_b": -0.5, "raw_units": 5}, 4 * mq3.CLEAN_AIR_PPM),
        ({"raw": 0, "raw_units": 5}, math.nan),
    ],
)
def test_olfaction_units_become_ppm(fields, ppm):
    message = SimpleNamespace(**{"raw_air": 0, "calib_b": 0, **fields})
    assert gas_sensor_ppm(message) == (pytest.approx(ppm, nan_ok=True), False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensor_x_m": (1, 2, 3)}, "sensor_x_m has 3 values and sensor_heights 2; give one per sensor"),
        ({"sensor_heights": ()}, "sensor_heights is empty"),
    ],
)
def test_mounts_that_do_not_add_up_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        SamplerSettings(**settings)
