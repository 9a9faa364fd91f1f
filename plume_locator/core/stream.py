"""Readings one at a time, as a live search gets them, and their collection into columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import as_point
from plume_locator.core.history import History
from plume_locator.core.readings import Readings


class Reading(NamedTuple):
    """The arguments of `Search.observe`."""

    t_s: float
    position_m: Point
    ppm: float
    sensor: int = 0
    saturated: bool = False
    robot: int = 0


class Wind(NamedTuple):
    """The arguments of `Search.observe_wind`."""

    t_s: float
    velocity_m_s: tuple[float, float]
    robot: int = 0


def readings_from(stream: Iterable[Reading | Wind], *, keep_all: bool = False) -> Readings:
    """Collected just as a live search collects them, so that both come to the same estimate.

    A long search forgets its quietest stretches; with `keep_all` they stay.
    """
    return _collected(stream, History(rows_per_sensor=None) if keep_all else History()).readings()


def on_one_clock(stream: Sequence[Reading | Wind]) -> list[Reading | Wind]:
    """With each robot's stamps as `readings_from` has them."""
    history = _collected(stream, History())
    return [item._replace(t_s=item.t_s + history.shift_s(item.robot)) for item in stream]


def _collected(stream: Iterable[Reading | Wind], history: History) -> History:
    for item in stream:
        if isinstance(item, Wind):
            history.add_wind(item.t_s, *item.velocity_m_s, item.robot)
        else:
            history.add(*item)
    return history


def stream_from(readings: Readings) -> Iterator[Reading | Wind]:
    """A table's readings as if they came live, one second late: to ROS, a stamp of zero means "none"."""
    if readings.t_s is None:
        raise InputError("the recording has no times to replay it by; use `plume-locator locate` on it")
    for row, (t_s, robot) in enumerate(
        zip((readings.t_s + 1).tolist(), readings.robots().tolist(), strict=True)
    ):
        if readings.wind_m_s is not None and np.isfinite(readings.wind_m_s[row]).all():
            yield Wind(t_s, tuple(readings.wind_m_s[row].tolist()), robot)
        sensor = 0 if readings.sensor is None else int(readings.sensor[row])
        saturated = readings.saturated is not None and bool(readings.saturated[row])
        yield Reading(
            t_s, as_point(readings.position_m[row]), float(readings.value[row]), sensor, saturated, robot
        )
