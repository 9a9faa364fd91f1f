import math
from dataclasses import replace

import numpy as np
from fixed_site import Leak, fence

from plume_locator.core.readings import Readings
from plume_locator.search.locate import locate


def test_gas_met_in_a_calm_is_not_taken_to_have_come_with_the_mean_wind():
    leak = Leak(0, 6)
    readings = fence(6, leak)
    calm = readings.t_s % 3600 >= 2400
    distances_m = np.linalg.norm(readings.position_m - leak.position_m, axis=1)
    puffs = np.random.default_rng(0).exponential(60 / distances_m)
    value, wind_m_s = np.where(calm, 2 + puffs, readings.value), readings.wind_m_s * ~calm[:, None]
    estimate = locate(replace(readings, value=value, wind_m_s=wind_m_s))
    assert math.dist(estimate.position, leak.position_m) < 6


def test_a_steady_cloud_is_not_taken_for_the_sensors_gains():
    source_m, t_s = np.array([1.4, 3.6, 1.0]), np.repeat(np.arange(600.0), 32)
    places_m = np.tile(np.mgrid[0:5:4j, 0:5:4j, 0.5:1.5:2j].reshape(3, -1).T, (600, 1))
    cloud = 50 / np.linalg.norm(places_m - source_m, axis=1) * np.clip((t_s - 100) / 20, 0, 1)
    value = (2 + cloud) * np.random.default_rng(0).normal(1, 0.01, len(t_s))
    estimate = locate(Readings(places_m, value, t_s, np.tile(np.arange(32), 600)))
    assert math.dist(estimate.position, source_m) < 0.6
