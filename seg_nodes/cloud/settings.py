"""Settings of point-cloud segmentation."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

MAX_CLUSTERS = 64
MAX_POINTS = 10_000_000


@dataclass(frozen=True)
class RangeSettings(Settings):
    max_range_m: float = setting(
        0.0, "Points farther than this from the cloud's origin are invalid; 0 keeps all.", unit="m", low=0
    )


@dataclass(frozen=True)
class CloudSettings(Settings):
    method: str = setting(
        "patches",
        "`patches` are connected smooth surfaces; `clusters` group like normals and curvatures.",
        choices=("patches", "clusters"),
    )
    n_clusters: int = setting(0, "The most labels to return; 0 picks the count.", low=0, high=MAX_CLUSTERS)
    curvature_weight: float = setting(
        1.0,
        "The paper's λ. More splits finer where the curvature changes; 0 ignores curvature.",
        low=0,
        high=100,
    )
    seed: int = setting(0, "Seed of the wolf pack.", low=0)
