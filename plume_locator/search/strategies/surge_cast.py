"""A baseline: surge upwind while in gas, and cast across the wind on losing it."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.strategies.routed import Routed

SURGE_M = 0.5
CAST_GROWTH_M = 0.4
CAST_HEIGHT_M = 0.3
CASTS_BEFORE_RETURN = 5  # and one more after each return
RETURN_M = 1.0  # downwind of the strongest gas
RECENT = 10  # intervals of readings
IN_GAS_SHARE = 0.1  # of the strongest gas so far


class SurgeCast(Routed):
    needs_wind = True

    def route(self) -> Iterator[NDArray[np.float64]]:
        yield from self.discover()
        for most_casts in itertools.count(CASTS_BEFORE_RETURN):
            yield from self._track(most_casts)
            strongest = max(self.signals(), key=lambda signal: signal.excess.max())
            peak_m = self.nearest_stop_m(strongest.position_m[np.argmax(strongest.excess)])
            yield self.short_of_walls(peak_m, peak_m - RETURN_M * self._upwind())

    def _track(self, most_casts: int) -> Iterator[NDArray[np.float64]]:
        """Ends when ever wider casts find no gas: the source has been passed."""
        casts, last_hit_m = 0, self.robot_m
        while casts < most_casts:
            upwind = self._upwind()
            surge_m = self.nearest_stop_m(self.robot_m + SURGE_M * upwind)
            if self._in_gas() and math.dist(surge_m, self.robot_m) > SURGE_M / 2:
                casts, last_hit_m = 0, self.robot_m
                yield surge_m
            else:
                casts += 1
                sideways_m = np.array([-upwind[1], upwind[0], 0.0]) * CAST_GROWTH_M * casts * (-1) ** casts
                sideways_m[2] = CAST_HEIGHT_M * self.rng.standard_normal()
                yield self.short_of_walls(last_hit_m, last_hit_m + sideways_m)

    def _in_gas(self) -> bool:
        threshold = IN_GAS_SHARE * max(signal.excess.max() for signal in self.signals())
        return any(np.any((s.excess > np.maximum(s.floor, threshold))[-RECENT:]) for s in self.own_signals())

    def _upwind(self) -> NDArray[np.float64]:
        wind_m_s = self.wind_m_s()
        return np.append(-wind_m_s / (np.linalg.norm(wind_m_s) + 1e-9), 0.0)
