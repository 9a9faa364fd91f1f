"""One robot's readings, averaged over short intervals so that memory and time stay bounded."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.conventions import Point
from plume_locator.core.intervals import averaged, interval_numbers
from plume_locator.core.readings import Readings

ROWS_PER_SENSOR = 4800  # 20 minutes
LONGEST_GAP_S = 30.0  # a longer silence uses up no more of the budget than this
CLOCK_RESET_S = 2.0  # smaller steps back are readings that came out of order
WIND_STALE_S = 10.0
WIND_DELAY_S = 0.5  # so that the order in which wind and gas arrive changes nothing
MAX_WAITING_WINDS = 2000
SAME_PLACE_M = 0.5  # readings further apart than this are never averaged, whatever their stamps
BATCH = 256  # readings are averaged for good this many at a time, whenever they are asked for
_X, _VALUE, _TIME, _SENSOR, _WIND, _SATURATED, _COLUMNS = 0, 3, 4, 5, 6, 8, 9


@dataclass
class _Clock:
    """One sensor's. Each may be stamped by another computer."""

    latest_t_s: float
    elapsed_s: float
    offset_s: float = 0.0  # undoes its resets


class RobotHistory:
    def __init__(self, rows_per_sensor: int | None) -> None:
        self._rows_per_sensor = rows_per_sensor
        self.count = 0
        self.first_t_s = self.latest_t_s = 0.0
        self.steady_t_s = 0.0  # the same, with its clock's resets undone
        self.elapsed_s = 0.0  # reading time since the first reading; it never runs backwards
        self.last_position_m: dict[int, Point] = {}
        self._clocks: dict[int, _Clock] = {}
        self._wind: tuple[float, float, float] = (-math.inf, 0.0, 0.0)
        self._waiting_winds: deque[tuple[float, float, float]] = deque(maxlen=MAX_WAITING_WINDS)
        self._done = [np.zeros((0, _COLUMNS))]
        self._fresh: list[tuple[float, ...]] = []

    def add_wind(self, t_s: float, u_m_s: float, v_m_s: float) -> None:
        self._waiting_winds.append((t_s, u_m_s, v_m_s))

    def add(self, t_s: float, position_m: Point, value: float, sensor: int, saturated: bool) -> None:
        self.first_t_s = self.first_t_s if self.count else t_s
        self._fresh.append(
            (*position_m, value, self._tick(t_s, sensor), sensor, *self._wind_at(t_s), saturated)
        )
        self.last_position_m[sensor] = position_m
        self.count += 1
        if self.count % BATCH == 0:
            self._close_intervals()

    def readings(self) -> Readings:
        return _as_readings(np.vstack([*self._done, self._average_fresh()[0]]))

    def _average_fresh(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        fresh = _as_readings(np.array(self._fresh, dtype=float).reshape(-1, _COLUMNS))
        numbers = interval_numbers(fresh, SAME_PLACE_M)
        return np.column_stack(list(averaged(fresh, numbers).columns().values())), numbers

    def _close_intervals(self) -> None:
        rows, numbers = self._average_fresh()
        # Each sensor's last interval may still grow, unless that sensor has fallen silent.
        last = {
            row[_SENSOR]: number for row, number in zip(self._fresh[-BATCH:], numbers[-BATCH:], strict=False)
        }
        closed = min(last.values()) if len(self._fresh) < 8 * BATCH else len(rows)
        self._fresh = [row for row, number in zip(self._fresh, numbers, strict=True) if number >= closed]
        self._done.append(rows[:closed])
        if self._rows_per_sensor and sum(map(len, self._done)) > self._rows_per_sensor * len(self._clocks):
            self._done = [_without_quietest_stretch(np.vstack(self._done))]

    def _wind_at(self, t_s: float) -> tuple[float, float]:
        """The last wind that is old enough, or any where wind comes seldom; else NaN."""
        while self._waiting_winds:
            ahead_s = self._waiting_winds[0][0] - t_s
            delay_s = WIND_DELAY_S if abs(t_s - self._wind[0]) < WIND_STALE_S else 0.0
            if -delay_s < ahead_s < WIND_STALE_S:
                break
            self._wind = self._waiting_winds.popleft()
        wind_t_s, u_m_s, v_m_s = self._wind
        return (u_m_s, v_m_s) if abs(t_s - wind_t_s) < WIND_STALE_S else (math.nan, math.nan)

    def _tick(self, t_s: float, sensor: int) -> float:
        """The time on a clock that is never turned back."""
        clock = self._clocks.get(sensor)
        if clock is None:
            # It may have joined late, or its clock may be off: only a short step counts.
            step_s = t_s - self.latest_t_s if self.count else 0.0
            joined_s = self.elapsed_s + step_s * (abs(step_s) < CLOCK_RESET_S)
            clock = self._clocks[sensor] = _Clock(t_s, joined_s)
        step_s = t_s - clock.latest_t_s
        if -CLOCK_RESET_S <= step_s < 0:
            return t_s + clock.offset_s
        if step_s < 0:
            clock.offset_s += LONGEST_GAP_S - step_s  # go on after a gap
        clock.latest_t_s = t_s
        # One that was silent for long catches up with the others.
        clock.elapsed_s = max(
            clock.elapsed_s + min(max(step_s, 0.0), LONGEST_GAP_S), self.elapsed_s - CLOCK_RESET_S
        )
        if clock.elapsed_s >= self.elapsed_s:
            self.elapsed_s, self.latest_t_s, self.steady_t_s = clock.elapsed_s, t_s, t_s + clock.offset_s
        return t_s + clock.offset_s


def _as_readings(rows: NDArray[np.float64]) -> Readings:
    sensor, saturated = rows[:, _SENSOR].astype(np.int64), rows[:, _SATURATED] > 0
    return Readings(
        rows[:, _X:_VALUE], rows[:, _VALUE], rows[:, _TIME], sensor, rows[:, _WIND:_SATURATED], saturated
    )


def _without_quietest_stretch(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the three older quarters, drop the one that met the least gas."""
    quarter = len(rows) // 4
    start = int(np.argmin(rows[: 3 * quarter, _VALUE].reshape(3, quarter).max(axis=1))) * quarter
    return np.delete(rows, slice(start, start + quarter), axis=0)
