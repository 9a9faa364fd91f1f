"""The default strategy: go where the readings promise the most information per second.

Each step alternates three things. The posterior weighs the evidence, fuzzy c-means condenses it into a few
candidate regions, and cuckoo search, started from those, picks the next leg.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.history import History
from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.search.arena import Arena
from plume_locator.search.information import LegValue
from plume_locator.search.settings import SearchSettings
from plume_locator.search.stopping import Stopping
from plume_locator.search.strategies.base import Strategy
from plume_locator.search.tours import LEGS, TourValue
from plume_locator.search.ways import Ways
from swarm_fcm import PointSet, minimise

REGIONS = 4
CLUSTERED = 176  # hypotheses; density seeding is quadratic
NESTS, CUCKOO_ITERATIONS, CUCKOO_STEP_M = 16, 5, 0.5
TOUR_NESTS, TOUR_ITERATIONS = 24, 10
TOUR_LEG_REACHES, LONGEST_LEG_REACHES = 6.0, 6.0
FIRST_LEG_M = 1.5
SHORTEST_LEG_M, LONGEST_LEG_M = 0.6, 6.0  # at room scale


class Informative(Strategy):
    def __init__(self, arena: Arena, history: History, settings: SearchSettings) -> None:
        super().__init__(arena, history, settings)
        self._stopping = Stopping(arena.flying, settings.time_budget_s)
        self._tour_m: NDArray[np.float64] | None = None
        self._previous_m: NDArray[np.float64] | None = None

    def plan(self, robot_m: NDArray[np.float64]) -> NDArray[np.float64] | None:
        posterior = self.estimator.posterior(thorough=self._stopping.confirmations > 0)
        heading = np.zeros(3) if self._previous_m is None else robot_m - self._previous_m
        self._previous_m = robot_m
        if posterior is None:
            return self._first_leg(robot_m)
        if self._stopping.is_sure(posterior, self.history.elapsed_s):
            return None
        self.regions = self.find_regions(posterior.sources_m[-CLUSTERED:])
        if isinstance(posterior, PlumePosterior) and self.arena.site.plan is None:
            return self._most_telling_leg(posterior, robot_m, heading)
        return self._start_of_best_tour(posterior, robot_m, heading)

    def _start_of_best_tour(
        self, posterior: Posterior, robot_m: NDArray, heading: NDArray
    ) -> NDArray[np.float64]:
        value = TourValue(posterior, self.arena, robot_m, heading, self.settings)
        leg_m = TOUR_LEG_REACHES * value.reach_m * np.array([1, 1, 0.2 * self.arena.flying])
        leg_m[2] = min(leg_m[2], 0.5)
        low_m, high_m = np.tile(-leg_m, (LEGS, 1)), np.tile(leg_m, (LEGS, 1))
        low_m[0], high_m[0] = self.arena.reachable([self.arena.low_m, self.arena.high_m], robot_m)
        # Nests tour the regions in various orders, since a region must be crossed to be tested.
        stops_m = self.regions[self.rng.integers(len(self.regions), size=(TOUR_NESTS, LEGS))]
        stops_m = self.arena.reachable(stops_m + leg_m / 4 * self.rng.standard_normal(stops_m.shape), robot_m)
        stops_m[-TOUR_NESTS // 4 :, 0] = robot_m + leg_m / 2 * self.rng.standard_normal((TOUR_NESTS // 4, 3))
        nests_m = np.diff(stops_m, axis=1, prepend=0)
        if self._tour_m is not None:
            nests_m[0], nests_m[1] = (
                self._tour_m,
                [self._tour_m[:2].sum(axis=0), *self._tour_m[2:], -self._tour_m[-1]],
            )
        self._tour_m = self.choose_tour(
            value, low_m.ravel(), high_m.ravel(), nests_m.reshape(TOUR_NESTS, -1), np.tile(leg_m, LEGS) / 8
        ).reshape(-1, 3)
        return np.append(
            value.ways.first_leg(self._tour_m[0], LONGEST_LEG_REACHES * value.reach_m), self._tour_m[0, 2]
        )

    def choose_tour(
        self, value: TourValue, low_m: NDArray, high_m: NDArray, nests_m: NDArray, step_m: NDArray
    ) -> NDArray[np.float64]:
        options = {
            "population": len(nests_m),
            "iterations": TOUR_ITERATIONS,
            "step": step_m,
            "seed": self.rng,
        }
        return minimise(
            lambda tours_m: -value.per_second(tours_m), low_m, high_m, "cuckoo", start=nests_m, **options
        ).best

    def _most_telling_leg(
        self, posterior: PlumePosterior, robot_m: NDArray, heading: NDArray
    ) -> NDArray[np.float64]:
        value = LegValue(
            posterior, robot_m, heading, self._sensor_offsets_m(robot_m), self.settings, self.rng
        )

        def cost(targets_m: NDArray) -> NDArray:
            ends_m = self._legs(targets_m, robot_m)
            return np.where(self.arena.allows(ends_m), -value.nats_per_s(ends_m), 1.0)

        return self._legs(self.choose_target(cost, robot_m)[None], robot_m)[0]

    def find_regions(self, sources_m: NDArray) -> NDArray[np.float64]:
        low_m, span_m = sources_m.min(axis=0), max(float(np.ptp(sources_m, axis=0).max()), 1e-6)
        return low_m + span_m * self.cluster(PointSet((sources_m - low_m) / span_m), REGIONS, m=2.0)

    def choose_target(self, cost: Callable[[NDArray], NDArray], robot_m: NDArray) -> NDArray[np.float64]:
        step_m = CUCKOO_STEP_M * self.arena.site.scale
        # Nests sit on the regions and around them, since a leg must cross a region to test it.
        scatter_m = step_m * self.rng.standard_normal((NESTS, 3)) * (np.arange(NESTS) // REGIONS)[:, None]
        nests_m = self.arena.reachable(np.resize(self.regions, (NESTS, 3)) + scatter_m * [1, 1, 0.3], robot_m)
        low_m, high_m = self.arena.reachable([self.arena.low_m, self.arena.high_m], robot_m)
        options = {"population": NESTS, "iterations": CUCKOO_ITERATIONS, "step": step_m, "seed": self.rng}
        return minimise(cost, low_m, high_m, "cuckoo", start=nests_m, **options).best

    def _first_leg(self, robot_m: NDArray) -> NDArray[np.float64]:
        """Too few readings to weigh: make for open space."""
        candidates_m = self._legs(self.rng.uniform(self.arena.low_m, self.arena.high_m, (NESTS, 3)), robot_m)
        if self.arena.site.plan is None:
            return candidates_m[np.argmax(self.arena.allows(candidates_m))]
        ways = Ways(self.arena, robot_m, self.settings.robot_radius_m)
        return np.append(ways.first_leg(self.arena.bounds.mean(axis=0), FIRST_LEG_M), robot_m[2])

    def _legs(self, targets_m: NDArray, robot_m: NDArray) -> NDArray[np.float64]:
        """The ends of legs towards the targets that are neither too short to teach nor too long to revise."""
        scale = self.arena.site.scale
        offsets_m = self.arena.reachable(targets_m, robot_m) - robot_m
        lengths_m = np.linalg.norm(offsets_m, axis=1, keepdims=True) + 1e-9
        stretch = lengths_m.clip(SHORTEST_LEG_M * scale, LONGEST_LEG_M * scale) / lengths_m
        return self.arena.reachable(robot_m + offsets_m * stretch, robot_m)

    def _sensor_offsets_m(self, robot_m: NDArray) -> NDArray[np.float64]:
        if self.arena.flying:
            return np.zeros((1, 3))
        heights_m = {round(position_m[2], 2) for position_m in self.history.last_position_m.values()}
        return np.array([[0.0, 0.0, height_m - robot_m[2]] for height_m in sorted(heights_m)])
