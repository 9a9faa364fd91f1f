"""Grows patches outwards from the smoothest points, each for as long as one surface fits it."""

import numpy as np

from seg_nodes.cloud.algebra import Vector, dot, minus, row
from seg_nodes.cloud.local_fits import LocalFits, fit_quadrics
from seg_nodes.cloud.neighbours import NEIGHBOURS, nearest_neighbours
from seg_nodes.cloud.sampling import Level
from seg_nodes.cloud.scan import Scan
from seg_nodes.cloud.surfaces import (
    SURFACE_SIZE,
    add_point,
    fit_surface,
    locate,
    new_equations,
    solve_surface,
)
from swarm_fcm.compiled import compiled

#: The fewest points that make a patch.
LEAST_POINTS = 12
# In units of the noise. Growth is strict, so that it stops at a shallow fold; settling fills the gaps.
_TOLERANCE = 2.1
_SEED_TOLERANCE = 1.05  # RMS
_SEED_REACH = 2.5  # in neighbourhood radii
_SEED_FREE_SHARE = 0.7
_MAX_MISALIGNMENT = 0.19  # the squared sine of 26°
_LEAST_COSINE_PER_STEP = 0.7
_REFIT_GROWTH = 1.15
_LATER_ROUNDS = (NEIGHBOURS, 16)
_NEIGHBOUR_PULL = 0.4
_NORMAL_PULL = 6.0


def grow_patches(scan: Scan, level: Level, fits: LocalFits) -> tuple[np.ndarray, np.ndarray]:
    """The label of each point, -1 where no surface fits, and the surface of each label."""
    labels = np.full(len(scan.points), -1)
    surfaces = np.zeros((len(labels) // LEAST_POINTS + 1, SURFACE_SIZE))

    def grow_from(neighbours: np.ndarray, fits: LocalFits, count: int) -> int:
        seeds = neighbours[:, 0]
        # Rounded, so that the order among exact fits is not left to rounding errors.
        order = np.lexsort((level.ranks[seeds], np.round(fits.residuals / scan.noise[seeds], 1)))
        return _grow_all(scan, order, neighbours, fits, labels, surfaces, count)

    count = grow_from(level.neighbours, fits, 0)
    # With the broad faces taken away, the points of a narrow one have only each other for neighbours.
    for size in _LATER_ROUNDS:
        free = np.flatnonzero(labels < 0)
        if len(free) >= LEAST_POINTS:
            order, neighbours = nearest_neighbours(scan.points[free], size)
            neighbours = free[order].astype(np.int32)[neighbours]
            count = grow_from(neighbours, fit_quadrics(scan.points, neighbours), count)
    return labels, surfaces[: count + 1]  # label -1 reads the last row, which is empty


@compiled
def _grow_all(
    scan: Scan,
    order: np.ndarray,
    neighbours: np.ndarray,
    fits: LocalFits,
    labels: np.ndarray,
    surfaces: np.ndarray,
    count: int,
) -> int:
    equations, trial = new_equations(), np.empty(SURFACE_SIZE)
    members, normals = np.empty(len(labels), np.int64), np.empty((len(labels), 3))
    for s in order:
        seed = neighbours[s, 0]
        if labels[seed] >= 0:
            continue
        size = near = 0
        for k, j in enumerate(neighbours[s]):
            offset = minus(row(scan.points, j), row(scan.points, seed))
            if not fits.far_side[s, k] and dot(offset, offset) < (_SEED_REACH * scan.radii[seed]) ** 2:
                members[size] = j
                near, size = near + 1, size + (labels[j] < 0)
        if size < max(LEAST_POINTS, _SEED_FREE_SHARE * near):
            continue
        if _fit_seed(scan, members[:size], row(fits.normals, s), normals, equations, trial):
            _grow(scan, members, size, normals, equations, trial, labels, count)
            for a in range(SURFACE_SIZE):
                surfaces[count, a] = trial[a]
            count += 1
    return count


@compiled
def _fit_seed(
    scan: Scan,
    members: np.ndarray,
    up: Vector,
    normals: np.ndarray,
    equations: np.ndarray,
    surface: np.ndarray,
) -> bool:
    """Whether one surface, with no fold in it, fits these few points."""
    for k in range(len(members)):
        normals[k, 0], normals[k, 1], normals[k, 2] = up
    for slack in (4, 1):
        fit_surface(scan, members, normals, equations, surface)
        misfit = 0.0
        for k, i in enumerate(members):
            distance, normal = locate(surface, row(scan.points, i))
            misfit += (distance / scan.noise[i]) ** 2
            normals[k, 0], normals[k, 1], normals[k, 2] = normal
            if not dot(normal, up) > 0.3:
                return False
        if not misfit < slack * _SEED_TOLERANCE**2 * (len(members) - 6):
            return False
    return True


@compiled
def _grow(
    scan: Scan,
    members: np.ndarray,
    size: int,
    normals: np.ndarray,
    equations: np.ndarray,
    surface: np.ndarray,
    labels: np.ndarray,
    label: int,
) -> None:
    for i in members[:size]:
        labels[i] = label
    size_before, size_at_fit = 0, size
    while size > 1.1 * size_before:  # the better surface may accept points that an earlier one turned down
        size_before, head = size, 0
        while head < size:
            for j in scan.links[members[head]]:
                if labels[j] >= 0:
                    continue
                distance, normal = locate(surface, row(scan.points, j))
                if (
                    abs(distance) <= _TOLERANCE * scan.noise[j]
                    and dot(normal, row(normals, head)) >= _LEAST_COSINE_PER_STEP
                    and _misalignment(row(scan.normals, j), normal) <= _MAX_MISALIGNMENT
                ):
                    labels[j], members[size] = label, j
                    normals[size, 0], normals[size, 1], normals[size, 2] = normal
                    size += 1
                    add_point(equations, surface, row(scan.points, j), normal, scan.noise[j], scan.radii[j])
            head += 1
            if size > _REFIT_GROWTH * size_at_fit or head == size:
                solve_surface(equations, surface)
                size_at_fit = size


@compiled
def _misalignment(measured: Vector, normal: Vector) -> float:
    """The squared sine of their angle, or 0 if there is no measured normal."""
    return dot(measured, measured) - dot(measured, normal) ** 2


@compiled
def settle_borders(
    scan: Scan, labels: np.ndarray, surfaces: np.ndarray, tolerance: float, sweeps: int
) -> None:
    """Move each point to the patch beside it that explains it best. The first to arrive had it until now."""
    links, chosen = scan.links, labels.copy()
    unsettled = np.zeros(len(labels), np.bool_)
    for i in range(len(labels)):
        for k in range(links.shape[1]):
            unsettled[i] |= labels[np.uint32(links[i, k])] != labels[i]
    for _ in range(sweeps):
        waiting = np.flatnonzero(unsettled)
        for j in waiting:
            chosen[j], unsettled[j] = _best_label(scan, labels, surfaces, j, tolerance), False
        for j in waiting:  # all at once, so that their order does not matter
            if chosen[j] != labels[j]:
                labels[j] = chosen[j]
                for k in range(links.shape[1]):
                    unsettled[links[j, k]] = True


@compiled
def _best_label(scan: Scan, labels: np.ndarray, surfaces: np.ndarray, i: int, tolerance: float) -> int:
    links, best, least_cost, tried = scan.links, labels[i], np.inf, -1
    for k in range(links.shape[1]):
        label = labels[links[i, k]]
        if label < 0 or label == tried:
            continue
        tried, votes = label, 0
        for other in range(links.shape[1]):
            votes += labels[links[i, other]] == label
        distance, normal = locate(surfaces[label], row(scan.points, i))
        error = abs(distance) / scan.noise[i]
        if error <= tolerance or label == labels[i]:
            cost = 2.5 * np.log1p(error * error / 4)  # Student's t, with 4 degrees of freedom
            cost += (
                _NORMAL_PULL * min(_misalignment(row(scan.normals, i), normal), 0.5) - _NEIGHBOUR_PULL * votes
            )
            if cost < least_cost:
                best, least_cost = label, cost
    return best
