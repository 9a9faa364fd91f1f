"""The place that is searched: its bounds and, where known, its floor plan."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import distance_transform_edt

from plume_common.errors import InputError
from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.floor_plan import FINE_M, OCCUPIED, FloorPlan

ROOM_SIZE_M = (4.0, 15.0)  # lengths in the code suit sites of this size, and are scaled for others
PLAN_MARGIN_M = 1.0  # walls this far outside the bounds still matter
OUTER_WALL_M, SMALL_THING_M2 = 0.3, 0.1
MOST_FLOOR_CELLS = 250_000
ANY_WIND_TURN_RAD = (0.0, 0.25)  # an anemometer may be turned, or stand in a different draught
MARGIN_SHARE = 0.15  # of the sensors' span: the source may lie this far outside it


class Floor(NamedTuple):
    """A lattice over the bounds, indexed [x, y]."""

    low_m: NDArray[np.float64]  # where point [0, 0] lies
    cell_m: float
    clearance_m: NDArray[np.float64]  # to the nearest occupied place
    unknown: NDArray[np.bool_]

    def nearest(self, points_m: NDArray) -> NDArray[np.int64]:
        """The flat index of the lattice point nearest to each."""
        at = np.rint((points_m[..., :2] - self.low_m) / self.cell_m).astype(np.int64)
        return np.ravel_multi_index((at[..., 0], at[..., 1]), self.unknown.shape, mode="clip")

    def place_m(self, index: ArrayLike) -> NDArray[np.float64]:
        return self.low_m + self.cell_m * np.stack(np.divmod(index, self.unknown.shape[1]), axis=-1)

    def lattice_m(self) -> NDArray[np.float64]:
        """[x, y, axis]"""
        return self.low_m + self.cell_m * np.moveaxis(np.indices(self.unknown.shape), 0, -1)


class Site:
    """It never changes: a new plan makes a new site."""

    def __init__(
        self,
        bounds: ArrayLike,
        plan: FloorPlan | None = None,
        wind_turn_rad: tuple[float, float] = ANY_WIND_TURN_RAD,
        area: Area = WHOLE_SITE,
    ) -> None:
        #: What is to be searched. Gas may still come from the rest.
        self.area = area
        #: The mean and spread of the angle from the measured wind to where gas goes.
        self.wind_turn_rad = wind_turn_rad
        #: The lower and the upper corner. The lower z is taken for the floor.
        self.bounds = _checked_bounds(bounds)
        size_m = float(np.max(self.bounds[1, :2] - self.bounds[0, :2]))
        #: The size of the site over that of a room.
        self.scale = size_m / float(np.clip(size_m, *ROOM_SIZE_M))
        if plan is not None:
            plan = plan.cropped(self.bounds[0, :2] - PLAN_MARGIN_M, self.bounds[1, :2] + PLAN_MARGIN_M)
        self.plan = plan if plan is not None and plan.cells.size else None

    @cached_property
    def is_open(self) -> bool:
        """Nothing that would turn the air or the robot is known to stand within the bounds."""
        if self.plan is None:
            return True
        inner = self.plan.cropped(self.bounds[0, :2] + OUTER_WALL_M, self.bounds[1, :2] - OUTER_WALL_M)
        return bool(np.sum(inner.cells == OCCUPIED) * inner.resolution_m**2 < SMALL_THING_M2)

    @cached_property
    def coarse_plan(self) -> FloorPlan | None:
        """In which walls look alike, whoever mapped them and however finely."""
        return self.plan and self.plan.resampled(2 * FINE_M)

    @cached_property
    def floor(self) -> Floor:
        low_m, size_m = self.bounds[0, :2], np.ptp(self.bounds, axis=0)[:2]
        fine_m = min(max(FINE_M, math.sqrt(size_m.prod() / MOST_FLOOR_CELLS) / 2), size_m.max() / 40)
        fine_m = fine_m if self.plan else max(fine_m, size_m.max() / 240)
        shape, rim = np.ceil(size_m / fine_m).astype(int), 6
        inside = np.s_[rim:-rim:2, rim:-rim:2]
        occupied = unknown = np.zeros(shape + 2 * rim)
        if self.plan is not None:
            occupied, unknown = self.plan.shares(low_m - rim * fine_m, fine_m, shape + 2 * rim)
        free = occupied < 1e-3
        clearance_m = np.full(free.shape, 1e3) if free.all() else distance_transform_edt(free) * fine_m
        return Floor(low_m + fine_m / 2, 2 * fine_m, clearance_m[inside].copy(), unknown[inside] > 0.5)

    @cached_property
    def area_depth_m(self) -> NDArray[np.float64]:
        """How far inside the area each point of `floor` lies."""
        return self.area.depth_m(self.floor.lattice_m())

    @cached_property
    def keep_out_gap_m(self) -> NDArray[np.float64]:
        """Of each point of `floor`."""
        return self.area.keep_out_gap_m(self.floor.lattice_m())

    def contains(self, point_m: NDArray) -> bool:
        """Within the bounds and the area."""
        is_in_bounds = np.all((self.bounds[0] <= point_m) & (point_m <= self.bounds[1]))
        return bool(is_in_bounds and self.area.contains(point_m))


def bounds_around(positions_m: NDArray) -> NDArray[np.float64]:
    low_m, high_m = positions_m.min(axis=0), positions_m.max(axis=0)
    span_m = float(np.max(high_m - low_m))
    if span_m < 1e-6:
        raise InputError("every reading has the same position; a source needs readings from several places")
    margin_m = MARGIN_SHARE * span_m
    headroom_m = min(margin_m, max(high_m[2] - min(low_m[2], 0.0), 0.5)) / 2
    # z = 0 is the floor, unless heights are counted from somewhere else.
    floor_m = 0.0 if 0 <= low_m[2] <= span_m else low_m[2] - headroom_m
    ceiling_m = max(high_m[2] + headroom_m, floor_m + 2.5 * (low_m[2] - floor_m))  # room above a level flight
    return np.array([[*(low_m[:2] - margin_m), floor_m], [*(high_m[:2] + margin_m), ceiling_m]])


def _checked_bounds(bounds: ArrayLike) -> NDArray[np.float64]:
    """From any two opposite corners."""
    try:
        corners_m = np.sort(np.asarray(bounds, dtype=float).reshape(2, 3), axis=0)
        if np.isfinite(corners_m).all() and np.all(corners_m[1] > corners_m[0]):
            return corners_m
    except (TypeError, ValueError):
        pass
    raise InputError(f"bounds are {bounds!r}; give two (x, y, z) corners that differ in x, y and z")
