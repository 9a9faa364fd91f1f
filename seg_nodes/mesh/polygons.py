"""A mesh as the user gave it: checked, with its faces in their own order."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from plume_common.errors import InputError

MAX_TRIANGLES = 2_000_000
MAX_CORNERS = 5000


@dataclass(frozen=True)
class Polygons:
    """Faces of any number of corners. `corners` lists their vertex indices, one face after another."""

    vertices: np.ndarray
    corners: np.ndarray
    sizes: np.ndarray

    def __post_init__(self) -> None:
        if self.n_faces == 0:
            raise InputError("the mesh has no faces; segment bare points as a cloud instead")
        if self.vertices.ndim != 2 or self.vertices.shape[1] != 3:
            raise InputError(f"the vertices have shape {self.vertices.shape}; give one row of x, y, z each")
        odd = np.flatnonzero((self.sizes < 3) | (self.sizes > MAX_CORNERS))
        if len(odd):
            raise InputError(f"face {odd[0]} has {self.sizes[odd[0]]} corners; give it 3 to {MAX_CORNERS:,}")
        check_size(len(self.corners) - 2 * self.n_faces)
        self._refuse_corners(
            (self.corners < 0) | (self.corners >= len(self.vertices)),
            f"but the mesh has {len(self.vertices)} vertices, numbered from 0; correct the indices",
        )
        self._refuse_corners(
            ~np.isfinite(self.vertices).all(axis=1)[self.corners],
            "which is NaN or infinite; correct it or remove its faces",
        )

    def _refuse_corners(self, is_bad: np.ndarray, why: str) -> None:
        if is_bad.any():
            corner = is_bad.argmax()
            face = np.searchsorted(self.starts, corner, side="right") - 1
            raise InputError(f"face {face} uses vertex {self.corners[corner]}, {why}")

    @property
    def n_faces(self) -> int:
        return len(self.sizes)

    @property
    def starts(self) -> np.ndarray:
        """Where each face begins in `corners`."""
        return np.cumsum(self.sizes) - self.sizes

    def triangulate(self) -> tuple[np.ndarray, np.ndarray]:
        """Triangles (n, 3), and the face that each belongs to."""
        starts = self.starts
        face = np.repeat(np.arange(self.n_faces), self.sizes - 2)
        second = np.arange(len(face)) + 2 * face + 1
        triangles = self.corners[np.column_stack([starts[face], second, second + 1])]
        if len(face) == self.n_faces:
            return triangles, face
        # A fan folds over itself where a face is not convex.
        first_rows = starts - 2 * np.arange(self.n_faces)
        vectors = area_vectors(self.vertices[triangles])
        normals = np.add.reduceat(vectors, first_rows)
        for folded in np.unique(face[(vectors * normals[face]).sum(axis=1) < 0]):
            ring = self.corners[starts[folded] :][: self.sizes[folded]]
            ears = _clip_ears(self.vertices[ring], normals[folded])
            triangles[first_rows[folded] :][: len(ears)] = ring[ears]
        return triangles, face

    def face_areas(self) -> np.ndarray:
        triangles, face = self.triangulate()
        return np.bincount(face, np.linalg.norm(area_vectors(self.vertices[triangles]), axis=1))


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Normals as long as the triangles (n, 3, 3) are large."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Triangles that fill an outline which need not be convex."""
    axis = np.abs(normal).argmax()
    flat = points[:, axis - 2] + 1j * np.sign(normal[axis]) * points[:, axis - 1]
    ring, ears, misses = deque(range(len(points))), [], 0
    while len(ring) > 3 and misses < len(ring):
        a, b, c = flat[[ring[-1], ring[0], ring[1]]]
        others = flat[(flat != a) & (flat != b) & (flat != c)]
        sides = [((others - p) * np.conj(q - p)).imag >= 0 for p, q in ((a, b), (b, c), (c, a))]
        if ((c - b) * np.conj(b - a)).imag > 0 and not np.all(sides, axis=0).any():
            ears.append((ring[-1], ring.popleft(), ring[0]))
            misses = 0
        else:
            misses += 1
        ring.rotate(-1)
    return np.array(ears + [(ring[0], b, c) for b, c in pairwise(list(ring)[1:])])


def check_size(n_triangles: int) -> None:
    if n_triangles > MAX_TRIANGLES:
        raise InputError(f"the mesh has {n_triangles:,} triangles; simplify it to {MAX_TRIANGLES:,} or fewer")


def as_polygons(mesh: Any) -> Polygons:
    """From `(vertices, faces)`, or from an object with those attributes, such as a `trimesh.Trimesh`."""
    if isinstance(mesh, Polygons):
        return mesh
    try:
        vertices, faces = (mesh.vertices, mesh.faces) if hasattr(mesh, "faces") else mesh
        vertices = np.asarray(vertices, dtype=np.float64)
        if isinstance(faces, np.ndarray) and faces.ndim == 2:
            corners, sizes = np.asarray(faces).ravel(), np.full(len(faces), faces.shape[1])
        else:
            sizes = np.array([len(face) for face in faces], dtype=np.int64)
            corners = np.array([corner for face in faces for corner in face])
        is_whole = np.isfinite(corners).all() and (corners == np.round(corners)).all()
    except (TypeError, ValueError):
        raise InputError(
            "this is not a mesh; give (vertices, faces): rows of x, y, z and rows of vertex indices"
        ) from None
    if not is_whole:
        raise InputError("the faces hold fractions or NaN; give (vertices, faces), with whole vertex indices")
    return Polygons(vertices, corners.astype(np.int64), sizes)
