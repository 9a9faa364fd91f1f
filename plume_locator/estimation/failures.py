"""Finds where a sensor stopped measuring: it sticks, dies, pins at the top or picks up hum."""

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.health import SensorState

STUCK_S, STUCK_READINGS = 15.0, 20
STUCK_FACTOR = 4.0  # over its longest earlier run of equal readings, since a quiet ADC repeats itself too
SATURATED_S = 120.0  # gas can hold a sensor at the top for a while
SHORTED_FACTOR = 10.0  # but cannot lift it by this much in one step and hold it there
DEAD_SHARE = 0.08  # of the level that it had in clean air
DEAD_STEP, ERRATIC_STEP = 0.3, 0.2  # changes of the logarithm from one reading to the next
ERRATIC_BLOCK, ERRATIC_BLOCKS = 16, 3
ERRATIC_MEMORY = 0.3  # correlation of neighbouring readings; gas gives more, even in a fast sensor
GLITCH_SHARE = 0.005  # of the readings may lie beyond the ends of its range
DROPOUT_SHARE = 0.25  # of the readings before it died may be as low
NOISE_FLOOR_SHARE = 0.75  # of its usual level: noise alone takes a reading no lower
ZERO_PPM = 1e-3  # what 0 counts convert to


def failure(t_s: NDArray, value: NDArray, flagged: NDArray | None) -> tuple[int, SensorState]:
    """The row from which the sensor has failed for good, and how; or the number of rows, and "ok"."""
    if flagged is not None and flagged.all():
        return 0, "saturated"
    return min(_flat_end(t_s, value), _faded_end(value), _erratic_end(value), key=lambda found: found[0])


def frozen(t_s: NDArray, value: NDArray) -> NDArray[np.bool_]:
    """Long runs of one value in a sensor that is otherwise lively, unless at either end of its range."""
    starts, ends = _equal_runs(value)
    is_long = (ends - starts >= 2 * STUCK_READINGS) & (t_s[ends - 1] - t_s[starts] >= STUCK_S)
    rows = np.zeros(len(value), bool)
    if is_long.any() and not is_long.all() and np.mean((ends - starts)[~is_long]) < 1.5:
        for start, end in zip(starts[is_long], ends[is_long], strict=True):
            level = value[start]
            rows[start + 1 : end] = not (_is_at_top(level, value) or _is_at_top(-level, -value))
    return rows


def _is_at_top(level: float, value: NDArray) -> bool:
    return bool(np.mean(value > level + 1e-9 * abs(level)) < GLITCH_SHARE)


def _equal_runs(value: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    # Averages of equal readings differ by rounding.
    edges = np.flatnonzero(np.abs(value[1:] - value[:-1]) > 1e-12 * np.abs(value[1:])) + 1
    return np.concatenate([[0], edges]), np.concatenate([edges, [len(value)]])


def _flat_end(t_s: NDArray, value: NDArray) -> tuple[int, SensorState]:
    working: tuple[int, SensorState] = len(value), "ok"
    if len(value) < STUCK_READINGS or np.ptp(value[-STUCK_READINGS:]) > 1e-12 * abs(value[-1]):
        return working
    starts, ends = _equal_runs(value)
    start, level = int(starts[-1]), value[-1]
    lasted_s, before = t_s[-1] - t_s[start], value[:start]
    if start == 0:
        return 0, "dead" if 0 <= level < ZERO_PPM else "stuck"
    if _is_at_top(level, before):
        is_shorted = level > SHORTED_FACTOR * abs(before[max(start - 3, 0)]) and lasted_s > STUCK_S
        if is_shorted or lasted_s > SATURATED_S:
            return max(start - 1, 0), "saturated"
        return working
    is_within_noise = level > NOISE_FLOOR_SHARE * np.median(before) > 0 and np.mean(before == level) < 0.1
    if _is_at_top(-level, -before) and not is_within_noise:
        return working  # clean air to a sensor that is cut off at zero, unless it faded or fell there
    if lasted_s > STUCK_S and len(value) - start > STUCK_FACTOR * (ends - starts)[:-1].max():
        return start, "stuck"
    return working


def _faded_end(value: NDArray) -> tuple[int, SensorState]:
    """It has sunk far below its earlier level, to the last few counts of the ADC."""
    last = value[-STUCK_READINGS:]
    if len(value) < 2 * STUCK_READINGS or last.min() < 0 or last.max() >= DEAD_SHARE * value.max():
        return len(value), "ok"
    is_coarse = last.min() == 0 or np.ptp(last) == 0 or np.abs(np.diff(np.log(last))).max() > DEAD_STEP
    sunk = len(value) - int(np.argmax(value[::-1] > last.max() / DEAD_SHARE))
    if not is_coarse or sunk < STUCK_READINGS:
        return len(value), "ok"
    live = value[:sunk][value[:sunk] > last.max()]
    if len(live) < (1 - DROPOUT_SHARE) * sunk:
        return len(value), "ok"
    lower, usual = np.quantile(live[: len(live) // 3], (0.1, 0.3))  # before it began to sink
    # Readings that are cut off at zero have no steady level to sink from.
    if lower < 0.5 * usual or lower * DEAD_SHARE <= last.max():
        return len(value), "ok"
    return len(value) - int(np.argmax(value[::-1] >= usual)), "dead"


def _erratic_end(value: NDArray) -> tuple[int, SensorState]:
    """Each reading is far from the one before and says nothing about the next, as on a loose pin."""
    blocks = len(value) // ERRATIC_BLOCK
    if blocks < ERRATIC_BLOCKS or value.min() <= 0:
        return len(value), "ok"
    last = np.log(value[-ERRATIC_BLOCK * ERRATIC_BLOCKS :])
    if np.abs(np.diff(last)).mean() < ERRATIC_STEP:
        return len(value), "ok"
    logs = np.log(value[-blocks * ERRATIC_BLOCK :]).reshape(blocks, -1)
    is_calm = np.median(np.abs(np.diff(logs)), axis=1) < ERRATIC_STEP / 2
    wild = int(np.argmax(is_calm[::-1])) if is_calm.any() else blocks
    if wild < ERRATIC_BLOCKS:
        return len(value), "ok"
    swings = logs[1 - wild :].ravel() - logs[1 - wild :].mean()
    if swings[1:] @ swings[:-1] > ERRATIC_MEMORY * (swings @ swings) or swings.std() < 1.5 * ERRATIC_STEP:
        return len(value), "ok"
    return max(len(value) - (wild + 1) * ERRATIC_BLOCK, 0), "erratic"
