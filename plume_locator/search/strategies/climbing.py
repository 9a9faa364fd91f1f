"""The baselines that take the strongest gas that they met for the source."""

import numpy as np

from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.search.strategies.routed import Routed


class Climbing(Routed):
    stops_when_sure = False

    def estimate(self, settled: bool) -> Estimate:
        if not self.gas_seen():
            return self.estimator.anywhere(settled)
        return self.estimator.at_highest(self.readings(), settled)

    def readings(self) -> Readings:
        """Cleaned, and without lag. But in a survey just begun, the true peak stands as alone as a glitch."""
        if self.settings.assume_plume:
            return self.history.readings()
        signals = self.signals()
        gas = np.hstack([signal.excess + signal.pool for signal in signals])
        return Readings(np.vstack([signal.position_m for signal in signals]), gas)
