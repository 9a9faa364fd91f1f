"""Readings one at a time, as a live search gets them, and their collection into columns."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plume_locator.search.estimate import Point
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


def readings_from(stream: Iterable[Reading | Wind]) -> Readings:
    rows = []
    wind = (math.nan, math.nan)
    for item in stream:
        if isinstance(item, Wind):
            wind = item.velocity_m_s
        else:
            rows.append((*item.position_m, item.ppm, item.t_s, item.sensor, *wind, item.saturated))
    table = np.array(rows, dtype=float).reshape(-1, 9)
    winds = table[:, 6:8] if np.isfinite(table[:, 6]).any() else None
    return Readings(table[:, :3], table[:, 3], table[:, 4], table[:, 5].astype(int), winds, table[:, 8] > 0)
