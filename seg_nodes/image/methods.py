"""The segmentation methods. Each gathers the pixels into groups, clusters those, and labels the pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seg_nodes.image.borders import settle_borders
from seg_nodes.image.count import CLUSTER_PRICE, CentreLadder
from seg_nodes.image.filters import median, open_and_close
from seg_nodes.image.groups import Groups, histogram_groups, look_up
from seg_nodes.image.neighbours import box_steps, draw_probes, values_at
from seg_nodes.image.pixels import Pixels
from seg_nodes.image.regions import find_regions
from seg_nodes.image.settings import ImageSettings
from swarm_fcm import Fit, optimised_centres

Progress = Callable[[str], None]

_REGION_NOISE_SHARE = 0.02  # of the variance inside regions: differences between regions that mean nothing
_SCENE_CLUSTER_PRICE = 0.05  # lower, since the things in a scene seldom share a class
_NOISY_SHARE = 0.1  # of the pixels, changed by reconstruction
_RECONSTRUCTED_NOISE = 2  # times the variance within a patch, as reconstruction leaves wide plateaus
_PATCHES = 1024
_FLAT_PATCH = 3  # times the median variance
_PARTICLES = 20
_PARTICLE_PATIENCE = 10
_FRACTIONAL_ORDERS = (0.5, 0.8)


@dataclass(frozen=True)
class Clustering:
    """`labels` (int32) index `fit.centres`, which are points of `groups.data`. A centre may go unused."""

    labels: np.ndarray
    groups: Groups
    fit: Fit
    trust: float = 1.0


def regions(
    pixels: Pixels, settings: ImageSettings, rng: np.random.Generator, progress: Progress
) -> Clustering:
    """Fuzzy c-means on the means of merged regions."""
    found = find_regions(pixels, settings.n_clusters > 0, settings.smoothing, rng, progress)
    progress("clustering")
    price = _SCENE_CLUSTER_PRICE if found.is_scene else CLUSTER_PRICE
    ladder = CentreLadder(found.groups.data, settings.m, _REGION_NOISE_SHARE * found.noise, price)
    count = settings.n_clusters or ladder.best_count(1, settings.max_clusters)
    rough = _cluster(found.groups, ladder.centres(count), settings.m)
    return Clustering(
        settle_borders(rough.labels, pixels.levels, found.trust), rough.groups, rough.fit, found.trust
    )


def frfcm(
    pixels: Pixels, settings: ImageSettings, rng: np.random.Generator, progress: Progress
) -> Clustering:
    """Reconstruction, fuzzy c-means on the histogram, and a median of the memberships. ADAM-GWO counts."""
    progress("filtering")
    levels = np.stack([open_and_close(plane) for plane in pixels.levels])
    if np.mean(levels != pixels.levels) > _NOISY_SHARE:  # heavy noise leaves threads that tie peaks to edges
        levels = np.stack([median(median(plane)) for plane in levels])
    count = settings.n_clusters
    if not count:
        ladder = _flat_patch_ladder(
            _draw_patches(levels, pixels.valid, rng), settings.m, _RECONSTRUCTED_NOISE
        )
        count = ladder.hunted_count(2, settings.max_clusters, rng)
    progress("clustering")
    groups = histogram_groups(levels, pixels.valid)
    fit = groups.data.fit(CentreLadder(groups.data, settings.m).centres(count), settings.m)

    labels, highest = np.full(pixels.valid.shape, -1, np.int32), np.zeros(pixels.valid.shape, np.uint16)
    for label, memberships in enumerate(groups.data.memberships(fit.centres, settings.m).T):
        own = look_up(1 + 254 * memberships, groups.members, invalid=0).astype(np.uint8)
        score = median(own).astype(np.uint16) << 8 | own  # the pixel's own membership breaks ties
        np.putmask(labels, (score > highest) & pixels.valid, label)
        np.maximum(highest, score, out=highest)
    return Clustering(labels, groups, fit)


def imfpso(
    pixels: Pixels, settings: ImageSettings, rng: np.random.Generator, progress: Progress
) -> Clustering:
    """A median filter, then fuzzy c-means on the histogram from the best particle of a fractional swarm."""
    progress("filtering")
    levels = np.stack([median(plane) for plane in pixels.levels])
    patches = _draw_patches(levels, pixels.valid, rng)
    count = settings.n_clusters or _flat_patch_ladder(patches, settings.m).best_count(
        2, settings.max_clusters
    )
    progress("clustering")
    groups = histogram_groups(levels, pixels.valid)
    grown = CentreLadder(groups.data, settings.m).centres(count)
    start = optimised_centres(
        groups.data,
        len(grown),
        "fractional_pso",
        settings.m,
        rng,
        population=_PARTICLES,
        patience=_PARTICLE_PATIENCE,
        start=grown.reshape(1, -1),
        order=_fractional_order(patches),
    )
    return _cluster(groups, start, settings.m)


def unfiltered(
    pixels: Pixels, settings: ImageSettings, rng: np.random.Generator, progress: Progress
) -> Clustering:
    """Fuzzy c-means on the plain histogram, for images that filtering would leave too little of."""
    progress("clustering")
    groups = histogram_groups(pixels.levels, pixels.valid)
    ladder = CentreLadder(groups.data, settings.m)
    count = settings.n_clusters or ladder.best_count(1, settings.max_clusters)
    return _cluster(groups, ladder.centres(count), settings.m)


def _cluster(groups: Groups, start: np.ndarray, m: float) -> Clustering:
    fit = groups.data.fit(start, m)
    return Clustering(look_up(groups.data.labels(fit.centres), groups.members), groups, fit)


def _draw_patches(levels: np.ndarray, valid: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(channel, pixel, patch). A patch takes every other pixel, since filtered neighbours are alike."""
    probes = draw_probes(valid, _PATCHES, 2 * box_steps(valid.ndim, 1), rng)
    return values_at(levels, np.where(valid.take(probes), probes, probes[0]))


def _flat_patch_ladder(patches: np.ndarray, m: float, noise_scale: float = 1) -> CentreLadder:
    """For counting: the means of patches that span no edge show the classes better than pixels do."""
    variances = patches.var(axis=1).sum(axis=0)
    typical = float(np.median(variances))
    means = np.rint(patches.mean(axis=1)).astype(np.uint16)
    return CentreLadder(
        histogram_groups(means, variances <= _FLAT_PATCH * typical).data, m, noise_scale * typical
    )


def _fractional_order(patches: np.ndarray) -> float:
    """Higher for a busier image, by its mean gradient and local variance, each scaled to 0-1."""
    measures = (np.abs(patches - patches[:, :1]).mean(axis=(0, 1)), patches.var(axis=1).sum(axis=0))
    texture = np.mean([(values.mean() - values.min()) / (np.ptp(values) or 1) for values in measures])
    return float(np.interp(texture, (0, 1), _FRACTIONAL_ORDERS))
