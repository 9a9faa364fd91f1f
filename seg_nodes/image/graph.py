"""A graph of touching regions, which starts with one region per pixel and only ever merges."""

import copy

import numpy as np

from seg_nodes.image.groups import look_up
from swarm_fcm.compiled import compiled

FULL_TOLL = 16  # what one pixel's length of border pays, unless it has a discount

_STEP_BALANCE = 0.8
_WIDEST_HOLE = 24  # pixels, so that the points of a sparse depth image still touch


class RegionGraph:
    """`table` has a row per region: its area, then its mean features.

    Regions are numbered from 0. In a map of regions, -1 marks an invalid pixel.
    """

    def __init__(self, features: np.ndarray, valid: np.ndarray) -> None:
        """`features` is (channel, *shape)."""
        count = int(np.count_nonzero(valid))
        self.first_map = np.full(valid.shape, -1, np.int32)
        self.first_map[valid] = np.arange(count, dtype=np.int32)
        self.table = np.ones((count, 1 + len(features)), np.float32)
        for column, plane in zip(self.table.T[1:], features, strict=True):
            column[:] = plane.reshape(-1) if count == valid.size else plane[valid]
        self._edges = _pixel_edges(self.first_map, _full_tolls(valid.shape), valid.ndim * count)
        self._spare = np.empty((len(self._edges), 2), np.int32)
        self._renumberings: list[np.ndarray] = []

    def snapshot(self) -> "RegionGraph":
        """A copy that later merges leave alone."""
        other = copy.copy(self)
        other.table, other._edges = self.table.copy(), self._edges.copy()
        other._renumberings = list(self._renumberings)
        return other

    def region_map(self) -> np.ndarray:
        through = np.arange(len(self.table))
        for numbers in reversed(self._renumberings):
            through = look_up(through, numbers)
        return look_up(through, self.first_map)

    def set_tolls(self, tolls: np.ndarray | None = None) -> None:
        """Charge borders by the pixels that they pass: uint8, up to `FULL_TOLL`, which is the default."""
        tolls = _full_tolls(self.first_map.shape) if tolls is None else tolls
        self._edges = _pixel_edges(self.region_map(), tolls, len(self._spare))
        self._renumber_edges(np.arange(len(self.table), dtype=np.int32))

    def merge(self, price: float, weights: np.ndarray) -> np.ndarray:
        """One pass that removes each border worth less than `price`, in squared error per unit of length.

        `weights` scale each channel's error. Returns each old region's new number.
        """
        return self._merge((weights * FULL_TOLL / price).astype(np.float32), np.zeros(len(self.table), bool))

    def absorb_scraps(self, least_area: float, least_width: float) -> None:
        """Give specks, and the thin steps that a blurred edge breaks into, to their most alike neighbours."""
        first, second, tolls = self._edges.T
        gaps = self.table[first, 1:] - self.table[second, 1:]
        sizes = np.linalg.norm(gaps, axis=1)

        def around(values: np.ndarray, sign: int = 1) -> np.ndarray:
            sums = [np.bincount(ends, values * tolls, len(self.table)) for ends in (first, second)]
            return sums[0] + sign * sums[1]

        # A step lies between its neighbours, so its gaps to them cancel. Those of a drawn line add up.
        net_gap = np.linalg.norm([around(gap, -1) for gap in gaps.T], axis=0)
        is_thin = 2 * self.table[:, 0] < least_width * around(np.full(len(gaps), 1 / FULL_TOLL))
        scraps = (self.table[:, 0] < least_area) | is_thin & (net_gap < _STEP_BALANCE * around(sizes))
        self._edges = self._edges[np.argsort(sizes, kind="stable")]
        self._merge(np.full(gaps.shape[1], np.inf, np.float32), scraps)

    def _merge(self, weights: np.ndarray, scraps: np.ndarray) -> np.ndarray:
        numbers = np.arange(len(self.table), dtype=np.int32)
        count = _merge(self.table, self._edges, weights, scraps, numbers)
        self.table = self.table[:count]
        self._renumber_edges(numbers)
        self._renumberings.append(numbers)
        return numbers

    def _renumber_edges(self, numbers: np.ndarray) -> None:
        starts, slots = np.zeros(len(self.table) + 1, np.int32), np.full(len(self.table), -1, np.int32)
        self._edges = self._edges[: _relink(self._edges, numbers, starts, slots, self._spare)]


def _full_tolls(shape: tuple[int, ...]) -> np.ndarray:
    return np.full(shape, FULL_TOLL, np.uint8)


def _pixel_edges(regions: np.ndarray, tolls: np.ndarray, most: int) -> np.ndarray:
    """A row for each pair of pixels across a border: their two regions, and the toll."""
    edges = np.empty((most, 3), np.int32)
    return edges[: _link_pixels(regions.reshape(-1, *regions.shape[-2:]), tolls.reshape(-1), edges)]


@compiled
def _link_pixels(regions: np.ndarray, tolls: np.ndarray, edges: np.ndarray) -> int:
    """Pair each pixel with the next along each axis, across small holes. Returns the number of edges."""
    count = 0
    depth, height, width = regions.shape
    flat = regions.ravel()
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                pixel = (z * height + y) * width + x
                own = flat[pixel]
                if own < 0:
                    continue
                for axis in range(3):
                    stride = 1 if axis == 0 else width if axis == 1 else width * height
                    room = width - x if axis == 0 else height - y if axis == 1 else depth - z
                    step, other = 1, -1
                    while other < 0 and step < min(room, _WIDEST_HOLE + 2):
                        other = flat[np.uint32(pixel + step * stride)]
                        step += 1
                    if other >= 0 and other != own:
                        edges[count, 0], edges[count, 1], edges[count, 2] = own, other, tolls[pixel]
                        count += 1
    return count


@compiled
def _merge(
    table: np.ndarray, edges: np.ndarray, weights: np.ndarray, scraps: np.ndarray, parent: np.ndarray
) -> int:
    """Merge, and pack the table. `parent` ends as each old region's new number. Returns the new count."""
    for edge in range(len(edges)):
        a, b = np.uint32(parent[np.uint32(edges[edge, 0])]), np.uint32(parent[np.uint32(edges[edge, 1])])
        while parent[a] != a:
            parent[a] = parent[np.uint32(parent[a])]
            a = np.uint32(parent[a])
        while parent[b] != b:
            parent[b] = parent[np.uint32(parent[b])]
            b = np.uint32(parent[b])
        if a == b:
            continue
        a, b = min(a, b), max(a, b)
        gap = np.float32(0)
        for k in range(len(weights)):
            gap += weights[k] * (table[a, k + 1] - table[b, k + 1]) ** 2
        area = table[a, 0] + table[b, 0]
        cheap = table[a, 0] * table[b, 0] * gap < area * np.float32(edges[edge, 2])
        if cheap or scraps[a] or scraps[b]:
            share = table[b, 0] / area
            for k in range(len(weights)):
                table[a, k + 1] += share * (table[b, k + 1] - table[a, k + 1])
            table[a, 0], parent[b], scraps[a] = area, a, scraps[a] and scraps[b]
    count = 0
    for region in range(len(parent)):  # a parent always comes before its children
        if parent[region] == region:
            for k in range(table.shape[1]):
                table[count, k] = table[region, k]
            parent[region] = count
            count += 1
        else:
            parent[region] = parent[np.uint32(parent[region])]
    return count


@compiled
def _relink(
    edges: np.ndarray, numbers: np.ndarray, starts: np.ndarray, slots: np.ndarray, spare: np.ndarray
) -> int:
    """Renumber the edges, and add up those that now join the same two regions. Returns the new count."""
    kept = 0
    for edge in range(len(edges)):
        a, b = numbers[np.uint32(edges[edge, 0])], numbers[np.uint32(edges[edge, 1])]
        edges[kept, 0], edges[kept, 1], edges[kept, 2] = min(a, b), max(a, b), edges[edge, 2]
        starts[np.uint32(min(a, b) + 1)] += a != b
        kept += a != b
    for region in range(len(slots)):
        starts[region + 1] += starts[region]
    for edge in range(kept):  # a counting sort by the first region
        first = np.uint32(edges[edge, 0])
        target = np.uint32(starts[first])
        spare[target, 0], spare[target, 1] = edges[edge, 1], edges[edge, 2]
        starts[first] += 1
    count = begin = 0
    for region in range(len(slots)):
        own_first = count
        for place in range(begin, starts[region]):
            other = np.uint32(spare[place, 0])
            is_new = slots[other] < own_first
            slot = count if is_new else slots[other]
            edges[count, 2] = 0
            edges[slot, 0], edges[slot, 1], slots[other] = region, other, slot
            edges[slot, 2] += spare[place, 1]
            count += is_new
        begin = starts[region]
    return count
