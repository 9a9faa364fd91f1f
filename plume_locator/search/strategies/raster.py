"""A yardstick: sweep the room once, as finely as the time budget allows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.strategies.climbing import Climbing

DRIVING_SHARE = 0.65  # of the budget; turns and the way to the first corner take the rest


class Raster(Climbing):
    def route(self) -> Iterator[NDArray[np.float64]]:
        area_m2 = float(np.prod((self.arena.high_m - self.arena.low_m)[:2]))
        return self.sweep(area_m2 / (DRIVING_SHARE * self.settings.time_budget_s * self.settings.speed_m_s))
