"""Whether the gas that was met bears out a source at some place.

A leak gives gas again and again, there more than elsewhere, and is still giving it on the last visit. A whiff
comes once, damp air is faint, and gas that fills a room never falls away.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, minimum_filter1d, uniform_filter1d

from plume_locator.estimation.noise import DAMP_AIR_SHARE
from plume_locator.estimation.signal import BACKGROUND_WINDOW_S, MIN_BACKGROUND_WINDOW, Signal

NEAR_M = 1.0  # at room scale, on the ground
SMOOTHING_S = 1.5
CLEAR_SIGMAS = 4.0
RISE_S, RISE_SHARE = 4.0, 0.08
APART_S, PASSES = 15.0, 3
ROBOTS_APART_S = 5.0  # another robot's sensors need not recover, but one whiff must not make three passes
SHARE_OF_SECOND, SHARE_OF_STRONGEST = 0.12, 0.03  # of the encounters anywhere
FRESH_SHARE = 0.2  # of the gas that was met there again
SAME_SPOT_M, LONGEST_LULL_S = 0.3, 25.0
BUILD_UP_FACTOR = 3.0  # more than a sensor drifts by
LEAST_PEAKEDNESS = 2.5  # of the gas beside a source, over its usual level there
LEAST_UNEVENNESS = 2.5  # between fixed sensors, whose gains differ too
SURVEY_NEIGHBOURS, SURVEY_SHARE = 24, 0.04

FAINT = "the readings rose no more than damp air or a sagging supply can make them; look closer at the place"
ONCE = "gas was not met again on separate passes, so it may have been a whiff; search again"
STOPPED = "the last passes met no gas where earlier ones did; the source may have stopped"
EVEN = "gas rose alike everywhere, which points to no place; air the site and search again"
CLOUD = "the gas there is as even as a cloud that has gathered; its source may be elsewhere"
UNSUPPORTED = "the readings nearby do not bear out the highest one; measure there again"


class Gas(NamedTuple):
    """One entry per reading, of all sensors."""

    t_s: NDArray[np.float64]
    position_m: NDArray[np.float64]
    duration_s: NDArray[np.float64]
    present: NDArray[np.float64]  # clearly above the background, without the lag
    passing: NDArray[np.float64]  # the same where the reading rises, and later falls again
    over_background: NDArray[np.float64]  # `passing` as a share of it
    robot: NDArray[np.int64]


def doubt_about(
    source_m: NDArray, signals: list[Signal], scale: float, others_m: Sequence[NDArray] = ()
) -> str | None:
    """Why the readings do not prove a source there, or None if they do. Other leaks may be far stronger."""
    series = [signal for signal in signals if signal.kind != "survey" and len(signal.excess)]
    if not series or 2 * sum(len(s.excess) for s in series) < sum(len(s.excess) for s in signals):
        return _doubt_in_survey(source_m, signals, scale)
    series = [signal for signal in series if signal.health.is_working] or series
    parts = [gas_met(signal) for signal in series]
    gas = Gas(*map(np.concatenate, zip(*parts, strict=True)))
    is_moving = any(signal.kind == "moving" for signal in series)
    if not is_moving:
        return _doubt_among_fixed(gas, parts)
    distances_m = np.linalg.norm(gas.position_m[:, :2] - source_m[:2], axis=1)
    near = distances_m <= distances_m.min() + NEAR_M * scale
    is_own = near | np.all(
        [distances_m < np.linalg.norm(gas.position_m[:, :2] - at_m[:2], axis=1) / 2 for at_m in others_m], 0
    )
    anywhere, there = (strongest(gas.t_s, gas.passing * part, robot=gas.robot) for part in (is_own, near))
    # A sweep comes by only once or twice.
    passes = max(int(np.count_nonzero(strongest(gas.t_s, near * 1.0, 2 * PASSES))) // 2, 1)
    again = there[passes - 1]
    if gas.over_background.max() < DAMP_AIR_SHARE:
        has_built_up = any(signal.level[-1] > BUILD_UP_FACTOR * signal.background for signal in series)
        return EVEN if has_built_up else FAINT
    if _is_cloud(series, parts, near):
        return CLOUD
    least = SHARE_OF_STRONGEST * anywhere[0]
    if anywhere[-1] <= least or again <= max(SHARE_OF_SECOND * anywhere[1], least):
        return ONCE
    if strongest(gas.t_s, gas.over_background * near, robot=gas.robot)[min(passes, 2) - 1] < DAMP_AIR_SHARE:
        return FAINT
    return (
        STOPPED if _lull_s(gas, near & (gas.present >= FRESH_SHARE * again), scale) > LONGEST_LULL_S else None
    )


def gas_met(signal: Signal) -> Gas:
    assert signal.t_s is not None
    step_s = float(np.median(signal.duration_s))
    window = max(round(SMOOTHING_S / step_s), 1)
    present = uniform_filter1d(signal.excess - signal.floor, window)
    present[present < CLEAR_SIGMAS * signal.noise] = 0
    level = uniform_filter1d(signal.level, window)
    # With its ends held, a reading that only climbs is all background.
    width = max(round(BACKGROUND_WINDOW_S / step_s), MIN_BACKGROUND_WINDOW) | 1
    under = grey_opening(np.pad(level, width, mode="edge"), width)[width:-width]
    background = signal.background + signal.pool
    falls_again = level - under > 0.25 * (level - background)
    # What is left of an earlier burst never rises.
    half = max(round(RISE_S / step_s / 2), 1)
    rise = level - minimum_filter1d(level, 2 * half + 1, origin=half)
    passing = present * (
        falls_again & (rise > CLEAR_SIGMAS * signal.noise + RISE_SHARE * (level - background))
    )
    unit = signal.background if signal.background > 3 * signal.noise else signal.noise
    over_background = passing / np.maximum(background, signal.noise)
    robot = np.full(len(level), signal.health.robot)
    return Gas(
        signal.t_s,
        signal.position_m,
        signal.duration_s,
        present / unit,
        passing / unit,
        over_background,
        robot,
    )


def strongest(
    t_s: NDArray, strength: NDArray, count: int = PASSES, robot: NDArray | None = None
) -> NDArray[np.float64]:
    """The peaks of separate encounters, from the strongest down; 0 where there are no more."""
    left, peaks = strength.copy(), np.zeros(count)
    for rank in range(count):
        at = np.argmax(left)
        peaks[rank] = left[at]
        apart_s = APART_S if robot is None else np.where(robot == robot[at], APART_S, ROBOTS_APART_S)
        left[np.abs(t_s - t_s[at]) < apart_s] = 0
    return peaks


def _is_cloud(signals: list[Signal], parts: list[Gas], near: NDArray) -> bool:
    if any(signal.saturated.any() for signal in signals):
        return False
    own = np.split(near, np.cumsum([len(part.t_s) for part in parts])[:-1])
    there = [part.present[rows] for part, rows in zip(parts, own, strict=True) if rows.any()]
    return all(gas.max() < LEAST_PEAKEDNESS * np.median(gas) for gas in there)


def _lull_s(gas: Gas, met: NDArray, scale: float) -> float:
    """The time spent, since the last gas, on spots where there was some before."""
    since = gas.t_s > gas.t_s[met].max()
    spots_m = gas.position_m[met][:: math.ceil(met.sum() / 200)]
    distances_m = np.linalg.norm(gas.position_m[since][:, None] - spots_m, axis=2)
    back = np.flatnonzero(since)[distances_m.min(axis=1) <= SAME_SPOT_M * scale]
    # Sensors that are there together count once.
    return float(gas.duration_s[back][np.unique(gas.t_s[back], return_index=True)[1]].sum())


def _doubt_among_fixed(gas: Gas, parts: list[Gas]) -> str | None:
    peaks = [part.present.max() for part in parts]
    if max(peaks) < LEAST_UNEVENNESS * min(peaks):
        times_s = [part.t_s[np.argmax(part.present)] for part in parts]
        if np.ptp(times_s) < APART_S or gas.passing.max() < 0.5 * gas.present.max():
            return EVEN
    if max(peaks) < DAMP_AIR_SHARE:
        return FAINT
    again = strongest(gas.t_s, gas.present)
    return None if again[-1] > SHARE_OF_SECOND * again[0] else ONCE


def _doubt_in_survey(source_m: NDArray, signals: list[Signal], scale: float) -> str | None:
    """It comes to each place once, so other places must bear witness."""
    position_m, excess, floor, level = (
        np.concatenate([getattr(signal, name) for signal in signals])
        for name in ("position_m", "excess", "floor", "level")
    )
    distances_m = np.linalg.norm(position_m - source_m, axis=1)
    near = distances_m <= max(np.sort(distances_m)[:SURVEY_NEIGHBOURS][-1], NEAR_M * scale)
    clear = near & (excess > np.maximum(floor, SURVEY_SHARE * excess.max()))
    if clear.sum() < PASSES:
        return UNSUPPORTED
    return None if np.sum(clear & (excess >= DAMP_AIR_SHARE * (level - excess))) >= PASSES - 1 else FAINT
