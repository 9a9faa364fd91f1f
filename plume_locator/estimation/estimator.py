"""Keeps the estimate of a running search up to date with its readings."""

import numpy as np

from plume_locator.core.estimate import Estimate
from plume_locator.core.history import History
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation import verdict
from plume_locator.estimation.inference import infer
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.signal import MIN_SERIES_LENGTH


class Estimator:
    infer = staticmethod(infer)

    def __init__(self, history: History, site: Site, drift_share: float = 0.0) -> None:
        self._history, self.site = history, site
        self._drift_share = drift_share
        #: The positions do not drift.
        self.localised = False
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
        if not (posterior and posterior.gas_seen):
            return self.anywhere(settled)
        return self._concluded(posterior.estimate(settled))

    def anywhere(self, settled: bool) -> Estimate:
        """For use while nothing has been smelt."""
        return self._concluded(verdict.anywhere(self.site, settled))

    def at_highest(self, readings: Readings, settled: bool) -> Estimate:
        """The answer of the methods that the yardsticks stand for, judged as any other is.

        The highest reading may lie anywhere downwind, and only the last answer is worth a posterior.
        """
        peak_m = readings.position_m[readings.value == readings.value.max()].mean(axis=0)
        posterior = self.posterior(thorough=True) if settled else None
        if posterior and posterior.gas_seen:
            return self._concluded(posterior.estimate(settled, peak_m))
        furthest_m = float(np.linalg.norm(np.abs(self.site.bounds - peak_m).max(axis=0)))
        return self._concluded(Estimate.round(peak_m, furthest_m, "uncertain" if settled else "searching"))

    def _concluded(self, estimate: Estimate) -> Estimate:
        drift_share = 0.0 if self.localised else self._drift_share
        return verdict.conclude(estimate, self._history.readings(), self.site, drift_share)
