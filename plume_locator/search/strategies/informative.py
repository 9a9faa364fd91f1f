"""The default strategy: go where the readings promise the most per second.

Each step alternates three things. The estimator weighs the evidence, fuzzy c-means condenses its posterior
into a few candidate regions, and cuckoo search, started from those, picks where to go.
"""

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.history import History
from plume_locator.estimation.posterior import PlumePosterior
from plume_locator.search.arena import Arena
from plume_locator.search.choice import Choice
from plume_locator.search.information import LegValue, leg_ends
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.navigator import Navigator
from plume_locator.search.tours import TourValue
from plume_locator.search.urgency import most_urgent
from swarm_fcm import PointSet, minimise

REGIONS = 4
CLUSTERED = 176  # hypotheses; density seeding is quadratic
FIRST_LEG_TRIES = 16


class Informative(Navigator):
    def __init__(self, arena: Arena, history: History, settings: SearchSettings) -> None:
        super().__init__(arena, history, settings)
        self._tour_m: NDArray[np.float64] | None = None
        self._previous_m: NDArray[np.float64] | None = None

    def plan(self, robot_m: NDArray[np.float64]) -> NDArray[np.float64] | None:
        if self.is_sure():
            return None
        posterior = self.estimator.posterior(thorough=False)
        heading = np.zeros(3) if self._previous_m is None else robot_m - self._previous_m
        self._previous_m = robot_m
        if posterior is None:
            return self._first_leg(robot_m)
        posterior = most_urgent(
            self._stopping.sought(posterior, self.history.elapsed_s) or [posterior], robot_m
        )
        # A fitted plume can say what a leg would read, which plans better, but it knows nothing of walls.
        if isinstance(posterior, PlumePosterior) and self.arena.site.is_open:
            self.regions = self.find_regions(posterior.sources_m[-CLUSTERED:])
            legs = LegValue(posterior, self.arena, robot_m, heading, self.settings, self.rng)
            return leg_ends(self.arena, self.choose(legs.choice(self.regions, self.rng)), robot_m)
        tours = TourValue(posterior, self.arena, robot_m, heading, self.settings)
        self.regions = self.find_regions(tours.worth_testing_m(CLUSTERED, self.rng))
        self._tour_m = self.choose(tours.choice(self.regions, self._tour_m, self.rng))
        return tours.first_waypoint(self._tour_m)

    def find_regions(self, sources_m: NDArray) -> NDArray[np.float64]:
        low_m, span_m = sources_m.min(axis=0), max(float(np.ptp(sources_m, axis=0).max()), 1e-6)
        return low_m + span_m * self.cluster(PointSet((sources_m - low_m) / span_m), REGIONS, m=2.0)

    def choose(self, choice: Choice) -> NDArray[np.float64]:
        cost, low_m, high_m, nests_m, step_m, iterations = choice
        options = {"population": len(nests_m), "iterations": iterations, "step": step_m, "seed": self.rng}
        return minimise(cost, low_m, high_m, "cuckoo", start=nests_m, **options).best

    def _first_leg(self, robot_m: NDArray) -> NDArray[np.float64]:
        """Too few readings to weigh: make for open space."""
        targets_m = self.rng.uniform(self.arena.low_m, self.arena.high_m, (FIRST_LEG_TRIES, 3))
        if self.arena.site.is_open:
            ends_m = leg_ends(self.arena, targets_m, robot_m)
            return ends_m[np.argmax(self.arena.allows(ends_m))]
        return self.towards(robot_m, [*targets_m[0, :2], robot_m[2]])
