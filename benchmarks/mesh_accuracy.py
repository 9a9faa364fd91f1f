"""Leave-one-out accuracy of the mesh segmenter, with the default settings.

    python benchmarks/mesh_accuracy.py --data PSB_FOLDER

The folder holds one folder of labelled meshes per class. Accuracy is the share of area labelled correctly.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from tqdm import tqdm

from seg_nodes.mesh.cache import default_cache_folder
from seg_nodes.mesh.formats.files import read_mesh
from seg_nodes.mesh.formats.folders import find_labelled_meshes
from seg_nodes.mesh.labels import number_parts, read_labels
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.training import prepare_example, train

#: Every third mesh of a class, from the first, was a test mesh while the method was designed.
DESIGN_STRIDE = 3
SURE = 0.9


def load_class(folder):
    files = sorted(find_labelled_meshes([folder]), key=lambda pair: pair[0].stem.zfill(9))
    meshes = [read_mesh(mesh) for mesh, _ in files]
    given = [read_labels(path, mesh.n_faces) for (_, path), mesh in zip(files, meshes, strict=True)]
    parts, labels = number_parts(given)
    examples = [
        prepare_example(mesh, some, len(parts), default_cache_folder())
        for mesh, some in zip(meshes, labels, strict=True)
    ]
    return [mesh.stem for mesh, _ in files], parts, examples


def score_fold(test, others, parts, settings):
    """`MeshSegmenter.fit` and `segment`, on meshes that are prepared once for all folds."""
    model = train(others, parts, settings)
    untuned = train(others, parts, replace(settings, iterations=0))
    scores = model.scores(test.descriptors)
    labels = test.smoother.face_labels(scores, model.smoothing)
    chances = softmax(model.sharpness * test.smoother.face_scores(scores), axis=1)
    confidences, is_right = chances[np.arange(len(labels)), labels], labels == test.labels
    areas = test.face_areas / test.face_areas.sum()
    return {
        "accuracy": areas @ is_right,
        "untuned": test.accuracy(untuned.scores(test.descriptors), untuned.smoothing),
        "unsmoothed": test.accuracy(scores, 0),
        "confidence": areas @ confidences,
        "sure": areas @ (confidences >= SURE),
        "sure_and_right": areas @ ((confidences >= SURE) & is_right),
    }


def report(folds):
    percent = folds.select_dtypes(float) * 100
    for title, rows in (("all", folds.index), ("design", folds.design), ("other", ~folds.design)):
        table = percent.loc[rows].groupby(folds["class"]).mean()
        table.loc["mean"] = table.mean()
        gain = (percent.accuracy - percent.untuned).loc[rows]
        print(f"\n{title}: {len(gain)} folds\n{table.round(2)}")
        print(f"gain from tuning: {gain.mean():+.2f} points, standard error {gain.sem():.2f}")
    print(f"\nworst:\n{folds.nsmallest(6, 'accuracy')[['class', 'mesh', 'accuracy']]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--csv", type=Path, help="Also write one row per fold.")
    arguments = parser.parse_args()
    rows = []
    for folder in sorted(path for path in arguments.data.iterdir() if path.is_dir()):
        names, parts, examples = load_class(folder)
        for number, name in enumerate(tqdm(names, desc=folder.name, unit="fold")):
            others = examples[:number] + examples[number + 1 :]
            fold = {"class": folder.name, "mesh": name, "design": number % DESIGN_STRIDE == 0}
            rows.append(fold | score_fold(examples[number], others, parts, TrainSettings()))
    folds = pd.DataFrame(rows)
    if arguments.csv:
        folds.to_csv(arguments.csv, index=False)
    report(folds)


if __name__ == "__main__":
    main()
