"""Whether the gas that was met bears out a source at some place.

A leak gives gas again and again, there more than elsewhere, and is still giving it on the last visit. A whiff
comes once, damp air is faint, and gas that fills a room never falls away.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, maximum_filter1d, minimum_filter1d, uniform_filter1d

from plume_locator.estimation.noise import DAMP_AIR_SHARE
from plume_locator.estimation.signal import BACKGROUND_WINDOW_S, MIN_BACKGROUND_WINDOW, Signal

NEAR_M = 1.0  # at room scale, on the ground
SMOOTHING_S, STEADY_S = 1.5, 4.0
CLEAR_SIGMAS = 4.0
RISE_S, RISE_SHARE = 4.0, 0.08
APART_S, PASSES = 15.0, 3
ROBOTS_APART_S = 5.0  # another robot's sensors need not recover, but one whiff must not make three passes
QUICK_APART_S, QUICK_WITHIN_S, QUICK_SHARE = 7.0, 40.0, 0.1  # strong passes may follow each other sooner
QUICK_PAUSE_S = 2.0
SAME_MAST_M = 0.5
LEAST_LONE_SWELL, LONE_FACTOR = 0.08, 3.0  # over the swell of the other sensors on the mast
LEAST_LONE_RISE = 1.7  # of clean air's reading: one sensor does not drift so far by itself
SHARE_OF_SECOND, SHARE_OF_STRONGEST = 0.12, 0.03  # of the encounters anywhere
FRESH_SHARE = 0.2  # of the gas that was met there again
SAME_SPOT_M, LONGEST_LULL_S = 0.3, 25.0
BURST_FACTOR = 3.5  # over the steady gas: more than undoing the lag wrongly makes of a climb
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


class GasMet(NamedTuple):
    """One entry per reading, of all sensors."""

    t_s: NDArray[np.float64]
    position_m: NDArray[np.float64]
    duration_s: NDArray[np.float64]
    present: NDArray[np.float64]  # clearly above the background, without the lag
    passing: NDArray[np.float64]  # the same where the reading rises, and later falls again
    over_background: NDArray[np.float64]  # `passing` as a share of the level that lasts
    swell: NDArray[np.float64]  # of the reading over its lower envelope, as a share
    robot: NDArray[np.int64]


def doubt_about(
    source_m: NDArray, signals: list[Signal], scale: float, others_m: Sequence[NDArray] = ()
) -> str | None:
    """Why the readings do not prove a source there, or None if they do. Other leaks may be far stronger."""
    series = [signal for signal in signals if signal.kind != "survey" and len(signal.excess)]
    if not series or 2 * sum(len(s.excess) for s in series) < sum(len(s.excess) for s in signals):
        return _doubt_in_survey(source_m, signals, scale)
    working = [signal for signal in series if signal.health.is_working]
    if not any(signal.kind == "moving" for signal in working or series):
        return _doubt_among_fixed([gas_met(signal) for signal in working or series])
    doubt = _doubt_on_the_move(source_m, working or series, scale, others_m)
    failed = [signal for signal in series if not signal.health.is_working]
    # The one sensor that was at the leak's height may have proved it before it failed.
    if doubt in (FAINT, ONCE) and working and failed:
        return _doubt_on_the_move(source_m, failed, scale, others_m, fewest_passes=PASSES) and doubt
    return doubt


def _doubt_on_the_move(
    source_m: NDArray, series: list[Signal], scale: float, others_m: Sequence[NDArray], fewest_passes: int = 1
) -> str | None:
    parts = [gas_met(signal) for signal in series]
    gas = GasMet(*map(np.concatenate, zip(*parts, strict=True)))
    is_clear = _is_clear(series, parts)
    distances_m = np.linalg.norm(gas.position_m[:, :2] - source_m[:2], axis=1)
    near = distances_m <= distances_m.min() + NEAR_M * scale
    is_own = near | np.all(
        [distances_m < np.linalg.norm(gas.position_m[:, :2] - at_m[:2], axis=1) / 2 for at_m in others_m], 0
    )
    anywhere, there = (strongest(gas.t_s, gas.passing * part, robot=gas.robot) for part in (is_own, near))
    # A sweep comes by only once or twice.
    passes = max(int(np.count_nonzero(strongest(gas.t_s, near * 1.0, 2 * PASSES))) // 2, fewest_passes)
    again = there[passes - 1]
    if not is_clear.any():
        has_built_up = any(signal.level[-1] > BUILD_UP_FACTOR * signal.background for signal in series)
        return EVEN if has_built_up else FAINT
    if _is_cloud(series, parts, near):
        return CLOUD
    strong = QUICK_SHARE * anywhere[0]
    if _comes_in_quick_succession(gas.t_s[near & is_clear & (gas.passing >= strong)]):
        again = max(again, strong)
    else:
        least = SHARE_OF_STRONGEST * anywhere[0]
        if anywhere[-1] <= least or again <= max(SHARE_OF_SECOND * anywhere[1], least):
            return ONCE
        if not strongest(gas.t_s, gas.passing * (near & is_clear), robot=gas.robot)[min(passes, 2) - 1]:
            return FAINT
    return (
        STOPPED if _lull_s(gas, near & (gas.present >= FRESH_SHARE * again), scale) > LONGEST_LULL_S else None
    )


def gas_met(signal: Signal) -> GasMet:
    assert signal.t_s is not None
    step_s = float(np.median(signal.duration_s))
    window = max(round(SMOOTHING_S / step_s), 1)
    present = uniform_filter1d(signal.excess - signal.floor, window)
    present[present < CLEAR_SIGMAS * signal.noise] = 0
    level = uniform_filter1d(signal.level, window)
    background = signal.background + signal.pool
    # Without its lag, a reading falls again as soon as the gas does.
    steady = _lasting(uniform_filter1d(signal.excess + background, max(round(STEADY_S / step_s), 1)), step_s)
    steady, lasting = np.maximum(steady, background), _lasting(level, step_s)
    # What is left of an earlier burst never rises.
    half = max(round(RISE_S / step_s / 2), 1)
    rise = level - minimum_filter1d(level, 2 * half + 1, origin=half)
    rises = rise > CLEAR_SIGMAS * signal.noise + RISE_SHARE * (level - background)
    falls_again = (level - lasting > 0.25 * (level - background)) | (present > BURST_FACTOR * steady)
    passing = present * (rises & falls_again)
    unit = signal.background if signal.background > 3 * signal.noise else signal.noise
    return GasMet(
        signal.t_s,
        signal.position_m,
        signal.duration_s,
        present / unit,
        passing / unit,
        passing / np.maximum(steady, signal.noise),
        (level - lasting) / np.maximum(lasting, signal.noise),
        np.full(len(level), signal.health.robot),
    )


def share_a_mast(one: Signal, other: Signal) -> bool:
    assert one.t_s is not None and other.t_s is not None
    nearest = np.searchsorted(other.t_s, one.t_s).clip(max=len(other.t_s) - 1)
    apart_m = np.linalg.norm(one.position_m[:, :2] - other.position_m[nearest, :2], axis=1)
    return one.health.robot == other.health.robot and bool(np.median(apart_m) < SAME_MAST_M)


def _lasting(values: NDArray, step_s: float) -> NDArray[np.float64]:
    """The lower envelope. With its ends held, a reading that only climbs is all of it."""
    width = max(round(BACKGROUND_WINDOW_S / step_s), MIN_BACKGROUND_WINDOW) | 1
    return grey_opening(np.pad(values, width, mode="edge"), width)[width:-width]


def _is_clear(signals: list[Signal], parts: list[GasMet]) -> NDArray[np.bool_]:
    """Which rises no damp air or supply explains. Those scale a built-up level too, but at every sensor."""
    clear = []
    for signal, own in zip(signals, parts, strict=True):
        is_clear = own.over_background >= DAMP_AIR_SHARE
        beside = [
            np.interp(own.t_s, gas.t_s, _nearby_swell(gas), np.inf, np.inf)
            for peer, gas in zip(signals, parts, strict=True)
            if peer is not signal and share_a_mast(signal, peer)
        ]
        if beside:
            is_alone = own.swell > LEAST_LONE_SWELL + LONE_FACTOR * np.max(beside, axis=0)
            is_clear |= is_alone & (own.passing >= LEAST_LONE_RISE)
        clear.append(is_clear)
    return np.concatenate(clear)


def _nearby_swell(gas: GasMet) -> NDArray[np.float64]:
    return maximum_filter1d(gas.swell, round(2 * RISE_S / np.median(gas.duration_s)) | 1)


def _comes_in_quick_succession(t_s: NDArray) -> bool:
    """Whether gas rose three times: over longer than a whiff lasts, but sooner than more would come."""
    t_s = np.append(np.unique(t_s), np.inf)
    second = np.searchsorted(t_s, t_s[:-1] + QUICK_APART_S)
    third = np.searchsorted(t_s, t_s[second] + QUICK_APART_S)
    pauses = np.cumsum(np.diff(t_s, prepend=-np.inf) > QUICK_PAUSE_S)
    return bool(np.any((t_s[third] - t_s[:-1] <= QUICK_WITHIN_S) & (pauses[third] > pauses[:-1])))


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


def _is_cloud(signals: list[Signal], parts: list[GasMet], near: NDArray) -> bool:
    if any(signal.saturated.any() for signal in signals):
        return False
    own = np.split(near, np.cumsum([len(part.t_s) for part in parts])[:-1])
    there = [part.present[rows] for part, rows in zip(parts, own, strict=True) if rows.any()]
    return all(gas.max() < LEAST_PEAKEDNESS * np.median(gas) for gas in there)


def _lull_s(gas: GasMet, met: NDArray, scale: float) -> float:
    """The time spent, since the last gas, on spots where there was some before."""
    since = gas.t_s > gas.t_s[met].max()
    spots_m = gas.position_m[met][:: math.ceil(met.sum() / 200)]
    distances_m = np.linalg.norm(gas.position_m[since][:, None] - spots_m, axis=2)
    back = np.flatnonzero(since)[distances_m.min(axis=1) <= SAME_SPOT_M * scale]
    # Sensors that are there together count once.
    return float(gas.duration_s[back][np.unique(gas.t_s[back], return_index=True)[1]].sum())


def _doubt_among_fixed(parts: list[GasMet]) -> str | None:
    gas = GasMet(*map(np.concatenate, zip(*parts, strict=True)))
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
