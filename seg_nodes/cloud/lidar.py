"""Recognises one sweep of a spinning lidar, in any order and pose, and links neighbouring returns."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import tangents
from seg_nodes.cloud.sampling import Level, inverse, line_directions, probe

#: The columns of `Sweep.links`, after the point itself.
BEFORE, AFTER, BELOW, ABOVE = range(1, 5)
_LEAST_POINTS, _FIT_POINTS, _FIT_STEPS = 500, 1500, 25
_PAIRED_NEIGHBOUR = 4
_START_HEIGHTS = (0.25, -0.25)  # in usual distances from the middle
_BIN_RAD = np.radians(0.04)
_LEAST_RINGS, _LEAST_SHARE_IN_RINGS, _MAX_SHARE_OF_BINS = 4, 0.9, 0.4
_REACH = 2.5  # in steps along a ring, so that one return may be missing
_CLOSE_LINKS = 6
_LEAST_NOISE = 5e-4  # of the usual range


class Sweep(NamedTuple):
    #: With the sensor at the origin, and z its axis.
    points: np.ndarray
    #: The point, its four neighbours in the sweep, then a few close by. It stands in for any that it lacks.
    links: np.ndarray
    #: The deviation of a range.
    noise: float


def find_sweep(level: Level, origin: np.ndarray) -> Sweep | None:
    """None unless the points keep to cones round one axis. The sensor is sought at `origin` first."""
    if len(level.points) < _LEAST_POINTS:
        return None
    rows = probe(inverse(level.ranks), _FIT_POINTS)
    directions = line_directions(level, rows)
    rows = rows[directions.any(axis=1)]
    if not len(rows):
        return None
    pairs = level.points[level.neighbours[rows][:, [0, _PAIRED_NEIGHBOUR]].T]
    rough_axis = np.linalg.eigh(directions.T @ directions)[1][:, 0]
    middle = np.median(probe(level.points), axis=0)
    radius = np.median(np.linalg.norm(probe(level.points) - middle, axis=1))
    for start in (origin, *(middle + height * radius * rough_axis for height in _START_HEIGHTS)):
        with np.errstate(all="ignore"):
            sensor, axis = _fitted_sensor(pairs, start, rough_axis)
            points = (level.points - sensor) @ np.array([*tangents(tuple(axis)), axis]).T
        if np.isfinite(points).all() and (rings := _ring_numbers(points)) is not None:
            links = _links(points, rings, level.neighbours[:, 1 : 1 + _CLOSE_LINKS])
            ranges = np.linalg.norm(points, axis=1)
            bends = np.abs(ranges[links[:, BEFORE]] - 2 * ranges + ranges[links[:, AFTER]])
            noise = np.median(bends) / 1.65  # the median second difference of unit noise
            return Sweep(points, links, float(max(noise, _LEAST_NOISE * np.median(ranges))))
    return None


def _fitted_sensor(pairs: np.ndarray, sensor: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Robust Gauss-Newton steps to the place and axis from which both points of a pair have one elevation."""
    for _ in range(_FIT_STEPS):
        ranges = np.linalg.norm(pairs - sensor, axis=2, keepdims=True)
        rays = (pairs - sensor) / ranges
        sines, sideways = rays @ axis[:, None], np.array(tangents(tuple(axis)))
        terms = np.dstack([(sines * rays - axis) / ranges, rays @ sideways.T, sines])
        # Over the angle between the two, or a sensor infinitely far away would fit best.
        terms = (terms[0] - terms[1]) / np.linalg.norm(rays[0] - rays[1], axis=1, keepdims=True)
        terms /= np.hypot(terms[:, 5:], 2 * np.median(np.abs(terms[:, 5])) + 1e-9)
        if not np.isfinite(terms).all():
            break
        step = np.linalg.lstsq(terms[:, :5], -terms[:, 5], rcond=None)[0]
        sensor, axis = sensor + step[:3], axis + step[3:] @ sideways
        axis /= np.linalg.norm(axis)
    return sensor, axis


def _ring_numbers(points: np.ndarray) -> np.ndarray | None:
    elevations = np.arctan2(points[:, 2], np.hypot(*points.T[:2]))
    bins = ((elevations - elevations.min()) / _BIN_RAD).astype(int)
    counts = np.bincount(bins)
    is_full = counts > counts.mean() / 8
    runs = np.flatnonzero(np.diff(is_full, prepend=False, append=False)).reshape(-1, 2)
    # A voxel filter leaves a few points between the rings.
    sizes = np.add.reduceat(counts * is_full, runs[:, 0])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(sizes, 4), 4).max(axis=1)
    middles = runs[4 * sizes > np.minimum(around[:-5], around[5:])].mean(axis=1)
    is_ringed = is_full.mean() < _MAX_SHARE_OF_BINS and is_full[bins].mean() > _LEAST_SHARE_IN_RINGS
    # From a place on the ground, all of that seems one ring.
    if len(middles) < _LEAST_RINGS or 2 * sizes.max() > len(points) or not is_ringed:
        return None
    return np.searchsorted((middles[1:] + middles[:-1]) / 2, bins)


def _links(points: np.ndarray, rings: np.ndarray, close: np.ndarray) -> np.ndarray:
    azimuths, own = np.arctan2(points[:, 1], points[:, 0]), np.arange(len(points))
    order = np.lexsort((azimuths, rings))
    members = np.split(order, np.flatnonzero(np.diff(rings[order])) + 1)
    links = np.repeat(own[:, None], 5, axis=1)
    for n, ring in enumerate(members):
        links[ring, BEFORE], links[ring, AFTER] = np.roll(ring, 1), np.roll(ring, -1)
        for side, other in ((BELOW, n - 1), (ABOVE, n + 1)):
            if 0 <= other < len(members):
                beside = azimuths[members[other]]
                nearest = np.searchsorted((beside[1:] + beside[:-1]) / 2, azimuths[ring])
                links[ring, side] = members[other][nearest]
    turns = np.abs((azimuths[links] - azimuths[:, None] + np.pi) % (2 * np.pi) - np.pi)
    radii = np.hypot(*points.T[:2])[:, None]
    # Near the sensor, a voxel filter leaves wider steps and blends the rings.
    reach = _REACH * np.median(turns[:, AFTER] * radii[:, 0])
    is_near = turns < _REACH * np.median(turns[:, AFTER])
    is_near |= turns * np.maximum(radii, radii[links, 0]) < reach
    is_close = np.linalg.norm(points[close] - points[:, None], axis=2) < reach
    return np.where(np.hstack([is_near, is_close]), np.hstack([links, close]), own[:, None]).astype(np.int32)
