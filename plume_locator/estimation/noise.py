"""Tells gas from a sensor's own noise and drift, given readings at regular steps."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from plume_locator.estimation.lag import LONGEST_LAGGED_STEP_S

RISE_WINDOW_S = 6.0  # gas shows within this time; drift does not
MAX_DRIFT_SIGMAS = 3.0  # faster wandering than this is gas that is there all the time
NOISE_WINDOW_S = 1.0
NOISE_STRETCH = 32  # readings
QUIET_QUANTILE = 0.12
MAX_COUNT_SHARE = 0.05  # of the background; a larger step is gas, not rounding
MIN_NOISE_SHARE = 0.005  # of the background


def reading_noise(value: NDArray, step_s: float) -> float:
    """The scatter of one reading in quiet stretches. Second differences are blind to a steady recovery."""
    stride = min(max(1, round(NOISE_WINDOW_S / step_s)), len(value) // 4)
    bends = value[2 * stride :] - 2 * value[stride:-stride] + value[: -2 * stride]
    if value.min() == 0 and bends.any():  # readings cut off at zero hide their noise
        bends = bends[bends != 0]
    variances = uniform_filter1d(bends**2, NOISE_STRETCH)[:: NOISE_STRETCH // 4] / 6
    quiet = np.sqrt(max(np.quantile(variances, QUIET_QUANTILE), 0.0))
    # A quiet ADC repeats one value, which must not pass for no noise at all.
    steps = np.abs(np.diff(value))
    moving = steps > 1e-9 * np.abs(value).max()
    count_size = steps[moving].min() if 0 < moving.mean() < 0.9 else 0.0
    rounding = min(count_size / 2, MAX_COUNT_SHARE * abs(value.min()))
    return float(max(quiet, rounding, MIN_NOISE_SHARE * abs(value.min()), 1e-5 * np.ptp(value), 1e-30))


def steepest_rise(value: NDArray, step_s: float, noise: float) -> float:
    """As a multiple of what noise and drift do in the same time."""
    stride = min(max(1, round(RISE_WINDOW_S / step_s)), len(value) // 2)
    if step_s <= LONGEST_LAGGED_STEP_S:
        # A lagging sensor cannot spike for one reading, but a bad wire can.
        value = uniform_filter1d(median_filter(value, 3, mode="mirror"), max(1, stride // 3))
    rises = value[stride:] - value[:-stride]
    level = value[stride:] + value[:-stride]
    drift = np.median(np.abs(rises[level <= np.median(level)])) / 0.6745
    return float(rises.max() / np.clip(drift, noise, MAX_DRIFT_SIGMAS * noise))
