"""Small linear algebra. In compiled code, vectors are tuples, which live in registers."""

import numpy as np

from swarm_fcm.compiled import compiled

Vector = tuple[float, float, float]
#: xx, yy, zz, xy, xz, yz
Symmetric = tuple[float, float, float, float, float, float]

TINY = 1e-300


@compiled
def row(array: np.ndarray, i: int) -> Vector:
    return array[i, 0], array[i, 1], array[i, 2]


@compiled
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def unit(a: Vector) -> Vector:
    length = np.sqrt(dot(a, a))
    return scaled(a, 1 / length) if length > 0 else (0.0, 0.0, 1.0)


@compiled
def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors at right angles to a unit normal and to each other."""
    x, y, z = normal
    a, b, c = unit((-y, x, 0.0) if abs(z) < 0.7 else (0.0, -z, y))
    return (a, b, c), (y * c - z * b, z * a - x * c, x * b - y * a)


@compiled
def adjugate(matrix: Symmetric) -> Symmetric:
    xx, yy, zz, xy, xz, yz = matrix
    return (
        yy * zz - yz * yz,
        xx * zz - xz * xz,
        xx * yy - xy * xy,
        xz * yz - xy * zz,
        xy * yz - xz * yy,
        xy * xz - xx * yz,
    )


@compiled
def least_axis(covariance: Symmetric) -> Vector:
    """The eigenvector of the least eigenvalue: the one that survives repeated squaring of the adjugate."""
    xx, yy, zz, xy, xz, yz = adjugate(covariance)
    for _ in range(6):
        shrink = 1 / (abs(xx + yy + zz) + TINY)
        a, b, c = scaled((xx, xy, xz), shrink), scaled((xy, yy, yz), shrink), scaled((xz, yz, zz), shrink)
        xx, yy, zz, xy, xz, yz = dot(a, a), dot(b, b), dot(c, c), dot(a, b), dot(a, c), dot(b, c)
        if xx + yy + zz > 0.9999:
            break
    if xx >= yy and xx >= zz:
        return unit((xx, xy, xz))
    return unit((xy, yy, yz) if yy >= zz else (xz, yz, zz))


@compiled
def solve(system: np.ndarray, size: int, solution: np.ndarray) -> None:
    """Solve normal equations, destroying them. Row `size` of `system` is the right-hand side.

    Only the lower triangle is read. An unknown that the equations leave free comes out as 0.
    """
    for j in range(size):
        diagonal = system[j, j]
        for i in range(j, size + 1):
            value = system[i, j]
            for k in range(j):
                value -= system[i, k] * system[j, k]
            if i == j:
                system[j, j] = 1 / np.sqrt(value) if value > 1e-13 * diagonal else 0.0
            else:
                system[i, j] = value * system[j, j]
    for j in range(size - 1, -1, -1):
        value = system[size, j]
        for i in range(j + 1, size):
            value -= system[i, j] * solution[i]
        solution[j] = value * system[j, j]


def row_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def principal_axes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the RMS widths from the least, and their axes as columns, of one set of points or many."""
    centre = np.einsum("...ij->...j", points) / points.shape[-2]  # several times as fast as `mean`
    offsets = points - centre[..., None, :]
    variances, axes = np.linalg.eigh(offsets.swapaxes(-1, -2) @ offsets / points.shape[-2])
    return centre, np.sqrt(np.abs(variances)), axes
