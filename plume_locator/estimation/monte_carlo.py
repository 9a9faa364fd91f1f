"""Draws from the source posterior by sequential Monte Carlo, from the prior up, every time.

Keeping no particles between calls costs a few milliseconds. In return the result depends on the readings
alone, and an early wrong guess cannot stick.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.plume_model import HEADING, STRENGTH, misfit
from plume_locator.estimation.prior import Prior, draw, prior_misfits, wrap
from swarm_fcm.compiled import compiled

KEPT_SHARE = 0.4  # effective particles left after each rise in heat
PRIOR_DRAWS_PER_PARTICLE = 4
MAX_STAGES = 30
SNAPSHOTS = 4  # of the finished particles, pooled
SHRINKAGE = 0.05  # keeps a covariance from few distinct particles invertible
_HEAT_STEPS = np.geomspace(1e-3, 1.0, 22)


class Likelihood(NamedTuple):
    """The arguments of `misfit` that come from the evidence."""

    cells: NDArray[np.float32]
    gain_edges: NDArray[np.int64]
    gas_suspected: bool


class Particles(NamedTuple):
    hypotheses: NDArray[np.float64]
    misfit: NDArray[np.float64]
    levels: NDArray[np.float64]  # (n, 2): concentration 1 m downwind, and of the pool

    def take(self, rows: NDArray) -> "Particles":
        return Particles(*(column[rows] for column in self))


def sample_posterior(
    prior: Prior, likelihood: Likelihood, count: int, sweeps: int, rng: np.random.Generator
) -> tuple[float, Particles]:
    """The log probability of the readings under this prior, and equally weighted particles.

    The likelihood's weight, or heat, rises in stages from 0 to 1.
    """
    drawn = draw(prior, PRIOR_DRAWS_PER_PARTICLE * count, rng)
    particles = Particles(drawn, np.zeros(len(drawn)), np.zeros((len(drawn), 2)))
    _accept(particles, drawn, np.full(len(drawn), np.inf), likelihood)
    heat, stage, log_probability = 0.0, 0, 0.0
    while heat < 1 - 1e-9:
        stage += 1
        step, weights = _next_step(particles.misfit, 1 - heat, KEPT_SHARE * count, stage == MAX_STAGES)
        heat += step
        log_probability -= step * particles.misfit.min() + math.log(len(weights) * weights.max())
        teeth = (rng.random() + np.arange(count)) / count
        particles = particles.take(np.searchsorted(np.cumsum(weights), teeth).clip(max=len(weights) - 1))
        _move(particles, prior, likelihood, heat, sweeps, rng)
    snapshots = []
    for _ in range(SNAPSHOTS):
        _move(particles, prior, likelihood, heat, (sweeps + 1) // 2, rng)
        snapshots.append(particles.take(np.arange(count)))
    return log_probability, Particles(*map(np.concatenate, zip(*snapshots, strict=True)))


def _move(
    particles: Particles,
    prior: Prior,
    likelihood: Likelihood,
    heat: float,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Metropolis sweeps. Gaussian proposals mix one mode fast; differential evolution links modes."""
    hypotheses = particles.hypotheses
    gaussian = _GaussianFit(hypotheses)
    for sweep, dice in enumerate(rng.random((sweeps, len(hypotheses), 6))):
        if sweep % 2:
            proposals, slack = gaussian.propose(hypotheses, dice[:, 0], rng)
        else:
            proposals, slack = _differential_step(hypotheses, dice), np.zeros(len(hypotheses))
        slack += prior_misfits(hypotheses, prior) - prior_misfits(proposals, prior) - np.log1p(-dice[:, 5])
        _accept(particles, proposals, particles.misfit + slack / heat, likelihood)


class _GaussianFit:
    """Crank-Nicolson proposals: part of the way towards a fresh draw from the particles' own Gaussian."""

    def __init__(self, hypotheses: NDArray) -> None:
        self._centre = hypotheses.mean(axis=0)
        self._centre[HEADING] = np.angle(np.exp(1j * hypotheses[:, HEADING]).sum())
        offsets = self._offsets(hypotheses)
        covariance = offsets.T @ offsets / len(offsets)
        self._colour = np.linalg.cholesky(covariance + np.diag(SHRINKAGE * covariance.diagonal() + 1e-12)).T
        self._whiten = np.linalg.inv(self._colour)

    def propose(
        self, hypotheses: NDArray, dice: NDArray, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        """The proposals, and the log ratio that makes up for their pull towards the centre."""
        white = self._offsets(hypotheses) @ self._whiten
        fresh = 0.2 + 0.7 * dice[:, None]
        moved = np.sqrt(1 - fresh**2) * white + fresh * rng.standard_normal(white.shape)
        offsets = moved @ self._colour
        pull = np.einsum("ij,ij->i", moved - white, moved + white) / 2
        return self._centre + offsets, np.where(np.abs(offsets[:, HEADING]) < np.pi, pull, -np.inf)

    def _offsets(self, hypotheses: NDArray) -> NDArray:
        offsets = hypotheses - self._centre
        offsets[:, HEADING] = (offsets[:, HEADING] + np.pi) % (2 * np.pi) - np.pi
        return offsets


def _next_step(misfits: NDArray, remaining: float, effective: float, last: bool) -> tuple[float, NDArray]:
    """The largest rise in heat that keeps enough effective particles, and their weights."""
    steps = remaining * _HEAT_STEPS
    weights = np.exp(np.outer(-steps, misfits - misfits.min()).clip(min=-30).astype(np.float32))
    enough = weights.sum(axis=1) ** 2 >= effective * (weights**2).sum(axis=1)
    choice = -1 if last else max(int(enough.sum()) - 1, 0)
    return float(steps[choice]), weights[choice] / weights[choice].sum()


@compiled
def _differential_step(hypotheses: NDArray, dice: NDArray) -> NDArray:
    """Differential evolution: step along the difference of two other particles, in some of the columns."""
    count, columns = hypotheses.shape
    proposals = np.empty((count, columns))
    for i in range(count):
        first, second = int(dice[i, 0] * count), int(dice[i, 1] * count)
        length = 0.1 + 0.9 * dice[i, 2] ** 2
        chosen = int(dice[i, 3] * (1 << columns))  # one bit per column
        if dice[i, 4] < 0.5:
            chosen |= (1 << STRENGTH) - 1  # position and heading often have to move together
        for column in range(columns):
            difference = hypotheses[first, column] - hypotheses[second, column]
            difference = wrap(difference) if column == HEADING else difference
            proposals[i, column] = hypotheses[i, column] + length * difference * ((chosen >> column) & 1)
    return proposals


@compiled
def _accept(particles: Particles, proposals: NDArray, allowed: NDArray, likelihood: Likelihood) -> None:
    """Move each particle to its proposal, if that has no more than the allowed misfit."""
    hypotheses, misfits, levels = particles
    cells, gain_edges, gas_suspected = likelihood
    scratch = np.empty(cells.shape[1], np.float32)
    for i in range(len(hypotheses)):
        if allowed[i] < 0:  # a misfit is never negative
            continue
        proposed, strength, pool = misfit(proposals[i], cells, gain_edges, gas_suspected, scratch)
        if proposed <= allowed[i]:
            misfits[i], levels[i, 0], levels[i, 1] = proposed, strength, pool
            for column in range(hypotheses.shape[1]):
                hypotheses[i, column] = proposals[i, column]
