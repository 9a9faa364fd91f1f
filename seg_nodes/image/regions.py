"""Merges pixels into regions until only noise, or in a photograph only texture, is left inside them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seg_nodes.image.filters import blur, median
from seg_nodes.image.graph import FULL_TOLL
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
_SWAMPED_SHARE = 0.1  # of the variance: with more noise than this, blurring comes first
_FILTERED_NOISE = 4  # a filter makes neighbours alike, so the noise left is stronger than it looks
_LEAST_AREA = 4
_LEAST_AREA_AFTER_IMPULSES = 30  # dense impulses clump, and a median leaves the clumps
_HOPELESS_SHARE = 0.8  # of the variance: large regions that leave this much are not what the image shows
_LOOK_AHEAD = 4
_LOOK_AHEAD_FOR_DETAIL = 16
_EDGE_REACH = 0.005  # of the image's side
_SCENE_PRICE = 0.2  # the highest price of a border, per pixel of image side and unit of variance


@dataclass(frozen=True)
class Regions:
    """`noise` is the variance inside regions. `trust` is 1 if pixels are independent, and less in texture.

    In a scene, the regions hold texture as well as noise.
    """

    groups: Groups
    noise: float
    trust: float
    is_scene: bool


def find_regions(
    pixels: Pixels,
    keep_detail: bool,
    smoothing: float,
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> Regions:
    """With `keep_detail`, only noise is merged away. Without, texture is too, unless little else is left."""
    levels, impulses = _calm(pixels, rng)
    basis = _OPPONENTS if len(levels) == 3 else np.eye(1)
    features = np.einsum("ij,j...->i...", basis.astype(np.float32), levels) if len(levels) == 3 else levels
    side = np.count_nonzero(pixels.valid) ** (1 / pixels.valid.ndim)

    merger = Merger(features, pixels.valid, smoothing, rng, progress)
    noise_price = NOISE_PRICE * merger.noise * (1 if levels is pixels.levels else _FILTERED_NOISE)
    merger.raise_price(lambda: noise_price)
    detailed = merger.snapshot()
    # Uneven or smooth noise reaches its plateau later.
    merger.raise_price(lambda: (_LOOK_AHEAD_FOR_DETAIL if keep_detail else _LOOK_AHEAD) * noise_price)
    if not (keep_detail or merger.is_finished):
        _merge_texture(merger, features, side)
    if (keep_detail and not merger.on_plateau) or merger.unexplained > _HOPELESS_SHARE * merger.variance:
        merger = detailed
    is_scene = merger is not detailed and not merger.on_plateau

    graph = merger.graph
    if merger.on_plateau or is_scene:
        for _ in range(2):
            graph.absorb_scraps(
                _LEAST_AREA_AFTER_IMPULSES if impulses else _LEAST_AREA, min(BLUR_WIDTH, side / 40)
            )
    graph.merge(min(merger.price, smoothing * _LOOK_AHEAD * noise_price), merger.weights)

    scales = np.sqrt(merger.weights)
    data = PointSet(graph.table[:, 1:] * scales, graph.table[:, 0])
    trust = min(1.0, 2 * NOISE_PRICE * max(merger.noise, merger.unexplained) / merger.price)
    noise = merger.unexplained + _IMPULSES_LEFT * impulses
    return Regions(Groups(graph.region_map(), data, basis / scales[:, None]), noise, trust, is_scene)


def _merge_texture(merger: Merger, features: np.ndarray, side: float) -> None:
    merger.graph.set_tolls(_edge_tolls(features, merger.weights, side))
    merger.raise_price(lambda: _SCENE_PRICE * side * merger.variance)
    merger.graph.set_tolls()


def _edge_tolls(features: np.ndarray, weights: np.ndarray, side: float) -> np.ndarray:
    """A border is cheap along a visible edge, and dear through smooth shading."""
    reach = max(2, round(side * _EDGE_REACH))
    squares = np.zeros(features.shape[1:], np.float32)
    for plane, weight in zip(features, weights.tolist(), strict=True):
        for axis in range(plane.ndim):
            lines = plane.swapaxes(0, axis)
            steps = np.subtract(lines[2 * reach :], lines[: -2 * reach], dtype=np.float32)
            squares.swapaxes(0, axis)[reach:-reach] += weight * steps**2
    typical = float(np.sqrt(squares).mean()) ** 2 or 1.0
    return (1 + (FULL_TOLL - 1) * typical / (typical + squares)).astype(np.uint8)


def _calm(pixels: Pixels, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """The levels, filtered only if noise would mislead the first merges, and the variance of any impulses."""
    steps = np.pad(box_steps(2, 1), ((0, 0), (pixels.valid.ndim - 2, 0)))
    values = values_at(pixels.levels, draw_probes(pixels.valid, _PROBES, steps, rng))
    own, ring = values[:, :1], np.sort(values[:, 1:], axis=1)
    gaps = np.abs(values[:, 1:] - own)
    roughness = np.median(gaps[:, 0])  # about the deviation of normal noise
    low, high = np.quantile(own, (0.01, 0.99))
    stands_alone = gaps.min(axis=1) > 2 * (ring[:, 5] - ring[:, 2] + roughness) + 0.1 * (high - low)
    if stands_alone.mean() > _IMPULSE_SHARE:
        return np.stack([median(median(plane)) for plane in pixels.levels]), float(np.mean(gaps**2) / 2)
    if roughness**2 > _SWAMPED_SHARE * own.var(axis=2).mean():
        return np.stack([blur(plane) for plane in pixels.levels]), 0.0
    return pixels.levels, 0.0
