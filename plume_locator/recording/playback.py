"""Paces a recording, and never runs so far ahead of its listener that a queue could overflow."""

from dataclasses import replace

import numpy as np

from plume_common.errors import InputError
from plume_locator.search.readings import Readings

_SAME_TIME_S = 1e-5
_LONGEST_WAIT_S = 5.0  # of recorded time; longer silences are cut short
_EARLIEST_S = 1.0  # to ROS, a stamp of zero means "none"


class Playback:
    def __init__(self, readings: Readings, most_ahead: int) -> None:
        if readings.t_s is None:
            raise InputError("the recording has no times to replay it by; use `plume-locator locate` on it")
        t_s = readings.t_s + max(np.ceil(_EARLIEST_S - readings.t_s.min()), 0.0)
        self._readings = replace(
            readings,
            t_s=t_s,
            sensor=np.zeros(len(t_s), dtype=int) if readings.sensor is None else readings.sensor,
            saturated=np.zeros(len(t_s), dtype=bool) if readings.saturated is None else readings.saturated,
        )
        # A batch is the readings that share a stamp.
        self._edges = np.r_[0, np.flatnonzero(np.diff(t_s)) + 1, len(t_s)]
        self._newest_s = np.maximum.accumulate(t_s[self._edges[:-1]])
        self._due_s = np.r_[0.0, np.cumsum(np.minimum(np.diff(self._newest_s), _LONGEST_WAIT_S))]
        self._most_ahead = most_ahead
        self.rewind()

    def rewind(self) -> None:
        self._clock_s, self._sent = 0.0, 0

    def advance(self, elapsed_s: float, taken_s: float) -> list[Readings]:
        """The batches now due. `taken_s` is the newest stamp that the listener has taken."""
        self._clock_s += elapsed_s
        due = int(np.searchsorted(self._due_s, self._clock_s, side="right"))
        taken = int(np.searchsorted(self._newest_s, taken_s + _SAME_TIME_S))
        batches = range(self._sent, min(due, min(taken, self._sent) + self._most_ahead))
        self._sent += len(batches)
        return [self._readings.select(slice(*self._edges[batch : batch + 2])) for batch in batches]

    def is_over(self, taken_s: float) -> bool:
        return self._sent == len(self._due_s) and taken_s + _SAME_TIME_S >= self._newest_s[-1]
