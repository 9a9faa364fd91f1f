"""What the robot must keep clear of: bounds, keep-out areas, all it has met, a map, teammates, the source."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.area import WHOLE_SITE
from plume_locator.core.mapping import LidarScan
from plume_locator.core.site import Site
from plume_locator.motion.steering import Pose
from swarm_fcm.compiled import compiled

Points = NDArray[np.float64]  # (n, 2), m

SCAN_REACH_M = 5.0
#: Odometry drifts, so what was seen long ago is no longer where we put it.
SCAN_MEMORY_S = 60.0
_CELL_M = 0.04
_SEEN_THROUGH_M = 0.1
_WIDEST_BEAM_GAP_RAD = math.radians(5)
_TRAIL_POINTS, _TRAIL_STEP_M = 400, 0.07  # short enough for odometry to hold
_FRONT_RAD = np.radians([-80, -50, -20, 20, 50, 80])
_TEAMMATE_LEEWAY_M = 0.06  # they move on while their poses travel
_RIM = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)
_PLACES_AT_ONCE = 48
_BOUNDS_GAP_M = 0.035  # as from a mapped wall, whose points lie 2.5 cm deep
_FAR_M = 0.35  # more clearance than this makes no difference


class Obstacles:
    """Points on the floor plan, in the search frame."""

    def __init__(self, robot_radius_m: float) -> None:
        self.robot_radius_m = float(robot_radius_m)
        #: Where the source probably stands: x, y and its radius.
        self.source_m: tuple[float, float, float] | None = None
        self._seen = np.empty((0, 3))  # x, y, time
        self._bumps: Points = np.empty((0, 2))
        self._cliffs: Points = np.empty((0, 2))
        self.teammates_m: Points = np.empty((0, 2))
        self._teammate_radius_m = self.robot_radius_m + _TEAMMATE_LEEWAY_M  # all are taken to be our size
        self._trail: deque[tuple[float, float]] = deque(maxlen=_TRAIL_POINTS)
        self.set_site(None)

    def set_site(self, site: Site | None) -> None:
        """Without one the robot may go nowhere."""
        self.has_bounds = site is not None
        self.low_m, self.high_m = site.bounds[:, :2] if site else np.zeros((2, 2))
        self._mapped = site.plan.wall_points_m() if site and site.plan else np.empty((0, 2))
        self.area = site.area if site else WHOLE_SITE
        self._mapped = np.vstack([self._mapped, self.area.keep_out_points_m(_CELL_M)])
        self._changed()

    def set_teammates(self, places_m: ArrayLike) -> None:
        """Where the other robots last were. One that falls silent stays."""
        self.teammates_m = np.asarray(places_m, dtype=float).reshape(-1, 2)
        self._changed()

    def add_scan(self, t_s: float, scan: LidarScan) -> None:
        """Remember what the beams hit and forget what they pass through.

        Only hits within a teammate's outline are left out, since that outline is avoided in their place.
        """
        scan = scan.without(self.teammates_m, self._teammate_radius_m)
        origin_m, bearings_rad, ranges_m, (nearest_m, furthest_m) = scan
        ranges_m = np.where(ranges_m == -np.inf, nearest_m, ranges_m)
        valid = (ranges_m >= nearest_m) & (ranges_m > 0)
        hit = valid & (ranges_m < min(furthest_m, SCAN_REACH_M))
        free_m = np.where(valid, np.minimum(ranges_m, furthest_m), 0.0)

        offsets_m = self._seen[:, :2] - origin_m
        distances_m = np.hypot(*offsets_m.T)
        free_there_m = _free_range(bearings_rad, free_m, np.arctan2(offsets_m[:, 1], offsets_m[:, 0]))
        gone = (distances_m > nearest_m) & (distances_m < free_there_m - _SEEN_THROUGH_M)
        gone |= self._seen[:, 2] < t_s - SCAN_MEMORY_S

        hits_m = origin_m + ranges_m[hit, None] * _directions(bearings_rad[hit])
        seen = np.vstack([np.column_stack([hits_m, np.full(len(hits_m), t_s)]), self._seen[~gone]])
        cells = np.floor(seen[:, :2] / _CELL_M).astype(np.int64)
        self._seen = seen[np.unique((cells[:, 0] << 32) + cells[:, 1], return_index=True)[1]]
        self._changed()

    def add_touch(self, pose: Pose, from_rad: float, to_rad: float, is_cliff: bool) -> None:
        """Something lies against this arc of the body."""
        bearings_rad = pose[2] + np.linspace(from_rad, to_rad, 5)
        arc_m = np.array(pose[:2]) + self.robot_radius_m * _directions(bearings_rad)
        if is_cliff:
            self._cliffs = np.vstack([self._cliffs, arc_m])
        else:
            self._bumps = np.vstack([self._bumps, arc_m])
        self._changed()

    def add_visit(self, pose: Pose) -> None:
        if not self._trail or math.dist(pose[:2], self._trail[-1]) > _TRAIL_STEP_M:
            self._trail.append((pose[0], pose[1]))

    def has_swept(self, pose: Pose, ahead_m: float) -> bool:
        """Whether the body has lately been over the floor just ahead, which is therefore bare."""
        front_m = pose[:2] + self.robot_radius_m * _directions(pose[2] + _FRONT_RAD)
        way_m = np.vstack([front_m + share * ahead_m * _directions(np.array(pose[2:])) for share in (0.4, 1)])
        distances_m = _distances(way_m, np.array(self._trail, float).reshape(-1, 2).T.copy(), 1.0)
        return bool(distances_m.max() <= self.robot_radius_m + 0.01)

    def forget_bumps(self) -> None:
        self._bumps = np.empty((0, 2))
        self._changed()

    def clearance_m(self, places_m: Points) -> NDArray[np.float64]:
        """The gap round the robot's body if it stood at each place. Negative where it would not fit."""
        distances_m = _distances(
            np.ascontiguousarray(places_m, float), self._points, self.robot_radius_m + _FAR_M
        )
        distances_m = np.minimum(distances_m, self.depth_m(places_m))
        if self.source_m is not None:
            to_source_m = np.hypot(*(places_m - self.source_m[:2]).T) - self.source_m[2]
            distances_m = np.minimum(distances_m, to_source_m)
        return distances_m - self.robot_radius_m

    def depth_m(self, places_m: Points) -> NDArray[np.float64]:
        """How far inside the bounds each place lies."""
        return np.minimum(places_m - self.low_m, self.high_m - places_m).min(axis=-1)

    def free_run_m(self, pose: Pose, gap_m: float) -> float:
        """How far the robot can drive straight on before it comes within `gap_m` of a thing or the bounds."""
        x, y, yaw = pose
        cos, sin = math.cos(yaw), math.sin(yaw)
        radius_m = self.robot_radius_m + gap_m
        run_m, margin_m = math.inf, self.robot_radius_m + min(gap_m, _BOUNDS_GAP_M)
        for at_m, heading, low_m, high_m in zip((x, y), (cos, sin), self.low_m, self.high_m, strict=True):
            if heading:
                edge_m = high_m - margin_m if heading > 0 else low_m + margin_m
                run_m = min(run_m, (edge_m - at_m) / heading)
        return max(0.0, _run(float(x), float(y), cos, sin, radius_m, float(run_m), self._points))

    def _changed(self) -> None:
        robots_m = (self.teammates_m[:, None] + self._teammate_radius_m * _RIM).reshape(-1, 2)
        self._points = np.vstack(
            [self._seen[:, :2], self._bumps, self._cliffs, self._mapped, robots_m]
        ).T.copy()


@compiled
def _distances(places: NDArray, points: NDArray, reach: float) -> NDArray:
    """From each place to the nearest of (2, n) points, up to `reach`. Places in a row lie close together."""
    squared = np.full(len(places), reach**2)
    for first in range(0, len(places), _PLACES_AT_ONCE):
        xs, ys = (
            places[first : first + _PLACES_AT_ONCE, 0].copy(),
            places[first : first + _PLACES_AT_ONCE, 1].copy(),
        )
        left, right, low, high = xs.min() - reach, xs.max() + reach, ys.min() - reach, ys.max() + reach
        out = squared[first:]
        for x, y in zip(points[0], points[1]):  # noqa: B905
            if (left < x) & (x < right) & (low < y) & (y < high):
                for i in range(len(xs)):
                    out[i] = min(out[i], (xs[i] - x) ** 2 + (ys[i] - y) ** 2)
    return np.sqrt(squared)


@compiled
def _run(x: float, y: float, cos: float, sin: float, radius: float, run: float, points: NDArray) -> float:
    for i in range(points.shape[1]):
        east, north = points[0, i] - x, points[1, i] - y
        ahead, aside = east * cos + north * sin, north * cos - east * sin
        if (ahead > 0) & (abs(aside) < radius):
            run = min(run, ahead - math.sqrt(radius**2 - aside**2))
    return run


def _directions(bearings_rad: NDArray) -> Points:
    return np.column_stack([np.cos(bearings_rad), np.sin(bearings_rad)])


def _free_range(bearings_rad: NDArray, free_m: NDArray, towards_rad: NDArray) -> NDArray[np.float64]:
    """How far both beams beside each direction got; zero outside the field of view."""
    bearings_rad = bearings_rad % math.tau
    order = np.argsort(bearings_rad)
    after = np.searchsorted(bearings_rad[order], towards_rad % math.tau)
    left, right = order[after % len(order)], order[after - 1]
    watched = (left != right) & ((bearings_rad[left] - bearings_rad[right]) % math.tau < _WIDEST_BEAM_GAP_RAD)
    return np.where(watched, np.minimum(free_m[left], free_m[right]), 0.0)
