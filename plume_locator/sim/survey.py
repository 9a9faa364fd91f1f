"""The paper's protocol: a search on a table of measurements, each waypoint reading its nearest sample."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.estimation.sources import NO_FACTS, Facts
from plume_locator.search.search import Search
from plume_locator.search.settings import SearchSettings

START_SAMPLES = 50
WEAK_SHARE = 0.25  # of the range of values, as in the paper's starting set
MAX_WAYPOINTS, MAX_PAPER_WAYPOINTS = 120, 1200  # the paper's method has to hit the highest sample itself
SAMPLE_PERIOD_S = 30.0  # long enough for the search to take each reading at face value
THINNEST_M = 0.01  # bounds need some thickness, also for a survey at one height


class Survey:
    def __init__(self, readings: Readings) -> None:
        self.positions_m, place = np.unique(readings.position_m, axis=0, return_inverse=True)
        if len(self.positions_m) <= START_SAMPLES:
            raise InputError(
                f"a survey needs more than {START_SAMPLES} different positions, and this has "
                f"{len(self.positions_m)}; use `plume-locator locate` for fixed sensors"
            )
        self.values = np.bincount(place.ravel(), readings.value) / np.bincount(place.ravel())
        self.highest_m = self.positions_m[np.argmax(self.values)]

    def new_search(self, settings: SearchSettings, facts: Facts = NO_FACTS) -> Search:
        low_m, high_m = self.positions_m.min(axis=0), self.positions_m.max(axis=0)
        waypoints = MAX_PAPER_WAYPOINTS if settings.strategy == "paper" else MAX_WAYPOINTS
        budget_s = SAMPLE_PERIOD_S * (START_SAMPLES + waypoints)
        settings = replace(settings, assume_plume=True, time_budget_s=budget_s)
        bounds = low_m, np.maximum(high_m, low_m + THINNEST_M)
        return Search(bounds, None, **facts.keywords, **asdict(settings))

    def run(self, search: Search, on_step: Callable[[], object] = lambda: None) -> Estimate:
        weak_count = np.count_nonzero(self.values <= self.values.min() + WEAK_SHARE * np.ptp(self.values))
        weak = np.argsort(self.values, kind="stable")[: max(weak_count, START_SAMPLES)]
        start = np.random.default_rng(search.settings.seed).choice(weak, START_SAMPLES, replace=False)
        for count, row in enumerate(start):
            search.observe(count * SAMPLE_PERIOD_S, self.positions_m[row], self.values[row])
        position_m = self.positions_m[start[-1]]
        while position_m is not None:
            position_m = search.next_waypoint(position_m)
            on_step()
            if position_m is not None:
                count += 1
                nearest = np.argmin(np.linalg.norm(self.positions_m - position_m, axis=1))
                search.observe(count * SAMPLE_PERIOD_S, position_m, self.values[nearest])
        return search.estimate()

    def squared_offset_m2(self, estimate: Estimate) -> float:
        """The paper's own measure: from the survey's highest sample, not from the source."""
        return float(np.sum((estimate.position - self.highest_m) ** 2))
