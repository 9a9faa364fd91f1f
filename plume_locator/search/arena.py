"""Where the platform may go."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_locator.core.site import Site
from plume_locator.search.teammates import Teammates

WALL_GAP_M = 0.3
FLOOR_GAP_M = 0.15  # for a flyer, also from the ceiling
MAX_GAP_SHARES = (0.1, 0.1, 0.06)  # of each side, in a small space
MAX_AVOIDED = 256


class Arena:
    def __init__(self, site: Site, sensor_heights: Sequence[float] | None) -> None:
        self.site, self.bounds = site, site.bounds
        self.sensor_heights_m = None if sensor_heights is None else _checked_heights(sensor_heights)
        self.flying = sensor_heights is None
        size_m = self.bounds[1] - self.bounds[0]
        gap_m = np.minimum([WALL_GAP_M, WALL_GAP_M, FLOOR_GAP_M * self.flying], size_m * MAX_GAP_SHARES)
        #: The box that waypoints stay in.
        self.low_m, self.high_m = self.bounds[0] + gap_m, self.bounds[1] - gap_m
        self.teammates = Teammates()
        self._avoided: deque[tuple[float, ...]] = deque(maxlen=MAX_AVOIDED)

    def avoid(self, point_m: ArrayLike, radius_m: float) -> None:
        self._avoided.append((*np.asarray(point_m, dtype=float), radius_m))

    def allows(self, points_m: NDArray) -> NDArray[np.bool_]:
        """For each of (n, 3) points, whether it is clear of walls and of the places to avoid."""
        avoided = np.array(self._avoided).reshape(-1, 4)
        axes = 3 if self.flying else 2
        distances_m = np.linalg.norm(points_m[:, None, :axes] - avoided[:, :axes], axis=2)
        clear = np.all(distances_m > avoided[:, 3], axis=1)
        if self.site.plan is None:
            return clear
        return clear & (self.site.floor.clearance_m.flat[self.site.floor.nearest(points_m)] >= WALL_GAP_M)

    def allows_lattice(self, xs_m: NDArray, ys_m: NDArray) -> NDArray[np.bool_]:
        """For each [x, y], whether it is in the box and, at any height, clear of the places to avoid."""
        allowed = np.outer(
            *((self.low_m[a] <= at_m) & (at_m <= self.high_m[a]) for a, at_m in enumerate((xs_m, ys_m)))
        )
        for x_m, y_m, _, radius_m in self._avoided:
            near = np.flatnonzero(np.abs(xs_m - x_m) <= radius_m)
            allowed[near] &= (xs_m[near, None] - x_m) ** 2 + (ys_m - y_m) ** 2 > radius_m**2
        return allowed

    def reachable(self, points_m: ArrayLike, robot_m: NDArray) -> NDArray[np.float64]:
        """The nearest points that the platform can go to. A ground robot keeps its height."""
        points_m = np.clip(points_m, self.low_m, self.high_m)
        if not self.flying:
            points_m[..., 2] = robot_m[2]
        return points_m


def _checked_heights(sensor_heights: Sequence[float]) -> NDArray[np.float64]:
    try:
        heights_m = np.asarray(sensor_heights, dtype=float).ravel()
        if len(heights_m) and np.isfinite(heights_m).all():
            return heights_m
    except (TypeError, ValueError):
        pass
    raise InputError(f"sensor_heights is {sensor_heights!r}; give one height in m per sensor, or None to fly")
