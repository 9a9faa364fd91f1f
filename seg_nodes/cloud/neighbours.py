"""Exact nearest neighbours of every point of a cloud.

A general k-d tree walks the tree once per point. Here all the points of a leaf share one walk, and the
rest is branch-free loops that the compiler vectorises.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from swarm_fcm.compiled import compiled
from swarm_fcm.threads import run_parts

#: Neighbours per point, itself included. The paper fits its quadrics to 25-30.
NEIGHBOURS = 30
_LEAF_POINTS = 32  # at least NEIGHBOURS, so that a leaf's parent holds enough for any of its points
_SHORTLIST = 64
_POINTS_PER_PART = 8192
_START, _STOP, _CHILD, _PARENT = range(4)


def nearest_neighbours(points: np.ndarray, count: int = NEIGHBOURS) -> tuple[np.ndarray, np.ndarray]:
    """`(order, neighbours)` for distinct float64 points.

    `points[order]` keeps close points close in memory. Row i of `neighbours` lists the positions in
    `points[order]` of the `count` nearest to position i, nearest first.
    """
    arranged, order = np.array(points, order="C"), np.arange(len(points))
    nodes, boxes = np.empty((2 * len(points), 4), np.int32), np.empty((2 * len(points), 2, 3))
    node_count = _build_tree(arranged, order, nodes, boxes)
    leaves = np.flatnonzero(nodes[:node_count, _CHILD] == 0)
    neighbours = np.empty((len(points), min(count, len(points))), np.int32)
    parts = np.array_split(leaves, 1 + len(points) // _POINTS_PER_PART)
    run_parts(lambda part: _search(arranged, nodes, boxes, parts[part], neighbours), len(parts))
    return order, neighbours


def for_all_points(kernel: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `kernel(start, stop, *arguments)` on ranges that cover `count` points, on all cores."""
    starts = range(0, count, _POINTS_PER_PART)
    run_parts(lambda i: kernel(starts[i], min(starts[i] + _POINTS_PER_PART, count), *arguments), len(starts))


@compiled
def _build_tree(points: np.ndarray, order: np.ndarray, nodes: np.ndarray, boxes: np.ndarray) -> int:
    """Halve boxes across their longest side, sorting `points` and `order`. Returns the node count."""
    nodes[0, _START], nodes[0, _STOP], nodes[0, _PARENT] = 0, len(points), 0
    node, count = 0, 1
    while node < count:
        start, stop = nodes[node, _START], nodes[node, _STOP]
        axis = _bound(points[start:stop], boxes[node])
        nodes[node, _CHILD] = 0
        if stop - start > _LEAF_POINTS:
            cut = (boxes[node, 0, axis] + boxes[node, 1, axis]) / 2
            middle = start + _partition(points[start:stop], order[start:stop], axis, cut)
            if not start < middle < stop:  # the points differ only by rounding
                middle = (start + stop) // 2
            nodes[node, _CHILD] = count
            nodes[count, _START], nodes[count, _STOP], nodes[count, _PARENT] = start, middle, node
            nodes[count + 1, _START], nodes[count + 1, _STOP], nodes[count + 1, _PARENT] = middle, stop, node
            count += 2
        node += 1
    return count


@compiled
def _bound(points: np.ndarray, box: np.ndarray) -> int:
    """Fill `box` with the points' two corners, and return its longest axis."""
    x0 = y0 = z0 = np.inf
    x1 = y1 = z1 = -np.inf
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        x0, y0, z0 = (x if x < x0 else x0), (y if y < y0 else y0), (z if z < z0 else z0)
        x1, y1, z1 = (x if x > x1 else x1), (y if y > y1 else y1), (z if z > z1 else z1)
    box[0, 0], box[0, 1], box[0, 2], box[1, 0], box[1, 1], box[1, 2] = x0, y0, z0, x1, y1, z1
    if x1 - x0 >= y1 - y0 and x1 - x0 >= z1 - z0:
        return 0
    return 1 if y1 - y0 >= z1 - z0 else 2


@compiled
def _partition(points: np.ndarray, order: np.ndarray, axis: int, cut: float) -> int:
    below = np.uint64(0)
    for i in range(len(points)):  # always swapping is quicker than a branch that cannot be predicted
        is_below = points[i, axis] < cut
        for a in range(3):
            points[i, a], points[below, a] = points[below, a], points[i, a]
        order[i], order[below] = order[below], order[i]
        below += np.uint64(is_below)
    return np.int64(below)  # type: ignore[return-value]


@compiled
def _search(
    points: np.ndarray, nodes: np.ndarray, boxes: np.ndarray, leaves: np.ndarray, neighbours: np.ndarray
) -> None:
    """All distances in here are squared."""
    wanted = neighbours.shape[1]
    room = len(points) + _SHORTLIST
    offsets, distances = np.empty((3, room), np.float32), np.empty(room, np.float32)
    candidates, stack = np.empty(room, np.int32), np.empty(room, np.int32)
    keys, ranks = np.empty(_SHORTLIST, np.int32), np.empty(_SHORTLIST, np.int32)
    shortlist, bits = np.empty(room, np.uint32), distances.view(np.int32)
    farthest = guess = np.inf
    for leaf in leaves:
        box, parent = boxes[leaf], boxes[nodes[leaf, _PARENT]]
        enough = 1e-30
        for a in range(3):
            enough += 1.01 * (parent[1, a] - parent[0, a]) ** 2
        reach, farthest = min(1.2 * farthest, enough), 1e-30
        count = _gather(points, nodes, boxes, box, reach, stack, candidates, offsets)
        for i in range(nodes[leaf, _START], nodes[leaf, _STOP]):
            x, y, z = points[i, 0] - box[0, 0], points[i, 1] - box[0, 1], points[i, 2] - box[0, 2]
            while _measure(offsets, count, x, y, z, reach, distances) < wanted:
                reach *= 1.6
                count = _gather(points, nodes, boxes, box, reach, stack, candidates, offsets)
            listed = _shortlist(distances, count, wanted, min(1.35 * guess, reach), reach, shortlist)
            _rank(bits, shortlist, listed, keys, ranks)
            for slot in range(listed):
                stack[np.uint32(ranks[slot])] = shortlist[slot]
            for rank in range(wanted):
                neighbours[i, rank] = candidates[np.uint32(stack[rank])]
            guess = distances[stack[wanted - 1]]
            farthest = max(farthest, guess)


@compiled
def _gather(
    points: np.ndarray,
    nodes: np.ndarray,
    boxes: np.ndarray,
    box: np.ndarray,
    reach: float,
    stack: np.ndarray,
    candidates: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """List the points within `reach` of `box`, with their offsets from its low corner."""
    x0, y0, z0 = box[0, 0], box[0, 1], box[0, 2]
    half_x, half_y, half_z = (box[1, 0] - x0) / 2, (box[1, 1] - y0) / 2, (box[1, 2] - z0) / 2
    count, waiting, stack[0] = np.uint64(0), 1, 0
    while waiting:
        waiting -= 1
        node = np.uint32(stack[waiting])
        gap = 0.0
        for a in range(3):
            gap += _beyond(boxes[node, 0, a] - box[1, a]) + _beyond(box[0, a] - boxes[node, 1, a])
        if gap > reach:
            continue
        if nodes[node, _CHILD]:
            stack[waiting], stack[waiting + 1] = nodes[node, _CHILD], nodes[node, _CHILD] + 1
            waiting += 2
            continue
        for j in range(np.uint64(nodes[node, _START]), np.uint64(nodes[node, _STOP])):
            x, y, z = points[j, 0] - x0, points[j, 1] - y0, points[j, 2] - z0
            offsets[0, count], offsets[1, count], offsets[2, count], candidates[count] = x, y, z, j
            gap = _beyond(abs(x - half_x) - half_x) + _beyond(abs(y - half_y) - half_y)
            count += np.uint64(gap + _beyond(abs(z - half_z) - half_z) <= reach)
    return np.int64(count)  # type: ignore[return-value]


@compiled
def _beyond(gap: float) -> float:
    """The square of a positive gap, otherwise 0, with no branch."""
    return 0.25 * (gap + abs(gap)) ** 2


@compiled
def _measure(
    offsets: np.ndarray, count: int, x: float, y: float, z: float, reach: float, distances: np.ndarray
) -> int:
    """Fill `distances`, and count those within reach."""
    x32, y32, z32, reach32 = np.float32(x), np.float32(y), np.float32(z), np.float32(reach)
    within = 0
    for j in range(count):
        dx, dy, dz = offsets[0, j] - x32, offsets[1, j] - y32, offsets[2, j] - z32
        distances[j] = dx * dx + dy * dy + dz * dz
        within += distances[j] <= reach32
    return within


@compiled
def _shortlist(
    distances: np.ndarray, count: int, wanted: int, limit: float, high: float, shortlist: np.ndarray
) -> int:
    """List the nearest candidates: at least `wanted`, at most `_SHORTLIST`. `limit` is a first guess."""
    low = 0.0
    for attempt in range(256):
        listed, limit32 = np.uint64(0), np.float32(limit if attempt < 255 else high)
        for j in range(count):
            shortlist[listed] = j
            listed += np.uint64(distances[j] <= limit32)
        if listed < wanted:
            low = limit
        elif listed > _SHORTLIST:
            high = limit
        else:
            return np.int64(listed)  # type: ignore[return-value]
        limit = min(1.6 * limit, (low + high) / 2) if attempt < 2 else (low + high) / 2
    # Dozens of points tie for the last place: bring the nearer ones to the front, and drop the surplus.
    nearer = 0
    for slot in range(np.int64(listed)):
        if distances[shortlist[slot]] <= np.float32(low):
            shortlist[nearer], shortlist[slot] = shortlist[slot], shortlist[nearer]
            nearer += 1
    return _SHORTLIST


@compiled
def _rank(bits: np.ndarray, shortlist: np.ndarray, listed: int, keys: np.ndarray, ranks: np.ndarray) -> None:
    """Rank by counting smaller keys. Positive floats sort as their bits do; the last bits break ties."""
    for slot in range(_SHORTLIST):
        keys[slot] = 0x7FFFFFFF
    for slot in range(listed):
        keys[slot] = bits[shortlist[slot]] & -_SHORTLIST | slot
    for slot in range(listed):
        key, rank = keys[slot], np.int32(0)
        for other in range(_SHORTLIST):
            rank = np.int32(rank + np.int32(keys[other] < key))
        ranks[slot] = rank
