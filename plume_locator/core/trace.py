"""The record of a search's planning, for logs and reports."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate


@dataclass(frozen=True)
class Step:
    t_s: float  # of the latest reading
    waypoint: Point | None  # None once that robot is done
    regions: NDArray[np.float64]  # (k, 3), the fuzzy c-means centres that the plan started from
    estimate: Estimate
    robot: int = 0
    readings: int | None = None  # how many the search had been given
