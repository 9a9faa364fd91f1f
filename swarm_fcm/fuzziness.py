"""Spots centres that have fallen together, and finds a fuzziness at which they stay apart."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from swarm_fcm.cmeans import Fit, PointSet
from swarm_fcm.indices import validity

_USUAL_M = 2.0
_LOWER_MS = (1.5, 1.3, 1.2, 1.1, 1.05, 1.02)
_COLLAPSED_GAP = 0.05  # of a cluster's RMS radius
_LEAST_CRISPNESS = 0.5  # 0 when all memberships are equal, and 1 when they are hard
_PROBE_POINTS = 16384


def has_collapsed(data: PointSet, centres: np.ndarray) -> bool:
    """Whether some cluster has another centre all but on top of its own."""
    sample = data.thinned(_PROBE_POINTS)
    labels, distances = sample.nearest(centres)
    weights = np.bincount(labels, sample.weights, len(centres))
    scatters = np.bincount(labels, sample.weights * np.square(distances, dtype=np.float64), len(centres))
    gaps = cdist(centres, centres, "sqeuclidean")
    np.fill_diagonal(gaps, np.inf)
    # A cluster of equal points has no radius but rounding error, and spare centres have nowhere else to go.
    is_wide = scatters > np.finfo(data.points.dtype).eps * data.spread**2 * weights
    return bool(np.any(gaps.min(axis=1)[is_wide] * weights[is_wide] < _COLLAPSED_GAP**2 * scatters[is_wide]))


def choose_fuzziness(data: PointSet, fit_at: Callable[[float], Fit]) -> tuple[float, Fit]:
    """m = 2 and its fit, unless that collapses; then the highest m that gives clear clusters."""
    fit = fit_at(_USUAL_M)
    if not has_collapsed(data, fit.centres):
        return _USUAL_M, fit
    for m in _LOWER_MS:
        fit = fit_at(m)
        # Centres that have only just parted still huddle round the mean.
        if not has_collapsed(data, fit.centres) and _crispness(data, fit.centres, m) >= _LEAST_CRISPNESS:
            break
    return m, fit


def _crispness(data: PointSet, centres: np.ndarray, m: float) -> float:
    coefficient = validity(data.thinned(_PROBE_POINTS), centres, m).partition_coefficient
    return (len(centres) * coefficient - 1) / (len(centres) - 1)
