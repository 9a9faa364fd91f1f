"""The paper's features, in a form that no unit, pose or sign of a normal changes."""

import numpy as np

from seg_nodes.cloud.local_fits import LocalFits
from seg_nodes.cloud.sampling import probe

_HALF_SCALE_RADIUS = 0.25  # a bend this share of the cloud's radius counts half as much as the sharpest


def shape_features(
    points: np.ndarray, fits: LocalFits, order: np.ndarray, curvature_weight: float
) -> np.ndarray:
    """One row per point of `order`. Squared distance = sin² of the normals' angle + λ · curvature term."""
    sample = points[probe(order)]
    offsets = sample - sample.mean(axis=0)
    radius = np.median(np.linalg.norm(offsets, axis=1))
    # On the cloud's own axes, so that the wolf pack searches the same box in any pose.
    axes = np.linalg.eigh(offsets.T @ offsets)[1]
    axes *= np.where(np.sum((offsets @ axes) ** 3, axis=0) < 0, -1, 1)
    x, y, z = (fits.normals[order] @ axes).T.astype(np.float32)
    # The five free numbers of n nᵀ, which is the same for n and -n.
    direction = [x * y, x * z, y * z, (x * x - y * y) / 2, (3 * z * z - 1) / 12**0.5]

    bends = (fits.curvatures[order] * radius * _HALF_SCALE_RADIUS).T.astype(np.float32)
    k1, k2 = bends / (1 + np.abs(bends))  # bounded, or the edges would be all that counts
    weight = curvature_weight**0.5 / 2
    return np.column_stack([*direction, *(weight * k for k in (k1 * k2, (k1 + k2) / 2, k1, k2))])
