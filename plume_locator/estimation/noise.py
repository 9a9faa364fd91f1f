"""Tells gas from a sensor's own noise and drift, given readings at regular steps."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from plume_locator.estimation.glitches import SUPPLY_FACTOR
from plume_locator.estimation.lag import LONGEST_LAGGED_STEP_S

MIN_SERIES_LENGTH = 12
RISE_WINDOW_S = 6.0  # gas shows within this time; drift does not
MAX_DRIFT_SIGMAS = 3.0  # faster wandering than this is gas that is there all the time
NOISE_WINDOW_S = 1.0
NOISE_STRETCH = 32  # readings
QUIET_QUANTILE = 0.12
MAX_COUNT_SHARE = 0.05  # of the background; a larger step is gas, not rounding
MIN_NOISE_SHARE = 0.005  # of the background
LONGEST_DIP_S = 60.0
DIP_SIGMAS = 3.0
DAMP_AIR_SHARE = 0.85  # of the background: what a resistance that is a third lower adds
SWELL_S = 60.0


def quantile(values: NDArray, share: float) -> float:
    """The nearest of the values, which is several times quicker than `np.quantile`."""
    rank = round(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def reading_noise(value: NDArray, step_s: float) -> float:
    """The scatter of one reading in quiet stretches. Second differences are blind to a steady recovery."""
    stride = min(max(1, round(NOISE_WINDOW_S / step_s)), len(value) // 4)
    bends = value[2 * stride :] - 2 * value[stride:-stride] + value[: -2 * stride]
    below_top = value[stride:-stride] < value.max() - 1e-9 * abs(value.max())
    if NOISE_STRETCH <= below_top.sum() <= len(bends) - NOISE_STRETCH:  # saturation hides the noise
        bends = bends[below_top]
    if value.min() == 0 and bends.any():  # as does a cut-off at zero
        bends = bends[bends != 0]
    variances = uniform_filter1d(bends**2, NOISE_STRETCH)[:: NOISE_STRETCH // 4] / 6
    quiet = np.sqrt(max(quantile(variances, QUIET_QUANTILE), 0.0))
    # A quiet ADC repeats one value, which must not pass for no noise at all.
    steps = np.abs(np.diff(value))
    moving = steps > 1e-9 * np.abs(value).max()
    count_size = steps[moving].min() if 0 < moving.mean() < 0.9 else 0.0
    rounding = min(count_size / 2, MAX_COUNT_SHARE * abs(value.min()))
    return float(max(quiet, rounding, MIN_NOISE_SHARE * abs(value.min()), 1e-5 * np.ptp(value), 1e-30))


def steepest_rise(t_s: NDArray, value: NDArray, step_s: float, noise: float, sagged: bool) -> float:
    """As a multiple of what noise and drift do in the same time. Coming back from a dip is no rise."""
    stride = min(max(1, round(RISE_WINDOW_S / step_s)), len(value) // 2)
    start = value
    if step_s <= LONGEST_LAGGED_STEP_S:
        # A lagging sensor cannot spike for one reading, but a bad wire can.
        before, after = np.r_[value[1], value[:-1]], np.r_[value[1:], value[-2]]
        sharp = value.clip(np.minimum(before, after), np.maximum(before, after))
        value = uniform_filter1d(sharp, max(1, stride // 3))
        window = round(LONGEST_DIP_S / step_s) | 1
        rim = minimum_filter1d(maximum_filter1d(sharp, window), window) - DIP_SIGMAS * noise
        rim = np.minimum(rim, quantile(value, 0.5))
        start = np.maximum(value, np.minimum(rim, SUPPLY_FACTOR * value))
    level = value[stride:] + value[:-stride]
    changes = np.abs(value[stride:] - value[:-stride])
    drift = quantile(changes[level <= quantile(level, 0.5)], 0.5) / 0.6745
    # Drift goes on during a gap in the record.
    spans = np.maximum((t_s[stride:] - t_s[:-stride]) / (1.5 * stride * step_s), 1)
    rises = (value[stride:] - start[:-stride]) / np.sqrt(spans)
    if sagged:  # the dips may then be the usual level
        rises *= value[stride:] > SUPPLY_FACTOR * start[:-stride]
    contrast = float(max(0.0, rises.max()) / np.clip(drift, noise, MAX_DRIFT_SIGMAS * noise))
    return max(contrast, _swell(value, step_s, noise)) if step_s <= LONGEST_LAGGED_STEP_S else contrast


def _swell(value: NDArray, step_s: float, noise: float) -> float:
    """Weak gas that is met all the time passes for drift, but drift does not nearly double a reading."""
    half = round(SWELL_S / step_s / 2)
    before = np.maximum(
        minimum_filter1d(value, 2 * half + 1, mode="nearest", origin=half), quantile(value, 0.05)
    )
    swells = (value - before)[(value > (1 + DAMP_AIR_SHARE) * before) & (before > 10 * noise)]
    return float(swells.max(initial=0.0)) / (2 * noise)
