"""Accuracy on altered copies of unseen meshes. Needs fast-simplification.

python benchmarks/mesh_robustness.py --data PSB_FOLDER
"""

import argparse
from pathlib import Path

import fast_simplification
import numpy as np
import pandas as pd
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from seg_nodes import MeshSegmenter
from seg_nodes.mesh.cache import default_cache_folder
from seg_nodes.mesh.formats.files import read_mesh
from seg_nodes.mesh.formats.folders import find_labelled_meshes
from seg_nodes.mesh.labels import read_labels
from seg_nodes.mesh.polygons import as_polygons

TEST_MESHES = (1, 11)


def alterations(vertices, faces):
    """A name, the altered mesh, and for each of its faces the original one."""
    rng = np.random.default_rng(0)
    same, shuffled = np.arange(len(faces)), rng.permutation(len(faces))
    edge = np.linalg.norm(vertices[faces[:, 0]] - vertices[faces[:, 1]], axis=1).mean()
    yield "as given", (vertices, faces), same
    moved = Rotation.random(random_state=0).apply(vertices) * (-40, 40, 40) + 100
    yield "turned, mirrored, scaled, shuffled", (moved, rng.permuted(faces[shuffled], axis=1)), shuffled
    loose = vertices[faces.ravel()] + rng.normal(scale=edge / 100, size=(faces.size, 3))
    yield "unwelded, with cracks", (loose, np.arange(faces.size).reshape(-1, 3)), same
    kept = shuffled[len(faces) // 20 :]
    yield "5 % of faces missing", (vertices, faces[kept]), kept
    yield "noise of 0.1 edges", (vertices + rng.normal(scale=edge / 10, size=vertices.shape), faces), same
    originals = KDTree(vertices[faces].mean(axis=1))
    for name, (points, triangles) in {
        "each face split in 4": trimesh.remesh.subdivide(vertices, faces),
        "simplified to 4,000": fast_simplification.simplify(vertices, faces, target_count=4000),
        "simplified to 1,500": fast_simplification.simplify(vertices, faces, target_count=1500),
    }.items():
        yield name, (points, triangles), originals.query(points[triangles].mean(axis=1))[1]


def score_class(folder):
    files = sorted(find_labelled_meshes([folder]), key=lambda pair: pair[0].stem.zfill(9))
    meshes = [read_mesh(path) for path, _ in files]
    labelled = [
        (mesh, read_labels(path, mesh.n_faces)) for mesh, (_, path) in zip(meshes, files, strict=True)
    ]
    training = [pair for number, pair in enumerate(labelled) if number not in TEST_MESHES]
    segmenter = MeshSegmenter(cache=default_cache_folder(), views=0).fit(*zip(*training, strict=True))
    for mesh, labels in (labelled[number] for number in TEST_MESHES):
        for name, altered, origin in alterations(mesh.vertices, mesh.triangulate()[0]):
            is_right = segmenter.predict(altered) == labels[origin]
            yield name, 100 * np.average(is_right, weights=as_polygons(altered).face_areas())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    folders = sorted(path for path in parser.parse_args().data.iterdir() if path.is_dir())
    scores = pd.DataFrame([row for folder in folders for row in score_class(folder)], columns=["mesh", "%"])
    print(scores.groupby("mesh", sort=False)["%"].agg(["mean", "min"]).round(2))
