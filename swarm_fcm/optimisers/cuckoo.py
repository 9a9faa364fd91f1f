"""Cuckoo search (Yang and Deb)."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from swarm_fcm.checks import finite_array, number_within
from swarm_fcm.compiled import compiled
from swarm_fcm.optimisers.swarm import Swarm

_RELATIVE_STEP = 0.1
_STOCK = 16384


def cuckoo(swarm: Swarm, step: ArrayLike | None = None, abandon: float = 0.25, exponent: float = 1.5) -> None:
    """Lévy flights, then a local walk for a share `abandon` of the nests. Only better positions are kept.

    `step` scales the flights, in the problem's units. Without it, a nest's distance from the best one does.
    """
    abandon = number_within("abandon", abandon, 0, 1)
    number_within("exponent", exponent, 0.3, 1.99)
    scale = None if step is None else finite_array("step", step)
    if scale is not None and scale.shape not in ((), swarm.low.shape):
        raise InputError(f"step has shape {scale.shape}; pass one number, or one for each dimension")
    swarm.populate()
    nests, walkers, walks = swarm.positions, np.empty(swarm.size, np.intp), np.empty_like(swarm.positions)
    fixed, relative = (
        np.zeros_like(swarm.low) + (0.0 if scale is None else scale),
        _RELATIVE_STEP * (scale is None),
    )
    flights = _flights(swarm, exponent)
    for _ in swarm.rounds():
        swarm.keep_better(_fly(nests, swarm.best, fixed, relative, next(flights), np.empty_like(nests)))
        count = _walk(nests, swarm.rng.random((swarm.size, 4)), abandon, walkers, walks)
        if count:
            swarm.keep_best_try(walkers[:count], walks[:count].copy())


def _flights(swarm: Swarm, exponent: float) -> Iterator[np.ndarray]:
    """Lévy steps for the whole population. Drawing them is slow, so a long run reuses its stock."""
    size = swarm.positions.size
    stock = levy_steps(swarm.rng, (min(size * swarm.iterations, _STOCK + size),), exponent)
    yield from stock[: len(stock) // size * size].reshape(-1, size)
    while True:
        for first in swarm.rng.integers(len(stock) - size + 1, size=64).tolist():
            yield stock[first : first + size]


@compiled
def _fly(
    nests: np.ndarray,
    best: np.ndarray,
    fixed: np.ndarray,
    relative: float,
    steps: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    count, dimensions = nests.shape
    for n in range(count):
        own_steps = steps[n * dimensions :]
        for d in range(dimensions):
            out[n, d] = nests[n, d] + (fixed[d] + relative * (nests[n, d] - best[d])) * own_steps[d]
    return out


@compiled
def _walk(nests: np.ndarray, dice: np.ndarray, abandon: float, walkers: np.ndarray, walks: np.ndarray) -> int:
    """Send a share of the nests part of the way along the gap between two others. Returns how many."""
    count = 0
    for n in range(nests.shape[0]):
        if dice[n, 0] < abandon:
            j, k = int(dice[n, 1] * nests.shape[0]), int(dice[n, 2] * nests.shape[0])
            for d in range(nests.shape[1]):
                walks[count, d] = nests[n, d] + dice[n, 3] * (nests[j, d] - nests[k, d])
            walkers[count] = n
            count += 1
    return count


def levy_steps(rng: np.random.Generator, shape: tuple[int, ...], exponent: float) -> np.ndarray:
    """Heavy-tailed steps by Mantegna's method."""
    numerator = math.gamma(1 + exponent) * math.sin(math.pi * exponent / 2)
    denominator = math.gamma((1 + exponent) / 2) * exponent * 2 ** ((exponent - 1) / 2)
    u, v = rng.standard_normal((2, *shape))
    return u * (np.abs(v) * (denominator / numerator)) ** (-1 / exponent)
