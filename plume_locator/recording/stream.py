"""Readings one at a time, as a live search gets them, and their collection into columns."""

from collections.abc import Iterable
from typing import NamedTuple

from plume_locator.search.estimate import Point
from plume_locator.search.history import History
from plume_locator.search.readings import Readings


class Reading(NamedTuple):
    """The arguments of `Search.observe`."""

    t_s: float
    position_m: Point
    ppm: float
    sensor: int
    saturated: bool


class Wind(NamedTuple):
    """The arguments of `Search.observe_wind`."""

    t_s: float
    velocity_m_s: tuple[float, float]


def readings_from(stream: Iterable[Reading | Wind], *, keep_all: bool = False) -> Readings:
    """Collected just as a live search collects them, so that both come to the same estimate.

    A long search forgets its quietest stretches; with `keep_all` they stay.
    """
    history = History(rows_per_sensor=None) if keep_all else History()
    for item in stream:
        if isinstance(item, Wind):
            history.add_wind(item.t_s, *item.velocity_m_s)
        else:
            history.add(*item)
    return history.readings()
