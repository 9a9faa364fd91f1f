"""What every optimiser shares: the box, the population, the budget and the best position so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plume_common.errors import InputError
from swarm_fcm.compiled import compiled

Objective = Callable[[np.ndarray], np.ndarray]


class BudgetSpent(Exception):
    """Ends a method, wherever it is, when it asks for more evaluations than are left."""


@dataclass
class Swarm:
    """A method is a function of one of these. It keeps `positions` (p, D) and `costs` (p,) in step."""

    objective: Objective
    low: np.ndarray
    high: np.ndarray
    size: int
    iterations: int
    max_evaluations: float
    patience: float
    start: np.ndarray
    rng: np.random.Generator
    evaluations: int = 0
    best_cost: float = np.inf
    history: list[float] = field(default_factory=list)
    best: np.ndarray = field(init=False)
    positions: np.ndarray = field(init=False)
    costs: np.ndarray = field(init=False)

    @cached_property
    def _everyone(self) -> np.ndarray:
        return np.arange(self.size)

    @cached_property
    def width(self) -> np.ndarray:
        return self.high - self.low

    def populate(self, unit_points: np.ndarray | None = None) -> None:
        """Start from the caller's rows, then from points of the unit cube: random ones unless given."""
        if unit_points is None:
            unit_points = self.rng.random((self.size, len(self.low)))
        self.positions = self.low + unit_points * self.width
        self.positions[: len(self.start)] = self.start
        self.best = self.positions[0].clip(self.low, self.high)
        self.costs = self.evaluate(self.positions)

    def rounds(self) -> Iterator[float]:
        """For each iteration, the share of the run that is behind it, from 0 up to but excluding 1."""
        idle = 0
        for iteration in range(self.iterations):
            before = self.best_cost
            yield max(iteration / self.iterations, self.evaluations / (self.max_evaluations + 1))
            self.history.append(self.best_cost)
            idle = 0 if self.best_cost < before else idle + 1
            if idle >= self.patience:
                return

    def evaluate(self, candidates: np.ndarray) -> np.ndarray:
        """Clip `candidates` (k, D) into the box, in place, and return their costs. NaN is the worst."""
        if self.evaluations + len(candidates) > self.max_evaluations:
            raise BudgetSpent
        _clip(candidates, self.low, self.high)
        costs = np.array(self.objective(candidates), np.float64)
        if costs.shape != (len(candidates),):
            raise InputError(
                f"the objective gave shape {costs.shape} for {len(candidates)} rows; return one cost a row"
            )
        self.evaluations += len(costs)
        winner = _cheapest(costs)
        if costs[winner] < self.best_cost:
            self.best, self.best_cost = candidates[winner].copy(), float(costs[winner])
        return costs

    def move(self, positions: np.ndarray) -> None:
        """Move everyone, for better or worse."""
        self.positions, self.costs = positions, self.evaluate(positions)

    def replace(self, members: np.ndarray, positions: np.ndarray) -> None:
        """Move `members` (k,), for better or worse."""
        self.costs[members] = self.evaluate(positions)
        self.positions[members] = positions

    def keep_better(self, candidates: np.ndarray) -> None:
        """Move each member to its candidate if that costs less."""
        self.keep_best_try(self._everyone, candidates)

    def keep_best_try(self, members: np.ndarray, tries: np.ndarray) -> None:
        """Move each of `members` (k,) to the best of its `tries`, one or more (k, D), if that is better."""
        flat = tries.reshape(-1, len(self.low))
        _keep_cheaper(self.positions, self.costs, members, flat, self.evaluate(flat))

    def differences(self, count: int) -> np.ndarray:
        """x_j - x_k for `count` random pairs of members."""
        j, k = (self.rng.random((2, count)) * self.size).astype(np.intp)
        return self.positions.take(j, axis=0) - self.positions.take(k, axis=0)


@compiled
def _clip(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for row in range(rows.shape[0]):
        for d in range(rows.shape[1]):
            raised = rows[row, d] if rows[row, d] > low[d] else low[d]
            rows[row, d] = raised if raised < high[d] else high[d]


@compiled
def _cheapest(costs: np.ndarray) -> int:
    """Also turns each NaN into infinity."""
    winner = 0
    for row in range(costs.shape[0]):
        if not costs[row] < np.inf:
            costs[row] = np.inf
        if costs[row] < costs[winner]:
            winner = row
    return winner


@compiled
def _keep_cheaper(
    positions: np.ndarray, costs: np.ndarray, members: np.ndarray, tries: np.ndarray, try_costs: np.ndarray
) -> None:
    for row in range(tries.shape[0]):
        member = members[row % members.shape[0]]
        if try_costs[row] < costs[member]:
            costs[member] = try_costs[row]
            for d in range(tries.shape[1]):
                positions[member, d] = tries[row, d]
