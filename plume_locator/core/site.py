"""The place that is searched: its bounds and, where known, its floor plan."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError

ROOM_SIZE_M = (4.0, 15.0)  # lengths in the code suit sites of this size, and are scaled for others


class Site:
    def __init__(self, bounds: ArrayLike) -> None:
        #: The lower and the upper corner. The lower z is taken for the floor.
        self.bounds = _checked_bounds(bounds)
        size_m = float(np.max(self.bounds[1, :2] - self.bounds[0, :2]))
        #: The size of the site over that of a room.
        self.scale = size_m / float(np.clip(size_m, *ROOM_SIZE_M))

    def contains(self, point_m: NDArray) -> bool:
        return bool(np.all((self.bounds[0] <= point_m) & (point_m <= self.bounds[1])))


def _checked_bounds(bounds: ArrayLike) -> NDArray[np.float64]:
    """From any two opposite corners."""
    try:
        corners_m = np.sort(np.asarray(bounds, dtype=float).reshape(2, 3), axis=0)
        if np.isfinite(corners_m).all() and np.all(corners_m[1] > corners_m[0]):
            return corners_m
    except (TypeError, ValueError):
        pass
    raise InputError(f"bounds are {bounds!r}; give two (x, y, z) corners that differ in x, y and z")
