"""Merges regions at a rising price per unit of border, and watches what that leaves unexplained."""

import copy
from collections.abc import Callable

import numpy as np

from seg_nodes.image.graph import RegionGraph
from seg_nodes.image.groups import look_up
from seg_nodes.image.neighbours import draw_probes, values_at

BLUR_WIDTH = 3  # pixels
NOISE_PRICE = 4  # per unit of variance: no border drawn by noise survives it

_PROBES = 8192
_SPREAD_SAMPLES = 2**18
_MEDIAN_TO_VARIANCE = 1.1  # for squared differences of normal noise
_LEAST_NOISE_SHARE = 1e-4  # of the whole variance
_HEAVY_NOISE_SHARE = 0.02
_LEAST_CHANNEL_VARIANCE = 0.05  # of the largest, so that a nearly empty channel is not blown up
_PLATEAU_INTERIOR = 0.4  # share of the pixels
_PLATEAU_GROWTH = 1.06
_PLATEAU_SLACK = 5e-4  # of the whole standard deviation


class Merger:
    """`on_plateau` turns true once a doubled price adds next to no error: the regions then hold only noise.

    `smoothing` scales every price at which merging stops.
    """

    def __init__(
        self,
        features: np.ndarray,
        valid: np.ndarray,
        smoothing: float,
        rng: np.random.Generator,
        progress: Callable[[str], None],
    ) -> None:
        self.graph = RegionGraph(features, valid)
        self.weights = np.ones(len(features))
        self.on_plateau = False
        self._smoothing, self._progress = smoothing, progress

        axes = np.eye(valid.ndim, dtype=int)
        steps = np.vstack([0 * axes[0], axes, BLUR_WIDTH * axes, -BLUR_WIDTH * axes])
        probes = draw_probes(valid, _PROBES, steps, rng)
        self._regions = self.graph.first_map.take(probes)
        values = values_at(features, probes[: 1 + valid.ndim])
        self._values, self._errors = values[:, 0], np.zeros_like(values[:, 0])
        self._spread = (
            self.graph.table[:: 1 + valid.size // _SPREAD_SAMPLES, 1:].T.astype(float, order="C").var(axis=1)
        )

        gaps = (values[:, 1:] - values[:, :1])[:, self._regions[1 : 1 + valid.ndim] >= 0]
        roughness = _MEDIAN_TO_VARIANCE * np.median(gaps**2, axis=1).max() if gaps.size else 0.0
        roughness *= (2 / valid.ndim) ** 2  # with more neighbours, noise merges at a lower price
        self.noise = max(float(roughness), _LEAST_NOISE_SHARE * self._spread.max(), 1e-3)
        self._is_noisy = self.noise > _HEAVY_NOISE_SHARE * self._spread.max()
        self._merge(min(smoothing, 1) * self.noise / (2 if self._is_noisy else 1))

    @property
    def unexplained(self) -> float:
        return float(np.mean(self.weights * self._errors.mean(axis=1)))

    @property
    def variance(self) -> float:
        return float(np.mean(self.weights * self._spread))

    @property
    def is_finished(self) -> bool:
        return self.on_plateau and self.price > self._smoothing * self.noise

    def snapshot(self) -> "Merger":
        other = copy.copy(self)
        other.graph = self.graph.snapshot()
        return other

    def raise_price(self, highest: Callable[[], float]) -> None:
        """Keep doubling the price, up to a plateau or to `highest()`."""
        while not self.is_finished:
            growth = min(2.0, self._smoothing * highest() / self.price)
            if growth < 1.1:
                return
            # Where heavy noise is being merged away, big steps would let one region flood its neighbours.
            passes = 3 if self._is_noisy and self.price < 0.9 * NOISE_PRICE * self.noise else 1
            for _ in range(passes):
                self._merge(self.price * growth ** (1 / passes))
            self._measure(is_full_step=growth > 1.9)

    def _merge(self, price: float) -> None:
        self._progress(f"merging {len(self.graph.table):,} regions")
        self.price = price
        self._regions = look_up(self.graph.merge(price, self.weights), self._regions)

    def _measure(self, is_full_step: bool) -> None:
        """Weigh the channels by the error left in each, and see whether it has stopped growing."""
        before = self._errors
        self._errors = (self._values - self.graph.table.take(self._regions[0], axis=0)[:, 1:].T) ** 2
        left = self._errors.mean(axis=1, dtype=float)
        if left.any():
            self.weights = (1 + _LEAST_CHANNEL_VARIANCE) / (left / left.max() + _LEAST_CHANNEL_VARIANCE)
        # Away from borders only: swallowing a blurred edge adds error too, but is no loss.
        interior = ((self._regions == self._regions[0]) | (self._regions < 0)).all(axis=0)
        if is_full_step and interior.mean() > _PLATEAU_INTERIOR:
            old, new = (np.sqrt(self.weights @ errors)[interior].mean() for errors in (before, self._errors))
            self.on_plateau |= new <= _PLATEAU_GROWTH * old + _PLATEAU_SLACK * np.sqrt(self.variance)
