"""The extreme learning machine: one fixed hidden layer, and output weights by ridge regression."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

_RIDGE_PER_UNIT = 0.1 / 1200
_CLIP_DEVIATIONS = 4
#: The spread of the hidden units' inputs when no gain is applied.
_DRIVE = 3.0
#: All but one in this many units see only two inputs.
_DENSE_STRIDE = 4


@dataclass(frozen=True)
class Samples:
    """Patches of training meshes."""

    #: (n, columns), standardised
    inputs: np.ndarray
    #: (n, parts): the share of the patch that belongs to each part.
    targets: np.ndarray
    weights: np.ndarray

    def subset(self, rows: np.ndarray) -> "Samples":
        return Samples(self.inputs[rows], self.targets[rows], self.weights[rows])


@dataclass(frozen=True)
class HiddenLayer:
    weights: np.ndarray
    biases: np.ndarray

    @classmethod
    def random(cls, families: np.ndarray, n_units: int, rng: np.random.Generator) -> "HiddenLayer":
        """`families` numbers each input's family. A family with many columns gets smaller weights.

        A unit with only two inputs still answers rightly when a new shape is odd in other ways.
        """
        scales = 1 / np.bincount(families)[families, None]
        weights = rng.normal(scale=scales * _DRIVE / np.linalg.norm(scales), size=(len(families), n_units))
        biases = rng.normal(scale=0.5, size=n_units)
        narrow = np.flatnonzero(np.arange(n_units) % _DENSE_STRIDE)
        chances = np.sqrt(scales[:, 0])
        inputs = rng.choice(len(families), (2, len(narrow)), p=chances / chances.sum())
        weights[:, narrow] = 0
        weights[inputs, narrow] = rng.normal(scale=_DRIVE / 2**0.5, size=inputs.shape)
        biases[narrow] *= _DRIVE
        weights[:, 0], biases[0] = 0, 10  # a constant unit, for the output's offset
        return cls(weights.astype(np.float32), biases.astype(np.float32))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        drive = inputs @ self.weights
        drive += self.biases
        return np.tanh(drive, out=drive)


def standardise(descriptors: np.ndarray, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.clip((descriptors - mean) / deviation, -_CLIP_DEVIATIONS, _CLIP_DEVIATIONS)


class Regression:
    """The normal equations, kept fold by fold, so that leaving a fold out costs one more solve."""

    def __init__(self, folds: Sequence[Samples], activations: Iterable[np.ndarray]) -> None:
        self._grams, self._moments, self._totals = [], [], []
        for fold, hidden in zip(folds, activations, strict=True):
            roots = np.sqrt(fold.weights)[:, None]
            weighted = hidden * roots
            self._grams.append(weighted.T @ weighted)
            self._moments.append(weighted.T @ (fold.targets * roots))
            self._totals.append(fold.weights.sum())

    def solve(self, without_fold: int | None = None) -> np.ndarray:
        """Output weights (units, parts)."""
        gram, moment, total = (
            sum(item for fold, item in enumerate(items) if fold != without_fold)
            for items in (self._grams, self._moments, self._totals)
        )
        gram = np.array(gram, dtype=np.float64)
        gram[np.diag_indices_from(gram)] += _RIDGE_PER_UNIT * len(gram) * total
        return linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), moment).astype(np.float32)
