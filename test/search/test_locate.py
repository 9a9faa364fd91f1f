import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.core.readings import Readings
from plume_locator.search.locate import locate
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import SimSettings

SOURCE_M = np.array([2.0, 3.0, 0.8])


def gaussian_plume(points_m, heading_rad=0.0):
    """The textbook one, which the estimator does not use."""
    dx, dy, dz = (points_m - SOURCE_M).T
    along = dx * np.cos(heading_rad) + dy * np.sin(heading_rad)
    across = dy * np.cos(heading_rad) - dx * np.sin(heading_rad)
    width_m = 0.1 + 0.15 * np.maximum(along, 0)
    return (along > 0) * np.exp(-(across**2 + dz**2) / (2 * width_m**2)) / width_m**2


def survey():
    rng = np.random.default_rng(0)
    points_m = rng.uniform((0, 0, 0), (7, 6, 2), (1500, 3))
    return Readings(
        points_m, 2 + gaussian_plume(points_m) * rng.lognormal(0, 0.3, 1500) + rng.normal(0, 0.02, 1500)
    )


def test_a_survey_gives_its_source_in_any_unit_and_place():
    readings, shift_m = survey(), np.array([500_000.0, 4_000_000.0, 0.0])
    estimate = locate(readings)
    assert math.dist(estimate.position, SOURCE_M) < min(0.4, estimate.radius95)
    moved = locate(replace(readings, value=readings.value * 1e-9, position_m=readings.position_m + shift_m))
    assert math.dist(moved.position - shift_m, estimate.position) < 0.1


def test_fixed_sensors_and_a_turning_wind_give_a_source_between_them():
    rng = np.random.default_rng(0)
    ring_rad = np.arange(8) * np.pi / 4
    sensors_m = np.column_stack([3 + 4 * np.cos(ring_rad), 2 + 4 * np.sin(ring_rad), np.ones(8)])
    points_m, heading_rad = np.tile(sensors_m, (300, 1)), np.repeat(np.cumsum(rng.normal(0, 0.5, 300)), 8)
    value = np.tile(rng.uniform(1.8, 2.4, 8), 300) + gaussian_plume(points_m, heading_rad + 0.2)
    wind_m_s = np.column_stack([np.cos(heading_rad), np.sin(heading_rad)])
    estimate = locate(Readings(points_m, value, np.repeat(np.arange(300) * 60.0, 8), wind_m_s=wind_m_s))
    assert math.dist(estimate.position[:2], SOURCE_M[:2]) < 0.6


def test_a_short_flight_at_one_height_beats_its_highest_reading():
    errors_m = []
    for seed in range(5000, 5008):
        scenario = replace(random_scenario(seed, SimSettings(odometry_drift=False)), sensor_heights_m=(0.6,))
        search = Search(scenario.bounds, (0.6,), "raster", time_budget_s=300)
        highest_m = run_mission(search, scenario).position
        errors_m.append(
            [math.dist(p, scenario.source_m) for p in (locate(search.readings()).position, highest_m)]
        )
    ours_m, highest_m = np.median(errors_m, axis=0)
    assert ours_m < highest_m


@settings(max_examples=25)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([None, 0.0, 1e-3, 0.5, 60.0]),
    st.integers(1, 12),
    st.booleans(),
)
def test_any_finite_table_gives_a_finite_estimate(seed, step_s, sensors, windy):
    rng = np.random.default_rng(seed)
    count = rng.integers(12, 200)
    readings = Readings(
        position_m=rng.uniform(-1, 1, (count, 3)) * 10.0 ** rng.integers(-1, 4) * rng.integers([1, 0, 0], 2),
        value=np.round(rng.standard_cauchy(count)) * rng.choice([0, 1e-12, 1, 1e12]),
        t_s=None if step_s is None else rng.permutation(count) * step_s,
        sensor=rng.integers(sensors, size=count),
        wind_m_s=rng.integers(-1, 2, (count, 2)).astype(float) if windy else None,
    )
    estimate = locate(readings)
    assert np.isfinite([*estimate.position, estimate.radius95]).all()
    assert np.all(np.linalg.eigvalsh(estimate.covariance) > 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.select(slice(5)), "5 readings cannot locate a source"),
        (lambda r: replace(r, position_m=0 * r.position_m), "same position"),
        (lambda r: replace(r, value=r.value * np.inf), "not a finite number"),
    ],
)
def test_readings_that_cannot_locate_anything_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        locate(change(survey()))
