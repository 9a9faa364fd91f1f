"""From the patches' scores to the faces' labels: a graph cut whose borders prefer concave creases."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from seg_nodes.mesh.graph_cut import minimise_potts
from seg_nodes.mesh.patches import Patches, oriented_points
from seg_nodes.mesh.repair import graph_of
from seg_nodes.mesh.surface import Surface, normalise_rows, outer

_BLEND_LENGTH = 0.012
#: A patch whose best score leads by this much, and whose neighbours all agree, keeps its label.
_SURE_MARGIN = 0.5


class Smoother:
    """Holds what depends on the mesh alone, so that many scores and strengths can be tried on it."""

    def __init__(self, surface: Surface, patches: Patches) -> None:
        self._areas, self._pairs, self._face_shares = surface.areas, surface.pairs, surface.face_shares
        self._patch_pairs, self._patch = patches.pairs, patches.of_triangle
        self._blend = _blend(surface, patches)
        self._border_costs = _border_costs(surface)

    def face_scores(self, scores: np.ndarray) -> np.ndarray:
        return self._face_shares @ (self._blend @ scores)

    def face_labels(self, scores: np.ndarray, strength: float) -> np.ndarray:
        """`strength` is the price of a unit length of border on a flat surface, in area times score."""
        fine = self._blend @ scores
        labels = fine.argmax(axis=1)
        if strength > 0:
            costs, is_free = -fine * self._areas[:, None], self._in_doubt(scores)[self._patch]
            labels = minimise_potts(costs, self._pairs, strength * self._border_costs, labels, is_free)
        return (self._face_shares @ np.eye(scores.shape[1], dtype=np.float32)[labels]).argmax(axis=1)

    def _in_doubt(self, scores: np.ndarray) -> np.ndarray:
        runner_up, best = np.sort(scores, axis=1)[:, -2:].T
        is_doubtful = best - runner_up < _SURE_MARGIN
        ends = scores.argmax(axis=1)[self._patch_pairs]
        is_doubtful[self._patch_pairs[ends[:, 0] != ends[:, 1]]] = True
        return is_doubtful


def _blend(surface: Surface, patches: Patches) -> sparse.csr_matrix:
    """(triangles, patches): each triangle as a mean of its own patch and the adjoining ones."""
    near = (patches.graph(np.ones(len(patches.pairs))) + sparse.identity(len(patches))).tocsr()
    near = near[patches.of_triangle]
    offsets = np.repeat(oriented_points(surface).astype(np.float32), np.diff(near.indptr), axis=0)
    offsets -= oriented_points(patches).astype(np.float32)[near.indices]
    near.data = np.exp(-np.minimum(np.einsum("ij,ij->i", offsets, offsets) / (2 * _BLEND_LENGTH**2), 50))
    return normalise_rows(near)


def _border_costs(surface: Surface) -> np.ndarray:
    """About its length for a flat border; far less in a crease or a rounded valley, or on a sharp edge."""
    n = len(surface.areas)
    lengths = np.linalg.norm(surface.borders, axis=1)
    around = graph_of(surface.pairs, np.ones(len(lengths)), n) + sparse.identity(n)
    sums = np.column_stack([surface.curvature_tensors(), np.ones(n)]) * surface.areas[:, None]
    sums = around @ (around @ sums)
    sums = sums[surface.pairs[:, 0]] + sums[surface.pairs[:, 1]]
    directions = outer(surface.borders / np.maximum(lengths, 1e-12)[:, None])
    curvature_across = np.einsum("ij,ij->i", sums[:, :9], directions) / sums[:, 9]
    crease = np.exp(np.minimum(surface.bends, 0) / 0.2)
    edge = 1 - 0.9 * expit((surface.bends - 1.2) / 0.1)
    valley = 0.3 + 2 * expit(curvature_across / 8)
    return lengths * (0.02 + crease * edge * valley)
