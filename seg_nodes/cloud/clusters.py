"""IWPA-FCM: fuzzy c-means of the shape features, started by the improved wolf pack."""

import numpy as np

from seg_nodes.cloud.sampling import probe
from swarm_fcm import Fit, PointSet, choose_count, minimise

WOLVES = 15
_HUNTS = 3
_HUNT_ITERATIONS = 8
_HUNT_POINTS = 1536
_FITTING_POINTS = 25_000  # more would lower J by under 0.1 %
_FINALISTS = 4
_SAME_OPTIMUM = 3e-4  # relative difference in J
_COUNTS = range(2, 9)
_UNIFORM_SPREAD = 0.01  # under a degree: a plane


def fit_clusters(data: PointSet, n_clusters: int, seed: int, method: str = "improved_wolf_pack") -> Fit:
    """With `n_clusters` 0 the count is chosen, whatever the seed."""
    if data.spread < _UNIFORM_SPREAD:
        return data.fit(data.mean[None])
    count = n_clusters or choose_count(PointSet(probe(data.points, _HUNT_POINTS)), _COUNTS).n_clusters
    data = PointSet(probe(data.points, _FITTING_POINTS))
    return data.fit(_starting_centres(data, count, np.random.default_rng(seed), method))


def _starting_centres(data: PointSet, count: int, rng: np.random.Generator, method: str) -> np.ndarray:
    """Every wolf descends, not only the leader as in the paper: it is often in the wrong valley."""
    ends = []
    for _ in range(_HUNTS):
        sample = data.thinned(_HUNT_POINTS, rng)
        wolves = hunt(sample, count, rng, method, _HUNT_ITERATIONS)
        ends += [sample.fit(wolf, max_iter=40, tol=3e-3).centres for wolf in wolves]
    costs = data.objective(np.array(ends))
    order = np.argsort(costs)
    distinct = order[np.diff(costs[order], prepend=-np.inf) > _SAME_OPTIMUM * costs[order]]
    finalists = [data.fit(ends[i], tol=1e-3) for i in distinct[:_FINALISTS]]
    return min(finalists, key=lambda fit: fit.objective).centres


def hunt(data: PointSet, count: int, rng: np.random.Generator, method: str, iterations: int) -> np.ndarray:
    """The pack at the end of a search for the least J, leader first. A wolf is a full set of centres."""
    low, high = np.tile(data.points.min(axis=0), count), np.tile(data.points.max(axis=0), count)

    def costs(wolves: np.ndarray) -> np.ndarray:
        return data.objective(wolves.reshape(len(wolves), count, -1))

    end = minimise(costs, low, high, method, population=WOLVES, iterations=iterations, seed=rng)
    return end.population[np.argsort(end.costs)].reshape(WOLVES, count, -1)
