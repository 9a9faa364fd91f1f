"""Undoes a metal-oxide sensor's lag, without being told its time constants.

The sensor follows the gas with one time constant while rising and a longer one while recovering. Gas cannot
be negative, and comes in bursts, so a record's falls show the recovery time. The rise time only scales the
bursts, so a typical value serves.
"""

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

LONGEST_LAGGED_STEP_S = 3.0  # readings further apart are taken at face value
TYPICAL_RISE_S = 2.8
TYPICAL_RECOVERY_S = 10.0
RECOVERY_RANGE_S = (0.2, 30.0)
MAX_RISE_SHARE = 0.4  # of the recovery time, so that a fast sensor is left almost alone
FALL_WINDOW_S = 2.5
FALL_QUANTILE = 0.43  # most falls are free recovery; higher quantiles measure noise
MIN_FALLS = 5
CLEAR_OF_NOISE = 12.0


def recovery_time_s(t_s: NDArray, excess: NDArray, noise: float) -> float:
    """From the reading above background, at increasing times."""
    stride = max(1, round(FALL_WINDOW_S / np.median(np.diff(t_s))))
    before, after, span_s = excess[:-stride], excess[stride:], t_s[stride:] - t_s[:-stride]
    falling = (before > CLEAR_OF_NOISE * noise) & (after < before) & (span_s < 2 * FALL_WINDOW_S)
    if falling.sum() < MIN_FALLS:
        return TYPICAL_RECOVERY_S
    rates_hz = np.log(before[falling] / np.maximum(after[falling], noise)) / span_s[falling]
    return float(np.clip(1 / np.quantile(rates_hz, FALL_QUANTILE), *RECOVERY_RANGE_S))


def undo_lag(t_s: NDArray, excess: NDArray, recovery_s: float) -> NDArray[np.float64]:
    """The concentration during each of the n - 1 intervals between readings."""
    dt_s = np.diff(t_s)
    level = _fall_no_faster_than(excess, np.exp(-dt_s / recovery_s))
    change = np.diff(level)
    lag_s = np.where(change > 0, min(TYPICAL_RISE_S, MAX_RISE_SHARE * recovery_s), recovery_s)
    return np.maximum(level[:-1] - change / np.expm1(-dt_s / lag_s), 0.0)


@compiled
def _fall_no_faster_than(values: NDArray, kept: NDArray) -> NDArray:
    """The nearest series with x[i + 1] >= kept[i] * x[i], by pooling adjacent violators.

    This removes the noise that differentiating a slow recovery would amplify.
    """
    count = len(values)
    first = np.empty(count + 1, np.int64)
    # Each pool is one free decay from the level moment / norm, down to the share `last` of it.
    moment, norm, last = np.empty(count), np.empty(count), np.empty(count)
    top = -1
    for i in range(count):
        top += 1
        first[top], moment[top], norm[top], last[top] = i, values[i], 1.0, 1.0
        while top > 0:
            share = last[top - 1] * kept[first[top] - 1]
            if moment[top] / norm[top] >= share * moment[top - 1] / norm[top - 1]:
                break
            top -= 1
            moment[top] += share * moment[top + 1]
            norm[top] += share * share * norm[top + 1]
            last[top] = share * last[top + 1]
    first[top + 1] = count
    fitted = np.empty(count)
    for pool in range(top + 1):
        fitted[first[pool]] = max(moment[pool] / norm[pool], 0.0)
        for i in range(first[pool] + 1, first[pool + 1]):
            fitted[i] = fitted[i - 1] * kept[i - 1]
    return fitted
