"""The mean reading over the floor plan, in a few layers of height."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.readings import Readings

CELLS_ALONG = 96
MOST_LAYERS = 4
_SAME_HEIGHT_M = 0.1
_FADING_LOG_WEIGHTS = (-2.5, -0.3)  # a map fades out between these, about one and two kernel widths away


@dataclass(frozen=True)
class GasMap:
    low_z_m: float
    high_z_m: float
    mean: NDArray[np.float64]  # (rows along y, columns along x); NaN where nothing was measured
    coverage: NDArray[np.float64]  # falls from 1 to 0 towards those places


def gas_maps(readings: Readings, box_m: NDArray[np.float64]) -> list[GasMap]:
    """From the lowest layer up. Each map covers the floor plan of the (2, 3) box."""
    z_m = readings.position_m[:, 2]
    layer = np.searchsorted(_layer_tops_m(z_m), z_m)
    layers = (readings.select(layer == number) for number in np.unique(layer))
    return [
        GasMap(
            float(rows.position_m[:, 2].min()),
            float(rows.position_m[:, 2].max()),
            *_smoothed(rows, box_m),
        )
        for rows in layers
    ]


def _layer_tops_m(z_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Between the heights of the sensors if those are few, else at equal steps."""
    heights_m = np.unique(z_m)
    if not len(heights_m):
        return heights_m
    gaps = np.flatnonzero(np.diff(heights_m) > max(_SAME_HEIGHT_M, np.ptp(heights_m) / 10))
    if 0 < len(gaps) < MOST_LAYERS or np.ptp(heights_m) < 3 * _SAME_HEIGHT_M:
        return heights_m[gaps]
    return np.linspace(heights_m[0], heights_m[-1], MOST_LAYERS + 1)[1:-1]


def _smoothed(readings: Readings, box_m: NDArray[np.float64]) -> tuple[NDArray, NDArray]:
    size_m = (box_m[1] - box_m[0])[:2]
    shape = np.ceil(CELLS_ALONG * size_m / size_m.max()).astype(int)
    column, row = (
        ((readings.position_m[:, :2] - box_m[0, :2]) / size_m * shape).astype(int).clip(0, shape - 1).T
    )
    cell = row * shape[0] + column
    counts, sums = (np.bincount(cell, w, shape.prod()).reshape(shape[::-1]) for w in (None, readings.value))
    # Each visited cell counts once, however long a sensor stayed in it. Few of them get a wider kernel.
    visited = counts > 0
    sigma_cells = np.clip(0.3 * CELLS_ALONG / np.sqrt(visited.sum()), 2.5, 9.0)
    along_x, along_y = (
        np.exp(-0.5 * (np.subtract.outer(*[np.arange(n)] * 2) / sigma_cells) ** 2) for n in shape
    )
    weight = along_y @ visited @ along_x
    total = along_y @ (sums / np.maximum(counts, 1)) @ along_x
    coverage = np.interp(np.log(weight + 1e-300), _FADING_LOG_WEIGHTS, (0, 1))
    return total / np.where(coverage > 0, weight, np.nan), coverage
