"""Descriptors of a patch's neighbourhood, at several sizes."""

import numpy as np

from seg_nodes.mesh.descriptors.shape import Shape
from seg_nodes.mesh.surface import normalise_rows, outer


def curvature(shape: Shape) -> list[np.ndarray]:
    """The eigenvalues and trace of the curvature tensor, and how well the normals agree."""
    tensors = normalise_rows(shape.patches.members) @ shape.surface.curvature_tensors()
    columns = []
    for mean in shape.spread(np.hstack([tensors, shape.normals]), (1, 4, 16)):
        values = np.linalg.eigvalsh(mean[:, :9].reshape(-1, 3, 3))
        columns += [np.arcsinh(values / 3), np.arcsinh(values.sum(axis=1) / 3)]
        columns += [np.linalg.norm(mean[:, 9:], axis=1)]
    return columns


def pca(shape: Shape) -> list[np.ndarray]:
    """The proportions of the neighbourhood, and how it lies relative to the whole shape."""
    centres, normals = shape.centres, shape.normals
    mirror = ((shape.axes * shape.symmetry) @ shape.axes.T).ravel()
    bulk = shape.covariance.ravel() / shape.radius**2
    usual_normal = shape.areas @ outer(normals)
    facing = outer(normals) @ np.column_stack([mirror, bulk, usual_normal])
    columns = []
    for moments in shape.spread(np.column_stack([centres, outer(centres), facing]), (3, 12, 48), 100):
        mean = moments[:, :3].astype(np.float64)
        covariance = moments[:, 3:12] - outer(mean) + 1e-6 * np.eye(3).ravel()
        variances = np.maximum(np.linalg.eigvalsh(covariance.reshape(-1, 3, 3)), 1e-9)
        size = variances.sum(axis=1, keepdims=True)
        offset = (mean - centres) / np.sqrt(size)
        outwards = mean / np.sqrt((mean**2).sum(axis=1, keepdims=True) + 0.01 * shape.radius**2)
        covariance /= size
        columns += [np.sqrt(variances / size), np.log(size)]
        columns += [(offset * normals).sum(axis=1), np.linalg.norm(offset, axis=1)]
        columns += [covariance @ mirror, covariance @ bulk, (covariance * outer(outwards)).sum(axis=1)]
        columns += [moments[:, 12:]]
    return columns
