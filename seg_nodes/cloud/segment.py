"""Point-cloud segmentation: points in, labels out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seg_nodes.cloud.camera import Camera, find_camera
from seg_nodes.cloud.clusters import fit_clusters
from seg_nodes.cloud.features import shape_features
from seg_nodes.cloud.graph import numbered_by_size
from seg_nodes.cloud.local_fits import LocalFits, fit_quadrics
from seg_nodes.cloud.missing import without_missing
from seg_nodes.cloud.patches import find_patches
from seg_nodes.cloud.sampling import Level, checked_points, distinct_points, inverse, make_levels
from seg_nodes.cloud.settings import CloudSettings
from swarm_fcm import PointSet, Validity, validity


@dataclass(frozen=True)
class CloudSegmentation:
    """Labels are int32, in the order and shape of the input: 0 is the largest, and -1 an invalid point.

    `cluster_labels` and the indices describe the paper's fuzzy clusters, whichever method gave `labels`.
    Patches do not need those, so they are found when first asked for.
    """

    labels: np.ndarray
    n_clusters: int
    method: str
    _clusters: "_FuzzyClusters" = field(repr=False)

    @property
    def cluster_labels(self) -> np.ndarray:
        return self._clusters.result.labels

    @property
    def objective(self) -> float:
        """J, per point."""
        return self._clusters.result.indices.compactness

    @property
    def partition_coefficient(self) -> float:
        return self._clusters.result.indices.partition_coefficient

    @property
    def partition_entropy(self) -> float:
        return self._clusters.result.indices.partition_entropy

    @property
    def xie_beni(self) -> float:
        """Infinite if there is only one cluster."""
        return self._clusters.result.indices.xie_beni

    @property
    def iterations(self) -> int:
        return self._clusters.result.iterations

    @property
    def summary(self) -> str:
        invalid = np.count_nonzero(self.labels < 0)
        kind = (
            self.method if self.n_clusters > 1 else {"patches": "patch", "clusters": "cluster"}[self.method]
        )
        return f"{self.n_clusters} {kind} from {self.labels.size:,} points ({invalid:,} invalid)"


def segment_cloud(
    points: ArrayLike,
    n_clusters: int | None = None,
    *,
    progress: Callable[[str], object] = lambda _: None,
    **options: Any,
) -> CloudSegmentation:
    """Segment points of shape (N, 3) or (height, width, 3) into smooth surfaces.

    `n_clusters` is the most labels to return; None picks the count. `options` are fields of `CloudSettings`.
    `progress` is told the name of each step as it starts. Raises `InputError` if there is no surface.
    """
    settings = CloudSettings(n_clusters=n_clusters or 0, **options)
    progress("neighbours")
    points = checked_points(points)
    camera = find_camera(points)
    points = without_missing(points, camera)
    if settings.method == "clusters":
        progress("clusters")
        clusters = _FuzzyClusters(points, settings)
        labels = clusters.result.labels
    else:
        cloud = _sampled(points, camera)
        progress("patches")
        labels = _for_caller(find_patches(cloud.levels, cloud.fits, cloud.origin, settings), cloud.rows)
        # The clusters are of true normals and curvatures, which a camera's image space does not keep.
        clusters = _FuzzyClusters(points if camera else _shapes(cloud, settings), settings)
    return CloudSegmentation(labels, int(labels.max()) + 1, settings.method, clusters)


class _Sampled(NamedTuple):
    levels: list[Level]
    #: Of the coarsest level.
    fits: LocalFits
    #: For each of the caller's points: its row in the finest level, or -1.
    rows: np.ndarray
    origin: np.ndarray


class _Shapes(NamedTuple):
    """All that the clusters need of a `_Sampled`, in far less memory."""

    features: np.ndarray
    #: For each point of the finest level: its row in `features`, and its rank.
    cells: np.ndarray
    ranks: np.ndarray
    rows: np.ndarray


class _ClusterResult(NamedTuple):
    labels: np.ndarray
    indices: Validity
    iterations: int


@dataclass
class _FuzzyClusters:
    source: np.ndarray | _Shapes
    settings: CloudSettings

    @cached_property
    def result(self) -> _ClusterResult:
        shapes, settings = self.source, self.settings
        if not isinstance(shapes, _Shapes):
            shapes = _shapes(_sampled(shapes, None), settings)
        data = PointSet(shapes.features)
        fit = fit_clusters(data, settings.n_clusters if settings.method == "clusters" else 0, settings.seed)
        labels = numbered_by_size(data.labels(fit.centres)[shapes.cells], shapes.ranks)
        return _ClusterResult(_for_caller(labels, shapes.rows), validity(data, fit.centres), fit.iterations)


def _sampled(points: np.ndarray, camera: Camera | None) -> _Sampled:
    cloud = distinct_points(camera.in_image_space(points) if camera else points)
    levels = make_levels(cloud.points, camera.noise_px / cloud.scale if camera else 0.0)
    fits = fit_quadrics(levels[-1].points, levels[-1].neighbours)
    return _Sampled(levels, fits, _for_caller(levels[0].rows, cloud.rows), cloud.origin)


def _shapes(cloud: _Sampled, settings: CloudSettings) -> _Shapes:
    coarsest = cloud.levels[-1]
    features = shape_features(coarsest.points, cloud.fits, inverse(coarsest.ranks), settings.curvature_weight)
    cells = coarsest.ranks
    for level in cloud.levels[:0:-1]:
        cells = cells[level.rows]
    return _Shapes(features, cells, cloud.levels[0].ranks, cloud.rows)


def _for_caller(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows < 0, np.int32(-1), values[rows])


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 7000))
    segment_cloud(np.column_stack([x, y, np.abs(x)]), method="clusters")
    segment_cloud(np.column_stack([x, y, np.roll(x, 1)]))  # so rough that it is coarsened
    rings = np.outer(np.geomspace(1, 9, 6), np.exp(np.linspace(0, 2j * np.pi, 400, endpoint=False))).ravel()
    segment_cloud(np.column_stack([rings.real, rings.imag, np.full(len(rings), -1.0)]))  # a lidar's sweep
