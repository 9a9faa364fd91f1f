"""Moves the borders between clusters to where the unfiltered pixels put them."""

import numpy as np

from seg_nodes.image.groups import bin_levels, tally
from seg_nodes.image.neighbours import neighbour_offsets
from swarm_fcm.compiled import compiled

_BINS = 64
_UNSEEN_SHARE = 1e-4
_VOTE = 0.3  # what a neighbour's label is worth, in log likelihood
_SWEEPS = 12


def settle_borders(
    labels: np.ndarray, levels: np.ndarray, trust: float, where: np.ndarray | None = None
) -> np.ndarray:
    """Give each border pixel the label that best fits its value and its neighbours' labels.

    The fit to a value comes from each cluster's own histogram, so any kind of noise is weighed rightly.
    With the mask `where`, only borders inside it start to move.
    """
    count, radius = int(labels.max()) + 1, 2 if labels.ndim == 2 else 1
    padded = np.pad(labels, radius, constant_values=-1)
    bins = np.stack([np.pad(bin_levels(plane, _BINS), radius) for plane in levels])
    rows = (np.maximum(padded * _BINS + plane, -1) for plane in bins)
    histograms = np.stack([tally(row, count * _BINS, bins[:1])[0].reshape(count, _BINS) for row in rows], 1)
    shares = histograms / np.maximum(histograms.sum(axis=2, keepdims=True), 1)
    evidence = trust / _VOTE * np.log(shares + _UNSEEN_SHARE)

    flat, offsets = padded.reshape(-1), neighbour_offsets(padded.shape, radius)
    unsettled = np.zeros(flat.shape, bool)
    for stride in np.array(padded.strides) // padded.itemsize:
        differs = flat[stride:] != flat[:-stride]
        unsettled[stride:] |= differs
        unsettled[:-stride] |= differs
    if where is not None:
        unsettled &= np.pad(where, radius).reshape(-1)
    for _ in range(_SWEEPS):
        _sweep(flat, bins.reshape(len(bins), -1), evidence, offsets, unsettled, np.zeros(count + 1, np.int32))
    return np.ascontiguousarray(padded[(slice(radius, -radius),) * labels.ndim])


@compiled
def _sweep(
    labels: np.ndarray,
    bins: np.ndarray,
    evidence: np.ndarray,
    offsets: np.ndarray,
    unsettled: np.ndarray,
    votes: np.ndarray,
) -> None:
    """One pass of iterated conditional modes. A pixel that changes unsettles its neighbours."""
    for pixel in range(len(labels)):
        if not unsettled[pixel] or labels[pixel] < 0:
            continue
        unsettled[pixel] = False
        for offset in offsets:
            votes[np.uint32(labels[np.uint32(pixel + offset)] + 1)] += 1
        own = best = labels[pixel]
        best_score = -np.inf
        for label in range(len(evidence)):
            if votes[label + 1] > 0 or label == own:
                score = votes[label + 1] + 1e-3 * (label == own)
                for channel in range(len(bins)):
                    score += evidence[label, channel, bins[channel, pixel]]
                if score > best_score:
                    best, best_score = label, score
            votes[label + 1] = 0
        if best != own:
            labels[pixel] = best
            for offset in offsets:
                unsettled[pixel + offset] = True
