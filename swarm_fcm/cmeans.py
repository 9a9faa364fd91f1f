"""Fuzzy c-means from given centres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from swarm_fcm import kernel
from swarm_fcm.checks import Seed, finite_array, number_above, number_within, whole_number
from swarm_fcm.kernel import BLOCK
from swarm_fcm.threads import run_parts

_PART_SIZE = 1_000_000  # points x centres x features: enough work to be worth handing to a thread
_MAX_PARTS = 64
_CACHE_LINE_BYTES = 64
_WIDEST = {4: 1e19, 8: 1e150}  # by bytes a number


@dataclass(frozen=True)
class Fit:
    """`centres` is (cluster, feature), and `objective` is J at those centres."""

    centres: np.ndarray
    objective: float
    iterations: int


class PointSet:
    """Points (n, d) and optional weights (n,), checked and packed once for any number of fits.

    float32 points are worked on in float32, all others in float64. `m` is the fuzziness, above 1.
    Pass as `reach` any centres that may lie many orders of magnitude further out than the points do.
    """

    def __init__(
        self, points: ArrayLike, weights: ArrayLike | None = None, *, reach: np.ndarray | None = None
    ) -> None:
        single = getattr(points, "dtype", None) == np.float32
        self.points = finite_array("points", points, np.float32 if single else np.float64)
        if self.points.ndim != 2 or self.points.size == 0:
            raise InputError(f"points have shape {self.points.shape}; pass one or more rows of features")
        self.weights = _checked_weights(weights, len(self.points))

        # Moved and scaled into [-1, 1], so that neither the units nor a far origin costs precision.
        probe = np.sort(self.points[:: len(self) // 32 + 1], axis=0)
        self._origin = probe[len(probe) // 2]
        self._blocks = _in_blocks(self.points, self._origin)
        extent = max(self._blocks.max(), -self._blocks.min())
        if reach is not None:
            extent = max(extent, np.abs(reach - self._origin).max())
        if extent > _WIDEST[self.points.itemsize]:
            raise InputError(
                f"points lie {extent:.3g} apart, too far to square; remove fill values or rescale"
            )
        self._scale = _power_of_two_above(max(extent, np.finfo(self.points.dtype).tiny) if extent else 0.5)
        self._blocks *= 1 / self._scale
        self._weight_scale = _power_of_two_above(self.weights.max())
        padded = np.zeros(len(self._blocks) * BLOCK, self.points.dtype)
        np.divide(self.weights, self._weight_scale, out=padded[: len(self)])
        self._block_weights = padded.reshape(-1, BLOCK)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def mean(self) -> np.ndarray:
        """The weighted mean of the points."""
        sums = self._accumulate(np.zeros((1, 1, len(self._origin)), self.points.dtype), 2.0, True)[1]
        return sums[0, :-1] / sums[0, -1] * self._scale + self._origin

    @cached_property
    def spread(self) -> float:
        """The weighted root mean square distance of the points from their mean."""
        cost = self._accumulate(self._packed(self.mean[None])[None], 2.0, False)[0][0]
        return math.sqrt(cost * self._weight_scale / self.weights.sum()) * self._scale

    def fit(self, centres: ArrayLike, m: float = 2.0, max_iter: int = 300, tol: float = 1e-4) -> Fit:
        """Iterate from `centres` until none moves by `tol` times the points' spread, or `max_iter` times."""
        m, max_iter = number_above("m", m, 1), whole_number("max_iter", max_iter, 1)
        small_move = (tol * self.spread / self._scale) ** 2 if number_within("tol", tol, 0, math.inf) else 0.0
        current = self._packed(centres)
        sets, iterations, move = current[None], 0, math.inf
        while iterations < max_iter and move >= small_move:
            move = kernel.move_centres(self._accumulate(sets, m, True)[1], current)
            iterations += 1
        return Fit(current * self._scale + self._origin, float(self._costs(sets, m)[0]), iterations)

    def objective(self, centres: ArrayLike, m: float = 2.0) -> np.ndarray:
        """J at the best memberships: one number for centres (c, d), or (p,) for a population (p, c, d)."""
        sets = self._packed(centres, dimensions=(2, 3))
        m = number_above("m", m, 1)
        return self._costs(sets, m) if sets.ndim == 3 else self._costs(sets[None], m)[0]

    def memberships(self, centres: ArrayLike, m: float = 2.0) -> np.ndarray:
        """(n, c), each row summing to one. Its transpose is C-contiguous."""
        packed = self._packed(centres)
        out = np.empty((len(packed), len(self)), self.points.dtype)
        kernel.fill_memberships(self._blocks, packed, number_above("m", m, 1), out)
        return out.T

    def labels(self, centres: ArrayLike) -> np.ndarray:
        """The index (int32) of each point's nearest centre, which is that of its highest membership."""
        return self.nearest(centres)[0]

    def nearest(self, centres: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The labels, and each point's distance from its nearest centre."""
        labels = np.empty(self._block_weights.shape, np.int32)
        least = np.empty_like(self._block_weights)
        kernel.fill_nearest(self._blocks, self._packed(centres), labels, least)
        np.sqrt(least, out=least)
        least *= self._scale
        return labels.ravel()[: len(self)], least.ravel()[: len(self)]

    def merged(self) -> "PointSet":
        """The distinct points with their summed weights, in an order that does not depend on the input's."""
        counted = self.weights > 0
        rows = np.ascontiguousarray(self.points[counted])
        as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
        _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
        return PointSet(rows[first], np.bincount(inverse, self.weights[counted]))

    def thinned(self, size: int, seed: Seed = 0) -> "PointSet":
        """At most `size` points, drawn by weight, that stand for the whole set and keep its total weight."""
        if len(self) <= size:
            return self
        cumulative = np.cumsum(self.weights)
        share = cumulative[-1] / size
        marks = (np.arange(size) + np.random.default_rng(seed).random(size)) * share
        rows, repeats = np.unique(np.searchsorted(cumulative[:-1], marks, side="right"), return_counts=True)
        return PointSet(self.points[rows], repeats * share)

    def _packed(self, centres: ArrayLike, dimensions: tuple[int, ...] = (2,)) -> np.ndarray:
        array = finite_array("centres", centres)
        if array.ndim not in dimensions or array.shape[-1] != len(self._origin) or array.shape[-2] == 0:
            raise InputError(
                f"centres have shape {array.shape}; pass one or more rows of {len(self._origin)} features"
            )
        return np.ascontiguousarray((array - self._origin) / self._scale, self.points.dtype)

    def _costs(self, sets: np.ndarray, m: float) -> np.ndarray:
        return self._accumulate(sets, m, False)[0] * (self._scale * self._scale * self._weight_scale)

    def _accumulate(self, sets: np.ndarray, m: float, with_sums: bool) -> tuple[np.ndarray, np.ndarray]:
        shape = (sets.shape[1], sets.shape[2] + 1) if with_sums else (0, 0)
        # The split depends on the input alone, so the result is the same on any number of cores.
        parts = min(len(self) * sets.size // _PART_SIZE, len(self._blocks), _MAX_PARTS)
        if parts < 2:
            costs, sums = np.empty(len(sets)), np.empty(shape)
            kernel.accumulate(self._blocks, self._block_weights, sets, m, costs, sums)
            return costs, sums
        costs, sums = np.empty((parts, len(sets))), np.empty((parts, *shape))

        def job(part: int) -> None:
            span = slice(len(self._blocks) * part // parts, len(self._blocks) * (part + 1) // parts)
            kernel.accumulate(self._blocks[span], self._block_weights[span], sets, m, costs[part], sums[part])

        run_parts(job, parts)
        return costs.sum(axis=0), sums.sum(axis=0)


def fuzzy_cmeans(
    points: ArrayLike,
    centres: ArrayLike,
    m: float = 2.0,
    weights: ArrayLike | None = None,
    max_iter: int = 300,
    tol: float = 1e-4,
) -> Fit:
    """Short for `PointSet(points, weights).fit(centres, m, max_iter, tol)`."""
    return PointSet(points, weights).fit(centres, m, max_iter, tol)


def _checked_weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    if weights is None:
        return np.broadcast_to(1.0, count)
    array = finite_array("weights", weights)
    if array.shape != (count,):
        raise InputError(f"weights have shape {array.shape}; pass one for each of the {count} points")
    if array.min() < 0 or array.max() == 0:
        raise InputError("weights are negative or all zero; pass weights of 0 or more, at least one above 0")
    return array


def _in_blocks(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """`points - origin` as (block, feature, BLOCK), with zeros after the last point."""
    whole, rest = divmod(len(points), BLOCK)
    size = (whole + (rest > 0)) * len(origin) * BLOCK
    spare = np.empty(size + _CACHE_LINE_BYTES, points.dtype)
    skip = -spare.ctypes.data % _CACHE_LINE_BYTES // spare.itemsize  # Aligned vector loads are faster.
    blocks = spare[skip : skip + size].reshape(-1, len(origin), BLOCK)
    blocks[:whole] = points[: whole * BLOCK].reshape(whole, BLOCK, len(origin)).transpose(0, 2, 1)
    blocks[whole:] = origin[:, None]
    blocks[whole:, :, :rest] = points[whole * BLOCK :].T
    blocks -= origin[:, None]
    return blocks


def _power_of_two_above(value: float) -> float:
    return math.ldexp(1.0, math.frexp(value)[1])
