"""Segments a camera's frames so that a pixel keeps its label until the scene gives a reason to change it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import binary_dilation

from plume_common.errors import InputError
from seg_nodes.image.borders import settle_borders
from seg_nodes.image.changes import BLOCK_SIDE, Change, compare, enlarged, find_shift, shifted
from seg_nodes.image.groups import look_up, tally
from seg_nodes.image.pixels import Pixels, as_pixels
from seg_nodes.image.relabelling import NEW_MEANING, match_numbers, overruled
from seg_nodes.image.segment import segment_pixels
from seg_nodes.image.settings import ImageSettings

_MOST_PIXELS_AT_FULL_SIZE = 150_000
_CUT_SHARE = 0.7  # of the blocks: with more changed, this is another scene
# Squared differences in colour, as shares of the frame's variance.
_SLACK_IN_MOTION = 0.2
_SLACK_AT_REST = 1.0


@dataclass(frozen=True)
class _Memory:
    """`view` is the thinned picture that `labels` were made for, and `lag_pixels` how far they trail it.

    `backdrop` is the memory from when the camera came to rest.
    """

    view: np.ndarray
    labels: np.ndarray
    centres: np.ndarray
    lag_pixels: np.ndarray = field(default_factory=lambda: np.zeros(2))
    backdrop: "_Memory | None" = None


class ImageStream:
    """Takes the settings of `segment_image`. Use one for each camera."""

    def __init__(self, n_clusters: int | None = None, **settings: Any) -> None:
        self._settings = ImageSettings(n_clusters=0 if n_clusters is None else n_clusters, **settings)
        self._memory: _Memory | None = None

    def segment(self, image: ArrayLike) -> np.ndarray:
        """The frame's labels (int32), with -1 at invalid pixels. A bad frame raises `InputError`."""
        pixels = as_pixels(image, self._settings.zero_is_invalid, self._settings.ignore_alpha)
        if pixels.valid.ndim != 2:
            raise InputError(f"the frame has shape {np.shape(image)}; pass (height, width), channels last")
        small = _thinned(pixels)
        view = small.offset + np.float32(small.step) * small.levels
        memory = self._memory
        if memory and (memory.labels.shape, memory.view.shape) == (pixels.valid.shape, view.shape):
            self._memory = self._follow(memory, pixels, small, view)
        else:
            self._memory = self._start(pixels, view)
        return np.where(pixels.valid, self._memory.labels, -1)

    def _start(self, pixels: Pixels, view: np.ndarray) -> _Memory:
        labels = segment_pixels(pixels, self._settings).labels
        return _Memory(view, labels, self._centres(pixels, labels))

    def _follow(self, memory: _Memory, pixels: Pixels, small: Pixels, view: np.ndarray) -> _Memory:
        change = compare(memory.view, view)
        if not change.certain.any() and not (pixels.valid & (memory.labels < 0)).any():
            return memory

        if panned := _after_pan(memory, view, change, _stride(pixels)):
            (memory, change), slack = panned, _SLACK_IN_MOTION
        else:
            (memory, change), slack = _at_rest(memory, view, change, _stride(pixels)), _SLACK_AT_REST
        if change.certain.mean() > _CUT_SHARE:
            return self._start(pixels, view)
        labels = self._relabel(memory, pixels, small, change, slack)
        return replace(memory, labels=labels, centres=self._centres(pixels, labels))

    def _relabel(
        self, memory: _Memory, pixels: Pixels, small: Pixels, change: Change, slack: float
    ) -> np.ndarray:
        stride, shape = _stride(pixels), pixels.valid.shape
        held, variance = memory.labels[::stride, ::stride], _variance(memory.view)
        fresh = segment_pixels(small, self._settings)
        centres = memory.centres * change.gains.ravel()
        numbers = match_numbers(fresh, held, centres, variance)
        jumped = numbers[np.square(centres[numbers] - fresh.centers).sum(axis=1) > NEW_MEANING * variance]
        centres[numbers] = fresh.centers
        offered = look_up(numbers, fresh.labels)

        changed = enlarged(change.likely, BLOCK_SIDE, held.shape) | np.isin(held, jumped)
        taken = overruled(held, offered, centres, small, changed, slack * variance)
        # Near a change, the pixels that thinning skipped may hold the label of something that has gone.
        taken |= (held == offered) & enlarged(binary_dilation(change.certain), BLOCK_SIDE, held.shape)
        taken = enlarged(taken, stride, shape) | (memory.labels < 0)
        labels = np.where(taken, enlarged(offered, stride, shape), memory.labels)
        labels[~pixels.valid] = -1
        return settle_borders(labels, pixels.levels, fresh.trust, labels != memory.labels)

    def _centres(self, pixels: Pixels, labels: np.ndarray) -> np.ndarray:
        counts, sums, _ = tally(
            labels, self._settings.n_clusters or self._settings.max_clusters, pixels.levels
        )
        return pixels.offset + pixels.step * sums / np.where(counts, counts, np.nan)[:, None]


def _after_pan(
    memory: _Memory, view: np.ndarray, change: Change, stride: int
) -> tuple[_Memory, Change] | None:
    """The labels moved with the picture and the change that is left, or None if the camera has not moved."""
    shift = find_shift(memory.view, view)
    steps = np.rint(shift).astype(int)
    rest = compare(shifted(memory.view, steps, view), view) if steps.any() else change
    if rest.certain.sum() >= change.certain.sum():
        return None
    exact_pixels = stride * shift + memory.lag_pixels
    whole_pixels = np.rint(exact_pixels).astype(int)
    labels = shifted(memory.labels, whole_pixels, np.full_like(memory.labels, -1))
    # Pictures line up to half a pixel only, which is enough for faint changes.
    return _Memory(view, labels, memory.centres, exact_pixels - whole_pixels), replace(
        rest, likely=rest.certain
    )


def _at_rest(memory: _Memory, view: np.ndarray, change: Change, stride: int) -> tuple[_Memory, Change]:
    """Gives back its old labels to whatever a passing object has uncovered."""
    backdrop = memory.backdrop or memory
    uncovered = binary_dilation(change.certain) & ~compare(backdrop.view, view).likely
    drifts = np.square(backdrop.centres - memory.centres).sum(axis=1)
    still_meant = np.where(drifts < NEW_MEANING * _variance(view), np.arange(len(drifts)), -1)
    restored = enlarged(uncovered, stride * BLOCK_SIDE, memory.labels.shape)
    labels = np.where(restored, look_up(still_meant, backdrop.labels), memory.labels)
    # Other blocks keep their old picture, so that a slow change adds up until it is seen.
    view = np.where(enlarged(change.certain, BLOCK_SIDE, view.shape[1:]), view, change.gains * memory.view)
    rest = Change(change.certain & ~uncovered, change.likely & ~uncovered, change.gains)
    return replace(memory, view=view, labels=labels, backdrop=backdrop), rest


def _variance(view: np.ndarray) -> float:
    return float(view.var(axis=(1, 2)).sum()) or 1.0


def _stride(pixels: Pixels) -> int:
    return 1 if pixels.valid.size <= _MOST_PIXELS_AT_FULL_SIZE else 2


def _thinned(pixels: Pixels) -> Pixels:
    """Skipping pixels, unlike averaging them, leaves the noise of the kind that the methods expect."""
    stride = _stride(pixels)
    valid = pixels.valid[::stride, ::stride].copy()
    for row, column in np.ndindex(stride, stride):
        part = pixels.valid[row::stride, column::stride]
        valid[: part.shape[0], : part.shape[1]] |= part
    return replace(pixels, levels=np.ascontiguousarray(pixels.levels[:, ::stride, ::stride]), valid=valid)
