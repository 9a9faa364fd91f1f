"""The plane and the quadric that fit the neighbours of each point."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import (
    TINY,
    Vector,
    adjugate,
    dot,
    least_axis,
    minus,
    row,
    scaled,
    solve,
    tangents,
    unit,
)
from seg_nodes.cloud.neighbours import NEIGHBOURS, for_all_points
from swarm_fcm.compiled import compiled

_SIZE_STEP = 10  # planes are tried on 10, 20 and 30 neighbours
_SMALL_SIZE_HANDICAP = 6  # a few points can line up by chance
_RIDGE = 1e-6
# The terms of a height field. _FAR is 1 on the far side of a thin wall, and 0 on the near side.
_ONE, _U, _V, _UU, _UV, _VV, _FAR, _HEIGHT = range(8)
_WALL_GAIN = 3.0  # splitting plain noise in two shrinks the residual by about 2
_WALL_GIVE_UP = (1.0, 1.0, 0.55, 0.5)  # shares of one sheet's residual, before each attempt
_WALL_MIN_RESIDUAL = 0.02
_WALL_MAX_OFF_CENTRE = 0.35


class LocalFits(NamedTuple):
    """One row per point."""

    normals: np.ndarray
    #: The principal curvatures. The first is the larger in size, and positive: the normal points outwards.
    curvatures: np.ndarray
    #: RMS distance of the neighbours from the quadric.
    residuals: np.ndarray
    #: RMS distance of the neighbours from the point.
    radii: np.ndarray
    #: Which neighbours lie on the far side of a thin wall.
    far_side: np.ndarray


def plane_normals(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """PCA normals, each from the neighbourhood size that makes its direction surest."""
    normals = np.empty((len(neighbours), 3))
    for_all_points(_plane_normals, len(neighbours), points, neighbours, normals)
    return normals


def fit_quadrics(points: np.ndarray, neighbours: np.ndarray) -> LocalFits:
    """A height field of second order over each PCA plane. `neighbours` may be some of the rows only."""
    count = len(neighbours)
    normals = plane_normals(points, neighbours)
    fits = LocalFits(
        normals, np.empty((count, 2)), np.empty(count), np.empty(count), np.zeros(neighbours.shape, bool)
    )
    for_all_points(_fit_quadrics, count, points, neighbours, fits)
    return fits


@compiled
def _plane_normals(
    start: int, stop: int, points: np.ndarray, neighbours: np.ndarray, normals: np.ndarray
) -> None:
    available = neighbours.shape[1]
    for i in range(start, stop):
        origin = row(points, np.uint32(neighbours[i, 0]))
        sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0
        least_doubt, best = np.inf, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        for first in range(0, available, _SIZE_STEP):
            size = min(first + _SIZE_STEP, available)
            for k in range(first, size):
                x, y, z = minus(row(points, np.uint32(neighbours[i, np.uint32(k)])), origin)
                sx, sy, sz = sx + x, sy + y, sz + z
                xx, yy, zz, xy, xz, yz = (
                    xx + x * x,
                    yy + y * y,
                    zz + z * z,
                    xy + x * y,
                    xz + x * z,
                    yz + y * z,
                )
            mx, my, mz = scaled((sx, sy, sz), 1 / size)
            scatter = (xx - sx * mx, yy - sy * my, zz - sz * mz, xy - sx * my, xz - sx * mz, yz - sy * mz)
            minors = adjugate(scatter)
            trace, area = scatter[0] + scatter[1] + scatter[2], minors[0] + minors[1] + minors[2]
            volume = scatter[0] * minors[0] + scatter[3] * minors[3] + scatter[4] * minors[4]
            # Near the least eigenvalue over the middle one, per point: the variance of the normal's angle.
            doubt = (abs(volume) + 1e-9 * trace**3) * trace / (area * area + TINY)
            doubt /= max(size - _SMALL_SIZE_HANDICAP, 1) ** 2
            if doubt <= least_doubt:
                least_doubt, best = doubt, scatter
        normals[i, 0], normals[i, 1], normals[i, 2] = least_axis(best)


@compiled
def _fit_quadrics(start: int, stop: int, points: np.ndarray, neighbours: np.ndarray, fits: LocalFits) -> None:
    normals, curvatures, residuals, radii, far_side = fits
    count = neighbours.shape[1]
    terms, system = np.zeros((8, NEIGHBOURS)), np.empty((8, 8))
    moments, single, double = np.empty((8, 8)), np.empty(7), np.empty(7)
    for i in range(start, stop):
        normal = row(normals, i)
        radius = _fill_terms(points, neighbours[i], normal, terms, moments)
        height_field, residual = single, _fit_heights(moments, count, system, single)
        if residual > _WALL_MIN_RESIDUAL and count == NEIGHBOURS:
            wall_residual = _fit_wall(terms, moments, system, double, residual)
            if wall_residual * _WALL_GAIN < residual:
                height_field, residual = double, wall_residual
                for k in range(count):
                    far_side[i, k] = terms[_FAR, k] > 0
        normal, larger, smaller = _shape_at_origin(height_field, normal)
        normals[i, 0], normals[i, 1], normals[i, 2] = normal
        curvatures[i, 0], curvatures[i, 1] = larger / radius, smaller / radius
        residuals[i], radii[i] = residual * radius, radius


@compiled
def _fill_terms(
    points: np.ndarray, near: np.ndarray, normal: Vector, terms: np.ndarray, moments: np.ndarray
) -> float:
    """Fill the terms and their products, in units of the neighbourhood's radius, which is returned."""
    origin, (along, across) = row(points, near[0]), tangents(normal)
    total = TINY
    for j in near:
        offset = minus(row(points, j), origin)
        total += dot(offset, offset)
    radius = np.sqrt(total / len(near))
    for k in range(len(near)):
        offset = scaled(minus(row(points, near[k]), origin), 1 / radius)
        u, v = dot(offset, along), dot(offset, across)
        terms[_ONE, k], terms[_U, k], terms[_V, k], terms[_FAR, k] = 1.0, u, v, 0.0
        terms[_UU, k], terms[_UV, k], terms[_VV, k] = u * u, u * v, v * v
        terms[_HEIGHT, k] = dot(offset, normal)
    for a in range(8):
        for b in range(a + 1):
            total = 0.0
            for k in range(NEIGHBOURS):  # a fixed length, for the compiler; unused places hold 0
                total += terms[a, k] * terms[b, k]
            moments[a, b] = moments[b, a] = total
    return radius


@compiled
def _fit_heights(moments: np.ndarray, count: int, system: np.ndarray, height_field: np.ndarray) -> float:
    """Least squares. Returns the RMS residual."""
    for a in range(8):
        for b in range(8):
            system[a, b] = moments[a, b]
    for a in range(_U, _FAR):
        system[a, a] += _RIDGE
    solve(system, np.int64(_HEIGHT), height_field)
    unexplained = moments[_HEIGHT, _HEIGHT]
    for a in range(_HEIGHT):
        unexplained -= height_field[a] * moments[_HEIGHT, a]
    return np.sqrt(max(unexplained, 0.0) / max(count - 6, 1))


@compiled
def _fit_wall(
    terms: np.ndarray, moments: np.ndarray, system: np.ndarray, height_field: np.ndarray, single: float
) -> float:
    """Fit two parallel sheets. Returns the residual, or infinity unless one lies behind the other."""
    count, residual = NEIGHBOURS, np.inf
    height_field[:] = 0.0
    for k in range(count):
        if abs(terms[_HEIGHT, k]) > abs(height_field[_FAR]):
            height_field[_FAR] = terms[_HEIGHT, k]
    for attempt in range(len(_WALL_GIVE_UP)):
        changed = False
        for k in range(1, count):
            height = terms[_HEIGHT, k]
            for a in range(_FAR):
                height -= height_field[a] * terms[a, k]
            is_far = abs(height - height_field[_FAR]) < abs(height)
            changed |= is_far != (terms[_FAR, k] > 0)
            terms[_FAR, k] = is_far
        for a in range(8):
            total = 0.0
            for k in range(count):
                total += terms[_FAR, k] * terms[a, k]
            moments[_FAR, a] = moments[a, _FAR] = total
        if not changed or (attempt > 0 and residual > _WALL_GIVE_UP[attempt] * single):
            break
        residual = _fit_heights(moments, count, system, height_field)
    # The two levels of a step, such as a depth camera's, lie side by side instead.
    far, near = moments[_FAR, _ONE], count - moments[_FAR, _ONE]
    apart = 0.0
    for a in (_U, _V):
        apart += (moments[_FAR, a] / far - (moments[a, _ONE] - moments[_FAR, a]) / near) ** 2
    return residual if near >= 12 and apart < _WALL_MAX_OFF_CENTRE**2 + 0.5 / far else np.inf


@compiled
def _shape_at_origin(height_field: np.ndarray, up: Vector) -> tuple[Vector, float, float]:
    """The normal and principal curvatures of a height field, from its two fundamental forms."""
    du, dv = height_field[_U], height_field[_V]
    duu, duv, dvv = 2 * height_field[_UU], height_field[_UV], 2 * height_field[_VV]
    stretch = 1 + du * du + dv * dv
    gaussian = (duu * dvv - duv * duv) / stretch**2
    mean = ((1 + dv * dv) * duu - 2 * du * dv * duv + (1 + du * du) * dvv) / (2 * stretch * np.sqrt(stretch))
    spread = np.sqrt(max(mean * mean - gaussian, 0.0))
    along, across = tangents(up)
    normal = unit(minus(minus(up, scaled(along, du)), scaled(across, dv)))
    return scaled(normal, -1.0 if mean > 0 else 1.0), abs(mean) + spread, abs(mean) - spread
