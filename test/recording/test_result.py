from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import label

from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.source import Source
from plume_locator.recording.result import Result
from plume_locator.recording.source_map import likelier_share

FOUND = Estimate.round((1, 2, 0.4), 0.3, "found")
BOUNDS = (0, 0, 0), (8, 4, 2)


def test_each_sensor_height_gets_a_map_that_is_blank_where_nothing_was_measured(sweep):
    low, high = Result(sweep, FOUND, bounds=BOUNDS).gas_layers
    assert (low.low_z_m, high.low_z_m) == pytest.approx((0.3, 0.9))
    points = low.mean.points(np.isfinite(low.mean.values), 0)
    assert points[points[:, 3].argmax(), :2] == pytest.approx([1.2, 2], abs=0.3)
    assert points[:, 0].max() < 5.2


def test_gas_is_not_drawn_behind_a_wall(sweep):
    cells = np.zeros((80, 160))
    cells[:, 92] = 100
    plans = None, FloorPlan.checked(cells, 0.05, (0, 0))
    reach_m = [Result(sweep, FOUND, bounds=BOUNDS, plan=plan).gas_points()[:, 0].max() for plan in plans]
    assert reach_m[0] > 4.7 and reach_m[1] < 4.6


def test_the_source_probability_follows_the_samples_and_holds_every_source(sweep):
    samples_m = np.repeat([(1.0, 2.0, 0.4), (4.0, 1.0, 0.4)], (750, 250), axis=0)
    sources = Source(FOUND.position, 3.2), Source((7, 3, 1.5), 0.3)
    points = Result(sweep, replace(FOUND, samples_m=samples_m, described=sources)).source_points()
    near = [np.linalg.norm(points[:, :2] - place_m, axis=1) < 0.5 for place_m in [(1, 2), (4, 1), (7, 3)]]
    assert [points[rows, 3].sum() for rows in near] == pytest.approx([0.75, 0.25, 1], abs=0.03)
    assert set(points[near[2], 2]) == {1.5}


def test_a_long_tail_of_samples_gives_one_likely_area_rather_than_specks(sweep):
    samples_m = FOUND.position + 0.2 * np.random.default_rng(0).standard_t(2, (1000, 3))
    probability = Result(sweep, replace(FOUND, samples_m=samples_m)).probability
    assert label(likelier_share(probability) < 0.95)[1] <= 2


def test_the_source_probability_is_as_wide_as_the_estimates_covariance(sweep):
    samples_m = np.random.default_rng(0).normal(FOUND.position, 0.02, (1000, 3))
    points = Result(sweep, replace(FOUND, samples_m=samples_m)).source_points()
    variance_m2 = np.average((points[:, 0] - 1) ** 2, weights=points[:, 3])
    assert variance_m2 == pytest.approx(FOUND.covariance[0, 0], rel=0.1)
