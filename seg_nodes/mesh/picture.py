"""The preview picture of a segmented mesh."""

from pathlib import Path

import numpy as np

from seg_nodes.mesh.polygons import Polygons, area_vectors
from seg_nodes.preview import write_preview

_POINTS = 400_000
_EVEN_STRIDES = np.array([0.7548776662, 0.5698402910])  # the golden ratio's counterpart in a plane


def write_mesh_preview(path: str | Path, mesh: Polygons, part_indices: np.ndarray) -> None:
    triangles, face = mesh.triangulate()
    corners = mesh.vertices[triangles]
    areas = np.linalg.norm(area_vectors(corners), axis=1)
    # An even sequence: random points would leave holes, through which the far side shows.
    steps = np.arange(_POINTS)
    chosen = np.searchsorted(np.cumsum(areas) / areas.sum(), (steps + 0.5) / _POINTS)
    weights = np.diff(np.sort(steps[:, None] * _EVEN_STRIDES % 1, axis=1), axis=1, prepend=0, append=1)
    points = np.einsum("nk,nkd->nd", weights, corners[chosen])
    write_preview(path, points, part_indices[face[chosen]])
