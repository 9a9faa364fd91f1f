"""Whole objects, and the floor, tables and walls round them: the method from top to bottom."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seg_nodes.cloud.camera import Camera, assumed_camera, find_camera, sample_rows
from seg_nodes.cloud.graph import looked_up
from seg_nodes.cloud.missing import without_missing
from seg_nodes.cloud.sampling import checked_points, distinct_points, inverse
from seg_nodes.objects.bodies import (
    with_crumbs_joined,
    with_hidden_joined,
    with_ripples_joined,
    with_vessels_joined,
)
from seg_nodes.objects.boxes import SceneObject, describe
from seg_nodes.objects.cells import Cells, camera_cells, cubic_cells
from seg_nodes.objects.convexity import convex_groups, find_borders
from seg_nodes.objects.facets import find_facets
from seg_nodes.objects.facing import face_outwards, is_seen_from_origin
from seg_nodes.objects.leftovers import completed
from seg_nodes.objects.settings import ObjectSettings
from seg_nodes.objects.supports import find_supports
from seg_nodes.objects.viewpoint import recovered_camera

_USUAL_PITCH = np.radians(20)
_LEAST_UPRIGHT_COSINE = np.cos(np.radians(30))


@dataclass(frozen=True)
class ObjectSegmentation:
    #: int32, in the order and shape of the input: 0 has the most points, and -1 is an invalid point.
    labels: np.ndarray
    #: One for each label, floors, tables and walls included.
    objects: list[SceneObject]
    #: What was taken for a metre in the cloud's units: 1 or 1000.
    metre: float = 1.0

    @property
    def n_clusters(self) -> int:
        return len(self.objects)

    @property
    def summary(self) -> str:
        kinds = Counter({"object": 0}) | Counter(found.kind for found in self.objects)  # objects first
        counts = ", ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in kinds.items()) or "0 objects"
        invalid = self.labels.size - sum(found.point_count for found in self.objects)
        return f"{counts} from {self.labels.size:,} points ({invalid:,} invalid)"


def segment_objects(points: ArrayLike, **options: Any) -> ObjectSegmentation:
    """Segment points of shape (N, 3) or (height, width, 3), in metres or millimetres, into whole objects.

    `options` are fields of `ObjectSettings`. Raises `InputError` if there is no surface.
    """
    settings = ObjectSettings(**options)
    shaped = checked_points(points)
    flat = np.require(shaped.reshape(-1, 3), requirements=["C", "W"])
    cells, camera, rough_up = _cells_facing_out(flat, find_camera(shaped))
    if any(settings.up):
        rough_up = np.array(settings.up) / np.hypot.reduce(settings.up)

    facets = find_facets(cells)
    borders = find_borders(cells, facets)
    supports, up = find_supports(cells, facets, borders, rough_up, camera and camera.forward)
    is_free = np.ones(len(facets.sizes), bool)
    for support in supports:
        is_free[support.facets] = False
    groups = convex_groups(facets, borders, is_free)
    for support in supports:
        groups[support.facets] = support.facets[0]
    groups = with_vessels_joined(groups, cells, facets, is_free, up)
    if camera:
        groups = with_hidden_joined(groups, cells, facets, is_free)
    groups = with_crumbs_joined(groups, facets, borders, is_free)
    groups = with_ripples_joined(groups, cells, facets, borders, supports, is_free)

    labels, is_stray = completed(cells, looked_up(groups, facets.labels))
    numbers = inverse(np.argsort(-np.bincount(labels, cells.counts), kind="stable")).astype(np.int32)
    labels = numbers[labels]
    marked = {int(numbers[support.facets[0]]): support for support in supports}
    objects = describe(flat, cells, labels, is_stray, marked, up)
    return ObjectSegmentation(looked_up(labels, cells.rows).reshape(shaped.shape[:-1]), objects, cells.metre)


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    for kind in (np.float32, np.float64):
        segment_objects(np.column_stack([x, y, np.abs(x)]).astype(kind))
    segment_objects(np.random.default_rng(0).uniform(0, 3, (8000, 3)) * (1, 1, 0))  # a camera is sought


def _cells_facing_out(
    points: np.ndarray, camera: Camera | None
) -> tuple[Cells, Camera | None, np.ndarray | None]:
    """With the camera, if there is one, and which way it takes to be up."""
    if not camera:
        points = without_missing(points, None)
        rows = sample_rows(points)
        sample = points[rows] if len(rows) else points
        distinct_points(sample)  # refuses a cloud with no surface
        cells = cubic_cells(points)
        is_at_origin = is_seen_from_origin(cells)
        camera = assumed_camera(sample, cells.metre) if is_at_origin else None
        if not camera:
            if camera := recovered_camera(cells):  # its outline does not tell its top from its bottom
                is_upright = abs(camera.up[2]) > _LEAST_UPRIGHT_COSINE
                return camera_cells(points, camera), camera, np.eye(3)[2] if is_upright else None
            face_outwards(cells, is_at_origin)
            return cells, None, None
    # Cameras look level or down.
    rough_up = np.cos(_USUAL_PITCH) * camera.up - np.sin(_USUAL_PITCH) * camera.forward
    return camera_cells(points, camera), camera, rough_up
