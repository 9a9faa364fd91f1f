"""The measures of one mesh that several families of descriptors share."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from seg_nodes.mesh.descriptors.rays import ball_radii
from seg_nodes.mesh.patches import Patches, diffuse
from seg_nodes.mesh.surface import Surface

N_LANDMARKS = 160
_MIRRORED_PATCHES = 300
_POOL_STEPS = 300


class Shape:
    """Landmarks are the first patches: they stand for the whole surface wherever all pairs would be slow."""

    def __init__(self, surface: Surface, patches: Patches) -> None:
        self.surface, self.patches = surface, patches
        self.centres, self.normals, self.areas = patches.centres, patches.normals, patches.areas
        self.routes = patches.graph(patches.spacings())
        #: (patches, landmarks)
        self.geodesics = dijkstra(self.routes, indices=np.arange(N_LANDMARKS)).T.astype(np.float32)
        self.landmark_areas = np.bincount(self.geodesics.argmin(axis=1), self.areas).astype(np.float32)
        self.average_geodesic = self.geodesics @ self.landmark_areas
        self.covariance = (self.centres.T * self.areas) @ self.centres
        self.radius = np.sqrt(np.trace(self.covariance))
        self.variances, self.axes = np.linalg.eigh(self.covariance)
        self.inner_balls = ball_radii(patches, -1)
        self._walk = patches.walk(np.ones(len(patches.pairs)))
        self._walk_within_parts = patches.walk(self.openness)
        self._columns: dict[Callable, np.ndarray] = {}

    def columns(self, family: Callable[["Shape"], list[np.ndarray]]) -> np.ndarray:
        """A family's descriptors, computed once, since other families build on some."""
        if family not in self._columns:
            self._columns[family] = np.column_stack(family(self))
        return self._columns[family]

    @cached_property
    def turns(self) -> np.ndarray:
        """For each pair of patches, the change of normal: negative if concave. A bevel barely alters it."""
        first, second = self.patches.pairs.T
        turn, step = self.normals[second] - self.normals[first], self.centres[second] - self.centres[first]
        return np.copysign(np.linalg.norm(turn, axis=1), (turn * step).sum(axis=1))

    @cached_property
    def lathe_axis(self) -> tuple[np.ndarray, np.ndarray]:
        """The direction of the line that most normals meet, and a point on it (Pottmann and Randrup)."""
        lines, weights = np.hstack([np.cross(self.centres, self.normals), self.normals]), self.areas
        for _ in range(6):
            moments = (lines.T * weights) @ lines / weights.sum()
            shift = np.linalg.solve(moments[3:, 3:] + 1e-4 * np.eye(3), moments[3:, :3])
            axis = np.linalg.eigh(moments[:3, :3] - moments[:3, 3:] @ shift)[1][:, 0]
            weights = self.areas / (1 + (lines @ np.append(axis, -shift @ axis) / 0.02) ** 2)
        return axis, np.cross(axis, -shift @ axis)

    @cached_property
    def openness(self) -> np.ndarray:
        """For each pair of patches: 1, or next to nothing across a concave crease."""
        first, second = self.patches.pairs.T
        turn, step = self.normals[second] - self.normals[first], self.centres[second] - self.centres[first]
        return np.exp(np.minimum((turn * step).sum(axis=1) / self.patches.spacings(), 0) / 0.1) + 1e-3

    @cached_property
    def symmetry(self) -> np.ndarray:
        """For each principal axis, a weight for being the normal of the mirror plane. They sum to 1."""
        sample, tree = self.centres[:_MIRRORED_PATCHES], KDTree(self.centres)
        misfits = [tree.query(sample - 2 * np.outer(sample @ axis, axis))[0].mean() for axis in self.axes.T]
        weights = (np.array(misfits) + 0.002) ** -6
        return weights / weights.sum()

    def spread(self, values: np.ndarray, steps: tuple[int, ...], part_steps: int = 0) -> list[np.ndarray]:
        """The values averaged over each number of steps, and then over `part_steps` that avoid creases."""
        within_parts = diffuse(self._walk_within_parts, values, (part_steps,)) if part_steps else []
        return (diffuse(self._walk, values, steps) if steps else []) + within_parts

    def pool(self, values: np.ndarray, openness: np.ndarray) -> np.ndarray:
        """The values averaged over whole regions, which end where pairs are not open."""
        masses = self.areas * len(self.areas) + 1e-6
        flow = sparse.diags(masses) + _POOL_STEPS * sparse.csgraph.laplacian(
            self.patches.graph(openness + 1e-5)
        )
        factors = splu(flow.tocsc(), permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
        return factors.solve(values * masses[:, None])

    def rank(self, values: np.ndarray) -> np.ndarray:
        """The share of the surface that has a lower value. Near ties get nearly the same rank."""
        order = np.argsort(values)
        width = 0.01 * np.ptp(values) + 1e-3
        below = np.cumsum(self.areas[order])
        return np.interp(values[:, None] + (-width, 0, width), values[order], below).mean(axis=1)

    def laplacian(self, openness: np.ndarray) -> sparse.csc_matrix:
        """Scaled on both sides by the root of the areas, which keeps it symmetric."""
        border_per_spacing = self.areas[self.patches.pairs].sum(axis=1) / self.patches.spacings() ** 2 / 3
        links = self.patches.graph(openness * np.minimum(border_per_spacing, 3))
        scale = sparse.diags(1 / np.sqrt(self.areas + 1e-9))
        return (scale @ sparse.csgraph.laplacian(links) @ scale).tocsc()
