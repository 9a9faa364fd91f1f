"""Filters over the nearest neighbours, for one plane of an image or a volume."""

import numpy as np

from seg_nodes.image.neighbours import neighbour_offsets
from seg_nodes.image.pixels import TOP_LEVEL
from swarm_fcm.compiled import compiled


def median(plane: np.ndarray) -> np.ndarray:
    """The 3 x 3 median. In a volume, the median of three slices' medians."""
    above, middle, below = _shifted(plane, -2)
    low, high = np.minimum(above, middle), np.maximum(above, middle)
    # With each column of three sorted, the median of nine is the median of these three.
    lows = _extreme(np.minimum(low, below), np.maximum, -1)
    highs = _extreme(np.maximum(high, below), np.minimum, -1)
    middles = _middle(*_shifted(np.maximum(low, np.minimum(high, below)), -1))
    result = _middle(lows, middles, highs)
    return _middle(*_shifted(result, 0)) if plane.ndim == 3 else result


def blur(plane: np.ndarray) -> np.ndarray:
    """Weights of 1, 2, 1 along each axis, in float32."""
    plane = plane.astype(np.float32)
    for axis in range(plane.ndim):
        before, own, after = _shifted(plane, axis)
        plane = (before + after + 2 * own) / 4
    return plane


def open_and_close(plane: np.ndarray) -> np.ndarray:
    """Opening, then closing, by reconstruction: levels peaks and pits under 3 x 3, and moves no edge."""
    return TOP_LEVEL - _open(TOP_LEVEL - _open(plane))


def _shifted(plane: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The previous, own and next value along an axis. The border repeats."""
    padded = np.concatenate([plane.take([0], axis), plane, plane.take([-1], axis)], axis).swapaxes(0, axis)
    return padded[:-2].swapaxes(0, axis), plane, padded[2:].swapaxes(0, axis)


def _extreme(plane: np.ndarray, pick: np.ufunc, axis: int) -> np.ndarray:
    before, own, after = _shifted(plane, axis)
    return pick(pick(before, own), after)


def _middle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _open(plane: np.ndarray) -> np.ndarray:
    eroded = plane
    for axis in range(plane.ndim):
        eroded = _extreme(eroded, np.minimum, axis)
    marker, mask = np.pad(eroded, 1), np.pad(plane, 1)  # nothing spreads into a border of zeros
    pending = np.empty(marker.size, np.int32)
    offsets = neighbour_offsets(marker.shape, 1)
    _reconstruct(marker.reshape(-1), mask.reshape(-1), offsets, pending, np.zeros(marker.size, bool))
    return marker[(slice(1, -1),) * plane.ndim]


@compiled
def _reconstruct(
    marker: np.ndarray, mask: np.ndarray, offsets: np.ndarray, queue: np.ndarray, queued: np.ndarray
) -> None:
    """Dilate `marker` under `mask` until it is stable: two scans, then a queue (Vincent 1993)."""
    half, first, end = len(offsets) // 2, offsets[-1], len(marker) - offsets[-1]
    for pixel in range(first, end):
        level = marker[pixel]
        for k in range(half):
            level = max(level, marker[np.uint32(pixel + offsets[k])])
        marker[pixel] = min(level, mask[pixel])
    head = tail = 0
    for pixel in range(end - 1, first - 1, -1):
        level = marker[pixel]
        for k in range(half):
            level = max(level, marker[np.uint32(pixel - offsets[k])])
        marker[pixel] = level = min(level, mask[pixel])
        spreads = False
        for k in range(half):
            other = np.uint32(pixel - offsets[k])
            spreads |= marker[other] < min(level, mask[other])
        queue[tail], queued[pixel] = pixel, spreads
        tail += spreads
    while head != tail:
        pixel = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        queued[pixel] = False
        for offset in offsets:
            other = np.uint32(pixel + offset)
            level = min(marker[pixel], mask[other])
            if marker[other] < level:
                marker[other] = level
                if not queued[other]:
                    queue[tail], queued[other] = other, True
                    tail = tail + 1 if tail + 1 < len(queue) else 0
