"""Splits readings into one cleaned signal for each sensor, and says whether they show gas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.health import SensorHealth
from plume_locator.core.intervals import INTERVAL_S, averaged, interval_numbers
from plume_locator.core.readings import Readings
from plume_locator.core.sensors import infer_sensors
from plume_locator.estimation.cleaning import Cleaned, clean, usual_step_s
from plume_locator.estimation.glitches import SUPPLY_FACTOR, lone_readings
from plume_locator.estimation.lag import LONGEST_LAGGED_STEP_S
from plume_locator.estimation.signal import Signal, extract_signal, is_moving
from plume_locator.estimation.whiffs import without_whiffs

SUSPICION_SIGMAS, CERTAINTY_SIGMAS = 5.0, 9.0  # enough to follow a trace, and enough to report one
FAINT_CERTAINTY_SIGMAS = 12.0
PEER_FACTOR = 10.0  # uncalibrated sensors differ by less, as a rule
SILENT_S, SILENT_STEPS = 30.0, 10  # a sensor whose readings end this much before the others' has gone


@dataclass(frozen=True)
class Sensed:
    signals: list[Signal]  # of the sensors that gave something to use; if none did, of all as they are
    health: list[SensorHealth]  # of every sensor
    bad_rows: dict[int, NDArray[np.int64]]  # for each channel, the glitches among the readings
    is_sound: NDArray[np.bool_]  # for each reading: no glitch, and from before any failure
    whiffs_s: Sequence[float] = ()  # when there was one


def gas_is_suspected(signals: list[Signal]) -> bool:
    return any(signal.contrast > SUSPICION_SIGMAS for signal in signals)


def gas_is_certain(signals: list[Signal]) -> bool:
    def least_sigmas(signal: Signal) -> float:
        """A rise that an unsteady supply could cause has to be clearer."""
        supply_sigmas = (SUPPLY_FACTOR - 1) * signal.background / signal.noise
        return min(max(supply_sigmas, CERTAINTY_SIGMAS), FAINT_CERTAINTY_SIGMAS)

    return any(signal.contrast > least_sigmas(signal) for signal in signals)


def sensor_signals(readings: Readings) -> list[Signal]:
    return sense(readings).signals


def sense(readings: Readings) -> Sensed:
    numbered = replace(readings, sensor=_sensor_numbers(readings))
    channel = numbered.channels()
    order = (
        np.argsort(channel, kind="stable") if readings.t_s is None else np.lexsort((readings.t_s, channel))
    )
    parts = np.split(order, np.flatnonzero(np.diff(channel[order])) + 1)
    lone = _lone_rows(readings, parts)
    sensed, failed = Sensed([], [], {}, np.zeros(len(readings), bool)), []
    for every_row in parts:
        is_lone = lone[every_row] & ~lone[every_row].all()
        rows = every_row[~is_lone]
        series, interval = _average_intervals(readings.select(rows))
        cleaned = clean(series)
        health = _health(numbered, every_row[0], series, cleaned, int(is_lone.sum()))
        is_bad = np.append(cleaned.bad, False)[np.minimum(interval, len(cleaned.bad))]
        sensed.is_sound[rows] = ~is_bad & (interval < len(cleaned.bad))
        sensed.health.append(health)
        sensed.bad_rows[health.channel] = np.concatenate([every_row[is_lone], rows[is_bad]])
        if len(cleaned.readings):
            sensed.signals.append(extract_signal(cleaned, health))
        else:
            failed.append((Cleaned(series, np.zeros(len(series), bool)), health))
    if not sensed.signals:
        sensed.signals.extend(replace(extract_signal(*each), contrast=0.0) for each in failed)
    signals, whiffs_s = without_whiffs(_with_steady_gas(sensed.signals))
    return replace(sensed, signals=signals, whiffs_s=whiffs_s)


def _with_steady_gas(signals: list[Signal]) -> list[Signal]:
    """A fixed sensor beside a leak never meets clean air, so its peers must tell its background."""
    levels = np.array([abs(signal.background) + signal.noise for signal in signals if signal.kind == "fixed"])
    if len(levels) < 2:
        return signals
    usual = float(np.quantile(levels, 0.75, method="lower"))

    def against_peers(signal: Signal) -> Signal:
        gas = signal.background - usual
        if signal.kind != "fixed" or gas < max(PEER_FACTOR * usual, CERTAINTY_SIGMAS * signal.noise):
            return signal
        contrast = max(signal.contrast, gas / signal.noise)
        return replace(signal, excess=signal.excess + gas, background=usual, contrast=contrast)

    return [against_peers(signal) for signal in signals]


def _health(every: Readings, first_row: int, series: Readings, cleaned: Cleaned, lone: int) -> SensorHealth:
    assert every.sensor is not None
    used_share, robots = float(np.sum(~cleaned.bad) / (len(series) + lone)), every.robots()
    sensor, robot = int(every.sensor[first_row]), int(robots[first_row])
    health = SensorHealth(sensor, used_share=used_share, robot=robot, in_team=every.is_of_team)
    if every.t_s is None or series.t_s is None:
        end_s, is_silent = None, False
    else:
        end_s = float(series.t_s[min(len(cleaned.bad), len(series) - 1)] - every.t_s.min())
        quiet_s = every.t_s[robots == robot].max() - series.t_s[-1]  # a robot may leave with sound sensors
        is_silent = quiet_s > SILENT_S and quiet_s > SILENT_STEPS * usual_step_s(series.t_s) > 0
    if cleaned.state != "ok" or is_silent:
        return replace(health, state="silent" if cleaned.state == "ok" else cleaned.state, failed_at_s=end_s)
    return replace(health, state="ok" if used_share == 1 else "glitchy")


def _lone_rows(readings: Readings, parts: list[NDArray]) -> NDArray[np.bool_]:
    """Where readings are too far apart in time to judge each other, the rest of the table does."""
    lone, longest = np.zeros(len(readings), bool), max(parts, key=len)
    t_s = None if readings.t_s is None else readings.t_s[longest]
    if t_s is None or not (np.ptp(t_s) > INTERVAL_S and usual_step_s(t_s) <= LONGEST_LAGGED_STEP_S):
        is_survey = is_moving(readings.position_m[longest])
        lone[lone_readings(readings.position_m, readings.value, is_survey)] = True
    return lone


def _sensor_numbers(readings: Readings) -> NDArray[np.int64]:
    sensor = readings.sensor
    if sensor is None and readings.t_s is not None:
        sensor = infer_sensors(readings.position_m, readings.t_s)
    return np.zeros(len(readings), np.int64) if sensor is None else sensor


def _average_intervals(readings: Readings) -> tuple[Readings, NDArray[np.int64]]:
    """Also the interval that each reading went into."""
    each_alone = np.arange(len(readings))
    if readings.t_s is None or np.diff(np.floor(readings.t_s / INTERVAL_S)).all():
        return readings, each_alone
    numbers = interval_numbers(readings)
    if not numbers[-1]:
        return replace(readings, t_s=None), each_alone  # stamps that say nothing
    return averaged(readings, numbers), numbers
