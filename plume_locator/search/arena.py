"""Where the platform may go."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FINE_M
from plume_locator.core.site import Site
from plume_locator.search.teammates import Teammates

WALL_GAP_M = 0.3
FLOOR_GAP_M = 0.15  # for a flyer, also from the ceiling
MAX_GAP_SHARES = (0.1, 0.1, 0.06)  # of each side, in a small space
MAX_AVOIDED = 256
EDGE_GAP_M = 0.2  # waypoints lie this far inside the area, so that a robot that has arrived is in it
STOPPING_GAP_M = 0.115  # round the body. A little wider than the follower's, so that it agrees with the plan
CLOSE_GAP_M = 0.075  # to the middle of a mapped wall's outermost 5 cm
_STEP_M = 0.04


class Arena:
    def __init__(self, site: Site, sensor_heights: Sequence[float] | None, radius_m: float = 0.18) -> None:
        self._radius_m = radius_m
        self.sensor_heights_m = None if sensor_heights is None else _checked_heights(sensor_heights)
        self.flying = sensor_heights is None
        self.bounds = site.bounds
        self.set_site(site)
        self.teammates = Teammates()
        self._avoided: deque[tuple[float, ...]] = deque(maxlen=MAX_AVOIDED)
        if site.area:
            self._check_room()

    def set_site(self, site: Site) -> None:
        self.site, hugs_walls = site, not (self.flying or site.is_open)
        #: Round the body. A leak on a wall shows only from very near.
        self.closest_gap_m = CLOSE_GAP_M if hugs_walls else STOPPING_GAP_M
        side_m = min(WALL_GAP_M, self._radius_m + CLOSE_GAP_M - FINE_M / 2) if hugs_walls else WALL_GAP_M
        size_m = self.bounds[1] - self.bounds[0]
        gap_m = np.minimum([side_m, side_m, FLOOR_GAP_M * self.flying], size_m * MAX_GAP_SHARES)
        self._inner_m = self.bounds + np.array([gap_m, -gap_m])
        #: The box that waypoints stay in, once the robot has reached the area.
        self.low_m, self.high_m = self._inner_m.copy()
        if polygon := site.area.polygon:
            extent_m = np.sort(polygon, axis=0)[[0, -1]] + [[EDGE_GAP_M], [-EDGE_GAP_M]]
            self.low_m[:2], self.high_m[:2] = extent_m.clip(*self._inner_m[:, :2])

    def avoid(self, point_m: ArrayLike, radius_m: float) -> None:
        self._avoided.append((*np.asarray(point_m, dtype=float), radius_m))

    def allows(self, points_m: NDArray) -> NDArray[np.bool_]:
        """For each of (n, 3) points, whether it is in the area, clear of walls and places to avoid."""
        avoided = np.array(self._avoided).reshape(-1, 4)
        axes = 3 if self.flying else 2
        distances_m = np.linalg.norm(points_m[:, None, :axes] - avoided[:, :axes], axis=2)
        clear = np.all(distances_m > avoided[:, 3], axis=1) & self.suits_area(points_m)
        if self.site.plan is None:
            return clear
        return clear & (self.site.floor.clearance_m.flat[self.site.floor.nearest(points_m)] >= WALL_GAP_M)

    def suits_area(self, points_m: NDArray) -> NDArray[np.bool_]:
        """Whether each point is well inside the area, and the robot's body there clear of keep-out areas."""
        area, berth_m = self.site.area, self._radius_m + STOPPING_GAP_M
        return (area.depth_m(points_m) >= EDGE_GAP_M) & (area.keep_out_gap_m(points_m) >= berth_m)

    def is_direct(self, robot_m: NDArray, target_m: NDArray) -> bool:
        """Whether the straight leg stays in the area and out of the keep-out areas."""
        if not self.site.area:
            return True
        is_inside = self.site.area.contains(_line_m(robot_m, target_m)).all()
        return bool(is_inside) and self.short_of_keep_out(robot_m, target_m) is target_m

    def short_of_keep_out(self, robot_m: NDArray, target_m: NDArray) -> NDArray[np.float64]:
        """As much of a straight leg as keeps out: `target_m` itself if all of it does."""
        if not self.site.area.keep_out:
            return target_m
        line_m = _line_m(robot_m, target_m)
        gaps_m = self.site.area.keep_out_gap_m(line_m)
        clear = gaps_m >= min(self._radius_m + STOPPING_GAP_M / 4, gaps_m[0]) - 1e-9
        return target_m if clear.all() else line_m[np.argmin(clear) - 1]

    def lattice_depth_m(self, xs_m: NDArray, ys_m: NDArray) -> NDArray[np.float64]:
        """For each [x, y], how far it is inside the margin that waypoints keep from the bounds."""
        low_m, high_m = self._inner_m
        depths_m = (np.minimum(at_m - low_m[a], high_m[a] - at_m) for a, at_m in enumerate((xs_m, ys_m)))
        return np.minimum.outer(*depths_m)

    def lattice_avoided(self, xs_m: NDArray, ys_m: NDArray) -> NDArray[np.bool_]:
        """For each [x, y], whether it is near a place to avoid, at any height."""
        avoided = np.zeros((len(xs_m), len(ys_m)), bool)
        for x_m, y_m, _, radius_m in self._avoided:
            near = np.flatnonzero(np.abs(xs_m - x_m) <= radius_m)
            avoided[near] |= (xs_m[near, None] - x_m) ** 2 + (ys_m - y_m) ** 2 <= radius_m**2
        return avoided

    def reachable(self, points_m: ArrayLike, robot_m: NDArray) -> NDArray[np.float64]:
        """The nearest points that the platform can go to. A ground robot keeps its height."""
        points_m = np.clip(points_m, self.low_m, self.high_m)
        if not self.flying:
            points_m[..., 2] = robot_m[2]
        return points_m

    def _check_room(self) -> None:
        site, lattice_m = self.site, self.site.floor.lattice_m()
        in_bounds = self.lattice_depth_m(lattice_m[:, 0, 0], lattice_m[0, :, 1]) >= 0
        if not (in_bounds & (site.area_depth_m >= 0)).any():
            raise InputError("the area has no floor within the bounds; give it in metres, in their frame")
        if not (in_bounds & (site.area_depth_m >= EDGE_GAP_M)).any():
            raise InputError(f"the area is too narrow to search; make it over {2 * EDGE_GAP_M:g} m wide")
        if not (in_bounds & self.suits_area(lattice_m)).any():
            raise InputError("the keep-out areas leave the robot no room in the area")


def _line_m(from_m: NDArray, to_m: NDArray) -> NDArray[np.float64]:
    return np.linspace(from_m, to_m, 2 + int(math.dist(from_m, to_m) / _STEP_M))


def _checked_heights(sensor_heights: Sequence[float]) -> NDArray[np.float64]:
    try:
        heights_m = np.asarray(sensor_heights, dtype=float).ravel()
        if len(heights_m) and np.isfinite(heights_m).all():
            return heights_m
    except (TypeError, ValueError):
        pass
    raise InputError(f"sensor_heights is {sensor_heights!r}; give one height in m per sensor, or None to fly")
