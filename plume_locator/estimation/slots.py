"""Averages a stream of readings over slots of time, however it is cut into batches."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.readings import Readings

SLOT_S = 10.0
LATE_S, CLOCK_RESET_S = 60.0, 120.0  # when only stamps this late have come for this long, the clock went back
WIND_STALE_S = 300.0
MOST_WINDS = 4096
# The columns of a sensor's sums. A slot is a dict of their means, by sensor.
COUNT, TIME, VALUE, SATURATED, X, Y, Z, WINDS, U, V = range(10)
Slot = dict[int, list[float]]


class Slots:
    """Its times never run backwards: they are stamps plus `offset_s`."""

    def __init__(self, latest_s: float = -math.inf, offset_s: float = 0.0) -> None:
        self.latest_s, self.offset_s = latest_s, offset_s
        self.completed_s = latest_s  # the latest time in a completed slot
        self._late_since_s: float | None = None
        self._number = -math.inf
        self._sums: Slot = {}
        self._winds: deque[tuple[float, float, float]] = deque(maxlen=MOST_WINDS)

    def add_wind(self, t_s: float, u_m_s: float, v_m_s: float) -> None:
        if math.isfinite(t_s + u_m_s + v_m_s):
            self._winds.append((t_s + self.offset_s, u_m_s, v_m_s))

    def mean_wind(self, after_s: float, until_s: float) -> tuple[float, float]:
        """Or else the last wind before then, if it is fresh; or NaN."""
        within: list[tuple[float, float]] = []
        for t_s, u_m_s, v_m_s in reversed(self._winds):
            if t_s <= after_s and (within or t_s < until_s - WIND_STALE_S):
                break
            if t_s <= until_s:
                within.append((u_m_s, v_m_s))
        return tuple(np.mean(within, axis=0).tolist()) if within else (math.nan, math.nan)

    def add(self, readings: Readings) -> Iterator[Slot]:
        """The slots that these readings complete. One that comes late counts as having come now."""
        assert readings.t_s is not None and readings.sensor is not None
        t_s = self._forward(readings.t_s)
        wind_m_s = np.full((len(t_s), 2), np.nan) if readings.wind_m_s is None else readings.wind_m_s
        windy = np.isfinite(wind_m_s).all(axis=1)
        saturated = np.zeros(len(t_s)) if readings.saturated is None else readings.saturated
        numbers, slot = np.unique(t_s // SLOT_S, return_inverse=True)
        sensors, sensor = np.unique(readings.sensor, return_inverse=True)
        keys, group = np.unique(slot * len(sensors) + sensor, return_inverse=True)
        columns = (None, t_s, readings.value, saturated, *readings.position_m.T, windy)
        sums = np.column_stack(
            [np.bincount(group, column) for column in (*columns, *np.where(windy, wind_m_s.T, 0.0))]
        )
        names = zip(
            numbers[keys // len(sensors)].tolist(), sensors[keys % len(sensors)].tolist(), strict=True
        )
        for (number, name), row in zip(names, sums, strict=True):
            if number != self._number:
                yield from self.flush()
                self._number = number
            self._sums[name] = (row + self._sums[name] if name in self._sums else row).tolist()

    def flush(self) -> Iterator[Slot]:
        """The slot that is still filling, if there is one."""
        slot, self._sums = self._sums, {}
        for sums in slot.values():
            sums[TIME:WINDS] = [total / sums[COUNT] for total in sums[TIME:WINDS]]
            sums[U:] = [total / sums[WINDS] if sums[WINDS] else math.nan for total in sums[U:]]
        if slot:
            self.completed_s = max(sums[TIME] for sums in slot.values())
            yield slot

    def _forward(self, stamps_s: NDArray) -> NDArray[np.float64]:
        newest_s = float(stamps_s.max()) + self.offset_s
        if newest_s >= self.latest_s - LATE_S:
            self._late_since_s = None
        elif self._late_since_s is None or newest_s < self._late_since_s:
            self._late_since_s = newest_s
        elif newest_s - self._late_since_s >= CLOCK_RESET_S:
            self.offset_s += self.latest_s + SLOT_S - newest_s
            self._late_since_s = None
        t_s = np.maximum.accumulate(np.maximum(stamps_s + self.offset_s, self.latest_s))
        self.latest_s = float(t_s[-1])
        return t_s
