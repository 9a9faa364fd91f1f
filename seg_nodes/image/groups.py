"""Pixels gathered into a few weighted points, so that clustering costs the same at any image size."""

from dataclasses import dataclass

import numpy as np

from swarm_fcm import PointSet
from swarm_fcm.compiled import compiled

_GREY_BINS = 1024
_COLOUR_BINS = 32  # along each channel


@dataclass(frozen=True)
class Groups:
    """`members` (int32) maps each pixel to its row of `data`, or to -1. `point @ to_levels` is in levels."""

    members: np.ndarray
    data: PointSet
    to_levels: np.ndarray


def look_up(table: np.ndarray, indices: np.ndarray, invalid: int = -1) -> np.ndarray:
    """`table[indices]` as int32, with `invalid` where the index is -1."""
    result = np.empty(indices.shape, np.int32)
    _look_up(table.astype(np.int32, copy=False), indices.reshape(-1), invalid, result.reshape(-1))
    return result


def tally(indices: np.ndarray, size: int, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each index from 0 to `size`: its pixels' count, and by channel their sum and sum of squares."""
    sums = np.zeros((len(levels), size + 1, 3), np.int64)  # -1 falls in the last row
    for plane, table in zip(levels, sums, strict=True):
        _tally(indices.reshape(-1), plane.reshape(-1), table)
    return sums[0, :size, 0], sums[:, :size, 1].T, sums[:, :size, 2].T


def bin_levels(plane: np.ndarray, bins: int) -> np.ndarray:
    """The levels as whole numbers under `bins`, in the same order."""
    low = plane.min()
    return (plane - low) // np.uint16(int(plane.max() - low) // bins + 1)


def histogram_groups(levels: np.ndarray, valid: np.ndarray) -> Groups:
    """The occupied bins of the grey or colour histogram, each at the mean of its pixels."""
    bins = _GREY_BINS if len(levels) == 1 else _COLOUR_BINS
    index = bin_levels(levels[0], bins)
    for plane in levels[1:]:
        index = index * np.uint16(bins) + bin_levels(plane, bins)
    index = index.astype(np.int32)
    index[~valid] = -1
    counts, sums, _ = tally(index, bins ** len(levels), levels)
    occupied = counts > 0
    data = PointSet(sums[occupied] / counts[occupied, None], counts[occupied])
    return Groups(look_up(np.cumsum(occupied) - 1, index), data, np.eye(len(levels)))


@compiled
def _look_up(table: np.ndarray, indices: np.ndarray, invalid: int, result: np.ndarray) -> None:
    for pixel in range(len(indices)):
        result[pixel] = table[np.uint32(indices[pixel])] if indices[pixel] >= 0 else invalid


@compiled
def _tally(indices: np.ndarray, plane: np.ndarray, table: np.ndarray) -> None:
    for pixel in range(len(indices)):
        row, level = indices[pixel], np.int64(plane[pixel])
        table[row, 0] += 1
        table[row, 1] += level
        table[row, 2] += level * level
