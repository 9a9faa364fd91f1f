"""Point-cloud segmentation: points in, labels out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seg_nodes.cloud.clusters import fit_clusters
from seg_nodes.cloud.features import shape_features
from seg_nodes.cloud.graph import numbered_by_size
from seg_nodes.cloud.local_fits import fit_quadrics
from seg_nodes.cloud.patches import find_patches
from seg_nodes.cloud.sampling import distinct_points, inverse, make_levels
from seg_nodes.cloud.settings import CloudSettings
from swarm_fcm import PointSet, validity


@dataclass(frozen=True)
class CloudSegmentation:
    """Labels are int32, in the order and shape of the input: 0 is the largest, and -1 an invalid point."""

    labels: np.ndarray
    n_clusters: int
    method: str
    #: The paper's fuzzy clusters, whichever method gave `labels`. The rest describes them.
    cluster_labels: np.ndarray
    #: J, per point.
    objective: float
    partition_coefficient: float
    partition_entropy: float
    #: Infinite if there is only one cluster.
    xie_beni: float
    iterations: int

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
    cloud = distinct_points(points)
    levels = make_levels(cloud.points)
    finest, coarsest = levels[0], levels[-1]
    fits = fit_quadrics(coarsest.points, coarsest.neighbours)

    progress("clusters")
    data = PointSet(shape_features(coarsest.points, fits, inverse(coarsest.ranks), settings.curvature_weight))
    fit = fit_clusters(data, settings.n_clusters if settings.method == "clusters" else 0, settings.seed)
    indices = validity(data, fit.centres)
    clusters = data.labels(fit.centres)[coarsest.ranks]
    for level in levels[:0:-1]:
        clusters = clusters[level.rows]
    labels = clusters = numbered_by_size(clusters, finest.ranks)

    if settings.method == "patches":
        progress("patches")
        labels = find_patches(levels, fits, settings)

    rows = finest.rows[cloud.rows]
    return CloudSegmentation(
        labels=np.where(cloud.rows < 0, np.int32(-1), labels[rows]),
        n_clusters=int(labels.max()) + 1,
        method=settings.method,
        cluster_labels=np.where(cloud.rows < 0, np.int32(-1), clusters[rows]),
        objective=indices.compactness,
        partition_coefficient=indices.partition_coefficient,
        partition_entropy=indices.partition_entropy,
        xie_beni=indices.xie_beni,
        iterations=fit.iterations,
    )


def warm_up() -> None:
    """Compile every kernel, or load it from the cache."""
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 7000))
    segment_cloud(np.column_stack([x, y, np.abs(x)]))
    segment_cloud(np.column_stack([x, y, np.roll(x, 1)]))  # so rough that it is coarsened
