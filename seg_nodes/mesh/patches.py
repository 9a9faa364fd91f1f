"""A fixed number of small, even patches of the surface.

Descriptors are computed on these, so that neither their values nor their cost follow the tessellation.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from seg_nodes.mesh.repair import graph_of, unique_rows
from seg_nodes.mesh.surface import Surface, normalise_rows
from swarm_fcm.compiled import compiled

N_PATCHES = 2000
#: The length that a unit change of normal counts for. It keeps the two sides of a thin sheet apart.
NORMAL_LENGTH = 0.012
_BLOCK = 64


@dataclass(frozen=True)
class Patches:
    """The first k patches, for any k, are spread evenly over the surface."""

    centres: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    #: (n, 2): patches that touch.
    pairs: np.ndarray
    #: For each triangle of the surface, its patch.
    of_triangle: np.ndarray
    #: (patches, triangles): the areas of each patch's triangles.
    members: sparse.csr_matrix

    def __len__(self) -> int:
        return len(self.areas)

    def spacings(self) -> np.ndarray:
        """The distance between the centres of each pair."""
        return np.linalg.norm(self.centres[self.pairs[:, 0]] - self.centres[self.pairs[:, 1]], axis=1) + 1e-9

    def graph(self, weights: np.ndarray) -> sparse.csr_matrix:
        return graph_of(self.pairs, weights, len(self))

    def walk(self, openness: np.ndarray) -> sparse.csr_matrix:
        """One step of diffusion: averages each patch with its neighbours, as far as each pair is open."""
        links = self.graph(openness) + sparse.identity(len(self))
        return normalise_rows(links @ sparse.diags(self.areas)).astype(np.float32)


def oriented_points(shape: Surface | Patches) -> np.ndarray:
    return np.hstack([shape.centres, NORMAL_LENGTH * shape.normals])


def build_patches(surface: Surface) -> Patches:
    radii = np.linalg.norm(surface.centres, axis=1)
    # A regular grid is full of equal distances. A slight swelling settles those ties alike in every pose.
    points = oriented_points(surface) * (1 + 1e-3 * np.tanh(radii))[:, None]
    # In a k-d tree's order, a block of points is compact, and most blocks are out of a new seed's reach.
    order = KDTree(points, leafsize=_BLOCK // 2, balanced_tree=False, compact_nodes=False).indices
    outermost = radii[order].argmax()
    starts, points = np.arange(0, len(points), _BLOCK), points[order]
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    patch = np.empty(len(points), dtype=np.int64)
    patch[order] = _farthest_point_cells(points, low, high, outermost)

    members = sparse.csr_matrix((surface.areas, (patch, np.arange(len(patch)))))
    mean = normalise_rows(members)
    normals = mean @ surface.normals
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    pairs = np.sort(patch[surface.pairs], axis=1)
    pairs, _ = unique_rows(pairs[pairs[:, 0] != pairs[:, 1]])
    return Patches(mean @ surface.centres, normals, np.bincount(patch, surface.areas), pairs, patch, members)


def diffuse(walk: sparse.csr_matrix, values: np.ndarray, steps: tuple[int, ...]) -> list[np.ndarray]:
    """The values after each of these numbers of steps."""
    values = values.astype(np.float32)
    stages = []
    for step in range(1, steps[-1] + 1):
        values = walk @ values
        if step in steps:
            stages.append(values)
    return stages


@compiled
def _farthest_point_cells(points: np.ndarray, low: np.ndarray, high: np.ndarray, seed: int) -> np.ndarray:
    """Each new seed is the point farthest from the earlier ones. Gives every point's nearest seed.

    `low` and `high` bound each block of points.
    """
    cell = np.zeros(len(points), dtype=np.int64)
    gap = np.full(len(points), np.inf, dtype=np.float32)  # single precision hides the rounding of a pose
    farthest = np.arange(0, len(points), _BLOCK)
    for number in range(N_PATCHES):
        following = seed
        for block in range(len(low)):
            squared = 0.0
            for axis in range(6):
                here = points[seed, axis]
                squared += max(low[block, axis] - here, here - high[block, axis], 0.0) ** 2
            if squared <= gap[farthest[block]]:
                best = block * _BLOCK
                for point in range(best, min(best + _BLOCK, len(points))):
                    squared = 0.0
                    for axis in range(6):
                        squared += (points[point, axis] - points[seed, axis]) ** 2
                    if np.float32(squared) < gap[point] or point == seed:
                        gap[point], cell[point] = -1.0 if point == seed else squared, number
                    if gap[point] > gap[best]:
                        best = point
                farthest[block] = best
            if block == 0 or gap[farthest[block]] > gap[following]:
                following = farthest[block]
        seed = following
    return cell
