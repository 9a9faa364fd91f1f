"""Huang and Yuan's CS-IFCM: cluster (x, y, z, c) samples, then send cuckoo nests to the richest cluster."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.strategies.climbing import Climbing
from swarm_fcm import PointSet, minimise

CLUSTERS, FUZZINESS = 5, 2.6
NESTS, CUCKOO_STEP_M, SURVEY_STEP_M = 8, 1.0, 0.5
CUCKOO_ITERATIONS = (5, 5, 40)  # in turn: a short run explores, a long one closes in on the peak
MIN_ROUNDS = 6
IDLE_ROUNDS, IDLE_SAMPLES = 12, 450  # stop once this many of both have brought no higher reading
STEP_SHARES = (1.0, 1.0, 0.35)  # by axis; plumes are flat
MAX_SAMPLES = 400  # density seeding is quadratic


class Paper(Climbing):
    def route(self) -> Iterator[NDArray[np.float64]]:
        yield from self.discover()
        best, best_round, best_count = -np.inf, 0, 0
        for number, iterations in enumerate(itertools.cycle(CUCKOO_ITERATIONS)):
            samples = self._samples()
            if samples[:, 3].max() > best:
                best, best_round, best_count = samples[:, 3].max(), number, self.history.count
            idle = number - best_round >= IDLE_ROUNDS and self.history.count - best_count >= IDLE_SAMPLES
            if idle and number >= MIN_ROUNDS:
                return
            length_m = SURVEY_STEP_M if self.settings.assume_plume else CUCKOO_STEP_M
            step_m = length_m * np.array(STEP_SHARES) * max(self.arena.site.scale, 1.0)
            yield from short_tour(self.robot_m, self._nests(samples, step_m, iterations))

    def _samples(self) -> NDArray[np.float64]:
        """The history, thinned to the highest reading of each stretch."""
        readings = self.readings()
        stretch = np.arange(len(readings)) * MAX_SAMPLES // len(readings)
        rows = np.lexsort((readings.value, stretch))[np.diff(stretch, append=-1) != 0]
        return np.column_stack([readings.position_m[rows], readings.value[rows]])

    def _nests(self, samples: NDArray, step_m: NDArray, iterations: int) -> NDArray[np.float64]:
        low, span = samples.min(axis=0), np.maximum(np.ptp(samples, axis=0), 1e-12)
        data = PointSet((samples - low) / span)
        centres = self.cluster(data, CLUSTERS, FUZZINESS)
        self.regions = (low + span * centres)[:, :3]
        labels = data.labels(centres)
        richest = samples[labels == max(np.unique(labels), key=lambda label: centres[label, 3])]
        reference_m = self.arena.reachable(richest[np.argmax(richest[:, 3]), :3], self.robot_m)
        start_m = richest[:, :3].mean(axis=0) + step_m * self.rng.standard_normal((NESTS, 3))
        nests_m = minimise(
            lambda nests_m: np.sum((nests_m - reference_m) ** 2, axis=1),
            *self.arena.reachable([self.arena.low_m, self.arena.high_m], self.robot_m),
            "cuckoo",
            start=self.arena.reachable(start_m, self.robot_m),
            population=NESTS,
            iterations=iterations,
            step=step_m,
            seed=self.rng,
        ).population
        from_m = self.nearest_stop_m(reference_m)
        return np.array([self.short_of_walls(from_m, nest_m) for nest_m in nests_m])


def short_tour(start_m: NDArray, stops_m: NDArray) -> NDArray[np.float64]:
    """The stops, reordered by 2-opt into a short open path from the start."""
    points_m = np.vstack([start_m, stops_m])
    distances_m = np.linalg.norm(points_m[:, None] - points_m, axis=2)
    order = np.arange(len(points_m))
    # Each row rearranges a path by reversing one stretch of it; the first leaves it as it is.
    reversals = np.array(
        [
            [*range(first), *range(end - 1, first - 1, -1), *range(end, len(order))]
            for first, end in itertools.combinations(range(1, len(order) + 1), 2)
        ]
    )
    while True:
        paths = order[reversals]
        lengths_m = distances_m[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        if lengths_m.min() > lengths_m[0] - 1e-9:
            return points_m[order[1:]]
        order = paths[np.argmin(lengths_m)]
