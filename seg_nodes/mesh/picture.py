"""The preview picture of a segmented mesh."""

from pathlib import Path

import numpy as np

from seg_nodes.mesh.polygons import Polygons, area_vectors
from seg_nodes.preview import write_preview

_POINTS = 250_000


def write_mesh_preview(path: str | Path, mesh: Polygons, part_indices: np.ndarray) -> None:
    triangles, face = mesh.triangulate()
    corners = mesh.vertices[triangles]
    areas = np.linalg.norm(area_vectors(corners), axis=1)
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(areas), _POINTS, p=areas / areas.sum())
    points = np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), _POINTS), corners[chosen])
    write_preview(path, points, part_indices[face[chosen]])
