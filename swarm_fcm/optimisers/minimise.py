"""The one entrance to every optimiser."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from swarm_fcm.checks import Seed, finite_array, whole_number
from swarm_fcm.optimisers.ant_lion import ant_lion
from swarm_fcm.optimisers.cuckoo import cuckoo
from swarm_fcm.optimisers.grey_wolf import adam_gwo, gwo
from swarm_fcm.optimisers.particle_swarm import fractional_pso, pso
from swarm_fcm.optimisers.swarm import BudgetSpent, Objective, Swarm
from swarm_fcm.optimisers.wolf_pack import improved_wolf_pack, wolf_pack

OPTIMISERS: dict[str, Callable[..., None]] = {
    method.__name__: method
    for method in (cuckoo, improved_wolf_pack, fractional_pso, adam_gwo, ant_lion, pso, gwo, wolf_pack)
}


@dataclass(frozen=True)
class Optimum:
    """The best position (D,), the last population (p, D), their costs, and the best cost by iteration."""

    best: np.ndarray
    cost: float
    population: np.ndarray
    costs: np.ndarray
    evaluations: int
    history: np.ndarray


def minimise(
    objective: Objective,
    low: ArrayLike,
    high: ArrayLike,
    method: str = "cuckoo",
    *,
    population: int = 20,
    iterations: int | None = None,
    max_evaluations: int | None = None,
    patience: int | None = None,
    start: ArrayLike | None = None,
    seed: Seed = None,
    **options: Any,
) -> Optimum:
    """Search the box from `low` to `high`, both (D,), for the least cost.

    `objective` maps any number of positions (k, D) to their costs (k,), and must not change them.
    The search ends after `iterations` (100 unless `max_evaluations` is given), before it would exceed
    `max_evaluations`, or after `patience` iterations without a gain. Rows of `start` replace the first
    members of the first population. `options` go to the method, one of `OPTIMISERS`.
    """
    if method not in OPTIMISERS:
        raise InputError(f"method is {method!r}; set it to one of {', '.join(OPTIMISERS)}")
    low, high = finite_array("low", low).copy(), finite_array("high", high).copy()
    if low.ndim != 1 or low.size == 0 or low.shape != high.shape or (low > high).any():
        raise InputError(
            "low and high are not the corners of a box; pass two equally long lists, low <= high"
        )
    size = whole_number("population", population, 2)
    rows = np.empty((0, len(low))) if start is None else np.atleast_2d(finite_array("start", start))
    if rows.shape[1:] != low.shape or len(rows) > size:
        raise InputError(f"start has shape {rows.shape}; pass up to {size} rows of {len(low)} numbers")
    budget = math.inf if max_evaluations is None else whole_number("max_evaluations", max_evaluations, size)
    rounds = (max_evaluations or 100) if iterations is None else whole_number("iterations", iterations, 0)
    idle_limit = math.inf if patience is None else whole_number("patience", patience, 1)

    swarm = Swarm(objective, low, high, size, rounds, budget, idle_limit, rows, np.random.default_rng(seed))
    with contextlib.suppress(BudgetSpent):
        OPTIMISERS[method](swarm, **options)
    history = np.array(swarm.history)
    return Optimum(swarm.best, swarm.best_cost, swarm.positions, swarm.costs, swarm.evaluations, history)
