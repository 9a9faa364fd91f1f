"""Trains a model. Whatever is chosen from data is judged on meshes that the ELM in question has not seen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from seg_nodes.mesh.cache import describe_cached
from seg_nodes.mesh.descriptors.sets import CURRENT_SET, family_of_columns
from seg_nodes.mesh.elm import HiddenLayer, Regression, Samples, standardise
from seg_nodes.mesh.model import Model
from seg_nodes.mesh.patches import build_patches
from seg_nodes.mesh.polygons import Polygons
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.smoothing import Smoother
from seg_nodes.mesh.surface import build_surface, normalise_rows
from seg_nodes.mesh.tuning import tune_layer

_FOLDS = 5
_SAMPLES = 24_000
_FEWEST_SAMPLES_PER_MESH = 300
_BORDER_WEIGHT = 5
_SMOOTHINGS = (0.003, 0.008, 0.02, 0.05)
# For a single training mesh, which leaves none to hold out.
_USUAL_SMOOTHING = 0.008
_USUAL_SHARPNESS = 6.0


@dataclass(frozen=True)
class Example:
    """A labelled mesh, prepared for training."""

    descriptors: np.ndarray
    #: (patches, parts): the share of each patch that belongs to each part.
    targets: np.ndarray
    patch_areas: np.ndarray
    labels: np.ndarray
    face_areas: np.ndarray
    #: None saves memory, and leaves the mesh out of the choice of smoothing.
    smoother: Smoother | None

    def accuracy(self, scores: np.ndarray, smoothing: float) -> float:
        """The share of the area that these scores label correctly."""
        assert self.smoother is not None
        is_right = self.smoother.face_labels(scores, smoothing) == self.labels
        return float(np.average(is_right, weights=self.face_areas))


def prepare_example(mesh: Polygons, labels: np.ndarray, n_parts: int, cache: Path | None) -> Example:
    """`labels` are indices of parts."""
    surface = build_surface(mesh)
    patches = build_patches(surface)
    areas = mesh.face_areas()
    votes = surface.face_shares.T @ (np.eye(n_parts)[labels] * (areas / areas.sum() + 1e-30)[:, None])
    targets = normalise_rows(patches.members) @ (votes / votes.sum(axis=1, keepdims=True))
    descriptors = describe_cached(surface, patches, cache)
    return Example(
        descriptors, targets.astype(np.float32), patches.areas, labels, areas, Smoother(surface, patches)
    )


def train(
    examples: Sequence[Example], parts: np.ndarray, settings: TrainSettings, progress: bool = False
) -> Model:
    rng = np.random.default_rng(settings.seed)
    folds, mean, deviation = _sample_folds(examples)
    families = family_of_columns(CURRENT_SET)
    layer = HiddenLayer.random(families, settings.hidden_units, rng)
    can_hold_out = len(examples) > 1
    if can_hold_out and settings.iterations:
        layer = tune_layer(layer, folds, families, settings, progress)
    regression = Regression(folds, (layer(fold.inputs) for fold in folds))

    sharpness, smoothing, accuracy = _USUAL_SHARPNESS, _USUAL_SMOOTHING, None
    if can_hold_out:
        outputs = [regression.solve(without_fold=fold) for fold in range(len(folds))]
        held_out = [
            (example, layer(standardise(example.descriptors, mean, deviation)) @ outputs[number % _FOLDS])
            for number, example in enumerate(examples)
            if example.smoother is not None
        ]
        sharpness = _fit_sharpness(held_out)
        accuracy, smoothing = max(
            (float(np.mean([example.accuracy(scores, strength) for example, scores in held_out])), strength)
            for strength in _SMOOTHINGS
        )
    record = asdict(settings) | {"meshes": len(examples), "validation_accuracy": accuracy}
    return Model(parts, CURRENT_SET, mean, deviation, layer, regression.solve(), sharpness, smoothing, record)


def _sample_folds(examples: Sequence[Example]) -> tuple[list[Samples], np.ndarray, np.ndarray]:
    """The first patches of each mesh, standardised, and the mean and deviation. A mesh lies in one fold."""
    count = min(max(_SAMPLES // len(examples), _FEWEST_SAMPLES_PER_MESH), len(examples[0].descriptors))
    descriptors = np.concatenate([example.descriptors[:count] for example in examples])
    targets = np.concatenate([example.targets[:count] for example in examples])
    areas = np.concatenate([example.patch_areas[:count] for example in examples])
    # Least squares wears small parts away; weighting them up halfway to parity makes up for it.
    weights = areas * (targets @ (areas @ targets / areas.sum() + 0.02) ** -0.5)
    weights[targets.max(axis=1) < 0.99] *= _BORDER_WEIGHT
    mean, deviation = descriptors.mean(axis=0), descriptors.std(axis=0) + np.float32(1e-3)
    samples = Samples(standardise(descriptors, mean, deviation), targets, weights.astype(np.float32))
    folds = np.repeat(np.arange(len(examples)) % _FOLDS, count)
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
