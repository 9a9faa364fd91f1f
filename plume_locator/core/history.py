"""The readings of a running search, averaged over short intervals so that memory and time stay bounded."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from plume_locator.core.conventions import Point
from plume_locator.core.readings import Readings

INTERVAL_S = 0.25
ROWS_PER_SENSOR = 4800  # 20 minutes
LONGEST_GAP_S = 30.0  # a longer silence uses up no more of the budget than this
CLOCK_RESET_S = 2.0  # smaller steps back are readings that came out of order
WIND_STALE_S = 10.0
WIND_DELAY_S = 0.5  # so that the order in which wind and gas arrive changes nothing
MAX_WAITING_WINDS = 2000
SAME_PLACE_M = 0.5  # readings further apart than this are never averaged, whatever their stamps

# Columns of sums. Wind has its own count, since it may be missing.
_COUNT, _TIME, _X, _VALUE, _SATURATED, _WIND_COUNT, _WIND_U, _SENSOR = 0, 1, 2, 5, 6, 7, 8, 10


@dataclass
class _Clock:
    """One sensor's. Each may be stamped by another computer."""

    latest_t_s: float
    elapsed_s: float
    offset_s: float = 0.0  # undoes its resets


class History:
    def __init__(self, rows_per_sensor: int | None = ROWS_PER_SENSOR) -> None:
        """With `rows_per_sensor` None, nothing is ever forgotten."""
        self._rows_per_sensor = rows_per_sensor
        self.count = 0
        self.latest_t_s = 0.0
        self.elapsed_s = 0.0  # reading time since the first reading; it never runs backwards
        self.last_position_m: dict[int, Point] = {}
        self._clocks: dict[int, _Clock] = {}
        self._wind: tuple[float, float, float] = (-math.inf, 0.0, 0.0)
        self._waiting_winds: deque[tuple[float, float, float]] = deque(maxlen=MAX_WAITING_WINDS)
        self._rows = np.zeros((0, 11))
        self._size = 0
        self._open: dict[int, tuple[int, int]] = {}  # sensor: its latest interval and that interval's row

    def add_wind(self, t_s: float, u_m_s: float, v_m_s: float) -> None:
        self._waiting_winds.append((t_s, u_m_s, v_m_s))

    def add(self, t_s: float, position_m: Point, value: float, sensor: int, saturated: bool) -> None:
        steady_s = self._tick(t_s, sensor)
        interval = math.floor(steady_s / INTERVAL_S)
        moved_m = math.dist(position_m, self.last_position_m.get(sensor, position_m))
        self.last_position_m[sensor] = position_m
        open_interval, row = self._open.get(sensor, (None, 0))
        if interval != open_interval or moved_m > SAME_PLACE_M:
            row = self._new_row()
            self._open[sensor] = interval, row
        self._rows[row, :_SENSOR] += (1.0, steady_s, *position_m, value, saturated, *self._wind_at(t_s))
        self._rows[row, _SENSOR] = sensor
        self.count += 1

    def readings(self) -> Readings:
        rows = self._rows[: self._size]
        means = rows[:, :_SATURATED] / rows[:, _COUNT, None]
        wind_count = rows[:, _WIND_COUNT, None]
        wind_m_s = rows[:, _WIND_U:_SENSOR] / np.where(wind_count > 0, wind_count, np.nan)
        return Readings(
            position_m=means[:, _X:_VALUE],
            value=means[:, _VALUE],
            t_s=means[:, _TIME],
            sensor=rows[:, _SENSOR].astype(np.int64),
            wind_m_s=wind_m_s if wind_count.any() else None,
            saturated=rows[:, _SATURATED] > 0,
        )

    def _wind_at(self, t_s: float) -> tuple[float, float, float]:
        """(1, u, v) from the last wind that is old enough, or any where wind comes seldom; else zeros."""
        while self._waiting_winds:
            ahead_s = self._waiting_winds[0][0] - t_s
            delay_s = WIND_DELAY_S if abs(t_s - self._wind[0]) < WIND_STALE_S else 0.0
            if -delay_s < ahead_s < WIND_STALE_S:
                break
            self._wind = self._waiting_winds.popleft()
        wind_t_s, u_m_s, v_m_s = self._wind
        return (1.0, u_m_s, v_m_s) if abs(t_s - wind_t_s) < WIND_STALE_S else (0.0, 0.0, 0.0)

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
            self.elapsed_s, self.latest_t_s = clock.elapsed_s, t_s
        return t_s + clock.offset_s

    def _new_row(self) -> int:
        if self._size == len(self._rows):
            capacity = (self._rows_per_sensor or 2 * self._size + 1) * len(self.last_position_m)
            if self._size < capacity:
                self._rows = np.pad(self._rows, ((0, capacity - self._size), (0, 0)))
            else:
                self._forget_quietest_stretch()
        self._rows[self._size] = 0.0
        self._size += 1
        return self._size - 1

    def _forget_quietest_stretch(self) -> None:
        """Of the three older quarters, drop the one that met the least gas."""
        quarter = self._size // 4
        older = self._rows[: 3 * quarter]
        peaks = (older[:, _VALUE] / older[:, _COUNT]).reshape(3, quarter).max(axis=1)
        start = int(np.argmin(peaks)) * quarter
        self._rows[start:-quarter] = self._rows[start + quarter :]
        self._size -= quarter
        self._open.clear()
