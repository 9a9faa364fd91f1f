"""Scores and generated test images for the image benchmarks."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment


def overlaps(labels, truth):
    """The share of the pixels in each pair of a label (row) and a true region (column)."""
    rows, columns = labels.ravel().astype(int), truth.ravel().astype(int)
    width = columns.max() + 1
    table = np.bincount(rows * width + columns, minlength=(rows.max() + 1) * width).reshape(-1, width)
    return table[table.any(axis=1)][:, table.any(axis=0)] / labels.size


def accuracy(labels, truth):
    """Per cent of pixels right, under the best one-to-one match of labels to regions."""
    table = overlaps(labels, truth)
    return 100 * table[linear_sum_assignment(table, maximize=True)].sum()


def bsds_scores(labels, truths):
    """Probabilistic Rand index, covering of the truth, and variation of information in bits."""

    def entropy(shares):
        return -np.sum(shares[shares > 0] * np.log2(shares[shares > 0]))

    scores = []
    for truth in truths:
        table = overlaps(labels, truth)
        ours, theirs = table.sum(axis=1), table.sum(axis=0)
        rand = 1 - np.sum(ours**2) - np.sum(theirs**2) + 2 * np.sum(table**2)
        covering = theirs @ (table / (ours[:, None] + theirs - table)).max(axis=0)
        scores.append((rand, covering, 2 * entropy(table) - entropy(ours) - entropy(theirs)))
    return np.mean(scores, axis=0)


def add_noise(image, kind, amount, rng):
    """Gaussian noise of that variance, or that share of salt and pepper, on a 0-1 scale clipped to 8 bits."""
    if kind == "gaussian":
        noisy = image + 255 * rng.normal(0, np.sqrt(amount), image.shape)
    else:
        draw = rng.random(image.shape)
        noisy = np.where(draw < amount, 255 * (draw < amount / 2), image)
    return np.clip(np.rint(noisy), 0, 255).astype(np.uint8)


def generated_regions(count, rng):
    """A map of `count` classes, each over 2 % of the image: cells, stripes, blobs or discs."""
    shape, layout = rng.integers(128, 321, size=2), rng.integers(4)
    y, x = np.indices(shape) / shape[:, None, None]
    while True:
        if layout == 0:
            truth = np.argmin([np.hypot(y - a, x - b) for a, b in rng.random((count, 2))], axis=0)
        elif layout == 1:
            truth = np.minimum((x + 0.03 * np.sin(9 * y)).clip(0) * count, count - 1).astype(int)
        elif layout == 2:
            fields = [ndimage.zoom(rng.normal(size=(5, 5)), shape / 5, order=2) for _ in range(count)]
            truth = np.argmax(fields, axis=0)
        else:
            truth = np.zeros(shape, int)
            for label in range(1, count):
                truth[np.hypot(y - rng.random(), x - rng.random()) < rng.uniform(0.1, 0.25)] = label
        if np.bincount(truth.ravel(), minlength=count).min() > 0.02 * truth.size:
            return truth


def generated_image(seed):
    """A noisy image of 2 to 8 classes, its true map, and a word on its noise. One in four is in colour."""
    rng = np.random.default_rng(seed)
    count = 2 + seed % 7
    truth = generated_regions(count, rng)
    shades = np.linspace(25, 230, count) + rng.uniform(-0.15, 0.15, count) * 205 / count
    shades = np.column_stack([rng.permutation(shades) for _ in range(3)])
    image = (shades if rng.random() < 0.25 else shades[:, 0])[truth]
    if rng.random() < 0.3:
        image = ndimage.gaussian_filter(image, 1.0, axes=(0, 1))
    kind = rng.choice(["gaussian", "salt and pepper", "both"], p=[0.5, 0.25, 0.25])
    if kind != "salt and pepper":
        image = add_noise(image, "gaussian", rng.uniform(0.02, 0.15) ** 2, rng)
    if kind != "gaussian":
        image = add_noise(image, "salt and pepper", rng.uniform(0.01, 0.2), rng)
    return image, truth, str(kind)
