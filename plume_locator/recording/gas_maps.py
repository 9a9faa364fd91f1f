"""The mean reading over the floor plan, at all heights or in a few layers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.recording.grid import CELLS_ALONG, Grid

MOST_LAYERS = 4
_SAME_HEIGHT_M = 0.1
_FADING_LOG_WEIGHTS = (-2.5, -0.3)  # a map fades out between these, about one and two kernel widths away
_EXCHANGE = 0.2  # of the difference between neighbouring cells, in one step of smoothing


class GasLayer(NamedTuple):
    low_z_m: float
    high_z_m: float
    mean: Grid
    nearness: NDArray[np.float64]  # falls from 1 to 0 towards the places where nothing was measured


def gas_map(readings: Readings, site: Site) -> GasLayer:
    grid = Grid.over(*site.bounds)
    if not len(readings):
        return GasLayer(0.0, 0.0, grid, np.zeros_like(grid.values))
    counts, sums = (grid.sums(readings.position_m, weights) for weights in (None, readings.value))
    # Each visited cell counts once, however long a sensor stayed in it. Few of them get a wider kernel.
    visited = counts > 0
    sigma_cells = np.clip(0.4 * CELLS_ALONG / np.sqrt(visited.sum()), 3.0, 10.0)
    is_open = np.ones_like(visited)
    if site.plan:
        occupied = site.plan.shares(grid.origin_m, grid.resolution_m, visited.shape[::-1])[0].T
        is_open = (occupied < 1e-3) | visited
    weight, total = _diffused(np.stack([visited, sums / np.maximum(counts, 1)]), is_open, sigma_cells)
    nearness = np.interp(np.log(2 * np.pi * sigma_cells**2 * weight + 1e-300), _FADING_LOG_WEIGHTS, (0, 1))
    z_m = readings.position_m[:, 2]
    mean = grid.holding(total / np.where(nearness > 0, weight, np.nan))
    return GasLayer(float(z_m.min()), float(z_m.max()), mean, nearness)


def gas_maps(readings: Readings, site: Site) -> list[GasLayer]:
    """From the lowest layer up."""
    z_m = readings.position_m[:, 2]
    layer = np.searchsorted(_layer_tops_m(z_m), z_m)
    return [gas_map(readings.select(layer == number), site) for number in np.unique(layer)]


def _layer_tops_m(z_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Between the heights of the sensors if those are few, else at equal steps."""
    heights_m = np.unique(z_m)
    if not len(heights_m):
        return heights_m
    gaps = np.flatnonzero(np.diff(heights_m) > max(_SAME_HEIGHT_M, np.ptp(heights_m) / 10))
    if 0 < len(gaps) < MOST_LAYERS or np.ptp(heights_m) < 3 * _SAME_HEIGHT_M:
        return heights_m[gaps]
    return np.linspace(heights_m[0], heights_m[-1], MOST_LAYERS + 1)[1:-1]


def _diffused(fields: NDArray, is_open: NDArray[np.bool_], sigma_cells: float) -> NDArray[np.float64]:
    """A Gaussian blur that does not pass through walls."""
    north, east = _EXCHANGE * (is_open[1:] & is_open[:-1]), _EXCHANGE * (is_open[:, 1:] & is_open[:, :-1])
    for _ in range(round(sigma_cells**2 / (2 * _EXCHANGE))):
        southwards, westwards = north * np.diff(fields, axis=1), east * np.diff(fields, axis=2)
        fields[:, :-1] += southwards
        fields[:, 1:] -= southwards
        fields[:, :, :-1] += westwards
        fields[:, :, 1:] -= westwards
    return fields
