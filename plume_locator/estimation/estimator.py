"""Keeps the estimate of a running search up to date with its readings."""

import numpy as np

from plume_locator.core.estimate import Estimate, Status
from plume_locator.core.history import History
from plume_locator.core.site import Site
from plume_locator.estimation.detection import gas_is_certain, sensor_signals
from plume_locator.estimation.inference import infer
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.signal import MIN_SERIES_LENGTH

STRONG_SHARE = 0.5  # of the peak's excess
PEAK_OFFSET_M = 1.0  # lag and wind put the highest reading up to this far from the source


class Estimator:
    infer = staticmethod(infer)

    def __init__(self, history: History, site: Site) -> None:
        self._history, self.site = history, site
        self._posterior: Posterior | None = None
        self._inferred_from: tuple[int, Site] | None = None
        self._thorough = False

    def posterior(self, thorough: bool) -> Posterior | None:
        """None while there are too few readings."""
        if thorough > self._thorough or self._inferred_from != (self._history.count, self.site):
            self._inferred_from, self._thorough = (self._history.count, self.site), thorough
            readings = self._history.readings()
            if len(readings) >= MIN_SERIES_LENGTH:
                self._posterior = self.infer(readings, self.site, thorough)
        return self._posterior

    def estimate(self, settled: bool) -> Estimate:
        """The status is "searching" unless `settled`."""
        posterior = self.posterior(thorough=settled)
        return posterior.estimate(settled) if posterior and posterior.gas_seen else self.anywhere(settled)

    def anywhere(self, settled: bool) -> Estimate:
        """For use while nothing has been smelt."""
        low_m, high_m = self.site.bounds
        radius_m = float(np.linalg.norm(high_m - low_m)) / 2
        return Estimate.round((low_m + high_m) / 2, radius_m, "no_gas" if settled else "searching")

    def gas_seen(self) -> bool:
        return bool(self._history.count) and gas_is_certain(sensor_signals(self._history.readings()))

    def highest_reading(self, settled: bool) -> Estimate:
        """The answer of the methods that the yardsticks stand for."""
        readings = self._history.readings()
        excess = readings.value - readings.value.min()
        peak_m = readings.position_m[excess == excess.max()].mean(axis=0)
        strong_m = readings.position_m[excess >= STRONG_SHARE * excess.max()]
        spread_m = float(np.median(np.linalg.norm(strong_m - peak_m, axis=1)))
        verdict: Status = "found" if spread_m <= PEAK_OFFSET_M else "uncertain"
        return Estimate.round(peak_m, PEAK_OFFSET_M + spread_m, verdict if settled else "searching")
