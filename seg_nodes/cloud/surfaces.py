"""The surface of a patch: a quadric f(x, y, z) = 0, which covers planes, cylinders, cones and spheres.

A surface is one row of numbers: the ten coefficients of f, then the origin they refer to. The fit asks that
f be 0 at the points and, weakly, that its gradient be their unit normal. That keeps it linear, and keeps
it from describing two faces as one pair of planes.
"""

import numpy as np

from seg_nodes.cloud.algebra import TINY, Vector, dot, minus, row, scaled, solve
from seg_nodes.cloud.scan import Scan
from swarm_fcm.compiled import compiled

TERMS = 10  # 1, x, y, z, xx, yy, zz, xy, xz, yz
SURFACE_SIZE = TERMS + 3
_GRADIENT_WEIGHT = 3.0
_BENDING_WEIGHT = 2.5


@compiled
def new_equations() -> np.ndarray:
    """Normal equations, with the right-hand side as the last row. [1] is room for solving [0]."""
    return np.zeros((2, TERMS + 1, TERMS))


@compiled
def add_point(
    equations: np.ndarray, surface: np.ndarray, point: Vector, normal: Vector, noise: float, radius: float
) -> None:
    x, y, z = _offset(surface, point)
    terms = (1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z)
    for a in range(TERMS):
        weighted = terms[a] / (noise * noise)
        for b in range(a + 1):
            equations[0, a, b] += weighted * terms[b]
    slopes = ((1.0, 2 * x, y, z), (1.0, 2 * y, x, z), (1.0, 2 * z, x, y))
    for axis, columns in enumerate(((1, 4, 7, 8), (2, 5, 7, 9), (3, 6, 8, 9))):
        for a in range(4):
            weighted = _GRADIENT_WEIGHT * slopes[axis][a]
            equations[0, TERMS, columns[a]] += weighted * normal[axis]
            for b in range(a + 1):
                equations[0, columns[a], columns[b]] += weighted * slopes[axis][b]
    for a in range(4, TERMS):  # the size of the Hessian, which no rotation changes
        equations[0, a, a] += _BENDING_WEIGHT * radius * radius * (2 if a < 7 else 1)


@compiled
def solve_surface(equations: np.ndarray, surface: np.ndarray) -> None:
    for a in range(TERMS + 1):
        for b in range(TERMS):
            equations[1, a, b] = equations[0, a, b]
    solve(equations[1], np.int64(TERMS), surface)


@compiled
def locate(surface: np.ndarray, point: Vector) -> tuple[float, Vector]:
    """The point's signed distance from the surface, to first order, and the surface's normal there."""
    offset = _offset(surface, point)
    gradient = _gradient(surface, offset)
    value = surface[0] + (dot(gradient, offset) + dot((surface[1], surface[2], surface[3]), offset)) / 2
    shrink = 1 / np.sqrt(dot(gradient, gradient) + TINY)
    return value * shrink, scaled(gradient, shrink)


@compiled
def locate_all(surfaces: np.ndarray, labels: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`locate` for each point, on the surface of its label."""
    distances, normals = np.empty(len(points)), np.empty((len(points), 3))
    for i in range(len(points)):
        distances[i], normal = locate(surfaces[labels[i]], row(points, i))
        normals[i, 0], normals[i, 1], normals[i, 2] = normal
    return distances, normals


def shape_operators(surfaces: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each surface at its point: the normal, and the 3 x 3 matrix of how fast that turns."""
    hessians = surfaces[:, [[4, 7, 8], [7, 5, 9], [8, 9, 6]]] * (1 + np.eye(3))
    gradients = surfaces[:, 1:4] + np.einsum("nij,nj->ni", hessians, points - surfaces[:, TERMS:])
    lengths = np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-30
    normals = gradients / lengths
    onto_surface = np.eye(3) - normals[:, :, None] * normals[:, None]
    return normals, onto_surface @ hessians @ onto_surface / lengths[:, None]


@compiled
def _offset(surface: np.ndarray, point: Vector) -> Vector:
    return minus(point, (surface[TERMS], surface[TERMS + 1], surface[TERMS + 2]))


@compiled
def _gradient(s: np.ndarray, offset: Vector) -> Vector:
    x, y, z = offset
    return (
        s[1] + 2 * s[4] * x + s[7] * y + s[8] * z,
        s[2] + 2 * s[5] * y + s[7] * x + s[9] * z,
        s[3] + 2 * s[6] * z + s[8] * x + s[9] * y,
    )


@compiled
def fit_surface(
    scan: Scan, members: np.ndarray, normals: np.ndarray, equations: np.ndarray, surface: np.ndarray
) -> None:
    """Fill `equations` and `surface`. `normals` has one row per member, and all point to the same side."""
    equations[0] = 0.0
    surface[TERMS], surface[TERMS + 1], surface[TERMS + 2] = row(scan.points, members[0])
    for k, i in enumerate(members):
        add_point(equations, surface, row(scan.points, i), row(normals, k), scan.noise[i], scan.radii[i])
    solve_surface(equations, surface)
