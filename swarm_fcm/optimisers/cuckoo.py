"""Cuckoo search (Yang and Deb)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from swarm_fcm.checks import finite_array, number_within
from swarm_fcm.optimisers.swarm import Swarm

_RELATIVE_STEP = 0.1


def cuckoo(swarm: Swarm, step: ArrayLike | None = None, abandon: float = 0.25, exponent: float = 1.5) -> None:
    """Lévy flights, then a local walk for a share `abandon` of the nests. Only better positions are kept.

    `step` scales the flights, in the problem's units. Without it, a nest's distance from the best one does.
    """
    number_within("abandon", abandon, 0, 1)
    number_within("exponent", exponent, 0.3, 1.99)
    scale = None if step is None else finite_array("step", step)
    if scale is not None and scale.shape not in ((), swarm.low.shape):
        raise InputError(f"step has shape {scale.shape}; pass one number, or one for each dimension")
    rng = swarm.rng
    swarm.populate()
    for _ in swarm.rounds():
        nests = swarm.positions
        reach = _RELATIVE_STEP * (nests - swarm.best) if scale is None else scale
        swarm.keep_better(nests + reach * levy_steps(rng, nests.shape, exponent))

        found = (rng.random(swarm.size) < abandon).nonzero()[0]
        if len(found):
            walks = rng.random((len(found), 1)) * swarm.differences(len(found))
            swarm.keep_best_try(found, (nests[found] + walks)[None])


def levy_steps(rng: np.random.Generator, shape: tuple[int, ...], exponent: float) -> np.ndarray:
    """Heavy-tailed steps by Mantegna's method."""
    numerator = math.gamma(1 + exponent) * math.sin(math.pi * exponent / 2)
    denominator = math.gamma((1 + exponent) / 2) * exponent * 2 ** ((exponent - 1) / 2)
    u, v = rng.standard_normal((2, *shape))
    return u * (np.abs(v) * (denominator / numerator)) ** (-1 / exponent)
