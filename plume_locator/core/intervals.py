"""Averages readings over short intervals, so that a fast sensor costs no more than a slow one."""

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.readings import Readings

INTERVAL_S = 0.25


def interval_numbers(readings: Readings, same_place_m: float = np.inf) -> NDArray[np.int64]:
    """For each row. A sensor's rows share a number while they stay in one interval and about one place."""
    assert readings.t_s is not None
    sensor = readings.channels()
    order = np.argsort(sensor, kind="stable")
    starts = np.diff(np.floor(readings.t_s[order] / INTERVAL_S), prepend=np.nan) != 0
    starts[1:] |= np.diff(sensor[order]) != 0
    starts[1:] |= np.linalg.norm(np.diff(readings.position_m[order], axis=0), axis=1) > same_place_m
    numbers = np.empty(len(readings), np.int64)
    numbers[order] = np.argsort(np.argsort(order[starts]))[np.cumsum(starts) - 1]  # by first appearance
    return numbers


def averaged(readings: Readings, numbers: NDArray[np.int64]) -> Readings:
    """One row for each number from 0 up."""

    def mean(values: NDArray) -> NDArray[np.float64]:
        if values.ndim == 2:
            return np.column_stack([mean(column) for column in values.T])
        known = np.isfinite(values)  # wind may be missing
        with np.errstate(invalid="ignore"):
            return np.bincount(numbers, np.where(known, values, 0)) / np.bincount(numbers, known)

    means = {
        name: mean(values).astype(float) for name, values in readings.columns().items() if name != "line"
    }
    exact = {name: np.ceil(means[name]).astype(kind) for name, kind in _NOT_FLOAT.items() if name in means}
    return Readings(**{**means, **exact})


_NOT_FLOAT = {"sensor": np.int64, "robot": np.int64, "saturated": np.bool_}
