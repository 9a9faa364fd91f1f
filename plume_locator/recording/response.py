"""Sensors whose signal falls with gas. The estimator needs one that rises."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.board import mq3
from plume_locator.core.readings import Readings
from plume_locator.recording.display import rows_by_sensor

_SGP30_COUNTS_PER_E_FOLD = 512  # from the data sheet
_FEWEST_TO_JUDGE = 30
_STRETCHES = 12
_DIP_SIGMAS = 9.0
_CLEAR_DIP_OVER_PEAK, _FAINT_DIP_OVER_PEAK = 2.5, 0.4


def rising(readings: Readings, response: str) -> Readings:
    """With values that rise with gas, relative to each sensor's cleanest air. `response` is the setting."""
    if response == "rising":
        return readings
    value = readings.value.copy()
    for rows in rows_by_sensor(readings).values():
        level = value[rows]
        if response == "resistance":
            level[level <= 0] = np.nan
        clean = np.nanquantile(level, 0.95) if np.isfinite(level).any() else np.nan
        if response == "resistance":
            value[rows] = mq3.ppm_from_resistance(level, clean)
        elif response == "sgp30":
            value[rows] = np.exp(np.minimum((clean - level) / _SGP30_COUNTS_PER_E_FOLD, 50))
        else:
            value[rows] = clean - level
    return replace(readings, value=value)


def refuse_if_falling(readings: Readings, name: str) -> None:
    """Shape alone cannot prove it: humid air dips too, and turning that over would invent a leak."""
    excursions = [
        _excursions(_without_drift(readings.value[rows])) for rows in rows_by_sensor(readings).values()
    ]
    dipping = [dip > _CLEAR_DIP_OVER_PEAK * peak for dip, _, peak in excursions]
    if 2 * sum(dipping) > len(dipping):
        raise _question(name)


def refuse_if_gas_is_upside_down(
    readings: Readings, name: str, shows_gas: Callable[[Readings], bool]
) -> None:
    """For readings that show no gas as they are. A drifting sensor's dips need not stand out by shape."""
    _, falls, peaks = zip(
        *(_excursions(readings.value[rows]) for rows in rows_by_sensor(readings).values()), strict=True
    )
    if max(falls) > _FAINT_DIP_OVER_PEAK * max(peaks) and shows_gas(rising(readings, "falling")):
        raise _question(name)


def _question(name: str) -> InputError:
    return InputError(
        f"{name} dips below its usual level instead of rising above it; "
        "set --gas-response to falling, or else to resistance, sgp30 or rising"
    )


def _without_drift(value: NDArray[np.float64]) -> NDArray[np.float64]:
    """Less a straight line through the typical slope between long stretches, which a plume does not move."""
    length = len(value) // _STRETCHES
    if not length:
        return value
    levels = np.median(value[: length * _STRETCHES].reshape(_STRETCHES, length), axis=1)
    first, second = np.triu_indices(_STRETCHES, 1)
    return value - np.median((levels[second] - levels[first]) / (second - first)) / length * np.arange(
        len(value)
    )


def _excursions(value: NDArray[np.float64]) -> tuple[float, float, float]:
    """From the usual level: the deepest dip that recovers, the deepest fall, and the peak. Noise gives 0."""
    steps = np.abs(np.diff(value))
    if len(value) < _FEWEST_TO_JUDGE or not steps.any():
        return 0.0, 0.0, 0.0
    before, now, after = value[:-2], value[1:-1], value[2:]
    smooth = np.clip(now, np.minimum(before, after), np.maximum(before, after))  # the median of three
    usual, high = np.quantile(smooth, [0.5, 0.995])
    first, last = np.flatnonzero(smooth >= usual)[[0, -1]]  # a low start is a room that fills
    least = _DIP_SIGMAS * max(np.median(steps), steps[steps > 0].min() / 2)
    dip, fall = usual - smooth[first : last + 1].min(), usual - smooth[first:].min()
    return dip * (dip > least), fall * (fall > least / 2), high - usual
