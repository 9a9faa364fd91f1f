"""A floor plan, laid out as nav_msgs/OccupancyGrid has it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
OCCUPIED_FROM = 65  # Nav2's threshold
MAX_CELLS = 200_000_000
FINE_M = 0.05  # finer detail matters to nobody


@dataclass(frozen=True, eq=False)
class FloorPlan:
    cells: NDArray[np.int8]  # [row, column], with rows along y; FREE, OCCUPIED or UNKNOWN
    resolution_m: float
    origin_m: tuple[float, float]  # the low corner

    @classmethod
    def checked(cls, cells: ArrayLike, resolution_m: float, origin_m: ArrayLike) -> "FloorPlan":
        """From occupancies of 0 to 100, or -1. True counts as occupied."""
        try:
            values, size_m = np.asarray(cells), float(resolution_m)
            x_m, y_m = np.asarray(origin_m, dtype=float).tolist()
            usable = values.ndim == 2 and values.size and values.dtype.kind in "biuf"
            if not (usable and 1e-3 <= size_m <= 10 and math.isfinite(x_m + y_m)):
                raise ValueError
        except (TypeError, ValueError):
            raise InputError(
                "a map is a 2D array of numbers, a cell size of 0.001 to 10 m, and its low corner (x, y)"
            ) from None
        if values.size > MAX_CELLS:
            raise InputError(f"the map has {values.size:,} cells; crop or coarsen it to {MAX_CELLS:,}")
        if values.dtype == bool:
            values = values * np.int8(OCCUPIED)
        elif values.dtype == np.uint8:
            values = values.view(np.int8)  # a message's bytes, in which 255 is -1
        if (values < UNKNOWN).any() or (values > OCCUPIED).any() or 0 < values.max() <= 1:
            raise InputError("a map's cells run from 0 (free) to 100 (occupied), with -1 for unknown")
        return cls.of(values >= OCCUPIED_FROM, ~(values >= 0), size_m, (x_m, y_m))

    @classmethod
    def of(
        cls, occupied: NDArray, unknown: NDArray | bool, resolution_m: float, origin_m: ArrayLike
    ) -> "FloorPlan":
        x_m, y_m = np.asarray(origin_m, dtype=float).tolist()
        cells = np.where(occupied, np.int8(OCCUPIED), np.where(unknown, np.int8(UNKNOWN), np.int8(FREE)))
        return cls(cells, float(resolution_m), (x_m, y_m))

    @property
    def layout(self) -> tuple:
        """Plans with the same one have the same cells."""
        return self.cells.shape, self.resolution_m, self.origin_m

    @property
    def high_m(self) -> NDArray[np.float64]:
        return np.add(self.origin_m, self.resolution_m * np.array(self.cells.shape[::-1]))

    def cropped(self, low_m: NDArray, high_m: NDArray) -> "FloorPlan":
        """The whole cells that cover this box. None are left if it misses the plan."""
        first = np.floor((low_m - self.origin_m) / self.resolution_m).astype(int).clip(min=0)
        end = np.ceil((high_m - self.origin_m) / self.resolution_m).astype(int).clip(min=0)
        x_m, y_m = (self.origin_m + first * self.resolution_m).tolist()
        return FloorPlan(self.cells[first[1] : end[1], first[0] : end[0]], self.resolution_m, (x_m, y_m))

    def resampled(self, cell_m: float) -> "FloorPlan":
        """A cell is occupied if any part of it is, so that no wall is lost."""
        if math.isclose(cell_m, self.resolution_m, rel_tol=1e-6):
            return self
        shape = np.ceil((self.high_m - self.origin_m) / cell_m - 1e-6).astype(int)
        occupied, unknown = self.shares(self.origin_m, cell_m, shape)
        return FloorPlan.of(occupied.T > 1e-3, unknown.T > 0.5, cell_m, self.origin_m)

    def shares(self, low_m: ArrayLike, cell_m: float, shape: ArrayLike) -> NDArray[np.float64]:
        """[occupied or unknown, x, y]: of each cell of another grid. Off the plan, all is unknown."""
        sums = self._sums
        for axis, start_m, count in zip(
            (1, 2), np.subtract(low_m, self.origin_m), np.asarray(shape), strict=True
        ):
            edges = ((start_m + cell_m * np.arange(count + 1)) / self.resolution_m).clip(
                0, sums.shape[axis] - 1
            )
            below = edges.astype(int)
            above = np.minimum(below + 1, sums.shape[axis] - 1)
            part = (edges - below).reshape((-1, 1) if axis == 1 else -1)
            sums = np.diff(sums.take(below, axis) * (1 - part) + sums.take(above, axis) * part, axis=axis)
        occupied, known = sums * (self.resolution_m / cell_m) ** 2
        return np.stack([occupied, 1 - known])

    def wall_points_m(self) -> NDArray[np.float64]:
        """(n, 2): closely spaced points along the surface of everything that is occupied."""
        fine = self.resampled(max(FINE_M, self.resolution_m / 4))
        solid = np.pad(fine.cells == OCCUPIED, 1)
        buried = solid[2:, 1:-1] & solid[:-2, 1:-1] & solid[1:-1, 2:] & solid[1:-1, :-2]
        return self.origin_m + fine.resolution_m * (np.argwhere(solid[1:-1, 1:-1] & ~buried)[:, ::-1] + 0.5)

    @cached_property
    def _sums(self) -> NDArray[np.int32]:
        """Of the occupied and of the known cells below each corner."""
        sums = np.zeros((2, self.cells.shape[1] + 1, self.cells.shape[0] + 1), np.int32)
        sums[0, 1:, 1:], sums[1, 1:, 1:] = self.cells.T == OCCUPIED, self.cells.T != UNKNOWN
        return sums.cumsum(axis=1, dtype=np.int32).cumsum(axis=2, dtype=np.int32)
