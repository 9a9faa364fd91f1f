"""A yardstick: surge upwind while in gas, cast across the wind on losing it. It needs an anemometer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.estimation.detection import sensor_signals
from plume_locator.search.strategies.climbing import Climbing

SURGE_M = 0.5
CAST_GROWTH_M = 0.4
CAST_HEIGHT_M = 0.3
CASTS_BEFORE_RETURN = 5
RETURNS_BEFORE_STOPPING = 3
RECENT = 10  # intervals of readings
IN_GAS_SHARE = 0.1  # of the strongest gas so far


class SurgeCast(Climbing):
    needs_wind = True

    def route(self) -> Iterator[NDArray[np.float64]]:
        yield from self.discover()
        for _ in range(RETURNS_BEFORE_STOPPING):
            yield from self._track()
            yield np.array(self.estimate(settled=False).position) - 2 * SURGE_M * self._upwind()

    def _track(self) -> Iterator[NDArray[np.float64]]:
        """Ends when ever wider casts find no gas: the source has been passed."""
        casts, last_hit_m = 0, self.robot_m
        while casts < CASTS_BEFORE_RETURN:
            upwind = self._upwind()
            surge_m = self.arena.reachable(self.robot_m + SURGE_M * upwind, self.robot_m)
            if self._in_gas() and np.linalg.norm(surge_m - self.robot_m) > SURGE_M / 2:
                casts, last_hit_m = 0, self.robot_m
                yield surge_m
            else:
                casts += 1
                sideways_m = np.array([-upwind[1], upwind[0], 0.0]) * CAST_GROWTH_M * casts * (-1) ** casts
                yield last_hit_m + sideways_m + [0, 0, CAST_HEIGHT_M * self.rng.standard_normal()]

    def _in_gas(self) -> bool:
        signals = sensor_signals(self.history.readings())
        threshold = IN_GAS_SHARE * max(signal.excess.max() for signal in signals)
        return any(np.any((s.excess > np.maximum(s.floor, threshold))[-RECENT:]) for s in signals)

    def _upwind(self) -> NDArray[np.float64]:
        wind_m_s = self.history.readings().wind_m_s
        if wind_m_s is None:
            raise InputError("the surge_cast strategy got no wind; give it an anemometer or use the default")
        mean_m_s = wind_m_s[np.isfinite(wind_m_s[:, 0])][-4 * RECENT :].mean(axis=0)
        return np.append(-mean_m_s / (np.linalg.norm(mean_m_s) + 1e-9), 0.0)
