"""Checks an array and brings it to the one form that every method works on."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from seg_nodes.image.settings import MAX_PIXELS

TOP_LEVEL = 65535
_MAX_CHANNELS = 4
_FENCE_SPANS = 16  # a value this many spans outside the bulk is clipped, or it would use up all the levels
_PROBE_SIZE = 4096


@dataclass(frozen=True)
class Pixels:
    """`levels` is uint16 (channel, *shape), and a level stands for the value `offset + step * level`.

    Invalid pixels hold the level of some valid one: of a neighbour, where they have one.
    """

    levels: np.ndarray
    valid: np.ndarray
    offset: float
    step: float


def check_size(shape: tuple[int, ...]) -> None:
    sides = " x ".join(map(str, shape))
    if math.prod(shape) == 0:
        raise InputError(f"the image is empty ({sides}); pass at least one pixel")
    if math.prod(shape) > MAX_PIXELS:
        raise InputError(f"the image is {sides}, over the limit of {MAX_PIXELS:,} pixels; scale it down")


def has_channels(shape: tuple[int, ...]) -> bool:
    return len(shape) > 2 and 1 <= shape[-1] <= _MAX_CHANNELS


def as_pixels(image: ArrayLike, zero_is_invalid: bool = False, ignore_alpha: bool = False) -> Pixels:
    planes, valid = _planes(np.asanyarray(image), ignore_alpha)
    if planes.dtype.kind == "f":
        valid &= np.isfinite(planes).all(axis=0)
    if zero_is_invalid:
        valid &= planes.any(axis=0)
    if not valid.any():
        raise InputError("the image has no valid pixel: all are NaN, infinite, transparent or zero depth")
    if not valid.all():
        planes = _fill_invalid(planes, valid)
    if planes.dtype.kind in "bu" and planes.itemsize <= 2:
        return Pixels(np.ascontiguousarray(planes, np.uint16), valid, 0.0, 1.0)
    low, high = _value_range(planes)
    step = high / TOP_LEVEL - low / TOP_LEVEL or 1.0
    levels = np.clip(planes, low, high, dtype=np.float64)
    levels -= low - step / 2
    levels /= step
    return Pixels(levels.astype(np.uint16, order="C"), valid, low, step)


def _planes(array: np.ndarray, ignore_alpha: bool) -> tuple[np.ndarray, np.ndarray]:
    """The grey or the three colour planes, and the pixels that are neither masked nor transparent."""
    if array.dtype.kind not in "buif":
        raise InputError(f"the image holds {array.dtype.name} values; pass an array of real numbers")
    planes = np.moveaxis(array, -1, 0) if has_channels(array.shape) else array[None]
    if planes.ndim not in (3, 4):
        raise InputError(
            f"the image has shape {array.shape}; pass (height, width) or (depth, height, width), "
            "with up to 4 channels last"
        )
    check_size(planes.shape[1:])
    valid = np.ones(planes.shape[1:], bool)
    if np.ma.is_masked(planes):
        valid &= ~np.ma.getmaskarray(planes).any(axis=0)
    planes = np.asarray(planes)
    if len(planes) in (2, 4):
        if not ignore_alpha:
            if not planes[-1].any():
                raise InputError(
                    "the image is wholly transparent; if its alpha means nothing, set ignore_alpha"
                )
            valid &= planes[-1] != 0
        planes = planes[:-1]
    return planes, valid


def _fill_invalid(planes: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Grow the valid pixels by one, so that a 3 x 3 filter at one of them sees real values only."""
    first = np.moveaxis(planes, 0, -1)[np.unravel_index(valid.argmax(), valid.shape)]
    filled = np.where(valid, planes, first.reshape(-1, *[1] * valid.ndim))
    known = valid.copy()
    for axis in range(valid.ndim):
        values, have = np.moveaxis(filled, axis + 1, 1), np.moveaxis(known, axis, 0)
        for source, target in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
            gained = have[source] & ~have[target]
            values[:, target][:, gained] = values[:, source][:, gained]
            have[target] |= gained
    return filled


def _value_range(planes: np.ndarray) -> tuple[float, float]:
    low, high = float(planes.min()), float(planes.max())
    probe = planes.flat[np.random.default_rng(0).integers(planes.size, size=_PROBE_SIZE)]
    bulk_low, bulk_high = map(float, np.quantile(probe.astype(np.float64), (0.002, 0.998)))
    margin = _FENCE_SPANS * (bulk_high - bulk_low) or math.inf
    return max(low, bulk_low - margin), min(high, bulk_high + margin)
