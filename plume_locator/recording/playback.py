"""Paces a recording, and never runs so far ahead of its listener that a queue could overflow."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plume_locator.core.stream import Reading, Wind

_SAME_TIME_S = 1e-5
_LONGEST_WAIT_S = 5.0  # of recorded time; longer silences are cut short


class Batch(NamedTuple):
    """One robot's readings that share a stamp, and its newest wind since the last.

    A node takes one message from each topic in turn, so with more winds it would fall ever further behind.
    """

    wind: Wind | None
    readings: list[Reading]


class Playback:
    def __init__(self, stream: Iterable[Reading | Wind], most_ahead: int) -> None:
        self._batches = _batches(stream)
        self._newest_s = np.maximum.accumulate([batch.readings[0].t_s for batch in self._batches])
        self._due_s = np.r_[0.0, np.cumsum(np.minimum(np.diff(self._newest_s), _LONGEST_WAIT_S))]
        self._most_ahead = most_ahead
        self.rewind()

    def rewind(self) -> None:
        self._clock_s, self._sent = 0.0, 0

    def advance(self, elapsed_s: float, taken_s: float) -> list[Batch]:
        """The batches now due. `taken_s` is the newest stamp that the listener has taken."""
        self._clock_s += elapsed_s
        due = int(np.searchsorted(self._due_s, self._clock_s, side="right"))
        taken = int(np.searchsorted(self._newest_s, taken_s + _SAME_TIME_S))
        batches = self._batches[self._sent : min(due, min(taken, self._sent) + self._most_ahead)]
        self._sent += len(batches)
        return batches

    def is_over(self, taken_s: float) -> bool:
        return self._sent == len(self._batches) and taken_s + _SAME_TIME_S >= self._newest_s[-1]


def _batches(stream: Iterable[Reading | Wind]) -> list[Batch]:
    batches: list[Batch] = []
    winds: dict[int, Wind] = {}
    last = math.nan, 0
    for item in stream:
        if isinstance(item, Wind):
            winds[item.robot] = item
        elif (item.t_s, item.robot) == last:
            batches[-1].readings.append(item)
        else:
            batches.append(Batch(winds.pop(item.robot, None), [item]))
            last = item.t_s, item.robot
    return batches
