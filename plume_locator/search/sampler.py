"""Draws from the source posterior by sequential Monte Carlo, from the prior up, every time.

Keeping no particles between calls costs a few milliseconds. In return the result depends on the readings
alone, and an early wrong guess cannot stick.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.plume_model import GAINS, HEADING, STRENGTH, misfit
from swarm_fcm.compiled import compiled

KEPT_SHARE = 0.5  # effective particles left after each rise in temperature
PRIOR_DRAWS_PER_PARTICLE = 4
MAX_STAGES = 40
_HEAT_STEPS = np.geomspace(1e-4, 1.0, 29)


class Problem(NamedTuple):
    cells: NDArray[np.float32]
    gain_groups: NDArray[np.float64]
    gas_seen: bool
    box_m: NDArray[np.float64]  # (2, 3); the source is anywhere in here,
    overhang_m: NDArray[np.float64]  # (2, 3); or outside, ever less likely over these lengths
    heading_spread_rad: float  # about the measured wind; infinite without one


class Particles(NamedTuple):
    hypotheses: NDArray[np.float64]
    misfit: NDArray[np.float64]
    levels: NDArray[np.float64]  # (n, 2): concentration 1 m downwind, and of the pool

    def take(self, rows: NDArray) -> "Particles":
        return Particles(*(column[rows] for column in self))


def sample_posterior(problem: Problem, count: int, sweeps: int, rng: np.random.Generator) -> Particles:
    hypotheses = _draw_prior(problem, PRIOR_DRAWS_PER_PARTICLE * count, rng)
    particles = Particles(hypotheses, np.full(len(hypotheses), np.inf), np.zeros((len(hypotheses), 2)))
    _metropolis(*particles, hypotheses, np.zeros(len(hypotheses)), 1.0, *problem)
    heat = 0.0
    for stage in range(MAX_STAGES):
        step, weights = _next_step(particles.misfit, 1 - heat, KEPT_SHARE * count, stage == MAX_STAGES - 1)
        heat += step
        teeth = (rng.random() + np.arange(count)) / count
        particles = particles.take(np.searchsorted(np.cumsum(weights), teeth).clip(max=len(weights) - 1))
        finished = heat > 1 - 1e-9
        _sweep(*particles, rng.random((sweeps * (1 + finished), count, 6)), heat, *problem)
        if finished:
            break
    return particles


def _next_step(misfits: NDArray, remaining: float, effective: float, last: bool) -> tuple[float, NDArray]:
    """The largest rise in inverse temperature that keeps enough effective particles, and their weights."""
    steps = remaining * _HEAT_STEPS
    weights = np.exp(np.outer(-steps, misfits - misfits.min()).clip(min=-30).astype(np.float32))
    enough = weights.sum(axis=1) ** 2 >= effective * (weights**2).sum(axis=1)
    choice = -1 if last else max(int(enough.sum()) - 1, 0)
    return float(steps[choice]), weights[choice] / weights[choice].sum()


def _draw_prior(problem: Problem, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    hypotheses = rng.standard_normal((count, GAINS + len(problem.gain_groups)))
    (low_m, high_m), (below_m, above_m) = problem.box_m, problem.overhang_m
    drawn_m = rng.uniform(low_m - below_m, high_m + above_m, (count, 3))
    tail = rng.exponential(size=(count, 3))
    drawn_m = np.where(drawn_m < low_m, low_m - below_m * tail, drawn_m)
    hypotheses[:, :HEADING] = np.where(drawn_m > high_m, high_m + above_m * tail, drawn_m)
    if math.isinf(problem.heading_spread_rad):
        hypotheses[:, HEADING] = rng.uniform(-math.pi, math.pi, count)
    else:
        hypotheses[:, HEADING] *= problem.heading_spread_rad
    return hypotheses


@compiled
def _wrap(angle_rad: float) -> float:
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@compiled
def _prior_misfit(hypothesis: NDArray, box_m: NDArray, overhang_m: NDArray, heading_spread_rad: float) -> float:
    total = 0.5 * (_wrap(hypothesis[HEADING]) / heading_spread_rad) ** 2
    for axis in range(3):
        total += max(box_m[0, axis] - hypothesis[axis], 0.0) / overhang_m[0, axis]
        total += max(hypothesis[axis] - box_m[1, axis], 0.0) / overhang_m[1, axis]
    for column in range(STRENGTH, len(hypothesis)):
        total += 0.5 * hypothesis[column] ** 2
    return total


@compiled
def _metropolis(
    hypotheses: NDArray,
    misfits: NDArray,
    levels: NDArray,
    proposals: NDArray,
    luck: NDArray,
    heat: float,
    cells: NDArray,
    gain_groups: NDArray,
    gas_seen: bool,
    box_m: NDArray,
    overhang_m: NDArray,
    heading_spread_rad: float,
) -> None:
    """Move each particle to its proposal, unless that is worse by more than its `luck`."""
    scratch, proposed_levels = np.empty(cells.shape[1], np.float32), np.empty(2)
    for i in range(len(hypotheses)):
        allowed = heat * misfits[i] + luck[i]
        allowed += _prior_misfit(hypotheses[i], box_m, overhang_m, heading_spread_rad)
        allowed -= _prior_misfit(proposals[i], box_m, overhang_m, heading_spread_rad)
        if allowed < 0:  # a misfit is never negative
            continue
        proposed = misfit(proposals[i], cells, gain_groups, gas_seen, scratch, proposed_levels)
        if heat * proposed <= allowed:
            misfits[i], levels[i, 0], levels[i, 1] = proposed, proposed_levels[0], proposed_levels[1]
            for column in range(hypotheses.shape[1]):
                hypotheses[i, column] = proposals[i, column]


@compiled
def _sweep(
    hypotheses: NDArray,
    misfits: NDArray,
    levels: NDArray,
    uniform: NDArray,
    heat: float,
    cells: NDArray,
    gain_groups: NDArray,
    gas_seen: bool,
    box_m: NDArray,
    overhang_m: NDArray,
    heading_spread_rad: float,
) -> None:
    """Differential evolution: step along the difference of two other particles, in some of the columns."""
    count, columns = hypotheses.shape
    proposals, luck = np.empty((count, columns)), np.empty(count)
    for draws in uniform:
        for i in range(count):
            first, second = int(draws[i, 0] * count), int(draws[i, 1] * count)
            length = 0.1 + 0.9 * draws[i, 2] ** 2
            chosen = int(draws[i, 3] * 2**columns)  # one bit per column
            if draws[i, 4] < 0.5:
                chosen |= 2**STRENGTH - 1  # position and heading often have to move together
            for column in range(columns):
                difference = hypotheses[first, column] - hypotheses[second, column]
                difference = _wrap(difference) if column == HEADING else difference
                proposals[i, column] = hypotheses[i, column] + length * difference * ((chosen >> column) & 1)
            luck[i] = -math.log(1 - draws[i, 5])
        _metropolis(
            hypotheses, misfits, levels, proposals, luck, heat,
            cells, gain_groups, gas_seen, box_m, overhang_m, heading_spread_rad,
        )  # fmt: skip
