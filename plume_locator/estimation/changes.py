"""How fast the gas changed at each reading.

In a room that is full of gas the level is high everywhere. Fresh gas from the source still comes in short,
sharp bursts, and old gas does not.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from plume_locator.estimation.signal import Signal

BURST_S, SMOOTHING_S, JITTER_S = 10.0, 0.9, 1.6
CONTRAST_SPANS_S = (25.0, 130.0)  # gas over its mean for this long: free of the gain, and of a room's filling
NOISE_SHARE = 0.01  # of a reading
# The first four count in shares of the largest that was met, unless that is under this many sigmas.
WEAKEST_SIGMAS = np.array([25.0, 8.0, 8.0, 10.0])
SHORT, RISE, FALL, JITTER, RELATIVE_RISE, CLEAR_JITTER, CLEAR_RISE = range(7)
CHANGES = CLEAR_RISE + 1 + len(CONTRAST_SPANS_S)


def changes(signals: list[Signal], gains: list[float], noise: float) -> NDArray[np.float64]:
    """A row for each reading of each signal. `noise` is that of a signal over its gain."""
    rows = np.vstack([_changes(signal, gain) for signal, gain in zip(signals, gains, strict=True)])
    largest = rows[:, [CHANGES, RISE, RISE, JITTER]].max(axis=0)
    rows[:, :RELATIVE_RISE] /= np.maximum(largest, WEAKEST_SIGMAS * noise)
    return rows[:, :CHANGES]


def _changes(signal: Signal, gain: float) -> NDArray[np.float64]:
    """With one column more: SHORT, smoothed."""
    count, step_s = len(signal.excess), float(np.median(signal.duration_s))
    if signal.t_s is None or count < 2:
        return np.zeros((count, CHANGES + 1))

    def smoothed(values: NDArray, span_s: float, least: int = 1) -> NDArray[np.float64]:
        return uniform_filter1d(values, max(round(span_s / step_s), least))

    gas, window = signal.excess + signal.pool, int(BURST_S / step_s) | 1
    short = (gas - maximum_filter1d(minimum_filter1d(smoothed(gas, SMOOTHING_S), window), window)).clip(min=0)
    level = (signal.level - signal.background).clip(min=0)
    slope = np.diff(level, prepend=level[0]) / np.diff(signal.t_s, prepend=-np.inf).clip(min=step_s / 2)
    rate = smoothed(slope, SMOOTHING_S, least=2)
    jitter = np.abs(slope - smoothed(slope, JITTER_S, least=3)) * step_s
    rise, noise = rate.clip(min=0), signal.noise + NOISE_SHARE * level
    least = 0.3 * abs(signal.background) + 3 * signal.noise
    log_gas = np.log(smoothed(gas, JITTER_S).clip(min=0) + least)
    return np.column_stack(
        [
            short / gain,
            rise / gain,
            (rise - rate) / gain,
            jitter / gain,
            np.arcsinh(20 * rate / (level + least)),
            2 * np.log1p(jitter / noise),
            1.5 * np.log1p(rise / noise),
            *(np.arcsinh(4 * (log_gas - smoothed(log_gas, span_s))) for span_s in CONTRAST_SPANS_S),
            smoothed(short, SMOOTHING_S) / gain,
        ]
    )
