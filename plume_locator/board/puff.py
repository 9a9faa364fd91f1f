"""The puff test: a sensor's time constants, from its answer to a step of gas."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.board.bench import record
from plume_locator.board.calibration import Calibration, for_channels
from plume_locator.board.stream import GasReading

_CLEAN_AIR_S, _LONGEST_WAIT_S, _LONGEST_RECOVERY_S = 5.0, 60.0, 180.0
_CLEAR_RISE = 2.0  # times the concentration of clean air
_RECOVERED_SHARE = 0.15  # of the peak
_CLEARLY_NEARER = 3.0  # times the answer of another sensor; their gains differ by less
_OTHER_HEIGHT_M = 0.15


class Puff(NamedTuple):
    readings: list[GasReading]
    clean_air_ppm: NDArray


def record_puff(readings: Iterator[GasReading], hold_s: float, place: str = "the sensors") -> Puff:
    """Leads the user through the test."""
    seen = record(readings, "Keep the air clean", _CLEAN_AIR_S)
    clean_ppm = np.median([reading.ppm for reading in seen], axis=0)

    def has_gas(reading: GasReading) -> bool:
        return bool(np.any(reading.ppm > _CLEAR_RISE * clean_ppm))

    seen += record(readings, f"Now hold a swab of alcohol 5 cm from {place}", _LONGEST_WAIT_S, has_gas)
    if not has_gas(seen[-1]):
        raise InputError("no sensor noticed any alcohol; hold it nearer, and check the wiring")
    seen += record(readings, "Hold it still", hold_s)
    peak_ppm = np.max([reading.ppm for reading in seen], axis=0)
    answered = peak_ppm > _CLEAR_RISE * clean_ppm
    recovered_ppm = clean_ppm + _RECOVERED_SHARE * (peak_ppm - clean_ppm)

    def has_recovered(reading: GasReading) -> bool:
        return bool(np.all((reading.ppm < recovered_ppm)[answered]))

    seen += record(readings, "Now take it well away", _LONGEST_RECOVERY_S, has_recovered)
    return Puff(seen, clean_ppm)


def measure_lags(puff: Puff, calibration: Calibration) -> tuple[Calibration | None, list[str]]:
    """The calibration with the new lags (None if there are none), and a line about each sensor."""
    t_s = np.array([reading.uptime_s for reading in puff.readings])
    sensors = list(for_channels(calibration, max(len(calibration), len(puff.clean_air_ppm))))
    verdicts, measured_any = [], False
    for sensor, ppm in enumerate(np.transpose([reading.ppm for reading in puff.readings])):
        try:
            if any(reading.saturated[sensor] for reading in puff.readings):
                raise InputError("it saturated; hold the alcohol further away")
            rise_s, recovery_s = time_constants_s(t_s, ppm, puff.clean_air_ppm[sensor])
        except InputError as error:
            verdicts.append(f"sensor {sensor}: not measured, as {error}")
            continue
        sensors[sensor] = replace(sensors[sensor], rise_s=rise_s, recovery_s=recovery_s)
        verdicts.append(f"sensor {sensor}: rise {rise_s:.1f} s, recovery {recovery_s:.1f} s")
        measured_any = True
    return tuple(sensors) if measured_any else None, verdicts


def check_heights(puff: Puff, heights_m: Sequence[float], held_at_m: float) -> tuple[bool, str]:
    """False if a sensor that is said to be elsewhere answered far more than those by the alcohol."""
    answers = np.max([reading.ppm for reading in puff.readings], axis=0) / puff.clean_air_ppm - 1
    if len(answers) != len(heights_m):
        return (
            True,
            f"heights: not checked, as sensor_heights does not give {len(answers)}",
        )
    is_there = np.abs(np.subtract(heights_m, held_at_m)) < _OTHER_HEIGHT_M
    there, elsewhere = answers[is_there].max(), answers[~is_there].max(initial=0)
    loudest = int(np.argmax(answers))
    if elsewhere > _CLEARLY_NEARER * there:
        return False, (
            f"heights: sensor {loudest} answered, but sensor_heights puts it at {heights_m[loudest]:g} m, "
            f"not {held_at_m:g} m; swap the wires, or give sensor_heights in the order of the channels"
        )
    if there > _CLEARLY_NEARER * elsewhere:
        return True, f"heights: sensor {loudest} is at {held_at_m:g} m, as sensor_heights says"
    return True, "heights: not checked, as the sensors answered alike; hold the alcohol by one of them"


def time_constants_s(t_s: NDArray, ppm: NDArray, clean_air_ppm: float) -> tuple[float, float]:
    """Rise and recovery, each as the time to cover 63 % of a step.

    They are read off between two levels, so it does not matter when exactly the gas came and went.
    """
    if ppm.max() <= _CLEAR_RISE * clean_air_ppm:
        raise InputError("it did not notice the puff; hold the alcohol nearer")
    excess = ppm - clean_air_ppm
    level = excess / np.percentile(excess[excess > excess.max() / 2], 90)
    if level[0] >= 0.1:
        raise InputError("gas was there before the puff; air the room and try again")
    rise_s = (_crossing_s(t_s, level, 0.7) - _crossing_s(t_s, level, 0.1)) / math.log(0.9 / 0.3)
    if level[-1] >= 0.3:
        raise InputError("it did not recover; take the alcohol out of the room and try again")
    back_s, back = t_s[::-1], level[::-1]
    recovery_s = (_crossing_s(back_s, back, 0.3) - _crossing_s(back_s, back, 0.8)) / math.log(0.8 / 0.3)
    return rise_s, recovery_s


def _crossing_s(t_s: NDArray, level: NDArray, mark: float) -> float:
    """When `level`, which starts below `mark`, first reaches it."""
    after = int(np.argmax(level >= mark))
    return float(np.interp(mark, level[after - 1 : after + 1], t_s[after - 1 : after + 1]))
