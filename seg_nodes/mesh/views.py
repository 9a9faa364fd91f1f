"""One-view scans: what a depth camera would see of a whole mesh."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from seg_nodes.mesh.descriptors.rays import FAR, ray_lengths
from seg_nodes.mesh.patches import Patches
from seg_nodes.mesh.polygons import Polygons, as_polygons
from seg_nodes.mesh.surface import Surface

#: A camera loses surfaces that it sees edge-on: at a cosine of up to this.
_GRAZING = 0.25
_SMALLEST_SHARE = 0.02
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def one_view_crops(
    surface: Surface, patches: Patches, count: int, rng: np.random.Generator
) -> Iterator[tuple[Polygons, np.ndarray]]:
    """Crops seen from evenly spread directions, and which of the surface's triangles each holds."""
    heights, turns = 1 - (2 * np.arange(count) + 1) / count, _GOLDEN_ANGLE * np.arange(count)
    around = np.sqrt(1 - heights**2)
    spiral = np.column_stack([around * np.cos(turns), around * np.sin(turns), heights])
    directions = Rotation.from_quat(rng.normal(size=4)).apply(spiral)
    is_clear = ray_lengths(patches, 1, np.tile(directions, (len(patches), 1, 1))) == FAR
    for direction, is_patch_clear in zip(directions, is_clear.T, strict=True):
        is_seen = surface.normals @ direction > rng.uniform(0, _GRAZING)
        if rng.random() < 0.75:  # the rest keep their shadows filled, as a scan from a moving camera does
            is_seen &= is_patch_clear[patches.of_triangle]
        if surface.areas @ is_seen > _SMALLEST_SHARE:
            vertices = surface.corners[is_seen].reshape(-1, 3)
            yield as_polygons((vertices, np.arange(len(vertices)).reshape(-1, 3))), is_seen
