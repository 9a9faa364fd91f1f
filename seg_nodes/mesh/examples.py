"""Labelled meshes, and one-view crops of them, prepared for training."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seg_nodes.mesh.cache import describe_cached
from seg_nodes.mesh.labels import UNLABELLED
from seg_nodes.mesh.patches import build_patches
from seg_nodes.mesh.polygons import Polygons
from seg_nodes.mesh.smoothing import Smoother
from seg_nodes.mesh.surface import build_surface, normalise_rows
from seg_nodes.mesh.views import one_view_crops


@dataclass(frozen=True)
class Example:
    descriptors: np.ndarray
    #: (patches, parts): the share of each patch's labelled area that belongs to each part.
    targets: np.ndarray
    #: The labelled area of each patch and of each face.
    patch_areas: np.ndarray
    face_areas: np.ndarray
    labels: np.ndarray
    one_sidedness: float
    #: None saves memory, and leaves the mesh out of the choice of smoothing.
    smoother: Smoother | None
    views: tuple["Example", ...]

    def accuracy(self, scores: np.ndarray, smoothing: float) -> float:
        """The share of the labelled area that these scores label correctly."""
        assert self.smoother is not None
        is_right = self.smoother.face_labels(scores, smoothing) == self.labels
        return float(np.average(is_right, weights=self.face_areas))


def prepare_example(
    mesh: Polygons,
    labels: np.ndarray,
    n_parts: int,
    cache: Path | None,
    n_views: int = 0,
    is_judge: bool = True,
) -> Example:
    """`labels` are indices of parts, or `UNLABELLED`. A judge, and one of its views, keep a smoother."""
    surface = build_surface(mesh)
    patches = build_patches(surface)
    areas = mesh.face_areas()
    areas = areas / areas.sum() + 1e-30
    # UNLABELLED indexes the extra, last column.
    votes = surface.face_shares.T @ (np.eye(n_parts + 1)[labels] * areas[:, None])
    shares = (normalise_rows(patches.members) @ (votes / votes.sum(axis=1, keepdims=True)))[:, :-1]
    labelled = shares.sum(axis=1)

    # The mesh seeds its own views, so the cache still serves when other meshes are added.
    rng = np.random.default_rng(zlib.crc32(surface.centres.tobytes()))
    triangle_labels = np.append(np.arange(n_parts), UNLABELLED)[votes.argmax(axis=1)]
    views: list[Example] = []
    for crop, is_seen in one_view_crops(surface, patches, n_views, rng) if n_views else ():
        if (triangle_labels[is_seen] != UNLABELLED).any():
            views.append(
                prepare_example(crop, triangle_labels[is_seen], n_parts, cache, 0, is_judge and not views)
            )
    return Example(
        describe_cached(surface, patches, cache),
        (shares / np.maximum(labelled, 1e-30)[:, None]).astype(np.float32),
        patches.areas * labelled,
        areas * (labels != UNLABELLED),
        labels,
        surface.one_sidedness,
        Smoother(surface, patches) if is_judge else None,
        tuple(views),
    )
