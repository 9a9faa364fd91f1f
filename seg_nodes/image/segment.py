"""`segment_image`: from an array to labels, centres and quality figures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seg_nodes.image import methods
from seg_nodes.image.groups import look_up, tally
from seg_nodes.image.pixels import Pixels, as_pixels
from seg_nodes.image.settings import METHODS, ImageSettings
from swarm_fcm import validity

_FEWEST_PIXELS_TO_FILTER = 100


@dataclass(frozen=True)
class ImageQuality:
    """Uniformity is measured on the pixels as given, and the rest on the points that were clustered."""

    uniformity: float
    objective: float
    partition_coefficient: float
    partition_entropy: float
    xie_beni: float
    iterations: int


@dataclass(frozen=True)
class ImageSegmentation:
    """`labels` (int32) run from 0 for the darkest cluster, and are -1 at invalid pixels.

    `centers` is (cluster, channel), in the image's units. `method` is the one that ran. `trust`, from 0
    to 1, is how far a single pixel's value tells its cluster.
    """

    labels: np.ndarray
    centers: np.ndarray
    method: str
    quality: ImageQuality
    summary: str
    trust: float = 1.0

    @property
    def n_clusters(self) -> int:
        return len(self.centers)


def segment_image(
    image: ArrayLike,
    n_clusters: int | None = None,
    *,
    progress: methods.Progress = lambda step: None,
    **settings: Any,
) -> ImageSegmentation:
    """Segment an image (H, W) or a volume (D, H, W), with up to four channels last.

    `n_clusters=None` picks the count, and `settings` are the other fields of `ImageSettings`. NaN,
    infinite, masked and fully transparent pixels are left out. `progress` hears the name of each step.
    Raises `InputError`.
    """
    chosen = ImageSettings(n_clusters=0 if n_clusters is None else n_clusters, **settings)
    return segment_pixels(as_pixels(image, chosen.zero_is_invalid, chosen.ignore_alpha), chosen, progress)


def segment_pixels(
    pixels: Pixels, chosen: ImageSettings, progress: methods.Progress = lambda step: None
) -> ImageSegmentation:
    is_tiny = np.count_nonzero(pixels.valid) < _FEWEST_PIXELS_TO_FILTER
    result = _segment(pixels, chosen, "unfiltered" if is_tiny else chosen.method, progress)
    # Denoising can leave fewer distinct values than the clusters asked for.
    for gentler in ("imfpso", "unfiltered"):
        if result.n_clusters < chosen.n_clusters and result.method not in (gentler, "unfiltered"):
            result = max(
                result, _segment(pixels, chosen, gentler, progress), key=lambda found: found.n_clusters
            )
    if result.n_clusters < chosen.n_clusters:
        shortfall = f" (the image has too few distinct values for {chosen.n_clusters})"
        return replace(result, summary=result.summary + shortfall)
    return result


def uniformity(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray, value_range: float) -> float:
    """Sahoo's measure, from the `tally` of the clusters. In colour, the mean over the channels."""
    scatter = (squares - sums.astype(float) ** 2 / counts[:, None]).sum(axis=0).mean()
    return float(1 - 2 * (len(counts) - 1) * scatter / (counts.sum() * max(value_range, 1) ** 2))


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    image = np.random.default_rng(0).integers(256, size=(16, 16), dtype=np.uint8)
    for method in METHODS:
        segment_image(image, 2, method=method)


def _segment(
    pixels: Pixels, settings: ImageSettings, method: str, progress: methods.Progress
) -> ImageSegmentation:
    found: methods.Clustering = getattr(methods, method)(
        pixels, settings, np.random.default_rng(settings.seed), progress
    )
    centres = found.fit.centres @ found.groups.to_levels
    counts, sums, squares = tally(found.labels, len(centres), pixels.levels)
    used = [label for label in np.argsort(centres.sum(axis=1)) if counts[label]]
    numbers = np.zeros(len(centres), int)
    numbers[used] = np.arange(len(used))
    indices = validity(found.groups.data, found.fit.centres[used], settings.m)
    quality = ImageQuality(
        uniformity(counts[used], sums[used], squares[used], float(np.ptp(pixels.levels))),
        found.fit.objective * pixels.step * pixels.step,
        indices.partition_coefficient,
        indices.partition_entropy,
        indices.xie_beni,
        found.fit.iterations,
    )
    summary = f"{len(used)} cluster{'s' * (len(used) > 1)} by {method}"
    centers = pixels.offset + pixels.step * centres[used]
    return ImageSegmentation(look_up(numbers, found.labels), centers, method, quality, summary, found.trust)
