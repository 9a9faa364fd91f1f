"""95 % confidence intervals. Runs with one seed share much of their luck, so the seed is the unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z95 = 1.96
RESAMPLES = 1000
FEWEST_SEEDS_FOR_MEDIAN = 6  # the whole range of five holds their median only 94 % of the time


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def share(hits: ArrayLike, seeds: Sequence[int]) -> Interval:
    """As Agresti and Coull's: two more seeds that succeed, and two that fail."""
    return _padded_mean(hits, seeds, (0, 0, 1, 1))


def share_difference(differences: ArrayLike, seeds: Sequence[int]) -> Interval:
    """Of paired runs, as Bonett and Price's: one more seed that is won, and one that is lost."""
    return _padded_mean(differences, seeds, (-1, 1))


def median(values: ArrayLike, seeds: Sequence[int]) -> Interval:
    """By resampling the seeds. Values may be infinite. With too few seeds, the limits are NaN."""
    order = np.argsort(values)
    ordered, group = np.asarray(values, dtype=float)[order], _groups(seeds)[order]
    count, rng = group.max() + 1, np.random.default_rng(0)
    if count < FEWEST_SEEDS_FOR_MEDIAN:
        return Interval(_middle(ordered), np.nan, np.nan)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    medians, tail = np.sort([_middle(ordered.repeat(drawn[group])) for drawn in draws]), RESAMPLES // 40
    return Interval(_middle(ordered), medians[tail - 1], medians[-tail])


def _middle(ordered: NDArray) -> float:
    return (float(ordered[len(ordered) // 2]) + float(ordered[(len(ordered) - 1) // 2])) / 2


def _groups(seeds: Sequence[int]) -> NDArray[np.int64]:
    return np.unique(seeds, return_inverse=True)[1]


def _padded_mean(values: ArrayLike, seeds: Sequence[int], padding: tuple[int, ...]) -> Interval:
    values, group = np.asarray(values, dtype=float), _groups(seeds)
    means = np.append(np.bincount(group, values) / np.bincount(group), padding)
    half, value = Z95 * means.std() / np.sqrt(len(means)), float(values.mean())
    low, high = np.clip([means.mean() - half, means.mean() + half], min(padding), max(padding))
    return Interval(value, min(low, value), max(high, value))
