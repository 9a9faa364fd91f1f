"""Where the robot can get to on the floor plan, and by which way."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from plume_locator.core.walking import NARROWEST_GAP_M, is_escape, path_to, walk
from plume_locator.search.arena import EDGE_GAP_M, STOPPING_GAP_M, Arena
from plume_locator.search.lines import clear_share, edged_towards
from plume_locator.search.roster import towards

EASY_GAP_M = 0.22  # round the body
TIGHT_COST, UNKNOWN_COST, BLOCKED_COST, RESERVED_COST = 3.0, 0.2, 6.0, 2.0  # metres more for each metre
OUTSIDE_FACTOR = 500.0  # on all that, so that a way leaves the area only where it must
SHORTEST_LEG_M = 0.45


class Ways:
    """From where the robot is now. Unknown floor is taken to be open until it is seen."""

    def __init__(self, arena: Arena, robot_m: NDArray, radius_m: float, depth_m: float = EDGE_GAP_M) -> None:
        """Stops lie at least `depth_m` inside the area. If that is negative, legs may leave it too."""
        site = arena.site
        self.floor = floor = site.floor
        self._robot_m, self._longest_m = robot_m[:2], arena.teammates.longest_leg_m
        xs_m, ys_m = (
            floor.low_m[axis] + floor.cell_m * np.arange(floor.unknown.shape[axis]) for axis in (0, 1)
        )
        # A leg passes between the points of a coarse lattice.
        keep_out_m = site.keep_out_gap_m - max(0.75 * floor.cell_m - STOPPING_GAP_M / 2, 0.0)
        gap_m = np.minimum(floor.clearance_m, keep_out_m) - radius_m
        start = int(floor.nearest(robot_m))
        escaping = is_escape(
            gap_m, np.hypot(xs_m[:, None] - robot_m[0], ys_m - robot_m[1]), gap_m.flat[start]
        )
        passable = (gap_m >= NARROWEST_GAP_M) & (keep_out_m >= radius_m + STOPPING_GAP_M) | escaping
        per_m = 1 + TIGHT_COST * (1 - gap_m / EASY_GAP_M).clip(0, 1) ** 2 + UNKNOWN_COST * floor.unknown
        inside_m, avoided = arena.lattice_depth_m(xs_m, ys_m), arena.lattice_avoided(xs_m, ys_m)
        blocked = avoided | (inside_m < 0)
        self._outside = site.area_depth_m < 0
        per_m += BLOCKED_COST * blocked
        per_m *= OUTSIDE_FACTOR ** (self._outside - float(self._outside.flat[start]))  # 1 where the robot is
        #: Clear of what teammates have reserved.
        self._free = np.ones_like(passable)
        if arena.teammates.legs_m():
            lattice_m = floor.lattice_m()
            self._free = arena.teammates.allow(lattice_m, robot_m)
            # A way may lead on behind a robot that is driving; only its first leg may not.
            passable &= arena.teammates.allow(lattice_m, robot_m, lasting=True)
            per_m += RESERVED_COST * ~self._free
        #: Of the way to each point, by flat index.
        self.costs_m, self.previous = walk(np.where(passable, per_m * floor.cell_m, np.inf), start)
        is_allowed = (keep_out_m >= radius_m + STOPPING_GAP_M) & ~avoided & self._free
        self._may_stop = is_allowed & (site.area_depth_m >= depth_m)
        #: The points where a waypoint may lie.
        self.stops = self._may_stop & (gap_m >= STOPPING_GAP_M) & ~blocked
        self.stops &= np.isfinite(self.costs_m).reshape(gap_m.shape)
        self.stops.flat[start] |= not self.stops.any()
        #: Where a straight leg may pass if the gap allows; and that gap, to the walls and the bounds.
        self.open = is_allowed | (escaping & (avoided <= avoided.flat[start]) & self._free)
        self.open &= site.area_depth_m >= min(depth_m, 0)
        self.gaps_m = np.minimum(floor.clearance_m - radius_m, inside_m + arena.closest_gap_m)
        nearest = distance_transform_edt(~self.stops, return_distances=False, return_indices=True)
        #: The flat index of the stop that is nearest to each point.
        self.nearest_stop = nearest[0] * gap_m.shape[1] + nearest[1]
        room_m = np.where(self._may_stop, self.gaps_m, -1e3)
        #: [x, y, axis]: as near to each point as the robot may get, between the points.
        self.ends = edged_towards(self.nearest_stop, room_m, arena.closest_gap_m)

    def stop_near_m(self, target_m: NDArray) -> NDArray[np.float64]:
        return self.floor.place_m(self.nearest_stop.flat[self.floor.nearest(target_m)])

    def end_near(self, target_m: NDArray) -> NDArray[np.float64]:
        """Of `ends`, and so in points of the lattice."""
        return self.ends.reshape(-1, 2)[self.floor.nearest(target_m)]

    def cheapest_stop_m(self) -> NDArray[np.float64]:
        return self.floor.place_m(np.argmin(np.where(self.stops.ravel(), self.costs_m, np.inf)))

    def leaves_area(self, target_m: NDArray) -> bool:
        return bool(self._outside.flat[self.cells_towards(target_m)].any())

    def cells_towards(self, target_m: NDArray) -> NDArray[np.int64]:
        return np.array(path_to(int(self.nearest_stop.flat[self.floor.nearest(target_m)]), self.previous))

    def first_leg(self, target_m: NDArray, longest_m: float) -> NDArray[np.float64]:
        """The x and y of a waypoint on the way to the target: in plain sight, if there is room for that.

        It stops short of the teammates, and is the robot's own place if it must wait for one.
        """
        floor = self.floor
        end_m = floor.low_m + floor.cell_m * self.end_near(target_m)
        leg_end_m = towards(self._robot_m, end_m, longest_m)
        if self._is_in_sight(end_m) and self._may_stop.flat[floor.nearest(leg_end_m)]:
            return towards(self._robot_m, leg_end_m, self._longest_m)
        path = self.cells_towards(target_m)
        path = path[np.logical_and.accumulate(self._free.flat[path])]
        if not self.stops.flat[path].any():
            return self._robot_m
        places_m = floor.place_m(path[self.stops.flat[path]])
        distances_m = np.linalg.norm(places_m - self._robot_m, axis=1)
        far_enough = distances_m >= min(SHORTEST_LEG_M, distances_m[-1])
        in_sight = np.flatnonzero(far_enough & (distances_m <= longest_m))
        in_sight = in_sight[[self._is_in_sight(place_m) for place_m in places_m[in_sight]]]
        end_m = places_m[in_sight[-1] if len(in_sight) else np.argmax(far_enough)]
        return towards(self._robot_m, end_m, self._longest_m)

    def _is_in_sight(self, place_m: NDArray) -> bool:
        ends = (np.array([self._robot_m, place_m]) - self.floor.low_m) / self.floor.cell_m
        return clear_share(self.open, self.gaps_m, *ends.ravel()) == 1
