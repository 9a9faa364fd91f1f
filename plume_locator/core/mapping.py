"""The floor plan as far as a lidar has seen it. It trusts the poses, so it drifts as they do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from plume_locator.core.floor_plan import FINE_M, OCCUPIED, FloorPlan
from plume_locator.core.site import PLAN_MARGIN_M, Site
from swarm_fcm.compiled import compiled

MOST_CELLS = 2_000_000
TRUSTED_RANGE_M = 8.0
FREE_STANDING_M, LARGEST_THING_M = 0.1, 0.7
_HIT, _MISS, _SUREST = 4, -1, 12  # a person who walks on leaves the plan within a few seconds


class LidarScan(NamedTuple):
    """In the search frame. Ranges follow REP 117: +inf met nothing in reach, and NaN says nothing."""

    origin_m: tuple[float, float]
    bearings_rad: NDArray
    ranges_m: NDArray
    limits_m: tuple[float, float]

    def without(self, centres_m: ArrayLike, radius_m: float) -> "LidarScan":
        """With NaN for the beams that end this near one of the centres."""
        ranges_m, cos, sin = self.ranges_m, np.cos(self.bearings_rad), np.sin(self.bearings_rad)
        for east_m, north_m in np.subtract(centres_m, self.origin_m):
            with np.errstate(invalid="ignore"):
                off_m = np.hypot(ranges_m * cos - east_m, ranges_m * sin - north_m)
            ranges_m = np.where(off_m < radius_m, np.nan, ranges_m)
        return self._replace(ranges_m=ranges_m)


class SeenMap:
    def __init__(self, site: Site) -> None:
        self._origin_m = site.bounds[0, :2] - PLAN_MARGIN_M
        size_m = site.bounds[1, :2] + PLAN_MARGIN_M - self._origin_m
        self._cell_m = max(FINE_M, math.sqrt(size_m.prod() / MOST_CELLS))
        self._votes = np.zeros(np.ceil(size_m[::-1] / self._cell_m).astype(int), np.int8)

    def add_scan(self, scan: LidarScan) -> None:
        valid = (scan.ranges_m >= scan.limits_m[0]) & (scan.ranges_m > 0)
        x, y = np.subtract(scan.origin_m, self._origin_m) / self._cell_m
        ranges = scan.ranges_m[valid].astype(float) / self._cell_m
        reach = min(scan.limits_m[1], TRUSTED_RANGE_M) / self._cell_m
        _vote(self._votes, x, y, scan.bearings_rad[valid].astype(float), ranges, reach)

    def plan(self) -> FloorPlan:
        return FloorPlan.of(self._votes > 0, self._votes == 0, self._cell_m, self._origin_m)


def merged(plans: Sequence[FloorPlan]) -> FloorPlan:
    """What several lidars have seen of one site: occupied wins over free, and free over unknown."""
    newest = plans[-1]
    cells = np.max([plan.cells for plan in plans if plan.layout == newest.layout], axis=0)
    return FloorPlan(cells, newest.resolution_m, newest.origin_m)


def with_loose_things(mapped: FloorPlan, seen: FloorPlan) -> FloorPlan:
    """Adds small things on the map's free floor: they are in the way, and the gas may come from one.

    Larger ones may be the map's own walls, seen from a pose that has drifted.
    """
    occupied, unknown = mapped.shares(seen.origin_m, seen.resolution_m, seen.cells.shape[::-1])
    walls, hits = occupied.T > 1e-3, seen.cells == OCCUPIED
    by_walls = ndimage.maximum_filter(walls, 1 + 2 * round(FREE_STANDING_M / seen.resolution_m))
    pieces, _ = ndimage.label(hits, np.ones((3, 3)))
    sizes = [max(part.stop - part.start for part in box) for box in ndimage.find_objects(pieces)]
    is_loose = np.r_[False, np.multiply(sizes, seen.resolution_m) <= LARGEST_THING_M]
    is_loose[pieces[by_walls | (unknown.T > 0.5)]] = False
    if not is_loose.any():
        return mapped
    return FloorPlan.of(walls | is_loose[pieces], unknown.T > 0.5, seen.resolution_m, seen.origin_m)


@compiled
def _vote(votes: NDArray, x: float, y: float, bearings_rad: NDArray, ranges: NDArray, reach: float) -> None:
    """Lengths count in cells. Hits come last, so that beams which graze a wall do not wear it away."""
    for hits in (False, True):
        for beam in range(len(ranges)):
            cos, sin = math.cos(bearings_rad[beam]), math.sin(bearings_rad[beam])
            for step in range(int(ranges[beam] < reach) if hits else int(min(ranges[beam] - 1, reach))):
                along = ranges[beam] + 0.4 if hits else step
                row, column = math.floor(y + along * sin), math.floor(x + along * cos)
                if 0 <= row < votes.shape[0] and 0 <= column < votes.shape[1]:
                    vote = (
                        min(max(votes[row, column], 0) + _HIT, _SUREST)
                        if hits
                        else votes[row, column] + _MISS
                    )
                    votes[row, column] = vote if vote > 0 else -1
