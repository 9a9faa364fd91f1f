"""Finds pixels' neighbours in a flattened image or volume, and draws pixels to estimate things from."""

import itertools

import numpy as np


def box_steps(dimensions: int, radius: int) -> np.ndarray:
    """(step, axis): no step first, then the steps to the rest of the box, in raster order."""
    steps = itertools.product(range(-radius, radius + 1), repeat=dimensions)
    return np.array(sorted(steps, key=any))


def neighbour_offsets(shape: tuple[int, ...], radius: int) -> np.ndarray:
    """From a pixel of a flattened array to the others in the box around it, in rising order."""
    return box_steps(len(shape), radius)[1:] @ np.cumprod((1, *shape[:0:-1]))[::-1]


def draw_probes(valid: np.ndarray, count: int, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flat indices (step, count) around random valid pixels. A step past the border stops at it."""
    drawn = rng.integers(np.count_nonzero(valid), size=count)
    centres = np.unravel_index(drawn if valid.all() else np.flatnonzero(valid)[drawn], valid.shape)
    places = np.array(centres)[:, None, :] + steps.T[:, :, None]
    return np.ravel_multi_index(tuple(places), valid.shape, mode="clip")


def values_at(planes: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """float32 (channel, *probes.shape)."""
    return planes.reshape(len(planes), -1).take(probes, axis=1).astype(np.float32)
