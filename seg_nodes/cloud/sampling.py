"""Turns the caller's points into a cloud of workable size that is the same in any order, unit and pose."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from seg_nodes.cloud.algebra import principal_axes, row_dots
from seg_nodes.cloud.local_fits import fit_quadrics
from seg_nodes.cloud.neighbours import NEIGHBOURS, nearest_neighbours
from seg_nodes.cloud.settings import MAX_POINTS
from swarm_fcm.compiled import compiled

#: Neighbours, the point included, that count as touching it.
LINKS = 12
_CELL_REACH = 7  # makes cells of about four points
_FARTHEST = 1e12  # in typical distances from the middle; drivers mark "no return" with huge numbers too
_PROBE_POINTS = 3000
# A cloud is coarsened while it has more points than the first number and is rougher than the second.
_TOO_FINE = ((250_000, -1.0), (60_000, 0.02), (24_000, 0.13), (6_000, 0.3))
_LINE_WIDTH, _MAX_LINE_SHARE = 0.2, 0.05


class NoSurfaceError(InputError):
    """The cloud is well formed, but too little of it is valid."""


class Distinct(NamedTuple):
    """The distinct valid points of a cloud, centred and scaled."""

    points: np.ndarray
    #: For each of the caller's points, in the caller's shape: its row in `points`, or -1.
    rows: np.ndarray
    #: One unit of `points`, in the caller's units.
    scale: float
    #: The caller's origin, among `points`.
    origin: np.ndarray


class Level(NamedTuple):
    """A cloud at one resolution."""

    points: np.ndarray
    neighbours: np.ndarray
    #: Each point's place in an order that does not depend on the input's order or pose.
    ranks: np.ndarray
    #: For each point that this level was made from: its row here.
    rows: np.ndarray
    #: Noise that no local fit shows: each step of a depth camera is perfectly flat.
    least_noise: float


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"the cloud has {count:,} points, over the limit of {MAX_POINTS:,}; thin or crop it")


def distinct_points(cloud: ArrayLike) -> Distinct:
    points = checked_points(cloud).astype(np.float64, copy=False)
    shape, points = points.shape[:-1], points.reshape(-1, 3)
    with np.errstate(over="ignore", invalid="ignore"):
        keys = points @ np.array([0.5773502691, 0.3183098862, 0.1353352832])  # equal only for equal points
    kept = np.flatnonzero(np.isfinite(keys))
    if not len(kept):
        raise NoSurfaceError(
            f"none of the {len(points):,} points is valid; check that x, y and z are numbers"
        )
    kept = kept[np.argsort(keys[kept])]
    points, rows = points.take(kept, axis=0), np.full(len(points), -1)
    is_new = _differs_from_previous(points)
    rows[kept] = np.cumsum(is_new) - 1
    points = points if is_new.all() else points[is_new]

    middle = np.median(probe(points), axis=0)
    points -= middle
    scale = float(np.median(np.abs(probe(points)).max(axis=1))) or 1.0
    points /= scale
    if max(points.max(), -points.min()) > _FARTHEST:
        near = np.abs(points).max(axis=1) <= _FARTHEST
        points, rows = points[near], np.append(np.where(near, np.cumsum(near) - 1, -1), -1)[rows]
    _check_spans_a_surface(points)
    with np.errstate(over="ignore"):
        return Distinct(points, rows.reshape(shape), scale, -middle / scale)


def probe(rows: np.ndarray, count: int = _PROBE_POINTS) -> np.ndarray:
    """At most `count` evenly spaced rows."""
    return rows[:: 1 + (len(rows) - 1) // count] if len(rows) else rows


def inverse(permutation: np.ndarray) -> np.ndarray:
    result = np.empty_like(permutation)
    result[permutation] = np.arange(len(permutation))
    return result


def make_levels(points: np.ndarray, least_noise: float = 0.0) -> list[Level]:
    """The cloud, then ever coarser ones, until it is small enough and its noise is below its spacing."""
    offsets = points - points.mean(axis=0)
    distances = row_dots(offsets, offsets)
    # Rounded, so that the equal distances of a symmetric part stay equal in any unit.
    outwards = np.argsort(np.round(distances / (distances.mean() or 1.0), 9), kind="stable")
    levels = [_level(points.take(outwards, axis=0), inverse(outwards), least_noise)]
    while _is_too_fine(levels[-1]):
        finer = levels[-1]
        cells = _cells(finer.neighbours, inverse(finer.ranks))
        sums = np.column_stack([np.bincount(cells, axis) for axis in finer.points.T])
        if len(sums) == len(cells):
            break
        levels.append(_level(sums / np.bincount(cells)[:, None], cells, least_noise))
    return levels


def roughness(level: Level) -> float:
    """Noise over neighbourhood radius, in the smoothest parts: edges must not count as noise."""
    fits = fit_quadrics(level.points, level.neighbours[probe(inverse(level.ranks))])
    return float(np.quantile(np.maximum(fits.residuals, level.least_noise) / fits.radii, 0.1))


def checked_points(cloud: ArrayLike) -> np.ndarray:
    """As float32 if they are that, and otherwise as float64."""
    try:
        points = np.asarray(cloud)
        check_point_count(points.size // 3)
        if points.dtype != np.float32:
            points = points.astype(np.float64, casting="same_kind", copy=False)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("the points are not an array of real numbers; pass rows of x, y and z") from None
    if points.size == 0:
        raise InputError("the cloud is empty; pass at least 3 points")
    if points.ndim not in (2, 3) or points.shape[-1] != 3:
        raise InputError(f"the points have shape {points.shape}; pass (N, 3), or (height, width, 3)")
    return points


def _differs_from_previous(points: np.ndarray) -> np.ndarray:
    x, y, z = (points[1:] != points[:-1]).T
    return np.append(True, x | y | z)


def _check_spans_a_surface(points: np.ndarray) -> None:
    if len(points) < 3:
        raise NoSurfaceError(f"the cloud has only {len(points)} distinct valid point(s); pass at least 3")
    offsets = probe(points) - probe(points)[len(probe(points)) // 2]
    directions = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1.0)
    _, width, length = np.linalg.eigvalsh(directions.T @ directions)
    if width <= 1e-11 * length:
        raise NoSurfaceError("the points lie on one line; pass a cloud that covers a surface")


def _level(ranked_points: np.ndarray, rows: np.ndarray, least_noise: float) -> Level:
    will_be_coarsened = len(ranked_points) > _TOO_FINE[0][0]
    ranks, neighbours = nearest_neighbours(ranked_points, LINKS if will_be_coarsened else NEIGHBOURS)
    return Level(ranked_points.take(ranks, axis=0), neighbours, ranks, inverse(ranks)[rows], least_noise)


def _is_too_fine(level: Level) -> bool:
    limits = [limit for count, limit in _TOO_FINE if len(level.points) > count]
    return bool(limits) and (roughness(level) > min(limits) or is_in_rings(level))


def is_in_rings(level: Level) -> bool:
    """Whether many neighbourhoods are a line, as between the rings of a lidar."""
    directions = line_directions(level, probe(inverse(level.ranks), _PROBE_POINTS // 10))
    return bool(directions.any(axis=1).mean() > _MAX_LINE_SHARE)


def line_directions(level: Level, rows: np.ndarray) -> np.ndarray:
    """Of these points' neighbourhoods; zero for one that is no line."""
    _, widths, axes = principal_axes(level.points[level.neighbours[rows, :LINKS]])
    return axes[..., 2] * (widths[:, 1:2] < _LINE_WIDTH * widths[:, 2:])


@compiled
def _cells(neighbours: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Pick evenly spread centres, in `order`, and give each point the number of its nearest."""
    centres = np.full(len(order), -1)
    covered = np.zeros(len(order), np.bool_)
    count = 0
    for i in order:
        if not covered[i]:
            centres[i], count = count, count + 1
            for j in neighbours[i, :_CELL_REACH]:
                covered[j] = True
    cells = np.full(len(order), -1)
    for i in range(len(order)):
        for j in neighbours[i]:
            if centres[j] >= 0:
                cells[i] = centres[j]
                break
    for i in order:
        if cells[i] < 0:
            cells[i], count = count, count + 1
    return cells
