"""Mends a clock that starts again within a log, as `millis` does when a board reboots."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from plume_locator.core.readings import Readings
from plume_locator.core.sensors import infer_sensors
from plume_locator.recording.tables.cells import Numbers

_TIMES_EACH_SIDE = 3  # so that one late row, or one damaged time, is no restart
_FEWEST_STEPS_BACK = 5
_MOST_FALLS = 0.2  # of all steps; more, and the rows are just not in order
_ROUGHER = 1.2
_PERIODS_S = (3600, 43_200, 86_400, 2**32 / 1e6, 2**32 / 1e3)  # of clock faces, `micros` and `millis`
_WRAP_SLACK_S = 5.0
_YEAR_S = 365 * 86_400


def bridge_restarts(readings: Readings) -> tuple[Numbers, NDArray[np.intp]]:
    """Times that carry on over each restart, and the rows where those are. `readings` may hold NaN."""
    assert readings.t_s is not None
    rows, offsets_s = _lasting_falls(readings.t_s)
    if not len(rows):
        return readings.t_s, rows
    added_s = np.zeros(len(readings))
    added_s[rows] = offsets_s
    bridged_s = readings.t_s + np.cumsum(added_s)
    span_s = np.nanmax(bridged_s) - np.nanmin(bridged_s)
    wraps = any(span_s < period_s and abs(offsets_s[0] - period_s) < _WRAP_SLACK_S for period_s in _PERIODS_S)
    is_reset = offsets_s[0] > _YEAR_S  # a clock that lost its battery
    return (bridged_s, rows) if wraps or is_reset or _is_restarted(readings) else (readings.t_s, rows[:0])


def _lasting_falls(t_s: Numbers) -> tuple[NDArray[np.intp], Numbers]:
    """The rows where the time falls and stays down, and what would put each one step after the row before."""
    rows = np.flatnonzero(np.isfinite(t_s))
    rows = rows[np.diff(t_s[rows], prepend=np.nan) != 0]
    steps_s = np.diff(t_s[rows])
    if len(rows) < 2 * _TIMES_EACH_SIDE or not 0 < np.mean(steps_s < 0) <= _MOST_FALLS:
        return rows[:0], steps_s[:0]
    step_s = np.median(steps_s)
    falls = np.flatnonzero(steps_s < -_FEWEST_STEPS_BACK * step_s)
    around_s = np.pad(t_s[rows], _TIMES_EACH_SIDE - 1, constant_values=np.nan)
    before_s, after_s = np.hsplit(sliding_window_view(around_s, 2 * _TIMES_EACH_SIDE)[falls], 2)
    falls = falls[np.nanmax(after_s, axis=1) < np.nanmin(before_s, axis=1)]
    return rows[falls + 1], step_s - steps_s[falls]


def _is_restarted(readings: Readings) -> bool:
    """Rows sorted by sensor or place fall in time too. But only after a restart does sorting tear a track."""
    assert readings.t_s is not None
    t_s, ground = readings.t_s, readings.position_m[:, :2]
    is_placed = np.isfinite(ground).all(axis=1)
    rows = np.flatnonzero(np.isfinite(t_s) & (is_placed if is_placed.any() else np.isfinite(readings.value)))
    sensor = None if readings.sensor is None else readings.sensor[rows]
    if sensor is None and is_placed.any():
        sensor = infer_sensors(readings.position_m[rows], t_s[rows])
    for own in [rows] if sensor is None else (rows[sensor == number] for number in np.unique(sensor)):
        moves = len(own) > 0 and np.ptp(ground[own], axis=0).max() > 0
        series = ground[own] if moves else readings.value[own, None]
        if _length(series[np.argsort(t_s[own], kind="stable")]) > _ROUGHER * _length(series):
            return True
    return False


def _length(series: Numbers) -> float:
    return float(np.nansum(np.linalg.norm(np.diff(series, axis=0), axis=1)))
