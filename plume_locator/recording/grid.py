"""Values on square cells over the floor."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.floor_plan import UNKNOWN

CELLS_ALONG = 128


@dataclass(frozen=True, eq=False)
class Grid:
    values: NDArray[np.float64]  # [row, column], with rows along y; NaN where nothing is known
    resolution_m: float
    origin_m: tuple[float, float]  # the low corner

    @classmethod
    def over(cls, low_m: NDArray, high_m: NDArray) -> "Grid":
        """With nothing known yet."""
        size_m = (high_m - low_m)[:2]
        resolution_m = float(size_m.max() / CELLS_ALONG)
        columns, rows = np.ceil(size_m / resolution_m - 1e-6).astype(int).clip(min=1)
        return cls(np.full((rows, columns), np.nan), resolution_m, (float(low_m[0]), float(low_m[1])))

    def holding(self, values: NDArray) -> "Grid":
        return replace(self, values=values)

    def sums(self, points_m: NDArray, weights: NDArray | None = None) -> NDArray[np.float64]:
        """Of the points in each cell. Those outside count for the nearest."""
        column, row = ((points_m[:, :2] - self.origin_m) // self.resolution_m).astype(int).T
        cell = np.ravel_multi_index((row, column), self.values.shape, mode="clip")
        return np.bincount(cell, weights, self.values.size).reshape(self.values.shape).astype(float)

    def points(self, chosen: NDArray[np.bool_], z_m: float) -> NDArray[np.float64]:
        """(n, 4): x, y, z and the value of the chosen cells' centres."""
        centres_m = self.origin_m + self.resolution_m * (np.argwhere(chosen)[:, ::-1] + 0.5)
        return np.column_stack([centres_m, np.full(len(centres_m), z_m), self.values[chosen]])

    @property
    def highest(self) -> float:
        return float(np.nanmax(self.values, initial=0.0))

    def percent_of(self, full: float) -> NDArray[np.int8]:
        """As the cells of nav_msgs/OccupancyGrid."""
        percent = np.rint(100 * self.values / (full or 1.0)).clip(0, 100)
        return np.nan_to_num(percent, nan=UNKNOWN).astype(np.int8)
