"""Accuracy of image segmentation. `--data` holds frfcm_synthetic/ and bsds500/{images,labels}/."""

import argparse
from pathlib import Path

import numpy as np
from image_scoring import accuracy, add_noise, bsds_scores, generated_image
from PIL import Image
from scipy import ndimage
from skimage import data as pictures
from skimage.filters import threshold_multiotsu
from skimage.segmentation import felzenszwalb
from sklearn import datasets
from sklearn.preprocessing import scale

from seg_nodes import segment_image
from seg_nodes.image.count import CentreLadder
from seg_nodes.image.groups import tally
from seg_nodes.image.segment import uniformity
from seg_nodes.image.settings import METHODS
from swarm_fcm import PointSet, seed_centres

FIRST_SEED = 3000  # tuning used lower ones
NOISES = [("gaussian", v) for v in (0.03, 0.05, 0.1, 0.15)] + [
    ("salt and pepper", v) for v in (0.1, 0.2, 0.3)
]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ours(method):
    return lambda image, count=None: segment_image(image, count, method=method).labels


def multi_otsu(image, count):
    filtered = ndimage.median_filter(image, 3)
    return np.digitize(filtered, threshold_multiotsu(filtered, count), right=True)


def grid(image):
    y, x = np.indices(image.shape[:2])
    return y * 3 // len(y) * 3 + x * 3 // y.shape[1]


def synthetic(folder):
    seeds = range(FIRST_SEED, FIRST_SEED + 10)
    for name in ("sy1", "sy2"):
        clean = np.asarray(Image.open(folder / "frfcm_synthetic" / f"{name}.bmp"))
        count = len(np.unique(clean))
        images = [
            [add_noise(clean, *noise, np.random.default_rng(seed)) for seed in seeds] for noise in NOISES
        ]
        for method, segment in ({m: ours(m) for m in METHODS} | {"multi-Otsu": multi_otsu}).items():
            means = [np.mean([accuracy(segment(image, count), clean) for image in same]) for same in images]
            row(name, method, *(f"{mean:.2f}" for mean in means))


def counts(_):
    cases = [generated_image(seed) for seed in range(FIRST_SEED, FIRST_SEED + 420)]
    true_counts = np.array([truth.max() + 1 for _, truth, _ in cases])
    for method in METHODS:
        found = [ours(method)(image) for image, _, _ in cases]
        right = true_counts == [labels.max() + 1 for labels in found]
        pixels = np.mean(
            [accuracy(labels, truth) for labels, (_, truth, _) in zip(found, cases, strict=True)]
        )
        by_count = (f"{100 * right[true_counts == count].mean():.0f}" for count in range(2, 9))
        row(method, f"{100 * right.mean():.1f}", *by_count, f"{pixels:.1f}")


def bsds(folder):
    paths = sorted((folder / "bsds500" / "images").glob("*.jpg"))
    peers = {"Felzenszwalb": lambda image: felzenszwalb(image, 300, 0.8, 3000), "3 x 3 grid": grid}
    for method, segment in ({m: ours(m) for m in METHODS} | peers).items():
        scores = []
        for path in paths:
            truths = [
                np.asarray(Image.open(p)) for p in (folder / "bsds500" / "labels").glob(f"{path.stem}_*")
            ]
            scores.append(bsds_scores(segment(np.asarray(Image.open(path))), truths))
        untouched, tuned = np.mean(scores[1::2], axis=0), np.mean(scores[::2], axis=0)
        row(method, *(f"{score:.3f}" for score in (*untouched, *tuned)))


def cameraman(_):
    image = add_noise(pictures.camera(), "salt and pepper", 0.05, np.random.default_rng(FIRST_SEED))
    filtered = ndimage.median_filter(image, 3, mode="nearest").astype(np.uint16)
    values, index, weights = np.unique(filtered, return_inverse=True, return_counts=True)
    data = PointSet(values[:, None], weights)

    def whole_method(count, seed):
        result = segment_image(image, count, method="imfpso", seed=seed)
        return result.quality.objective, result.quality.iterations, result.labels

    def seeded(init, **options):
        def run(count, seed):
            fit = data.fit(seed_centres(data, count, init, seed=seed, **options))
            return fit.objective, fit.iterations, data.labels(fit.centres)[index]

        return run

    swarm = {"population": 20, "patience": 10}
    runs = {"imfpso": whole_method, "fractional swarm alone": seeded("fractional_pso", **swarm)}
    runs |= {"PSO-FCM": seeded("pso", **swarm), "plain FCM": seeded("random")}
    for count in range(2, 6):
        found = {name: [run(count, FIRST_SEED + k) for k in range(30)] for name, run in runs.items()}
        best = min(cost for results in found.values() for cost, _, _ in results)
        for name, results in found.items():
            costs, iterations, maps = zip(*results, strict=True)
            even = [
                uniformity(*tally(labels, count, filtered[None]), np.ptp(filtered).item()) for labels in maps
            ]
            row(
                count,
                name,
                np.sum(np.array(costs) < 1.0001 * best),
                f"{np.mean(even):.4f}",
                f"{np.mean(iterations):.1f}",
            )


def tables(_):
    for load in (datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer):
        features, classes = load(return_X_y=True)
        data = PointSet(scale(features))
        hunted = CentreLadder(data, 2.0).hunted_count(2, 24, np.random.default_rng(FIRST_SEED))
        row(load.__name__, classes.max() + 1, hunted)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (synthetic, counts, bsds, cameraman, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("data"))
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data)
