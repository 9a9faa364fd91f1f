"""Descriptors of the space inside and outside the surface."""

import numpy as np
from scipy.spatial.distance import cdist

from seg_nodes.mesh.descriptors.rays import FAR, ball_radii, cone_lengths
from seg_nodes.mesh.descriptors.shape import Shape

_BALLS = 800
_LARGEST_BALL = 0.3  # a sphere's own; only an open mesh leaves room for more


def shape_diameter(shape: Shape) -> list[np.ndarray]:
    """Thickness by a cone of rays and by the largest ball, absolute and relative to the rest."""
    rays = np.log(cone_lengths(shape.patches, -1, ((10, 3), (30, 6), (55, 7))) + 0.005)
    measures = [np.median(rays[:, :9], axis=1), rays.mean(axis=1), rays.std(axis=1)]
    columns = []
    for mean in shape.spread(np.column_stack([*measures, np.log(shape.inner_balls + 0.005)]), (1, 10), 60):
        ball = mean[:, 3]
        columns += [mean, shape.rank(mean[:, 0]), ball - shape.areas @ ball, ball - ball.max()]
    return columns


def exposure(shape: Shape) -> list[np.ndarray]:
    """How much free space there is outside."""
    rays = cone_lengths(shape.patches, 1, ((20, 3), (50, 5), (75, 6)))
    balls = np.log(ball_radii(shape.patches, 1) + 0.005)
    measures = np.column_stack([(rays == FAR).mean(axis=1), np.log(rays + 0.02).mean(axis=1), balls])
    return shape.spread(measures, (1, 10), 60)


def protrusion(shape: Shape) -> list[np.ndarray]:
    """Height above the body that remains when parts too thin to hold a ball are taken off."""
    radii = np.minimum(shape.inner_balls[:_BALLS], _LARGEST_BALL)
    order = np.argsort(-radii, kind="stable")
    radii = radii[order]
    gaps = cdist(shape.centres, shape.centres[order] - shape.normals[order] * radii[:, None]) - radii
    gaps = np.maximum(gaps, 0).astype(np.float32)
    counts = [np.count_nonzero(radii >= share * radii[0]) for share in (0.2, 0.35, 0.5, 0.7, 0.9)]
    heights = np.column_stack([gaps[:, :count].min(axis=1) for count in counts]) + 0.005
    columns = [np.log(heights), np.log(shape.spread(heights, (4,))[0] / heights)]
    powers = np.column_stack([radii, radii**2]).astype(np.float32)
    for reach in (0.005, 0.02, 0.05):
        sums = np.exp(np.maximum(-gaps / reach, -28)) @ powers
        columns.append(np.log(sums[:, 1] / sums[:, 0] / radii[0]))
    return columns
