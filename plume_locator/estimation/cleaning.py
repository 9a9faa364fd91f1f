"""Takes out of one sensor's readings what is not gas: glitches, dips, dropouts, and all after it failed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.health import SensorState
from plume_locator.core.readings import Readings
from plume_locator.estimation import glitches, lag
from plume_locator.estimation.failures import failure, frozen
from plume_locator.estimation.noise import MIN_SERIES_LENGTH, quantile, reading_noise

CLEAN_AIR_QUANTILE = 0.2


@dataclass(frozen=True)
class Cleaned:
    readings: Readings  # up to its failure, with bad readings bridged so that the steps stay regular
    bad: NDArray[np.bool_]  # for each of those
    state: SensorState = "ok"
    sagged: bool = False  # its supply is unsteady


def usual_step_s(t_s: NDArray | None) -> float:
    """0 if the readings are not a series."""
    return 0.0 if t_s is None or len(t_s) < MIN_SERIES_LENGTH else quantile(np.diff(t_s), 0.5)


def clean(readings: Readings) -> Cleaned:
    """`readings` are one sensor's, in order of time."""
    t_s, step_s = readings.t_s, usual_step_s(readings.t_s)
    if t_s is None or not 0 < step_s <= lag.LONGEST_LAGGED_STEP_S:
        return _clean_slow(readings)
    end, state = failure(t_s, readings.value, readings.saturated)
    end *= end >= MIN_SERIES_LENGTH
    readings = readings.select(slice(end))
    if not end:
        return Cleaned(readings, np.zeros(0, bool), state)
    t_s, value = np.array(t_s[:end], dtype=float), np.array(readings.value, dtype=float)
    bad = np.zeros(end, bool)
    for _ in range(2):  # the worst glitches distort the noise and level that the others are judged by
        bridged = _bridged(t_s, value, bad)
        clean_air, noise = quantile(bridged, CLEAN_AIR_QUANTILE), _jitter(bridged, step_s)
        marks, mended = glitches.sudden_runs(t_s, value, clean_air, noise)
        bad = (marks == glitches.HIGH) | (marks == glitches.LOW)
        if bad.all() or not bad.any():
            break
    if marks.any() and not bad.all() and glitches.follows_bursts(t_s, value, clean_air, noise):
        is_wild = value > glitches.WILD_FACTOR**2 * value[~bad].max()
        bad &= is_wild | (value < clean_air / glitches.SUPPLY_FACTOR - glitches.SUDDEN_SIGMAS * noise)
        marks, mended = np.zeros_like(marks), value
    bad |= frozen(t_s, _bridged(t_s, value, bad))
    # A glitch that has not yet ended.
    bad[-2:] |= value[-2:] > glitches.WILD_FACTOR * (np.abs(value[:-2][~bad[:-2]]).max(initial=0) or np.inf)
    if bad.all():
        return Cleaned(readings.select(slice(0)), np.zeros(0, bool), "erratic")
    saturated = None if readings.saturated is None else readings.saturated & ~bad
    readings = replace(readings, value=_bridged(t_s, mended, bad), saturated=saturated)
    return Cleaned(readings, bad, state, bool((marks == glitches.SAGGED).any()))


def _clean_slow(readings: Readings) -> Cleaned:
    """Between these readings the gas may change in any way, so only a sensor that never moves has failed."""
    if len(readings) >= MIN_SERIES_LENGTH and np.ptp(readings.value) == 0:
        is_flagged = readings.saturated is not None and readings.saturated.all()
        state: SensorState = "saturated" if is_flagged else "stuck" if readings.value[0] else "dead"
        return Cleaned(readings.select(slice(0)), np.zeros(0, bool), state)
    return Cleaned(readings, np.zeros(len(readings), bool))


def _jitter(value: NDArray, step_s: float) -> float:
    """The noise, or more where a level has been subtracted: with no true zero, jumps are all that shows."""
    noise = reading_noise(value, step_s)
    return max(noise, quantile(np.abs(np.diff(value)), 0.99) / 2) if value.min() < 0 else noise


def _bridged(t_s: NDArray, value: NDArray, bad: NDArray) -> NDArray[np.float64]:
    if bad.all() or not bad.any():
        return value
    bridged = value.copy()
    bridged[bad] = np.interp(t_s[bad], t_s[~bad], value[~bad])
    return bridged
