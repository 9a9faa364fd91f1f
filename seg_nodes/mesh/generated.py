"""Labelled shapes made from a seed, to try the segmenter on without any data set."""

import numpy as np
from scipy.spatial.transform import Rotation

#: Vertices, triangles, and a part's name for each triangle.
Piece = tuple[np.ndarray, np.ndarray, np.ndarray]
LabelledMesh = tuple[tuple[np.ndarray, np.ndarray], np.ndarray]


def bolt(seed: int, sides: int = 36) -> LabelledMesh:
    """One closed surface with long thin triangles, as CAD exports it: head, flange, shank and thread."""
    rng = np.random.default_rng(seed)
    head, flange = np.cumsum(rng.uniform((1.5, 0.3), (1.9, 0.7)))
    crown, seat, shank, pitch = np.cumsum(rng.uniform((0.9, 0.25, 1.5, 0.3), (1.6, 0.5, 5.0, 0.45)))
    pitch -= shank
    outline = [(0, 0, "head"), (head, 0, "head"), (head, crown, "flange"), (flange, crown, "flange")]
    outline += [(flange, seat, "flange"), (1, seat, "shank")]
    outline += [
        (1 - step % 2 / 5, shank + step * pitch / 2, "thread") for step in range(2 * rng.integers(5, 12))
    ]
    vertices, triangles, labels = _lathe([*outline, (0, outline[-1][1], "")], sides)
    if rng.random() < 0.7:
        angles = np.tile(np.arange(sides) * 2 * np.pi / sides, 2)
        vertices[sides : 3 * sides, :2] *= (np.cos(np.pi / 6) / np.cos(angles % (np.pi / 3) - np.pi / 6))[
            :, None
        ]
    return _assemble([(vertices, triangles, labels)], rng)


def stool(seed: int, sides: int = 16) -> LabelledMesh:
    """Separate pieces pushed into each other, as a modeller leaves them: seat, leg and rail."""
    rng = np.random.default_rng(seed)
    height, thickness, leg, splay, level = rng.uniform(
        (1.6, 0.12, 0.07, 0.7, 0.4), (3.2, 0.3, 0.13, 1.2, 0.75)
    )
    count = rng.integers(3, 6)
    around = np.exp(2j * np.pi * np.arange(count) / count)
    tops = np.column_stack([0.65 * around.real, 0.65 * around.imag, np.zeros(count)])
    feet = tops * splay / 0.65 - (0, 0, height)
    joints = tops + level * (feet - tops)
    pieces = [_rod(np.zeros(3), np.array([0, 0, thickness]), 1, "seat", 2 * sides)]
    pieces += [_rod(tops[i], feet[i], leg, "leg", sides) for i in range(count)]
    pieces += [
        _rod(joints[i - 1], joints[i], leg * rng.uniform(0.5, 0.8), "rail", sides) for i in range(count)
    ]
    return _assemble(pieces, rng)


def _lathe(outline: list[tuple[float, float, str]], sides: int) -> Piece:
    """Turn (radius, height, the part from here to the next point) about z. Both ends lie on the axis."""
    radii, heights, names = map(np.array, zip(*outline, strict=True))
    rings = np.outer(radii, np.exp(2j * np.pi * np.arange(sides) / sides)).ravel()
    here = np.arange(len(rings) - sides)
    beside = here - here % sides + (here + 1) % sides
    lower = np.column_stack([here, beside, beside + sides])[sides:]
    upper = np.column_stack([here, beside + sides, here + sides])[:-sides]
    triangles = np.concatenate([lower, upper])
    vertices = np.column_stack([rings.real, rings.imag, np.repeat(heights, sides)])
    return vertices, triangles, names[triangles[:, 0] // sides]


def _rod(start: np.ndarray, end: np.ndarray, radius: float, name: str, sides: int) -> Piece:
    length = float(np.linalg.norm(end - start))
    outline = [(0, 0, name), (radius, 0, name), (radius, length, name), (0, length, name)]
    vertices, triangles, labels = _lathe(outline, sides)
    x, y, z = (end - start) / length
    turn = Rotation.from_euler("yz", [np.arccos(z), np.arctan2(y, x)])
    return turn.apply(vertices) + start, triangles, labels


def _assemble(pieces: list[Piece], rng: np.random.Generator) -> LabelledMesh:
    """One mesh, in a random pose and size."""
    vertices, triangles, labels = zip(*pieces, strict=True)
    firsts = np.cumsum([0, *map(len, vertices[:-1])])
    faces = np.concatenate([some + first for some, first in zip(triangles, firsts, strict=True)])
    posed = Rotation.from_quat(rng.normal(size=4)).apply(np.concatenate(vertices)) * rng.uniform(0.01, 1)
    return (posed, faces), np.concatenate(labels)
