"""Four-fold accuracy on generated classes of machined parts: blocks, shafts and brackets.

    python benchmarks/mesh_machined.py

Each set is 20 meshes of each class. Marching cubes bevels their edges, as remeshing does.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes

from seg_nodes import MeshSegmenter
from seg_nodes.mesh.cache import default_cache_folder
from seg_nodes.mesh.polygons import as_polygons

MESHES, FOLDS, CELLS = 20, 4, 80_000


def prism(label, centre, half_sizes, sides=4, axis=2, taper=0.0, cut=False):
    """A box, a hexagonal bar, or with 0 sides a cylinder or cone, with its signed distance and bounds."""
    width, depth, height = half_sizes

    def distance(points):
        x, y, z = np.roll(points - np.float32(centre), 2 - axis, axis=1).T
        if sides == 4:
            across = np.maximum(abs(x) - width, abs(y) - depth)
        else:
            across = (np.maximum(abs(x), abs(x) / 2 + 0.866 * abs(y)) if sides else np.hypot(x, y)) - width
        return np.maximum(across + taper * width * (z + height) / (2 * height), abs(z) - height)

    reach = np.roll([width, depth if sides == 4 else 1.16 * width, height], axis - 2)
    return label, cut, distance, (centre - reach, centre + reach)


def block(rng):
    size = rng.uniform((0.5, 0.5, 0.3), 1.2)
    yield prism("body", np.zeros(3), size)
    if rng.random() < 0.5:
        thickness = rng.uniform(0.08, 0.4)
        half = (*(size[:2] + rng.uniform(0.1, 0.4, 2)), thickness)
        yield prism("base", np.array([0, 0, -size[2] - thickness + 0.01]), half)
    for axis, side in [(2, 1), *rng.permutation([(0, 1), (0, -1), (1, 1), (1, -1)])[: rng.integers(3)]]:
        out, room = side * np.eye(3)[axis], np.delete(size, axis).min()
        radius, height = room * rng.uniform(0.5, 0.9), rng.uniform(0.15, 1.0)
        foot = out * size + (1 - abs(out)) * (size - radius) * rng.uniform(-0.6, 0.6, 3)
        shape = {"sides": rng.choice([0, 0, 6, 4]), "axis": axis, "taper": rng.choice([0, 0, 0.3])}
        if axis == 2 or rng.random() < 0.5:
            yield prism("boss", foot + out * (height - 0.01), (radius, radius, height), **shape)
            if rng.random() < 0.4:
                wide, thick = radius * rng.uniform(1.25, 1.7), rng.uniform(0.1, 0.3)
                yield prism("cap", foot + out * (2 * height + thick - 0.02), (wide, wide, thick), 0, axis)
            radius *= 0.5
        if rng.random() < 0.6:
            yield prism("hole", foot, (0.8 * radius, 0.8 * radius, rng.uniform(0.4, 3)), 0, axis, cut=True)


def shaft(rng):
    steps = [("head", rng.uniform(0.55, 1.1), rng.uniform(0.2, 1.1), rng.choice([0, 0, 6]))]
    steps += [("flange", steps[0][1] * rng.uniform(1.2, 1.7), rng.uniform(0.08, 0.3), 0)] * rng.integers(2)
    radius = steps[0][1] * rng.uniform(0.55, 0.9)
    for _ in range(rng.integers(1, 3)):
        steps.append(("shaft", radius, rng.uniform(0.3, 1.1), 0))
        radius *= rng.uniform(0.75, 0.9)
    if rng.random() < 0.4:
        steps.append(("flange", radius * rng.uniform(1.7, 2.6), rng.uniform(0.08, 0.25), 0))
    if rng.random() < 0.7:
        steps.append(("tip", radius * rng.uniform(0.6, 0.9), rng.uniform(0.2, 0.9), rng.choice([0, 0, 4])))
    z = 0
    for label, width, height, sides in steps:
        taper = rng.choice([0, 0, 0, 0.25])
        yield prism(label, np.array([0, 0, z + height]), (width, width, height + 0.03), sides, taper=taper)
        z += 2 * height
    if rng.random() < 0.5:
        yield prism("bore", np.zeros(3), (0.4 * radius, 0, z * rng.uniform(0.2, 1.5)), 0, cut=True)


def bracket(rng):
    length, width, thick, tall, wall = rng.uniform((0.9, 0.5, 0.08, 0.4, 0.08), (1.6, 1.1, 0.25, 1.2, 0.25))
    yield prism("plate", np.array([0, 0, -thick]), (length, width, thick))
    for side in (1, -1)[: rng.integers(1, 3)]:
        x, span = side * (length - wall) * rng.choice([1, 0.7]), width * rng.choice([1, 0.7])
        yield prism("wall", np.array([x, 0, tall - 0.01]), (wall, span, tall))
        if rng.random() < 0.6:
            rib = (rng.uniform(0.25, 0.5), rng.uniform(0.07, 0.15), tall * rng.uniform(0.3, 0.5))
            yield prism("rib", np.array([x - side * rib[0], 0, rib[2] - 0.01]), rib)
        hub, radius = np.array([x, 0, 1.5 * tall]), span * rng.uniform(0.4, 0.8)
        if rng.random() < 0.6:
            yield prism("hub", hub, (radius, 0, wall + rng.uniform(0.1, 0.4)), 0, axis=0)
        yield prism("hole", hub, (0.55 * radius, 0, wall + 0.5), 0, axis=0, cut=True)


def solid(pieces, points):
    """The signed distance, and the label of the piece that bounds the solid there."""
    distances, labels = np.full(len(points), np.inf), np.zeros(len(points), int)
    for number, (_, cut, distance, _) in enumerate(pieces):
        own = -distance(points) if cut else distance(points)
        wins = own > distances if cut else own < distances
        distances[wins], labels[wins] = own[wins], number
    return distances, labels


def generate(design, seed):
    rng = np.random.default_rng(seed)
    pieces = sorted(design(rng), key=lambda piece: piece[1])
    bounds = np.concatenate([bounds for _, cut, _, bounds in pieces if not cut])
    cell = (np.ptp(bounds, axis=0).prod() / CELLS) ** (1 / 3)
    low, high = bounds.min(axis=0) - 1.37 * cell, bounds.max(axis=0) + 2 * cell
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, [cell] * 3), indexing="ij"), axis=-1)
    field = solid(pieces, grid.reshape(-1, 3))[0].reshape(grid.shape[:3])
    vertices, faces, *_ = marching_cubes(field, 0)
    vertices = low + cell * vertices
    labels = np.array([piece[0] for piece in pieces])[solid(pieces, vertices[faces].mean(axis=1))[1]]
    vertices += rng.normal(scale=0.01 * cell, size=vertices.shape)
    return as_polygons((Rotation.random(random_state=rng).apply(vertices), faces)), labels


def accuracies(design, number):
    labelled = [generate(design, (number, index)) for index in range(MESHES)]
    for fold in range(FOLDS):
        training = [pair for index, pair in enumerate(labelled) if index % FOLDS != fold]
        segmenter = MeshSegmenter(cache=default_cache_folder(), views=0).fit(*zip(*training, strict=True))
        for mesh, labels in labelled[fold::FOLDS]:
            yield 100 * np.average(segmenter.predict(mesh) == labels, weights=mesh.face_areas())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, nargs="+", default=[10], help="Seeds. 0 and 1 served for tuning.")
    for number in parser.parse_args().sets:
        table = pd.DataFrame({one.__name__: list(accuracies(one, number)) for one in (block, shaft, bracket)})
        print(f"set {number}: mean {table.mean(axis=None):.2f}\n{table.agg(['mean', 'sem', 'min']).round(2)}")
