"""Leave-one-out accuracy of the mesh segmenter, with the default settings.

    python benchmarks/mesh_accuracy.py --data PSB_FOLDER

The folder holds one folder of labelled meshes per class. Accuracy is the share of area labelled correctly.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from tqdm import tqdm

from plume_common.settings import add_flags, from_flags
from seg_nodes.mesh.cache import default_cache_folder
from seg_nodes.mesh.examples import prepare_example
from seg_nodes.mesh.formats.files import read_mesh
from seg_nodes.mesh.formats.folders import find_labelled_meshes
from seg_nodes.mesh.labels import number_parts, read_labels
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.training import train

SURE = 0.9


def read_class(folder):
    files = sorted(find_labelled_meshes([folder]), key=lambda pair: pair[0].stem.zfill(9))
    meshes = [read_mesh(mesh) for mesh, _ in files]
    given = [read_labels(path, mesh.n_faces) for (_, path), mesh in zip(files, meshes, strict=True)]
    return [mesh.stem for mesh, _ in files], meshes, given


def load_class(folder):
    names, meshes, given = read_class(folder)
    parts, labels = number_parts(given)
    examples = [
        prepare_example(mesh, some, len(parts), default_cache_folder())
        for mesh, some in zip(meshes, labels, strict=True)
    ]
    return names, parts, examples


def score_fold(test, others, strangers, parts, settings):
    """`MeshSegmenter.fit` and `segment`, on meshes that are prepared once for all folds."""
    model = train(others, parts, settings)
    familiarity = model.familiarity(test.descriptors)
    scores = model.scores(test.descriptors)
    labels = test.smoother.face_labels(scores, model.smoothing)
    chances = familiarity * softmax(model.sharpness * test.smoother.face_scores(scores), axis=1)
    confidences, is_right = chances[np.arange(len(labels)), labels], labels == test.labels
    areas = test.face_areas / test.face_areas.sum()
    return {
        "accuracy": areas @ is_right,
        "unsmoothed": test.accuracy(scores, 0),
        "confidence": areas @ confidences,
        "sure": areas @ (confidences >= SURE),
        "sure_and_right": areas @ ((confidences >= SURE) & is_right),
        "warned": float(familiarity < 0.5),
        "strangers_warned": np.mean([model.familiarity(one.descriptors) < 0.5 for one in strangers]),
    }


def report(folds):
    table = (folds.select_dtypes(float) * 100).groupby(folds["class"]).mean()
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())
    print(f"\nworst:\n{folds.nsmallest(6, 'accuracy')[['class', 'mesh', 'accuracy']]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--csv", type=Path, help="Also write one row per fold.")
    add_flags(parser, TrainSettings, only=["iterations"])
    arguments = parser.parse_args()
    settings, rows = from_flags(arguments, TrainSettings), []
    classes = {path.name: load_class(path) for path in sorted(arguments.data.iterdir()) if path.is_dir()}
    for kind, (names, parts, examples) in classes.items():
        for number, name in enumerate(tqdm(names, desc=kind, unit="fold")):
            others = examples[:number] + examples[number + 1 :]
            strangers = [some[number % len(some)] for *_, some in classes.values() if some is not examples]
            fold = score_fold(examples[number], others, strangers, parts, settings)
            rows.append({"class": kind, "mesh": name} | fold)
    folds = pd.DataFrame(rows)
    if arguments.csv:
        folds.to_csv(arguments.csv, index=False)
    report(folds)


if __name__ == "__main__":
    main()
