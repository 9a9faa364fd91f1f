"""Learns the parts of a class of shapes from labelled meshes, and labels new ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits
from tqdm import trange

from plume_common.errors import InputError, naming
from seg_nodes.mesh.descriptors.sets import CURRENT_SET, describe
from seg_nodes.mesh.examples import prepare_example
from seg_nodes.mesh.labels import check_labels, number_parts
from seg_nodes.mesh.model import Model, load_model, save_model
from seg_nodes.mesh.patches import build_patches
from seg_nodes.mesh.polygons import as_polygons
from seg_nodes.mesh.settings import TrainSettings
from seg_nodes.mesh.smoothing import Smoother
from seg_nodes.mesh.surface import build_surface

_MESHES_TO_CHOOSE_SMOOTHING = 20
_ENOUGH_VIEWS = 300


@dataclass(frozen=True)
class MeshSegmentation:
    """One entry for each face, in the input's order."""

    #: The model's labels, sorted: names or numbers, as they were given for training.
    parts: np.ndarray
    #: Indices into `parts`.
    part_indices: np.ndarray
    #: The model's probability of the face's label, times `familiarity`.
    confidences: np.ndarray
    #: From 0 to 1: how like the training meshes the shape is. A model of version 1 cannot tell.
    familiarity: float | None = None

    @property
    def warning(self) -> str:
        """Empty, unless the shape is unlike the training meshes."""
        if self.familiarity is None or self.familiarity >= 0.5:
            return ""
        return (
            f"the shape is unlike the model's training meshes (familiarity {self.familiarity:.2f}), "
            "so its labels are unreliable; use a model of this kind of shape"
        )

    @property
    def labels(self) -> np.ndarray:
        return self.parts[self.part_indices]

    @property
    def part_names(self) -> list[str]:
        return [str(part) for part in self.parts]


class MeshSegmenter:
    """ALO-ELM mesh segmentation. A mesh is `(vertices, faces)`; the keywords are those of `TrainSettings`.

    `cache` is a folder that keeps descriptors between trainings. `progress` shows bars on standard error.
    """

    def __init__(self, *, cache: str | Path | None = None, progress: bool = False, **settings: Any) -> None:
        self.settings = TrainSettings(**settings)
        self.cache = None if cache is None else Path(cache).expanduser()
        self.progress = progress
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        if self._model is None:
            raise InputError("the segmenter has no model; call fit or MeshSegmenter.load first")
        return self._model

    def fit(self, meshes: Iterable[Any], labels: Iterable[Any]) -> "MeshSegmenter":
        """`labels` holds, for each mesh, one name or number per face, or -1 for a face without a label."""
        from seg_nodes.mesh.training import train  # slow to import, and only needed here

        meshes, labels = list(meshes), list(labels)
        if not meshes or len(meshes) != len(labels):
            raise InputError(
                f"there are {len(meshes)} meshes and {len(labels)} sets of labels; "
                "give a list of meshes, and a list with each one's labels"
            )
        for number in range(len(meshes)):
            with naming(f"mesh {number}"):
                meshes[number] = as_polygons(meshes[number])
                labels[number] = check_labels(labels[number], meshes[number].n_faces)
        parts, labels = number_parts(labels)

        examples = []
        judges = np.linspace(0, len(meshes) - 1, _MESHES_TO_CHOOSE_SMOOTHING).round()
        n_views = min(self.settings.views, -(-_ENOUGH_VIEWS // len(meshes)))
        with _one_thread():
            for number in trange(len(meshes), desc="describing", unit="mesh", disable=not self.progress):
                with naming(f"mesh {number}"):
                    labelled = meshes[number], labels[number], len(parts)
                    examples.append(prepare_example(*labelled, self.cache, n_views, number in judges))
            self._model = train(examples, parts, self.settings, self.progress)
        return self

    def predict(self, mesh: Any) -> np.ndarray:
        """A label for each face."""
        return self.segment(mesh).labels

    def segment(self, mesh: Any) -> MeshSegmentation:
        descriptor_set = self.model.descriptor_set
        with _one_thread():
            surface = build_surface(as_polygons(mesh), turn_scans=descriptor_set > 1)
            patches = build_patches(surface)
            descriptors = describe(surface, patches, descriptor_set)
            model = self.model.suited_to(surface.one_sidedness)
            scores, familiarity = model.scores(descriptors), model.familiarity(descriptors)
        smoother = Smoother(surface, patches)
        indices = smoother.face_labels(scores, model.smoothing)
        chances = softmax(model.sharpness * smoother.face_scores(scores), axis=1)
        confidences = chances[np.arange(len(indices)), indices] * (1 if familiarity is None else familiarity)
        return MeshSegmentation(model.parts, indices, confidences, familiarity)

    def save(self, path: str | Path) -> None:
        save_model(self.model, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | Path) -> "MeshSegmenter":
        segmenter = cls()
        segmenter._model = load_model(Path(path).expanduser())
        return segmenter


def _one_thread() -> threadpool_limits:
    """The matrices are small, and on a busy machine BLAS threads spend far longer waiting for each other."""
    return threadpool_limits(1, user_api="blas")


def warm_up() -> None:
    """Compile or load every kernel."""
    corner = np.vstack([np.zeros(3), np.eye(3)]), [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    surface = build_surface(as_polygons(corner))
    describe(surface, build_patches(surface), CURRENT_SET)
