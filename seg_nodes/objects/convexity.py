"""Groups facets into bodies: a body's own edges are convex, and where it meets another the edge is not."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import dot, minus, row, row_dots
from seg_nodes.cloud.graph import crossings
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.facets import Facets
from swarm_fcm.compiled import compiled

_SMOOTH_COSINE = np.cos(np.radians(25))
_MAX_STEP = 1.8  # in tolerances
_LEAST_OUTWARD_TURN = 0.3
_MAX_GRADUAL_TURN = 0.26
_DENT_COST, _MAX_DENT, _DENT_HEIGHT, _LEAST_BODY_CELLS = 10.0, 0.5, 3.0, 40
_DOUBT = 0.8  # the weight of a link against, beside 1 for a link in favour


class Borders(NamedTuple):
    """One row for each pair of facets that touch."""

    first: np.ndarray
    second: np.ndarray
    #: In links.
    length: np.ndarray
    #: How far the links climb from the larger facet's plane, in tolerances, summed.
    climb: np.ndarray
    #: The links across a smooth or convex edge, less the others.
    evidence: np.ndarray

    def between(self, groups: np.ndarray) -> "Borders":
        """Summed for each pair of these groups of facets, with a row for each way round."""
        a, b, count = groups[self.first], groups[self.second], len(groups)
        keys, pairs = np.unique(np.append(a * count + b, b * count + a), return_inverse=True)
        sums = (np.bincount(pairs, np.tile(values, 2), len(keys)) for values in self[2:])
        return Borders(keys // count, keys % count, *sums)


def find_borders(cells: Cells, facets: Facets) -> Borders:
    a, b = ends = crossings(cells.links, facets.labels, cells.links.shape[1])
    count = len(facets.sizes)
    keys, pairs, lengths = np.unique(
        facets.labels[a] * count + facets.labels[b], return_inverse=True, return_counts=True
    )
    first, second = np.divmod(keys, count)
    normals_a, normals_b = facets.normals[first], facets.normals[second]
    sums = _link_sums(cells, facets, np.ascontiguousarray(ends), pairs, len(keys))
    across, at_border = sums[:, :3] / lengths[:, None], sums[:, 3:6] / lengths[:, None]
    turn = normals_b - normals_a
    outwards = row_dots(turn, across) > _LEAST_OUTWARD_TURN * np.sqrt(
        row_dots(turn, turn) * row_dots(across, across)
    )
    # Across a crease the normals turn at once; across the inside of a bowl, little by little.
    is_gradual = row_dots(at_border, at_border) < _MAX_GRADUAL_TURN**2 * np.minimum(row_dots(turn, turn), 1)
    joins = (row_dots(normals_a, normals_b) > _SMOOTH_COSINE) | outwards | is_gradual
    agreeing = joins * sums[:, 6]
    larger = np.where(facets.sizes[first] < facets.sizes[second], second, first)
    climb = np.abs(row_dots(across, facets.normals[larger])) * lengths / facets.tolerance
    return Borders(first, second, lengths, climb, agreeing - _DOUBT * (lengths - agreeing))


def convex_groups(facets: Facets, borders: Borders, is_free: np.ndarray) -> np.ndarray:
    """For each facet, one that stands for its body. The surest border goes first, and then borders add up.

    So one facet that bridges two bodies does not outvote the long crease between them.
    """
    evidence: dict[int, dict[int, float]] = defaultdict(dict)
    kept = is_free[borders.first] & is_free[borders.second]
    queue = list(zip(*(v[kept].tolist() for v in (-borders.evidence, *borders[:2])), strict=True))
    for against, a, b in queue:
        evidence[a][b] = evidence[b][a] = -against
    heapq.heapify(queue)
    groups, members = np.arange(len(is_free)), [[facet] for facet in range(len(is_free))]
    while queue and queue[0][0] < 0:
        against, a, b = heapq.heappop(queue)
        if evidence[a].get(b) != -against:
            continue
        if -against < _dent(facets, np.array(members[a]), np.array(members[b])):
            continue
        members[a] += members[b]
        groups[members[b]] = a
        for other, amount in evidence.pop(b).items():
            del evidence[other][b]
            if other != a:
                evidence[a][other] = evidence[other][a] = evidence[a].get(other, 0.0) + amount
                heapq.heappush(queue, (-evidence[a][other], a, other))
    return groups


@compiled
def _dent(facets: Facets, a: np.ndarray, b: np.ndarray) -> float:
    """The evidence that it takes to join two bodies: more, the less convex they would be together."""
    total_a, total_b, dented = facets.sizes[a].sum(), facets.sizes[b].sum(), 0.0
    if min(total_a, total_b) < _LEAST_BODY_CELLS:
        return 0.0
    for i in a:
        for j in b:
            offset = minus(row(facets.centres, j), row(facets.centres, i))
            rise = max(dot(offset, row(facets.normals, i)), -dot(offset, row(facets.normals, j)))
            dented += facets.sizes[i] * facets.sizes[j] * (rise > _DENT_HEIGHT * facets.tolerance)
    return _DENT_COST * min(dented / (total_a * total_b), _MAX_DENT) * np.sqrt(min(total_a, total_b))


@compiled
def _link_sums(cells: Cells, facets: Facets, ends: np.ndarray, pairs: np.ndarray, count: int) -> np.ndarray:
    """For each border, summed over its links: the offset (3), the turn of the normal (3), and 1 if flush."""
    sums = np.zeros((count, 7))
    for n, pair in enumerate(pairs):
        a, b = ends[0, n], ends[1, n]
        step = -np.inf
        for cell, facet in ((b, facets.labels[a]), (a, facets.labels[b])):
            offset = minus(row(cells.points, cell), row(facets.centres, facet))
            step = max(step, dot(offset, row(facets.normals, facet)))
        for axis in range(3):
            sums[pair, axis] += cells.points[b, axis] - cells.points[a, axis]
            sums[pair, 3 + axis] += cells.normals[b, axis] - cells.normals[a, axis]
        sums[pair, 6] += step < _MAX_STEP * facets.tolerance
    return sums
