"""The ant lion optimiser tunes the ELM's hidden layer, judged on meshes held out of the training set."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from seg_nodes.mesh.elm import HiddenLayer, Regression, Samples
from seg_nodes.mesh.settings import TrainSettings
from swarm_fcm import minimise

_TRIAL_UNITS = 160
_TRIAL_SAMPLES = 5000
_LOG_GAIN_RANGE = (-1.5, 1.0)
_SHARPNESS = 8


def tune_layer(
    layer: HiddenLayer,
    folds: Sequence[Samples],
    families: np.ndarray,
    settings: TrainSettings,
    progress: bool,
) -> HiddenLayer:
    """An ant is a gain on the input weights of each family of descriptors, and one on the biases."""
    rng = np.random.default_rng(settings.seed)
    folds = [
        fold.subset(rng.permutation(len(fold.weights))[: _TRIAL_SAMPLES // len(folds)]) for fold in folds
    ]
    small = HiddenLayer(layer.weights[:, :_TRIAL_UNITS], layer.biases[:_TRIAL_UNITS])
    total = settings.ants * (settings.iterations + 1)
    with tqdm(total=total, desc="tuning", unit="ant", disable=not progress) as bar:

        def errors(ants: np.ndarray) -> np.ndarray:
            found = np.array([_held_out_error(_scaled(small, ant, families), folds) for ant in ants])
            bar.update(len(ants))
            return found

        untuned = np.zeros((1, families.max() + 2))
        low, high = (untuned[0] + limit for limit in _LOG_GAIN_RANGE)
        options = {"population": settings.ants, "iterations": settings.iterations}
        best = minimise(errors, low, high, "ant_lion", start=untuned, seed=rng, **options).best
    return _scaled(layer, best, families)


def _scaled(layer: HiddenLayer, log_gains: np.ndarray, families: np.ndarray) -> HiddenLayer:
    gains = np.exp(log_gains).astype(np.float32)
    return HiddenLayer(layer.weights * gains[families, None], layer.biases * gains[-1])


def _held_out_error(layer: HiddenLayer, folds: Sequence[Samples]) -> float:
    """The cross-validated share of wrong area, softened so that a small sample can tell ants apart."""
    activations = [layer(fold.inputs) for fold in folds]
    regression = Regression(folds, activations)
    errors = []
    for number, (fold, hidden) in enumerate(zip(folds, activations, strict=True)):
        chances = softmax(_SHARPNESS * (hidden @ regression.solve(without_fold=number)), axis=1)
        errors.append(1 - np.average((chances * fold.targets).sum(axis=1), weights=fold.weights))
    return float(np.mean(errors))
