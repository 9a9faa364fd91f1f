"""Huang and Yuan's CS-IFCM: cluster the (x, y, z, c) samples, then send cuckoo nests to the richest cluster."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.strategies.climbing import Climbing
from swarm_fcm import PointSet, minimise

CLUSTERS, FUZZINESS = 5, 2.6
NESTS, CUCKOO_ITERATIONS, CUCKOO_STEP_M = 8, 5, 0.5
MIN_ROUNDS = 6
IDLE_ROUNDS = 3  # stop after this many without a higher reading
MAX_SAMPLES = 400  # density seeding is quadratic


class Paper(Climbing):
    def route(self) -> Iterator[NDArray[np.float64]]:
        yield from self.discover()
        rounds = idle_rounds = 0
        while rounds < MIN_ROUNDS or idle_rounds < IDLE_ROUNDS:
            samples = self._samples()
            yield from short_tour(self.robot_m, self._nests(samples))
            rounds += 1
            improved = self.history.readings().value.max() > samples[:, 3].max()
            idle_rounds = 0 if improved else idle_rounds + 1

    def _samples(self) -> NDArray[np.float64]:
        """The history, thinned to the highest reading of each stretch."""
        readings = self.history.readings()
        stretches = np.array_split(np.arange(len(readings)), min(len(readings), MAX_SAMPLES))
        rows = [stretch[np.argmax(readings.value[stretch])] for stretch in stretches]
        return np.column_stack([readings.position_m[rows], readings.value[rows]])

    def _nests(self, samples: NDArray) -> NDArray[np.float64]:
        low, span = samples.min(axis=0), np.maximum(np.ptp(samples, axis=0), 1e-12)
        data = PointSet((samples - low) / span)
        centres = self.cluster(data, CLUSTERS, FUZZINESS)
        self.regions = (low + span * centres)[:, :3]
        labels = data.labels(centres)
        richest = samples[labels == max(np.unique(labels), key=lambda label: centres[label, 3])]
        reference_m = self.arena.reachable(richest[np.argmax(richest[:, 3]), :3], self.robot_m)
        start_m = richest[:, :3].mean(axis=0) + CUCKOO_STEP_M * self.rng.standard_normal((NESTS, 3))
        return minimise(
            lambda nests_m: np.sum((nests_m - reference_m) ** 2, axis=1),
            *self.arena.reachable([self.arena.low_m, self.arena.high_m], self.robot_m),
            "cuckoo",
            start=self.arena.reachable(start_m, self.robot_m),
            population=NESTS,
            iterations=CUCKOO_ITERATIONS,
            step=CUCKOO_STEP_M,
            seed=self.rng,
        ).population


def short_tour(start_m: NDArray, stops_m: NDArray) -> NDArray[np.float64]:
    """The stops, reordered by 2-opt into a short open path from the start."""
    path_m = np.vstack([start_m, stops_m])

    def length_m(points_m: NDArray) -> float:
        return float(np.linalg.norm(np.diff(points_m, axis=0), axis=1).sum())

    while True:
        reversals = [
            np.vstack([path_m[:first], path_m[first:end][::-1], path_m[end:]])
            for first in range(1, len(path_m))
            for end in range(first + 1, len(path_m) + 1)
        ]
        shortest_m = min(reversals, key=length_m)
        if length_m(shortest_m) > length_m(path_m) - 1e-9:
            return path_m[1:]
        path_m = shortest_m
