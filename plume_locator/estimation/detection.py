"""Splits readings into one signal for each sensor, and says whether they show gas."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.intervals import averaged, interval_numbers
from plume_locator.core.readings import Readings
from plume_locator.core.sensors import infer_sensors
from plume_locator.estimation.signal import Signal, extract_signal

SUSPICION_SIGMAS, CERTAINTY_SIGMAS = 5.0, 9.0  # enough to follow a trace, and enough to report one


def gas_is_certain(signals: list[Signal]) -> bool:
    return any(signal.contrast > CERTAINTY_SIGMAS for signal in signals)


def sensor_signals(readings: Readings) -> list[Signal]:
    sensor = _sensor_numbers(readings)
    order = np.argsort(sensor, kind="stable") if readings.t_s is None else np.lexsort((readings.t_s, sensor))
    parts = np.split(order, np.flatnonzero(np.diff(sensor[order])) + 1)
    return [extract_signal(_average_intervals(readings.select(rows))) for rows in parts]


def _sensor_numbers(readings: Readings) -> NDArray[np.int64]:
    sensor = readings.sensor
    if sensor is None and readings.t_s is not None:
        sensor = infer_sensors(readings.position_m, readings.t_s)
    return np.zeros(len(readings), np.int64) if sensor is None else sensor


def _average_intervals(readings: Readings) -> Readings:
    if readings.t_s is None:
        return readings
    numbers = interval_numbers(readings)
    if numbers[-1] + 1 == len(readings):
        return readings
    return (
        averaged(readings, numbers) if numbers[-1] else replace(readings, t_s=None)
    )  # stamps that say nothing
