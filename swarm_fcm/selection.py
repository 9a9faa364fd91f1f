"""Choosing the number of clusters and the fuzziness."""

import itertools
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from plume_common.errors import InputError
from swarm_fcm.checks import Seed, whole_number
from swarm_fcm.cmeans import Fit, PointSet
from swarm_fcm.indices import Validity, least_squared_gap, validity
from swarm_fcm.seeding import best_fit

_COUNTING_POINTS = 4096
_COUNTING_STARTS = 3


@dataclass(frozen=True)
class Trial:
    """One clustering, its indices, and the time taken to seed and fit it."""

    n_clusters: int
    m: float
    fit: Fit
    validity: Validity
    seconds: float


def sweep(
    data: PointSet,
    counts: Iterable[int] = range(2, 17),
    fuzziness: Iterable[float] = (1.6, 1.8, 2.0, 2.2, 2.4, 2.6),
    init: str = "k-means++",
    seed: Seed = 0,
    **options: Any,
) -> list[Trial]:
    """Fit every count at every m. The default grid is the plume paper's. `options` go to `best_fit`."""
    rng = np.random.default_rng(seed)
    trials = []
    for count, m in itertools.product(counts, fuzziness):
        began = time.perf_counter()
        trials.append(_trial(data, best_fit(data, count, m, init, rng, **options), m, began))
    return trials


def choose_count(
    data: PointSet,
    counts: Iterable[int] = range(2, 11),
    m: float = 2.0,
    seed: Seed = 0,
    *,
    init: str = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    **options: Any,
) -> Trial:
    """The most distinct clustering among `counts`, each tried from at least three starts.

    Counts are compared on a sample of a large set. `options` go to the seeding.
    """
    began, rng = time.perf_counter(), np.random.default_rng(seed)
    sample, starts = (
        data.thinned(_COUNTING_POINTS, rng),
        max(whole_number("n_init", n_init, 1), _COUNTING_STARTS),
    )
    counts = sorted(counts)
    if not counts:
        raise InputError("counts is empty; pass at least one number of clusters")
    # A cluster for nearly every point always looks distinct.
    counts = counts[:1] + [count for count in counts[1:] if 2 * count <= _sample_size(sample)]
    fits = [best_fit(sample, count, m, init, rng, n_init=starts, **options).centres for count in counts]
    slopes = [_slicing_slope(sample, centres) for centres in fits]
    free_gains = np.exp(np.cumsum(slopes * np.diff(np.log(counts), prepend=0)))
    scores = [
        _distinctness(sample, centres, sample.spread) * (_sample_size(sample) - len(centres))
        for centres in fits
    ]
    return _trial(data, data.fit(fits[np.argmax(scores / free_gains)], m, max_iter, tol), m, began)


def held_out_score(data: PointSet, centres: np.ndarray, fitted_mean: np.ndarray) -> float:
    """The measure of `choose_count`, for any points. `fitted_mean` is that of the points that were fitted."""
    # A fold may hold one cluster only, so its own mean is no baseline.
    spread = math.hypot(data.spread, *(data.mean - fitted_mean))
    return _distinctness(data, centres, spread) / len(centres) ** _slicing_slope(data, centres)


def _trial(data: PointSet, fit: Fit, m: float, began: float) -> Trial:
    seconds = time.perf_counter() - began
    return Trial(len(fit.centres), m, fit, validity(data, fit.centres, m), seconds)


def _sample_size(data: PointSet) -> float:
    """Weights may be counts of points, or shares that sum to anything."""
    return float(max(np.count_nonzero(data.weights), data.weights.sum()))


def _distinctness(data: PointSet, centres: np.ndarray, spread: float) -> float:
    """Calinski and Harabasz's variance ratio per point, times the squared silhouette taken from the centres.

    Alone, the first splits elongated clusters and the second merges neighbouring ones.
    """
    if not 0 < least_squared_gap(centres) < math.inf or spread == 0:
        return 0.0
    own, next_best = np.sort([data.nearest(centre[None])[1] / spread for centre in centres], axis=0)[:2]
    within = max(np.average(own**2, weights=data.weights), 1e-12)
    silhouette = 1 - np.average(own / np.maximum(next_best, 1e-30), weights=data.weights)
    return float((1 - within) / within / (len(centres) - 1) * silhouette**2)


def _slicing_slope(data: PointSet, centres: np.ndarray) -> float:
    """In under two dimensions, merely slicing points finer raises the score by this power of the count."""
    return max(0.0, 2 / _dimensions_within(data, centres) - 1)


def _dimensions_within(data: PointSet, centres: np.ndarray) -> float:
    """In how many dimensions the points lie round their centres: the participation ratio of their scatter."""
    offsets = (data.points - centres[data.labels(centres)]) / (data.spread or 1.0)
    scatter = (offsets.T * (data.weights / data.weights.sum())) @ offsets
    return float(np.trace(scatter) ** 2 / np.square(scatter).sum()) if scatter.any() else 1.0
