"""Trains a model. Whatever is chosen from data is judged on meshes that the ELM in question has not seen."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from seg_nodes.mesh.descriptors.sets import CURRENT_SET, family_of_columns
from seg_nodes.mesh.elm import HiddenLayer, Regression, Samples, standardise
from seg_nodes.mesh.examples import Example
from seg_nodes.mesh.familiarity import remember
from seg_nodes.mesh.model import Model
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.tuning import tune_layer

_FOLDS = 5
_SAMPLES = 24_000
_FEWEST_SAMPLES_PER_MESH = 300
_BORDER_WEIGHT = 5
_SMOOTHINGS = (0.002, 0.008, 0.02)
# For a single training mesh, which leaves none to hold out.
_USUAL_SMOOTHING = 0.008
_USUAL_SHARPNESS = 6.0


def train(
    examples: Sequence[Example], parts: np.ndarray, settings: TrainSettings, progress: bool = False
) -> Model:
    """Scans get an ELM of their own, so that learning them costs whole meshes no accuracy."""
    model = _train_elm(examples, np.arange(len(examples)) % _FOLDS, parts, settings, progress)
    if not any(example.views for example in examples):
        return model
    # The whole meshes take part, for the sake of scans that are merged from several views.
    groups = [(replace(one, smoother=None), *one.views) if one.views else (one,) for one in examples]
    folds = np.repeat(np.arange(len(groups)) % _FOLDS, [len(group) for group in groups])
    scans = [example for group in groups for example in group]
    return replace(model, for_scans=_train_elm(scans, folds, parts, replace(settings, iterations=0), False))


def _train_elm(
    examples: Sequence[Example],
    fold_of: np.ndarray,
    parts: np.ndarray,
    settings: TrainSettings,
    progress: bool,
) -> Model:
    rng = np.random.default_rng(settings.seed)
    folds, mean, deviation = _sample_folds(examples, fold_of)
    families = family_of_columns(CURRENT_SET)
    layer = HiddenLayer.random(families, settings.hidden_units, rng)
    can_hold_out = len(folds) > 1
    if can_hold_out and settings.iterations:
        layer = tune_layer(layer, folds, families, settings, progress)
    regression = Regression(folds, (layer(fold.inputs) for fold in folds))

    sharpness, smoothing, accuracy = _USUAL_SHARPNESS, _USUAL_SMOOTHING, None
    if can_hold_out:
        outputs = [regression.solve(without_fold=fold) for fold in range(len(folds))]
        held_out = [
            (example, layer(standardise(example.descriptors, mean, deviation)) @ outputs[fold])
            for fold, example in zip(fold_of, examples, strict=True)
            if example.smoother is not None
        ]
        sharpness = _fit_sharpness(held_out)
        accuracy, smoothing = max(
            (float(np.mean([example.accuracy(scores, strength) for example, scores in held_out])), strength)
            for strength in _SMOOTHINGS
        )
    record = asdict(settings) | {"meshes": len(examples), "validation_accuracy": accuracy}
    shapes = [standardise(example.descriptors, mean, deviation) for example in examples]
    return Model(
        *(parts, CURRENT_SET, mean, deviation, layer, regression.solve(), sharpness, smoothing, record),
        memory=remember(shapes, fold_of, families, rng),
        one_sidedness=float(np.median([example.one_sidedness for example in examples])),
    )


def _sample_folds(
    examples: Sequence[Example], fold_of: np.ndarray
) -> tuple[list[Samples], np.ndarray, np.ndarray]:
    """The first labelled patches of each mesh, standardised, and the mean and deviation."""
    count = max(_SAMPLES // len(examples), _FEWEST_SAMPLES_PER_MESH)
    chosen = [(example, np.flatnonzero(example.patch_areas)[:count]) for example in examples]
    descriptors = np.concatenate([example.descriptors[rows] for example, rows in chosen])
    targets = np.concatenate([example.targets[rows] for example, rows in chosen])
    areas = np.concatenate([example.patch_areas[rows] for example, rows in chosen])
    # Least squares wears small parts away; weighting them up halfway to parity makes up for it.
    weights = areas * (targets @ (areas @ targets / areas.sum() + 0.02) ** -0.5)
    weights[targets.max(axis=1) < 0.99] *= _BORDER_WEIGHT
    everywhere = np.concatenate([example.descriptors[:count] for example in examples])
    mean, deviation = everywhere.mean(axis=0), everywhere.std(axis=0) + np.float32(1e-3)
    samples = Samples(standardise(descriptors, mean, deviation), targets, weights.astype(np.float32))
    folds = np.repeat(fold_of, [len(rows) for _, rows in chosen])
    return [samples.subset(folds == fold) for fold in np.unique(folds)], mean, deviation


def _fit_sharpness(held_out: list[tuple[Example, np.ndarray]]) -> float:
    scores = np.concatenate([scores for _, scores in held_out])
    areas = np.concatenate([example.targets * example.patch_areas[:, None] for example, _ in held_out])
    best = minimize_scalar(
        lambda sharpness: -(areas * log_softmax(sharpness * scores, axis=1)).sum(),
        bounds=(0.5, 20),
        options={"xatol": 0.05},
    )
    return float(best.x)
