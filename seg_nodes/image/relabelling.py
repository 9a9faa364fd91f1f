"""Reconciles a fresh segmentation with the labels held from earlier frames.

`centres` has a row for each label number, which is NaN while that number is free.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from seg_nodes.image.graph import RegionGraph
from seg_nodes.image.groups import look_up, tally
from seg_nodes.image.pixels import Pixels
from seg_nodes.image.segment import ImageSegmentation

# Squared differences in colour, as shares of the frame's variance.
NEW_MEANING = 0.5  # a label whose centre jumps this far now stands for something else
_HALF_ALIKE_GAP = 0.1

_FREE_LIKENESS = 0.2  # a cluster less like any old one than this takes a free number
_OVERLAP_WORTH = 2
_EQUALS_ONLY_PRICE = 1e-3
_CHANGED_SHARE = 0.5
_WORSE_FIT = 2  # times the offered label's squared error


def match_numbers(
    fresh: ImageSegmentation, held: np.ndarray, centres: np.ndarray, variance: float
) -> np.ndarray:
    """For each fresh cluster, the number of the old one with its colour and place, or else a free number."""
    shape = (fresh.n_clusters + 1, len(centres) + 1)
    pairs = (fresh.labels + 1) * shape[1] + held + 1
    overlaps = np.bincount(pairs.ravel(), minlength=shape[0] * shape[1]).reshape(shape)[1:]
    gaps = cdist(fresh.centers, centres, "sqeuclidean") / variance
    likeness = np.nan_to_num(1 / (1 + gaps / _HALF_ALIKE_GAP), nan=_FREE_LIKENESS)
    stakes = overlaps.sum(axis=1, keepdims=True) + _OVERLAP_WORTH * overlaps[:, 1:]
    # With no number free, something new takes the one that the fewest pixels will miss.
    evicted = (gaps > NEW_MEANING) * overlaps[:, 1:].sum(axis=0)
    return linear_sum_assignment(stakes * likeness - evicted, maximize=True)[1]


def overruled(
    held: np.ndarray,
    offered: np.ndarray,
    centres: np.ndarray,
    pixels: Pixels,
    changed: np.ndarray,
    slack: float,
) -> np.ndarray:
    """Where the offered label replaces the held one. `slack` is the squared error that a held label may add.

    Each connected piece on which the two disagree is judged whole, so that no new border is invented.
    """
    pairs = np.where((held >= 0) & (offered >= 0) & (held != offered), held * len(centres) + offered, -1)
    graph = RegionGraph(pairs[None], np.ones(pairs.shape, bool))
    graph.merge(_EQUALS_ONLY_PRICE, np.ones(1))
    pieces, count = graph.region_map(), len(graph.table)
    areas, sums, _ = tally(pieces, count, np.concatenate([pixels.levels, changed[None]]))
    colours = pixels.offset + pixels.step * sums[:, :-1] / areas[:, None]
    pair_of_piece = np.empty(count, int)
    pair_of_piece[pieces] = pairs
    held_error, offered_error = (
        np.square(colours - centres[numbers]).sum(axis=1)
        for numbers in np.divmod(pair_of_piece, len(centres))
    )
    yields = (sums[:, -1] > _CHANGED_SHARE * areas) | (held_error > _WORSE_FIT * offered_error + slack)
    return look_up(yields & (pair_of_piece >= 0), pieces).astype(bool)
