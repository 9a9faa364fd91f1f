"""Compares two frames of a camera: how far the view has shifted, and where more than noise has changed."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

BLOCK_SIDE = 4  # pixels that are averaged before comparing, along each axis

_NOISE_DEVIATIONS = 7  # no block of a still frame gets this far by chance
_LEAST_CHANGE = 0.04  # of the highest value: JPEG's errors come in blocks, so averaging leaves them
_LEAST_CHANGE_DEVIATIONS = (0.15, 0.4)  # its limits, in standard deviations of the frame
_EXPOSURE_GAINS = (0.67, 1.5)
_MEDIAN_STEP_TO_DEVIATION = 1.05  # for differences between neighbours in normal noise
_NOISE_ROW_STEP = 16


@dataclass(frozen=True)
class Change:
    """The blocks that differ by more than noise and exposure explain, and each channel's exposure."""

    certain: np.ndarray
    likely: np.ndarray
    gains: np.ndarray


def compare(before: np.ndarray, after: np.ndarray) -> Change:
    """Frames are float32 (channel, row, column)."""
    old, new = _block_means(before), _block_means(after)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(new / old, nan=1.0)
    gains = np.clip(np.median(ratios, axis=(1, 2), keepdims=True), *_EXPOSURE_GAINS)
    steps = np.diff((after[:, ::_NOISE_ROW_STEP] - before[:, ::_NOISE_ROW_STEP]).ravel(), prepend=0)
    noise = _MEDIAN_STEP_TO_DEVIATION * np.median(np.abs(steps)) / BLOCK_SIDE
    limits = np.multiply(_LEAST_CHANGE_DEVIATIONS, new.std(axis=(1, 2)).max())
    least = max(_NOISE_DEVIATIONS * noise, np.clip(_LEAST_CHANGE * new.max(), *limits))
    changes = []
    for trial in (gains, np.ones_like(gains)):  # a large object can pass for a change of exposure
        gaps = np.abs(new - trial * old).max(axis=0)
        changes.append(Change(gaps > least, gaps > least / 2, trial))
    return min(changes, key=lambda change: change.certain.sum())


def find_shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rows and columns by which the picture has moved, to a fraction of a pixel, by phase correlation."""
    shape = before.shape[1:]
    window = np.outer(*(np.hanning(side).astype(np.float32) for side in shape))
    old, new = (fft.rfft2((frame - frame.mean()).sum(axis=0) * window) for frame in (before, after))
    cross = new * old.conj()
    # Only half whitened, since the finest detail is mostly noise.
    match = fft.irfft2(cross / (np.sqrt(np.abs(cross)) + 1e-20), shape)
    row, column = np.unravel_index(match.argmax(), shape)
    return np.array([_peak(match[:, column], int(row)), _peak(match[row], int(column))])


def shifted(planes: np.ndarray, shift: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """`planes` moved by whole rows and columns, over a copy of `behind`."""
    result = behind.copy()
    target, source = (
        [
            slice(max(step, 0), side + min(step, 0))
            for step, side in zip(steps, planes.shape[-2:], strict=True)
        ]
        for steps in (shift, -shift)
    )
    result[..., target[0], target[1]] = planes[..., source[0], source[1]]
    return result


def enlarged(blocks: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    return blocks.repeat(side, axis=1).repeat(side, axis=0)[: shape[0], : shape[1]]


def _block_means(planes: np.ndarray) -> np.ndarray:
    padded = np.pad(planes, [(0, 0), *((0, -side % BLOCK_SIDE) for side in planes.shape[1:])], "edge")
    rows = np.add.reduce([padded[:, k::BLOCK_SIDE] for k in range(BLOCK_SIDE)])
    return np.add.reduce([rows[..., k::BLOCK_SIDE] for k in range(BLOCK_SIDE)]) / BLOCK_SIDE**2


def _peak(line: np.ndarray, index: int) -> float:
    """The top of the parabola round `index`, on a circular axis whose second half is negative."""
    left, top, right = line.take([index - 1, index, index + 1], mode="wrap").tolist()
    fraction = (right - left) / (2 * (2 * top - left - right) or 1)
    return (index + len(line) // 2) % len(line) - len(line) // 2 + fraction
