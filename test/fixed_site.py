"""Fixed sensors round a site, under a textbook Gaussian plume that the estimator does not use."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from plume_locator.core.readings import Readings

HOUR_S = 3600.0
PPM_PER_G_M3 = 1500.0  # of methane


class Leak(NamedTuple):
    start_h: float
    end_h: float
    position_m: tuple[float, float, float] = (12.0, -8.0, 2.0)
    rate_g_h: float = 2000.0


def fence(hours, *leaks, sensors=8, step_s=60.0, drift_share=0.1, seed=0):
    rng = np.random.default_rng(seed)
    ring_rad = np.arange(sensors) * 2 * np.pi / sensors
    places_m = np.column_stack([40 * np.cos(ring_rad), 40 * np.sin(ring_rad), np.full(sensors, 2.4)])
    t_s = np.arange(0, hours * HOUR_S, step_s)[:, None]
    kept = np.exp(-step_s / 300)
    meander_rad = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(0, 0.35, len(t_s)))[:, None]
    heading_rad, speed_m_s = t_s / HOUR_S + meander_rad, 3.0
    daily = np.sin(2 * np.pi * t_s / (24 * HOUR_S) + rng.uniform(0, 1, sensors))
    value = rng.uniform(1.8, 2.2, sensors) * (1 + drift_share * daily) + rng.normal(0, 0.02, daily.shape)
    for start_h, end_h, source_m, rate_g_h in leaks:
        dx, dy, _ = (places_m - source_m).T
        along = np.maximum(dx * np.cos(heading_rad) + dy * np.sin(heading_rad), 1e-3)
        across = dy * np.cos(heading_rad) - dx * np.sin(heading_rad)
        wide_m, tall_m = 0.22 * along, 0.12 * along  # Briggs' classes A and B
        layers = sum(np.exp(-((2.4 - z_m) ** 2) / (2 * tall_m**2)) for z_m in (source_m[2], -source_m[2]))
        g_m3 = rate_g_h / HOUR_S * np.exp(-(across**2) / (2 * wide_m**2)) * layers
        g_m3 *= rng.lognormal(-0.08, 0.4, value.shape) / (2 * np.pi * speed_m_s * wide_m * tall_m)
        value += PPM_PER_G_M3 * g_m3 * ((start_h * HOUR_S <= t_s) & (t_s < end_h * HOUR_S))
    wind_m_s = speed_m_s * np.column_stack([np.cos(heading_rad), np.sin(heading_rad)])
    return Readings(
        np.tile(places_m, (len(t_s), 1)),
        value.ravel(),
        np.repeat(t_s, sensors),
        np.tile(np.arange(sensors), len(t_s)),
        np.repeat(wind_m_s, sensors, axis=0),
    )


def write_table(path, readings, gas_column="value", wind=True):
    columns = [readings.t_s, readings.position_m, readings.value, *([readings.wind_m_s] if wind else [])]
    header = f"t_s,x_m,y_m,z_m,{gas_column}" + ",wind_u,wind_v" * wind
    np.savetxt(path, np.column_stack(columns), "%.4f", ",", header=header, comments="")
    return str(path)
