"""Merges pixels into regions until only noise, or in a photograph only texture, is left inside them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seg_nodes.image.filters import median
from seg_nodes.image.groups import Groups
from seg_nodes.image.merger import BLUR_WIDTH, NOISE_PRICE, Merger
from seg_nodes.image.neighbours import box_steps, draw_probes, values_at
from seg_nodes.image.pixels import Pixels
from swarm_fcm import PointSet

# Brightness, red against blue, and green against both. A rotation, so that white noise stays white.
_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
_PROBES = 8192
_IMPULSE_SHARE = 0.002  # with more lone outliers than this, median filtering comes first
_IMPULSES_LEFT = 0.05  # of their variance, after that
_LEAST_AREA = 4
_LEAST_AREA_AFTER_IMPULSES = 30  # dense impulses clump, and a median leaves the clumps
_HOPELESS_SHARE = 0.8  # of the variance: large regions that leave this much are not what the image shows
_LOOK_AHEAD = 16
_SCENE_PRICE = 0.07  # the highest price of a border, per pixel of image side and unit of variance


@dataclass(frozen=True)
class Regions:
    """`noise` is the variance inside regions. `trust` is 1 if pixels are independent, and less in texture."""

    groups: Groups
    noise: float
    trust: float


def find_regions(
    pixels: Pixels,
    keep_detail: bool,
    smoothing: float,
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> Regions:
    """With `keep_detail`, only noise is merged away. Without, texture is too, unless nothing else is left."""
    levels, least_area = pixels.levels, _LEAST_AREA
    impulses = _impulse_variance(pixels, rng)
    if impulses:
        levels, least_area = np.stack([median(median(plane)) for plane in levels]), _LEAST_AREA_AFTER_IMPULSES
    basis = _OPPONENTS if len(levels) == 3 else np.eye(1)
    features = np.einsum("ij,j...->i...", basis.astype(np.float32), levels.astype(np.float32))
    merger = Merger(features, pixels.valid, smoothing, rng, progress)
    side = np.count_nonzero(pixels.valid) ** (1 / pixels.valid.ndim)

    # A median makes neighbours alike, so the noise that it leaves is stronger than it looks.
    noise_price = NOISE_PRICE * merger.noise * (4 if impulses else 1)
    merger.raise_price(lambda: noise_price)
    detailed = merger.snapshot()
    # Uneven noise reaches its plateau later, so even when detail is wanted it pays to look a little further.
    limit = _LOOK_AHEAD * noise_price if keep_detail else math.inf
    merger.raise_price(lambda: min(limit, _SCENE_PRICE * side * merger.variance))
    if (keep_detail and not merger.on_plateau) or merger.unexplained > _HOPELESS_SHARE * merger.variance:
        merger = detailed

    graph = merger.graph
    if merger is not detailed or merger.on_plateau:
        for _ in range(2):
            graph.absorb_scraps(least_area, min(BLUR_WIDTH, side / 40))
    graph.merge(merger.price, merger.weights)
    scales = np.sqrt(merger.weights)
    data = PointSet(graph.table[:, 1:] * scales, graph.table[:, 0])
    trust = min(1.0, 2 * NOISE_PRICE * max(merger.noise, merger.unexplained) / merger.price)
    groups = Groups(graph.region_map(), data, basis / scales[:, None])
    return Regions(groups, merger.unexplained + _IMPULSES_LEFT * impulses, trust)


def _impulse_variance(pixels: Pixels, rng: np.random.Generator) -> float:
    """The variance due to outliers, or 0 unless many pixels stand out from every one of their neighbours."""
    dimensions = pixels.valid.ndim
    steps = np.pad(box_steps(2, 1), ((0, 0), (dimensions - 2, 0)))
    values = values_at(pixels.levels, draw_probes(pixels.valid, _PROBES, steps, rng))
    gaps = np.abs(values[:, 1:] - values[:, :1])
    low, high = np.quantile(values[:, 0], (0.01, 0.99))
    ring = np.sort(values[:, 1:], axis=1)
    texture = ring[:, 5] - ring[:, 2]
    lone = gaps.min(axis=1) > 2 * texture + 2 * np.median(gaps[:, 0]) + 0.1 * (high - low)
    return float(np.mean(gaps**2) / 2) if lone.mean() > _IMPULSE_SHARE else 0.0
