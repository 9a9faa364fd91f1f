"""Groups facets into bodies: a body's own edges are convex, and where it meets another the edge is not."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.graph import crossings
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.facets import Facets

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
    a, b = crossings(cells.links, facets.labels, cells.links.shape[1])
    count = len(facets.sizes)
    keys, pairs, lengths = np.unique(
        facets.labels[a] * count + facets.labels[b], return_inverse=True, return_counts=True
    )
    first, second = np.divmod(keys, count)
    points_a, points_b = cells.points.take(a, axis=0), cells.points.take(b, axis=0)
    normals_a, normals_b = facets.normals[first], facets.normals[second]

    def heights(points: np.ndarray, over: np.ndarray) -> np.ndarray:
        return _dots(points - facets.centres.take(over, axis=0), facets.normals.take(over, axis=0))

    def mean(vectors: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(pairs, axis, len(keys)) / lengths for axis in vectors.T])

    step = np.maximum(heights(points_b, first[pairs]), heights(points_a, second[pairs]))
    is_flush = step < _MAX_STEP * facets.tolerance
    across, turn = mean(points_b - points_a), normals_b - normals_a
    outwards = _dots(turn, across) > _LEAST_OUTWARD_TURN * np.sqrt(_dots(turn, turn) * _dots(across, across))
    # Across a crease the normals turn at once; across the inside of a bowl, little by little.
    at_border = mean(cells.normals.take(b, axis=0) - cells.normals.take(a, axis=0))
    is_gradual = _dots(at_border, at_border) < _MAX_GRADUAL_TURN**2 * np.minimum(_dots(turn, turn), 1)
    joins = (_dots(normals_a, normals_b) > _SMOOTH_COSINE) | outwards | is_gradual
    agreeing = joins * np.bincount(pairs, is_flush, len(keys))
    larger = np.where(facets.sizes[first] < facets.sizes[second], second, first)
    climb = np.abs(_dots(across, facets.normals[larger])) * lengths / facets.tolerance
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
        if -against < _dent(facets, members[a], members[b]):
            continue
        members[a] += members[b]
        groups[members[b]] = a
        for other, amount in evidence.pop(b).items():
            del evidence[other][b]
            if other != a:
                evidence[a][other] = evidence[other][a] = evidence[a].get(other, 0.0) + amount
                heapq.heappush(queue, (-evidence[a][other], a, other))
    return groups


def _dent(facets: Facets, a: list[int], b: list[int]) -> float:
    """The evidence that it takes to join two bodies: more, the less convex they would be together."""
    sizes_a, sizes_b = facets.sizes[a], facets.sizes[b]
    total_a, total_b = sizes_a.sum(), sizes_b.sum()
    if min(total_a, total_b) < _LEAST_BODY_CELLS:
        return 0.0
    offsets = facets.centres[b] - facets.centres[a][:, None]
    rises = np.maximum(
        (offsets * facets.normals[a][:, None]).sum(axis=2), -(offsets * facets.normals[b]).sum(axis=2)
    )
    share = sizes_a @ (rises > _DENT_HEIGHT * facets.tolerance) @ sizes_b / (total_a * total_b)
    return _DENT_COST * min(share, _MAX_DENT) * np.sqrt(min(total_a, total_b))


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
