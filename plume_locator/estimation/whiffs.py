"""Takes out a burst of gas that towers over all others and was not there on several returns.

Left in, it would hold the search at a place where somebody once passed with hand sanitiser.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from plume_locator.estimation.encounters import strongest
from plume_locator.estimation.noise import MIN_SERIES_LENGTH, steepest_rise
from plume_locator.estimation.signal import Signal

SMOOTHING = 7  # readings
TOWERS_BY = 2.0  # over every other burst
LEAST_SIGMAS = 20.0
BEFORE_S, AFTER_S = 12.0, 30.0  # of its peak; undoing the lag leaves a tail
SAME_PLACE_M, RETURNS, RETURNED_S = 0.7, 3, 15.0
MISSING_SHARE = 0.2  # of the burst, on every return
# One return is enough for a burst that is far higher still, came to every sensor of its robot, and is old.
PASSED_S, FAR_TOWERS_BY, BROAD_SHARE, LEFT_S = 3.0, 4.0, 0.25, 60.0
MOST_WHIFFS = 3


def without_whiffs(signals: list[Signal]) -> tuple[list[Signal], list[float]]:
    """Also the times of their peaks."""
    times_s: list[float] = []
    while len(times_s) < MOST_WHIFFS and (whiff := _whiff(signals)) is not None:
        t_s, robots = whiff
        signals = [
            _without(s, t_s) if s.kind == "moving" and s.health.robot in robots else s for s in signals
        ]
        times_s.append(t_s)
    return signals, times_s


def _whiff(signals: list[Signal]) -> tuple[float, set[int]] | None:
    """The time of its peak, and the robots that were there."""
    moving = [signal for signal in signals if signal.kind == "moving" and len(signal.excess)]
    if not any(signal.contrast > LEAST_SIGMAS for signal in moving):
        return None
    t_s = np.concatenate([signal.t_s for signal in moving if signal.t_s is not None])
    gas = np.concatenate([uniform_filter1d(s.excess, SMOOTHING) / max(s.background, s.noise) for s in moving])
    peak = np.argmax(gas)
    other = ~_is_during(t_s, t_s[peak])
    if not other.any() or gas[peak] < TOWERS_BY * gas[other].max():
        return None
    position_m = np.vstack([signal.position_m for signal in moving])
    near = np.linalg.norm(position_m - position_m[peak], axis=1) < SAME_PLACE_M
    robots, lengths = [signal.health.robot for signal in moving], [len(signal.excess) for signal in moving]
    back = other & near
    returned_s = np.concatenate([s.duration_s / robots.count(s.health.robot) for s in moving])[back].sum()
    if returned_s < PASSED_S or gas[back].max() > MISSING_SHARE * gas[peak]:
        return None
    was_searched = returned_s >= RETURNED_S and strongest(t_s, back * 1.0, RETURNS).all()
    # Beside a leak the plume is thin, and a search soon meets it again.
    sensors = np.repeat(np.arange(len(moving)), lengths)
    own = np.repeat(robots, lengths) == robots[sensors[peak]]
    peaks = [gas[~other & (sensors == each)].max(initial=0) for each in np.unique(sensors[own])]
    is_broad = len(peaks) > 1 and min(peaks) > BROAD_SHARE * gas[peak]
    is_left = t_s.max() - t_s[peak] > LEFT_S and gas[peak] > FAR_TOWERS_BY * gas[other].max()
    there = set(np.repeat(robots, lengths)[near & ~other].tolist())
    return (float(t_s[peak]), there) if was_searched or (is_broad and is_left) else None


def _is_during(t_s: NDArray, peak_s: float) -> NDArray[np.bool_]:
    return (peak_s - BEFORE_S < t_s) & (t_s < peak_s + AFTER_S)


def _without(signal: Signal, peak_s: float) -> Signal:
    assert signal.t_s is not None
    kept = ~_is_during(signal.t_s, peak_s)
    if kept.sum() < MIN_SERIES_LENGTH:
        return signal
    columns: dict[str, Any] = {
        name: values[kept] for name, values in vars(signal).items() if isinstance(values, np.ndarray)
    }
    t_s, level, step_s = columns["t_s"], columns["level"], float(np.median(signal.duration_s))
    # Each side apart, since its tail begins high.
    sides = [side for side in (t_s < peak_s, t_s > peak_s) if side.sum() >= MIN_SERIES_LENGTH]
    contrast = max((steepest_rise(t_s[s], level[s], step_s, signal.noise, False) for s in sides), default=0.0)
    return replace(signal, **columns, contrast=min(contrast, signal.contrast))
