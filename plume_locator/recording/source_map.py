"""The probability that a source lies in each cell of the floor."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from plume_locator.core.estimate import RADIUS95_PER_SIGMA, Estimate
from plume_locator.core.source import Source
from plume_locator.recording.grid import Grid

_NEIGHBOURS, _NEIGHBOUR_BLUR = 16, 0.7  # sparse samples are blurred by their spacing, or each would show
_KEPT_SHARE = 0.995  # of the samples: the loneliest may not stretch the grid
_LEAST_BLUR_M, _REACH_SIGMAS = 0.005, 3.5
_LISTED_SHARE = 0.99


class _Cloud(NamedTuple):
    places_m: NDArray[np.float64]  # (n, 2)
    chance: float  # of each place
    blur_m: float


def source_map(estimate: Estimate) -> Grid | None:
    """It covers the likely places, and sums to the number of sources. None if there is none."""
    if not estimate.sources:
        return None
    clouds = [*_sampled(estimate), *map(_round, estimate.sources[1:])]
    reaches_m = np.vstack([c.places_m + side * _REACH_SIGMAS * c.blur_m for c in clouds for side in (-1, 1)])
    grid = Grid.over(reaches_m.min(axis=0), reaches_m.max(axis=0))
    maps = [
        gaussian_filter(chance * grid.sums(places_m), max(blur_m / grid.resolution_m, 0.5))
        for places_m, chance, blur_m in clouds
    ]
    return grid.holding(np.sum(maps, axis=0))


def likelier_share(probability: Grid) -> NDArray[np.float64]:
    """Of all probability, what lies in likelier cells than each. Below 0.95 is the smallest 95 % area."""
    values = probability.values.ravel()
    order = np.argsort(-values)
    share = np.empty_like(values)
    share[order] = (np.cumsum(values[order]) - values[order]) / values.sum()
    return share.reshape(probability.values.shape)


def source_points(probability: Grid, sources: tuple[Source, ...]) -> NDArray[np.float64]:
    """(n, 4): x, y, z and probability of the likely cells, each at the height of the nearest source."""
    points = probability.points(likelier_share(probability) < _LISTED_SHARE, 0.0)
    places_m = np.array([source.position for source in sources])
    points[:, 2] = places_m[np.linalg.norm(points[:, None, :2] - places_m[:, :2], axis=2).argmin(axis=1), 2]
    return points


def _round(source: Source) -> _Cloud:
    blur_m = max(source.radius95 / RADIUS95_PER_SIGMA, _LEAST_BLUR_M)
    return _Cloud(np.array([source.position[:2]]), 1.0, blur_m)


def _sampled(estimate: Estimate) -> list[_Cloud]:
    """Blurred at least by what the covariance allows for the model's error and for drift."""
    if estimate.samples_m is None or len(estimate.samples_m) < _NEIGHBOURS:
        return [_round(estimate.sources[0])]
    places_m = estimate.samples_m[:, :2]
    allowed_m2 = np.trace(estimate.covariance[:2, :2]) / 2 - np.mean((places_m - estimate.position[:2]) ** 2)
    least_m = math.sqrt(max(allowed_m2, _LEAST_BLUR_M**2))
    spacing_m = KDTree(places_m).query(places_m, [_NEIGHBOURS])[0][:, 0]
    kept = spacing_m <= np.quantile(spacing_m, _KEPT_SHARE)
    octaves = np.rint(np.log2(np.maximum(_NEIGHBOUR_BLUR * spacing_m / least_m, 1)))
    return [
        _Cloud(places_m[kept & (octaves == octave)], 1 / kept.sum(), least_m * 2**octave)
        for octave in np.unique(octaves[kept])
    ]
