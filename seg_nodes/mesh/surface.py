"""The repaired surface that every descriptor works on: area 1, centred, connected and facing outwards."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from plume_common.errors import InputError
from seg_nodes.mesh import repair
from seg_nodes.mesh.polygons import Polygons, area_vectors

_SMALLEST_AREA = 1e-14
_SCAN_ONE_SIDEDNESS = 0.25


@dataclass(frozen=True)
class Surface:
    """Small triangles, and the borders between them."""

    #: (triangles, 3, 3), wound to agree with the normals.
    corners: np.ndarray
    centres: np.ndarray
    normals: np.ndarray
    areas: np.ndarray
    #: (n, 2): the triangles on either side of each border.
    pairs: np.ndarray
    #: (n, 3): each border as a vector. Zero for a bridge between separate pieces.
    borders: np.ndarray
    #: The angle between the normals at each border, in radians: negative in a concave crease.
    bends: np.ndarray
    #: (input faces, triangles): the share that each triangle has in each face. Rows sum to 1.
    face_shares: sparse.csr_matrix

    @property
    def one_sidedness(self) -> float:
        """The length of the mean normal: 0 if closed, 1 if flat, and about 0.6 for a one-view scan."""
        return float(np.linalg.norm(self.areas @ self.normals))

    def curvature_tensors(self) -> np.ndarray:
        """(triangles, 9), after Cohen-Steiner and Morvan. A direction's value is the curvature across it."""
        lengths = np.maximum(np.linalg.norm(self.borders, axis=1), 1e-12)
        n = len(lengths)
        ends = (self.pairs.ravel(), np.repeat(np.arange(n), 2))
        halves = sparse.csr_matrix((np.repeat(self.bends / lengths / 2, 2), ends), (len(self.areas), n))
        return halves @ outer(self.borders) / self.areas[:, None]


def build_surface(mesh: Polygons, turn_scans: bool = True) -> Surface:
    """Descriptor set 1 was released without `turn_scans`."""
    triangles, face = mesh.triangulate()
    used, triangles = np.unique(triangles, return_inverse=True)
    triangles = triangles.reshape(-1, 3)
    vertices, triangles = repair.weld(_normalise(mesh.vertices[used], triangles, np.float32), triangles)
    triangles, stand_in = _distinct_triangles(vertices, triangles)
    vertices, triangles, parents = repair.refine(_normalise(vertices, triangles), triangles)

    half_edges = repair.shared_edges(triangles)
    corners = vertices[triangles]
    signs = repair.outward_signs(vertices, triangles, half_edges)
    vectors = area_vectors(corners) * signs[:, None]
    areas = np.maximum(np.linalg.norm(vectors, axis=1), 1e-30)
    normals, areas, centres = vectors / areas[:, None], areas / areas.sum(), corners.mean(axis=1)

    pairs, leaving = half_edges // 3, half_edges[:, 0] % 3
    borders = corners[pairs[:, 0], (leaving + 1) % 3] - corners[pairs[:, 0], leaving]
    bridges = repair.bridges(centres, areas, pairs)
    pairs = np.concatenate([pairs, bridges])
    borders = np.concatenate([borders, np.zeros((len(bridges), 3))])

    pieces = sparse.csr_matrix((areas, (parents, np.arange(len(areas)))))
    owners = sparse.csr_matrix((np.ones(len(face)), (face, stand_in)), shape=(mesh.n_faces, pieces.shape[0]))
    bends = _bends(centres, normals, pairs)
    if turn_scans and np.linalg.norm(areas @ normals) > _SCAN_ONE_SIDEDNESS:
        # A chair seen from the front is hollow as a whole, yet its edges and legs still bulge outwards.
        side = np.copysign(1, bends @ np.linalg.norm(borders, axis=1) + 1e-9)
        signs, normals, bends = side * signs, side * normals, side * bends
    corners[signs < 0] = corners[signs < 0, ::-1]
    return Surface(corners, centres, normals, areas, pairs, borders, bends, normalise_rows(owners @ pieces))


def outer(vectors: np.ndarray) -> np.ndarray:
    """Each vector's outer product with itself, as a row of 9."""
    return (vectors[:, :, None] * vectors[:, None, :]).reshape(-1, 9)


def normalise_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.diags(1 / np.asarray(matrix.sum(axis=1)).ravel()) @ matrix


def _normalise(vertices: np.ndarray, triangles: np.ndarray, precision: type = np.float64) -> np.ndarray:
    """Centre the mesh and scale it to area 1. Single precision hides the order in which faces were summed."""
    vertices = vertices - vertices.min(axis=0)
    vertices /= vertices.max() or 1
    corners = vertices[triangles]
    areas = np.linalg.norm(area_vectors(corners), axis=1)
    if areas.sum() < 1e-12:
        raise InputError("the mesh has no area: all its faces are points or lines; check its vertices")
    centre = np.average(corners.mean(axis=1), weights=areas, axis=0)
    return (vertices - centre.astype(precision)) / np.sqrt(areas.sum()).astype(precision)


def _distinct_triangles(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop repeats and triangles without area, and sort the rest, so that the input's order is forgotten.

    Also gives, for each input triangle, the kept one that stands for it.
    """
    corners = vertices[triangles]
    has_area = np.linalg.norm(area_vectors(corners), axis=1) > _SMALLEST_AREA
    if not has_area.any():
        raise InputError("every face is too thin to measure; check the mesh's vertices")
    a, b, c = triangles[has_area].T
    kept, place = repair.unique_rows(np.sort(triangles[has_area], axis=1))
    was_reversed = np.bincount(place, np.sign(b - a) * np.sign(c - b) * np.sign(c - a)) < 0
    kept[was_reversed] = kept[was_reversed, ::-1]
    stand_in = np.empty(len(triangles), dtype=np.int64)
    stand_in[has_area] = place
    if not has_area.all():
        stand_in[~has_area] = KDTree(vertices[kept].mean(axis=1)).query(corners[~has_area].mean(axis=1))[1]
    return kept, stand_in


def _bends(centres: np.ndarray, normals: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    first, second = pairs.T
    turn = normals[second] - normals[first]
    angles = 2 * np.arcsin(np.minimum(np.linalg.norm(turn, axis=1) / 2, 1))
    return np.copysign(angles, (turn * (centres[second] - centres[first])).sum(axis=1))
