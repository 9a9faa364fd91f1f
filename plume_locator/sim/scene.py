"""A building as a 3D grid, with its steady air flow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.conventions import Bounds
from plume_locator.core.estimate import as_point
from plume_locator.core.floor_plan import FloorPlan

ROBOT_HEIGHTS_M = (0.1, 1.0)  # whatever is solid between these is in a ground robot's way


@dataclass(frozen=True, eq=False)
class Scene:
    """Arrays are indexed [x, y, z]. Gas that leaves the grid is stopped as by a wall."""

    origin_m: NDArray[np.float64]  # the low corner
    cell_m: float
    free: NDArray[np.bool_]  # air
    outlet: NDArray[np.bool_]  # gas that enters is gone
    wind_m_s: NDArray[np.float32]  # (..., 3), at the cells' centres
    plan: FloorPlan

    @classmethod
    def of(
        cls, origin_m: NDArray, cell_m: float, free: NDArray, outlet: NDArray, wind_m_s: NDArray
    ) -> "Scene":
        """With the floor plan that a robot would map."""
        levels = np.flatnonzero(free.any(axis=(0, 1)))
        heights_m = (np.arange(free.shape[2]) - levels[0] + 0.5) * cell_m
        low_m, high_m = ROBOT_HEIGHTS_M
        in_the_way = (min(low_m, heights_m[levels[-1]]) <= heights_m) & (heights_m <= max(high_m, 2 * cell_m))
        in_the_way[levels[-1] + 1 :] = False
        plan = FloorPlan.of(np.logical_not(free[:, :, in_the_way].all(axis=2)).T, False, cell_m, origin_m[:2])
        free, outlet = np.ascontiguousarray(free, bool), np.ascontiguousarray(outlet, bool)
        wind_m_s = np.ascontiguousarray(wind_m_s, np.float32)
        return cls(np.array(origin_m, dtype=float), float(cell_m), free, outlet, wind_m_s, plan)

    @cached_property
    def bounds(self) -> Bounds:
        """The box round all the air."""
        used = [np.flatnonzero(self.free.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        low_m, high_m = (
            self.origin_m + self.cell_m * np.array([(cells[0], cells[-1] + 1) for cells in used]).T
        )
        return as_point(low_m.round(9)), as_point(high_m.round(9))

    def is_free(self, points_m: NDArray) -> NDArray[np.bool_]:
        cells = np.floor((points_m - self.origin_m) / self.cell_m).astype(np.int64)
        inside = ((cells >= 0) & (cells < self.free.shape)).all(axis=-1)
        return inside & self.free[tuple(np.moveaxis(cells * inside[..., None], -1, 0))]
