"""Generated clouds with known faces, for the cloud benchmarks and tests. Each gives (points, labels)."""

from itertools import pairwise

import numpy as np


def faces(parts, count, seed=0):
    """Sample evenly from (area, function) pairs. A function maps two uniform arrays to x, y and z."""
    rng = np.random.default_rng(seed)
    areas = np.array([area for area, _ in parts])
    labels = rng.choice(len(parts), count, p=areas / areas.sum())
    points = np.empty((count, 3))
    for label, (_, place) in enumerate(parts):
        u, v = rng.random((2, np.count_nonzero(labels == label)))
        points[labels == label] = np.column_stack(np.broadcast_arrays(*place(u, v)))
    return points, labels


def box_faces(x, y, z):
    return [
        *((x * y, lambda u, v, at=at: (u * x, v * y, at)) for at in (0, z)),
        *((x * z, lambda u, v, at=at: (u * x, at, v * z)) for at in (0, y)),
        *((y * z, lambda u, v, at=at: (at, u * y, v * z)) for at in (0, x)),
    ]


def turned_face(r0, z0, r1, z1):
    """The disc, cylinder or cone made by turning a line about the z axis."""

    def place(u, v):
        along = v if r0 == r1 else (np.sqrt(r0**2 + v * (r1**2 - r0**2)) - r0) / (r1 - r0)
        radius = r0 + along * (r1 - r0)
        return radius * np.cos(2 * np.pi * u), radius * np.sin(2 * np.pi * u), z0 + along * (z1 - z0)

    return np.pi * (r0 + r1) * np.hypot(r1 - r0, z1 - z0), place


def turned(profile, count, seed=0):
    return faces([turned_face(*a, *b) for a, b in pairwise(profile)], count, seed)


def box(count, size=(1.0, 0.8, 0.6), seed=0):
    return faces(box_faces(*size), count, seed)


def can(count, seed=0):
    return turned([(0, 0), (0.5, 0), (0.5, 1.2), (0, 1.2)], count, seed)


def flange(count, seed=0):
    """A machined part of 8 faces: 3 flat, 3 cylindrical and 2 conical."""
    profile = [(0.3, 0), (1, 0), (1, 0.3), (0.6, 0.3), (0.6, 0.9), (0.45, 1.2), (0.15, 1.2), (0.3, 0.7)]
    return turned([*profile, profile[0]], count, seed)


def with_noise(points, share, seed=0):
    """Gaussian noise on every axis, with a deviation of `share` times the diagonal of the bounding box."""
    deviation = share * np.linalg.norm(np.ptp(points, axis=0))
    return points + np.random.default_rng(seed).normal(0, deviation, points.shape)


def known_surfaces(count, seed=0):
    """By name: points, their true normals, and their principal curvatures k1 >= abs(k2)."""
    rng = np.random.default_rng(seed)
    u, v = rng.uniform(-1, 1, (2, count))
    one = np.ones(count)
    ring = np.column_stack([np.cos(np.pi * u), np.sin(np.pi * u), 0 * u])
    ball = ring * np.sqrt(1 - v * v)[:, None] + np.outer(v, (0, 0, 1))
    stretch = 1 + u * u + v * v  # of z = (u² - v²) / 2
    mean, gaussian = np.abs(v * v - u * u) / (2 * stretch**1.5), -1 / stretch**2
    spread = np.sqrt(mean * mean - gaussian)
    return {
        "sphere": (2 * ball, ball, one / 2, one / 2),
        "cylinder": (ring / 2 + np.outer(v, (0, 0, 1)), ring, 2 * one, 0 * one),
        "saddle": (
            np.column_stack([u, v, (u * u - v * v) / 2]),
            np.column_stack([-u, v, one]) / np.sqrt(stretch)[:, None],
            mean + spread,
            mean - spread,
        ),
    }


def degrees_between(normals, others):
    return np.degrees(np.arccos(np.minimum(np.abs(np.sum(normals * others, axis=-1)), 1)))
