"""Rays and balls against the patches, each taken as a disc: how thick the shape is, and how open."""

import numpy as np

from seg_nodes.mesh.patches import Patches
from swarm_fcm.compiled import compiled

#: The length given to a ray that hits nothing.
FAR = 1.0
_DISC_GROWTH = 2.2  # in area, so that the discs leave no gaps


def cone_lengths(patches: Patches, side: float, rings: tuple[tuple[float, int], ...]) -> np.ndarray:
    """(patches, rays): how far rays run inside (side -1) or outside (+1) the shape.

    A ring is an angle from the normal, in degrees, and a number of rays.
    """
    normals = side * patches.normals
    # A tangent that turns with the mesh keeps the rays independent of its pose.
    across = np.cross(normals, patches.centres)
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-12)
    tilt = np.concatenate([np.full(count, np.radians(angle)) for angle, count in rings])
    turn = np.concatenate([np.arange(count) * 2 * np.pi / count for _, count in rings])
    local = np.column_stack([np.sin(tilt) * np.sin(turn), np.sin(tilt) * np.cos(turn), np.cos(tilt)])
    directions = local @ np.stack([across, np.cross(normals, across), normals], axis=1)
    return ray_lengths(patches, side, directions)


def ray_lengths(patches: Patches, side: float, directions: np.ndarray) -> np.ndarray:
    """As `cone_lengths`, for directions (patches, rays, 3)."""
    squared_radii = (_DISC_GROWTH / np.pi * patches.areas).astype(np.float32)
    centres, normals = _columns(patches.centres), _columns(side * patches.normals)
    return _cast(centres, normals, squared_radii, directions.astype(np.float32))


def ball_radii(patches: Patches, side: float) -> np.ndarray:
    """The largest empty ball that touches each patch from inside (side -1) or outside (+1)."""
    return _shrink_balls(_columns(patches.centres), _columns(side * patches.normals))


def _columns(vectors: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(vectors.T, dtype=np.float32)


@compiled
def _cast(
    centres: np.ndarray, normals: np.ndarray, squared_radii: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    n, n_rays = directions.shape[:2]
    lengths = np.empty((n, n_rays), dtype=np.float32)
    hits = np.empty(n, dtype=np.float32)
    # Positive floats order as their bits do, and a minimum of integers is vectorised.
    hit_bits, length_bits = hits.view(np.int32), lengths.view(np.int32)
    for i in range(n):
        x, y, z = centres[0, i], centres[1, i], centres[2, i]
        for ray in range(n_rays):
            u, v, w = directions[i, ray, 0], directions[i, ray, 1], directions[i, ray, 2]
            for j in range(n):
                dx, dy, dz = centres[0, j] - x, centres[1, j] - y, centres[2, j] - z
                facing = u * normals[0, j] + v * normals[1, j] + w * normals[2, j]
                t = (dx * normals[0, j] + dy * normals[1, j] + dz * normals[2, j]) / facing
                miss = (t * u - dx) ** 2 + (t * v - dy) ** 2 + (t * w - dz) ** 2
                is_hit = (facing < 0) & (t > 0) & (t < np.float32(FAR)) & (miss < squared_radii[j])
                hits[j] = t if is_hit else np.float32(FAR)
            nearest = hit_bits[0]
            for j in range(n):
                nearest = min(nearest, hit_bits[j])
            length_bits[i, ray] = nearest
    return lengths


@compiled
def _shrink_balls(centres: np.ndarray, normals: np.ndarray) -> np.ndarray:
    n = centres.shape[1]
    radii = np.empty(n)
    for i in range(n):
        curvature = 1 / FAR
        for j in range(n):
            dx, dy, dz = (
                centres[0, j] - centres[0, i],
                centres[1, j] - centres[1, i],
                centres[2, j] - centres[2, i],
            )
            height = dx * normals[0, i] + dy * normals[1, i] + dz * normals[2, i]
            # The constant stops a little noise in the nearest patches from shrinking the ball.
            curvature = max(curvature, 2 * height / (dx * dx + dy * dy + dz * dz + 2e-4))
        radii[i] = 1 / curvature
    return radii
