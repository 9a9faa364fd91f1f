"""Ways to choose the centres that fuzzy c-means starts from. Each returns (n_clusters, d)."""

import math
from typing import Any

import numpy as np

from plume_common.errors import InputError
from swarm_fcm.checks import Seed, number_above, whole_number
from swarm_fcm.cmeans import Fit, PointSet
from swarm_fcm.optimisers.minimise import OPTIMISERS, minimise

SEEDINGS = ("random", "k-means++", "density", *OPTIMISERS)

_STICKY_M = 3.0  # above this, a centre that starts on a point tends to stay there
# Larger sets are thinned to this many points first.
_DENSITY_POINTS = 2000
_OPTIMISER_POINTS = 2048
_KMEANS_POINTS = 16384


def best_fit(
    data: PointSet,
    n_clusters: int,
    m: float = 2.0,
    init: str = "k-means++",
    seed: Seed = None,
    *,
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    **options: Any,
) -> Fit:
    """Seed and fit `n_init` times, and keep the fit with the least objective."""
    rng = np.random.default_rng(seed)
    fits = []
    for _ in range(whole_number("n_init", n_init, 1)):
        centres = seed_centres(data, n_clusters, init, m, rng, **options)
        if number_above("m", m, 1) > _STICKY_M:
            centres = data.fit(centres, 2.0, max_iter=5).centres
        fits.append(data.fit(centres, m, max_iter, tol))
    return min(fits, key=lambda fit: fit.objective)


def seed_centres(
    data: PointSet, n_clusters: int, init: str, m: float = 2.0, seed: Seed = None, **options: Any
) -> np.ndarray:
    """Centres by the seeding named `init`, one of `SEEDINGS`, which gets the `options`."""
    if init == "random":
        return random_centres(data, n_clusters, seed, **options)
    if init == "k-means++":
        return kmeans_plus_plus(data, n_clusters, seed, **options)
    if init == "density":
        return density_centres(data, n_clusters, **options)
    if init in OPTIMISERS:
        return optimised_centres(data, n_clusters, init, m, seed, **options)
    raise InputError(f"init is {init!r}; set it to one of {', '.join(SEEDINGS)}")


def random_centres(data: PointSet, n_clusters: int, seed: Seed = None) -> np.ndarray:
    """Points drawn by weight. They all differ if they can, since centres that coincide never part."""
    rng = np.random.default_rng(seed)
    centres = data.points[_draw(data.weights, whole_number("n_clusters", n_clusters, 1), rng)]
    for k in range(1, n_clusters):
        if (centres[:k] == centres[k]).all(axis=1).any():
            unused = data.weights * (data.nearest(centres[:k])[1] > 0)
            if not unused.any():
                break
            centres[k] = data.points[_draw(unused, 1, rng)[0]]
    return centres


def kmeans_plus_plus(data: PointSet, n_clusters: int, seed: Seed = None) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few points drawn by squared distance from the others."""
    rng = np.random.default_rng(seed)
    tries = 2 + int(math.log(whole_number("n_clusters", n_clusters, 1)))
    data = data.thinned(max(_KMEANS_POINTS, 16 * n_clusters), rng)

    def costs_from(row: int) -> np.ndarray:
        return data.weights * np.square(data.nearest(data.points[row, None])[1] / unit, dtype=np.float64)

    unit = data.spread or 1.0
    rows = [_draw(data.weights, 1, rng)[0]]
    costs = costs_from(rows[0])
    while len(rows) < n_clusters:
        candidates = _draw(costs if costs.any() else data.weights, tries, rng)
        outcomes = np.minimum(costs, [costs_from(row) for row in candidates])
        winner = outcomes.sum(axis=1).argmin()
        rows.append(candidates[winner])
        costs = outcomes[winner]
    return data.points[rows]


def density_centres(data: PointSet, n_clusters: int, ra: float = 0.5, rb: float = 0.6) -> np.ndarray:
    """Subtractive seeding: take the densest point, lower the density round it, and repeat.

    Density is measured within about `ra` of a point and lowered within about `rb`, in the points' own units.
    """
    whole_number("n_clusters", n_clusters, 1)
    ra, rb = number_above("ra", ra, 0), number_above("rb", rb, 0)
    data = data.thinned(max(_DENSITY_POINTS, 4 * n_clusters))
    points = data.points - data.mean
    squares = np.einsum("ij,ij->i", points, points)
    density = np.empty(len(points))
    for first in range(0, len(points), 128):
        rows = slice(first, first + 128)
        squared_distances = squares[rows, None] + squares - 2 * points[rows] @ points.T
        density[rows] = _bell(squared_distances, ra) @ data.weights

    density[data.weights == 0] = -np.inf
    chosen = [density.argmax()]
    while len(chosen) < n_clusters:
        peak = density[chosen[-1]]
        squared_distances = np.square(points - points[chosen[-1]]).sum(axis=1)
        if peak > 0:
            density -= peak * _bell(squared_distances, rb)
        density[squared_distances == 0] = -np.inf
        chosen.append(density.argmax() if density.max() > -np.inf else chosen[0])
    return data.points[chosen]


def optimised_centres(
    data: PointSet, n_clusters: int, method: str, m: float = 2.0, seed: Seed = None, **options: Any
) -> np.ndarray:
    """The centres with the least J that an optimiser finds in the points' box. `options` go to `minimise`."""
    rng = np.random.default_rng(seed)
    shape = (whole_number("n_clusters", n_clusters, 1), data.points.shape[1])
    data = data.thinned(max(_OPTIMISER_POINTS, 16 * n_clusters), rng)
    counted = data.points[data.weights > 0]
    low, high = np.tile(counted.min(axis=0), n_clusters), np.tile(counted.max(axis=0), n_clusters)

    def costs(population: np.ndarray) -> np.ndarray:
        return data.objective(population.reshape(-1, *shape), m)

    return minimise(costs, low, high, method, seed=rng, **options).best.reshape(shape)


def _bell(squared_distances: np.ndarray, radius: float) -> np.ndarray:
    # The clip keeps exp off its slow path for results too small to matter.
    return np.exp(np.clip(squared_distances * (-4 / radius**2), -100.0, 0.0))


def _draw(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative[:-1], rng.random(count) * cumulative[-1], side="right")
