"""Covers the cells with nearly flat facets. A curved surface takes several."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import dot, least_axis, minus, row, row_dots, scaled
from seg_nodes.objects.cells import Cells
from swarm_fcm.compiled import compiled

_LEAST_CELLS = 8
_LEAST_TOLERANCE, _TOLERANCE_PER_NOISE = 0.3, 4.0
_LEAST_COSINE = np.cos(np.radians(25))
_REFIT_GROWTH = 1.3
_EDGE_TOLERANCES = (1.0, 1.0, 2.0, 2.0, 4.0)


class Facets(NamedTuple):
    #: For each cell, or -1. The other fields have a row for each facet.
    labels: np.ndarray
    centres: np.ndarray
    normals: np.ndarray
    #: (3, 3) each.
    covariances: np.ndarray
    sizes: np.ndarray
    #: How far a cell may lie from its facet's plane.
    tolerance: float


def find_facets(cells: Cells) -> Facets:
    """Their normals point to the side that most of their cells' normals do."""
    tolerance = max(_LEAST_TOLERANCE, _TOLERANCE_PER_NOISE * cells.noise)
    labels, planes = np.full(len(cells.points), -1), np.empty((len(cells.points) // _LEAST_CELLS + 1, 12))
    smoothest_first = np.argsort(np.minimum(cells.roughness * 250, 255).astype(np.uint8), kind="stable")
    count = _grow(cells.points, cells.links, cells.normals, smoothest_first, tolerance, labels, planes)
    centres, normals = planes[:count, :3].copy(), planes[:count, 3:6].copy()
    for factor in _EDGE_TOLERANCES:
        free = np.flatnonzero(labels < 0)
        labels[free] = _nearest_planes(cells.points, cells.links, free, labels, planes, factor * tolerance)
    sides = row_dots(cells.normals, planes[:, 3:6].take(labels, axis=0))
    normals[np.bincount(labels + 1, sides, count + 1)[1:] < 0] *= -1
    covariances = planes[:count].take([[6, 9, 10], [9, 7, 11], [10, 11, 8]], axis=1)
    return Facets(
        labels, centres, normals, covariances, np.bincount(labels + 1, minlength=count + 1)[1:], tolerance
    )


@compiled
def _grow(
    points: np.ndarray,
    links: np.ndarray,
    normals: np.ndarray,
    seeds: np.ndarray,
    tolerance: float,
    labels: np.ndarray,
    planes: np.ndarray,
) -> int:
    """Fill `labels`, and `planes` with a centre, a normal and a covariance for each. Returns the count."""
    members, count = np.empty(len(points), np.int64), 0
    for seed in seeds:
        if labels[seed] >= 0:
            continue
        origin, centre, normal = row(points, seed), (0.0, 0.0, 0.0), row(normals, seed)
        sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0
        scatter = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        labels[seed], members[0], size, size_at_fit, head = count, seed, 1, _LEAST_CELLS, 0
        while head < size:
            for k in range(1, links.shape[1]):
                j = links[members[head], k]
                if labels[j] >= 0 or abs(dot(row(normals, j), normal)) < _LEAST_COSINE:
                    continue
                x, y, z = minus(row(points, j), origin)
                if abs(dot(minus((x, y, z), centre), normal)) < tolerance:
                    labels[j], members[size], size = count, j, size + 1
                    sx, sy, sz, xx, yy, zz = sx + x, sy + y, sz + z, xx + x * x, yy + y * y, zz + z * z
                    xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
            head += 1
            if size > _REFIT_GROWTH * size_at_fit or head == size:
                centre, size_at_fit = scaled((sx, sy, sz), 1 / size), size
                x, y, z = centre
                scatter = (xx - sx * x, yy - sy * y, zz - sz * z, xy - sx * y, xz - sx * z, yz - sy * z)
                normal = least_axis(scatter)
        if size < _LEAST_CELLS:
            for k in range(size):
                labels[members[k]] = -1
            continue
        for a in range(3):
            planes[count, a], planes[count, 3 + a] = origin[a] + centre[a], normal[a]
        for a in range(6):
            planes[count, 6 + a] = scatter[a] / size
        count += 1
    return count


@compiled
def _nearest_planes(
    points: np.ndarray,
    links: np.ndarray,
    free: np.ndarray,
    labels: np.ndarray,
    planes: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """For each free cell: the linked facet whose plane is nearest, or -1 if none is within the tolerance."""
    chosen = np.empty(len(free), np.int64)
    for n, i in enumerate(free):
        chosen[n], least = -1, tolerance
        for k in range(1, links.shape[1]):
            label = labels[links[i, k]]
            if label >= 0:
                normal = planes[label, 3], planes[label, 4], planes[label, 5]
                distance = abs(dot(minus(row(points, i), row(planes, label)), normal))
                if distance < least:
                    chosen[n], least = label, distance
    return chosen
