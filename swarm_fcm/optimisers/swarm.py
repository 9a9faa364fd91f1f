"""What every optimiser shares: the box, the population, the budget and the best position so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from plume_common.errors import InputError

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

    @property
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
        np.minimum(np.maximum(candidates, self.low, out=candidates), self.high, out=candidates)
        costs = np.fmin(self.objective(candidates), np.inf, dtype=np.float64)
        if costs.shape != (len(candidates),):
            raise InputError(
                f"the objective gave shape {costs.shape} for {len(candidates)} rows; return one cost a row"
            )
        self.evaluations += len(costs)
        winner = costs.argmin()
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
        costs = self.evaluate(candidates)
        np.copyto(self.positions, candidates, where=(costs < self.costs)[:, None])
        np.minimum(self.costs, costs, out=self.costs)

    def keep_best_try(self, members: np.ndarray, tries: np.ndarray) -> None:
        """Move each of `members` (k,) to the best of its `tries` (t, k, D) if that costs less."""
        flat = tries.reshape(-1, tries.shape[2])
        costs = self.evaluate(flat)
        picks = costs.reshape(len(tries), -1).argmin(axis=0) * len(members) + np.arange(len(members))
        better = costs[picks] < self.costs[members]
        members, picks = members[better], picks[better]
        self.positions[members], self.costs[members] = flat.take(picks, axis=0), costs[picks]

    def differences(self, count: int) -> np.ndarray:
        """x_j - x_k for `count` random pairs of members."""
        j, k = (self.rng.random((2, count)) * self.size).astype(np.intp)
        return self.positions.take(j, axis=0) - self.positions.take(k, axis=0)
