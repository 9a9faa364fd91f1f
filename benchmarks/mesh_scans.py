"""Four-fold accuracy on one-view scans of unseen meshes, and the confidence on shapes of other kinds.

    python benchmarks/mesh_scans.py --data PSB/Chair --other teapot.stl

The scans come from a depth buffer, not from the code that crops meshes for training.
"""

import argparse
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from mesh_accuracy import read_class
from scipy.spatial.transform import Rotation

from seg_nodes import MeshSegmenter
from seg_nodes.mesh.cache import default_cache_folder
from seg_nodes.mesh.formats.files import read_mesh
from seg_nodes.mesh.polygons import area_vectors, as_polygons
from seg_nodes.mesh.settings import TrainSettings

FOLDS, PIXELS = 4, 200


@numba.njit
def render(corners):
    """The height of each pixel, and the face that it shows or -1."""
    heights, faces = np.full((PIXELS, PIXELS), -1e3), np.full((PIXELS, PIXELS), -1)
    for face in range(len(corners)):
        a, b, c = corners[face, 0], corners[face, 1] - corners[face, 0], corners[face, 2] - corners[face, 0]
        area = b[0] * c[1] - c[0] * b[1] + 1e-30
        for x in range(int(corners[face, :, 0].min()), int(corners[face, :, 0].max()) + 1):
            for y in range(int(corners[face, :, 1].min()), int(corners[face, :, 1].max()) + 1):
                u = ((x - a[0]) * c[1] - (y - a[1]) * c[0]) / area
                v = ((y - a[1]) * b[0] - (x - a[0]) * b[1]) / area
                if u >= 0 and v >= 0 and u + v <= 1 and a[2] + u * b[2] + v * c[2] > heights[x, y]:
                    heights[x, y], faces[x, y] = a[2] + u * b[2] + v * c[2], face
    return heights, faces


def scans(mesh, rng):
    """A name, the scan from a random direction, and for each of its faces the original one."""
    yield "whole", mesh, np.arange(mesh.n_faces)
    triangles, face = mesh.triangulate()
    vertices = Rotation.random(random_state=rng).apply(mesh.vertices)
    vertices = (vertices - vertices.min(axis=0)) * (PIXELS - 2) / np.ptp(vertices, axis=0)[:2].max()
    heights, shown = render(vertices[triangles])
    centres, normals = vertices[triangles].mean(axis=1), area_vectors(vertices[triangles])
    is_seen = normals[:, 2] * (normals * centres).sum() > 0
    is_seen &= centres[:, 2] > heights[tuple(centres[:, :2].round().astype(int).T)] - 4
    yield "visible faces", as_polygons((vertices, triangles[is_seen])), face[is_seen]

    points = np.c_[np.indices(shown.shape).reshape(2, -1).T, rng.normal(heights.ravel(), 0.1)]
    pixels = np.arange(PIXELS**2).reshape(PIXELS, PIXELS)[:-1, :-1].reshape(-1, 1, 1)
    grid = (pixels + np.array([(0, PIXELS, 1), (1, PIXELS, PIXELS + 1)])).reshape(-1, 3)
    grid = grid[(shown.flat[grid] >= 0).all(axis=1) & (np.ptp(points[grid, 2], axis=1) < 5)]
    yield "depth image", as_polygons((points, grid)), face[shown.flat[grid[:, 0]]]


def results(arguments):
    rng = np.random.default_rng(1)
    labelled = list(zip(*read_class(arguments.data)[1:], strict=True))
    others = [(path.stem, read_mesh(path), None) for path in arguments.other]
    for fold in range(arguments.folds):
        training = [pair for number, pair in enumerate(labelled) if number % FOLDS != fold]
        segmenter = MeshSegmenter(cache=default_cache_folder(), views=arguments.views)
        segmenter.fit(*zip(*training, strict=True))
        for name, mesh, labels in [("own class", *pair) for pair in labelled[fold::FOLDS]] + others:
            for kind, scan, origin in scans(mesh, rng):
                result, areas = segmenter.segment(scan), scan.face_areas() / scan.face_areas().sum()
                accuracy = np.nan if labels is None else 100 * areas @ (result.labels == labels[origin])
                yield name, kind, accuracy, areas @ result.confidences, bool(result.warning)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="The labelled meshes of one class.")
    parser.add_argument("--other", type=Path, nargs="*", default=[], help="Meshes of other kinds.")
    parser.add_argument("--views", type=int, default=TrainSettings().views)
    parser.add_argument("--folds", type=int, default=FOLDS, help="Run only the first of the four.")
    columns = ["shape", "scan", "accuracy", "confidence", "warned"]
    table = pd.DataFrame(results(parser.parse_args()), columns=columns)
    print(table.groupby(["shape", "scan"], sort=False).mean().round(3))
