"""Keeps the estimate of a running search up to date with its readings."""

import numpy as np

from plume_locator.core.estimate import Estimate
from plume_locator.core.history import History
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation import verdict
from plume_locator.estimation.answer import Case, answer
from plume_locator.estimation.detection import Sensed, sense
from plume_locator.estimation.inference import infer
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.signal import MIN_SERIES_LENGTH
from plume_locator.estimation.sources import NO_FACTS


class Estimator:
    infer = staticmethod(infer)

    def __init__(
        self, history: History, site: Site, drift_share: float = 0.0, find_all: bool = False
    ) -> None:
        self._history, self.site = history, site
        self._drift_share, self._find_all = drift_share, find_all
        #: The positions do not drift.
        self.localised = False
        #: They give each source a rate, and the candidates their probabilities.
        self.facts = NO_FACTS
        self._posterior: Posterior | None = None
        self._inferred_from: tuple[int, Site] | None = None
        self._thorough = False
        self._sensed: tuple[int, Readings, Sensed] | None = None

    def posterior(self, thorough: bool) -> Posterior | None:
        """None while there are too few readings."""
        if thorough > self._thorough or self._inferred_from != (self._history.count, self.site):
            self._inferred_from, self._thorough = (self._history.count, self.site), thorough
            if self._history.count and len((case := self.case()).readings) >= MIN_SERIES_LENGTH:
                self._posterior = self.infer(case.sensed.signals, self.site, thorough, self._find_all)
        return self._posterior

    def estimate(self, settled: bool) -> Estimate:
        """The status is "searching" unless `settled`."""
        return self._answer(self.posterior(thorough=settled), settled)

    def anywhere(self, settled: bool) -> Estimate:
        """For use while nothing has been smelt."""
        return self._answer(None, settled)

    def at_highest(self, readings: Readings, settled: bool) -> Estimate:
        """The answer of the methods that the yardsticks stand for, judged as any other is.

        The highest reading may lie anywhere downwind, and only the last answer is worth a posterior.
        """
        peak_m = readings.position_m[readings.value == readings.value.max()].mean(axis=0)
        posterior = self.posterior(thorough=True) if settled else None
        if posterior and posterior.gas_seen:
            return self._answer(posterior, settled, posterior.estimate(settled, peak_m))
        furthest_m = float(np.linalg.norm(np.abs(self.site.bounds - peak_m).max(axis=0)))
        return self._answer(
            None, settled, Estimate.round(peak_m, furthest_m, "uncertain" if settled else "searching")
        )

    def _answer(self, posterior: Posterior | None, settled: bool, first: Estimate | None = None) -> Estimate:
        if not self._history.count:
            return verdict.anywhere(self.site, settled)
        return answer(self.case(), posterior, settled, first)

    def case(self) -> Case:
        """The readings so far, cleaned once. There must be some."""
        if self._sensed is None or self._sensed[0] != self._history.count:
            readings = self._history.readings()
            self._sensed = self._history.count, readings, sense(readings)
        return Case(*self._sensed[1:], self.site, 0.0 if self.localised else self._drift_share, self.facts)
