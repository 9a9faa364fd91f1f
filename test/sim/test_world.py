import math
from dataclasses import replace

import numpy as np
import pytest

from plume_locator.board import mq3
from plume_locator.sim.plume import Plume
from plume_locator.sim.robot import GroundRobot
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.sensors import MoxSensors
from plume_locator.sim.settings import SimSettings


def record(scenario, points_m, duration_s=200):
    plume, rows = Plume(scenario), []
    for _ in range(duration_s * 5):
        plume.advance(0.2)
        rows.append(plume.ppm_at(points_m))
    return np.array(rows)


def breezy(seed=1, **air):
    scenario = random_scenario(seed)
    air = replace(scenario.air, **{"speed_m_s": 0.4, "direction_rad": 0.0, "meander_rad": 0.3, **air})
    return replace(scenario, air=air, bounds=((0, 0, 0), (8, 8, 2.5)), source_m=(2, 4, 1.2))


@pytest.mark.parametrize("platform", ["mast", "flying"])
def test_scenarios_stay_in_their_stated_ranges(platform):
    for seed in range(100):
        scenario = random_scenario(seed, SimSettings(platform=platform))
        assert all(6 <= side_m <= 12 for side_m in scenario.bounds[1][:2])
        assert 0.05 <= scenario.air.speed_m_s <= 0.6
        assert 0.2 <= scenario.source_m[2] <= (1.8 if platform == "flying" else 1.0)
        assert math.dist(scenario.source_m[:2], scenario.start_m[:2]) >= 3.5


def test_gas_comes_in_bursts_downwind_and_not_at_all_upwind():
    downwind, upwind = record(breezy(), [(5, 4, 1.2), (0.5, 4, 1.2)]).T
    assert np.mean(downwind < 0.1 * downwind.max()) > 0.25
    assert upwind.max() < 1e-3 * downwind.mean()


def test_the_gas_that_is_released_passes_through_a_plane_downwind():
    scenario = breezy(meander_rad=0.0)
    y_m, z_m = np.meshgrid(np.arange(2.5, 5.5, 0.1), np.arange(0.05, 2.5, 0.1))
    ppm = record(scenario, np.column_stack([np.full(y_m.size, 3.5), y_m.ravel(), z_m.ravel()]), 100)
    flux = ppm.mean(axis=0).sum() * 0.1**2 * scenario.air.speed_m_s
    assert flux == pytest.approx(scenario.release_ppm_m3_s, rel=0.25)


def test_the_seed_alone_decides_the_plume():
    first, again, other = (record(breezy(seed), [(3, 4, 1.2)], 10) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_sensors_rise_faster_than_they_recover_and_differ():
    sensors = MoxSensors(random_scenario(3))
    counts = np.array([sensors.read([50.0 * (step < 600)] * 2, 0.1) for step in range(1200)])
    ppm = mq3.ppm_from_resistance(mq3.resistance_from_counts(counts))
    top = ppm[550:600].mean(axis=0)
    rise_s, recovery_s = (
        np.argmax(ppm > 0.63 * top, axis=0) / 10,
        np.argmax(ppm[600:] < 0.37 * top, axis=0) / 10,
    )
    assert np.all((rise_s > 0.9) & (rise_s < recovery_s))
    assert abs(top[0] / top[1] - 1) > 0.02


@pytest.mark.parametrize("drift", [False, True])
def test_the_robot_takes_time_to_speed_up_and_its_odometry_drifts_if_asked(drift):
    robot = GroundRobot(random_scenario(0, SimSettings(odometry_drift=drift)))
    robot.drive(0.3, 0.0, 0.1)
    assert robot.linear_m_s < 0.1
    for _ in range(600):
        robot.drive(0.3, 0.0, 0.1)
    gap_m = math.dist(robot.pose[:2], robot.odometry[:2])
    assert 0.01 < gap_m < 1 if drift else gap_m == 0


def test_following_a_path_in_longer_steps_meets_as_much_gas():
    places_m = [(3, 4, 1.2), (5, 4.3, 1.0)]
    stepped = record(breezy(meander_rad=0.0), places_m, 600).mean(axis=0)
    ppm, wind_m_s = Plume(breezy(meander_rad=0.0, step_s=0.25)).ppm_along(np.array([places_m] * 2400))
    assert ppm.mean(axis=0) == pytest.approx(stepped, rel=0.25)
    assert wind_m_s.mean(axis=0) == pytest.approx([0.4, 0], abs=0.04)
