"""Draws from the source posterior by sequential Monte Carlo, from the prior up, every time.

Keeping no particles between calls costs a few milliseconds. In return the result depends on the readings
alone, and an early wrong guess cannot stick.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.prior import Prior, draw, prior_misfits, wrap
from swarm_fcm.compiled import compiled

KEPT_SHARE = 0.4  # effective particles left after each rise in heat
PRIOR_DRAWS_PER_PARTICLE = 4
MAX_STAGES = 30
SNAPSHOTS = 4  # of the finished particles, pooled
SHRINKAGE = 0.05  # keeps a covariance from few distinct particles invertible
_HEAT_STEPS = np.geomspace(1e-3, 1.0, 22)


class SourceModel(Protocol):
    """What the sampler needs of an account of how gas leaves a source."""

    prior: Prior

    def misfits(self, hypotheses: NDArray) -> tuple[NDArray, NDArray]:
        """For each row, minus the log likelihood, which is never negative, and a row of by-products."""


class Particles(NamedTuple):
    hypotheses: NDArray[np.float64]
    misfit: NDArray[np.float64]
    levels: NDArray[np.float64]  # the model's by-products

    def take(self, rows: NDArray) -> "Particles":
        return Particles(*(column[rows] for column in self))


def sample_posterior(
    model: SourceModel, count: int, sweeps: int, rng: np.random.Generator
) -> tuple[float, Particles]:
    """The log probability of the readings under this model, and equally weighted particles.

    The likelihood's weight, or heat, rises in stages from 0 to 1.
    """
    drawn = draw(model.prior, PRIOR_DRAWS_PER_PARTICLE * count, rng)
    particles = Particles(drawn, *model.misfits(drawn))
    heat, stage, log_probability = 0.0, 0, 0.0
    while heat < 1 - 1e-9:
        stage += 1
        step, weights = _next_step(particles.misfit, 1 - heat, KEPT_SHARE * count, stage == MAX_STAGES)
        heat += step
        log_probability -= step * particles.misfit.min() + math.log(len(weights) * weights.max())
        teeth = (rng.random() + np.arange(count)) / count
        particles = particles.take(np.searchsorted(np.cumsum(weights), teeth).clip(max=len(weights) - 1))
        _move(particles, model, heat, sweeps, rng)
    snapshots = []
    for _ in range(SNAPSHOTS):
        _move(particles, model, heat, (sweeps + 1) // 2, rng)
        snapshots.append(particles.take(np.arange(count)))
    return log_probability, Particles(*map(np.concatenate, zip(*snapshots, strict=True)))


def _move(
    particles: Particles, model: SourceModel, heat: float, sweeps: int, rng: np.random.Generator
) -> None:
    """Metropolis sweeps. Gaussian proposals mix one mode fast; differential evolution links modes."""
    (hypotheses, misfit, levels), prior = particles, model.prior
    gaussian = _GaussianFit(hypotheses, prior.is_angle)
    for sweep, dice in enumerate(rng.random((sweeps, len(hypotheses), 6))):
        if sweep % 2:
            proposals, slack = gaussian.propose(hypotheses, dice[:, 0], rng)
        else:
            proposals, slack = _differential_step(hypotheses, prior.is_angle, dice), np.zeros(len(hypotheses))
        slack += prior_misfits(hypotheses, prior) - prior_misfits(proposals, prior) - np.log1p(-dice[:, 5])
        allowed = misfit + slack / heat
        tried = np.flatnonzero(allowed >= 0)
        new_misfit, new_levels = model.misfits(proposals[tried])
        better = new_misfit <= allowed[tried]
        moved = tried[better]
        hypotheses[moved], misfit[moved], levels[moved] = (
            proposals[moved],
            new_misfit[better],
            new_levels[better],
        )


class _GaussianFit:
    """Crank-Nicolson proposals: part of the way towards a fresh draw from the particles' own Gaussian."""

    def __init__(self, hypotheses: NDArray, is_angle: NDArray) -> None:
        self._angles = np.flatnonzero(is_angle)
        self._centre = hypotheses.mean(axis=0)
        self._centre[self._angles] = np.angle(np.exp(1j * hypotheses[:, self._angles]).sum(axis=0))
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
        return self._centre + offsets, np.where(
            (np.abs(offsets[:, self._angles]) < np.pi).all(axis=1), pull, -np.inf
        )

    def _offsets(self, hypotheses: NDArray) -> NDArray:
        offsets = hypotheses - self._centre
        offsets[:, self._angles] = (offsets[:, self._angles] + np.pi) % (2 * np.pi) - np.pi
        return offsets


def _next_step(misfits: NDArray, remaining: float, effective: float, last: bool) -> tuple[float, NDArray]:
    """The largest rise in heat that keeps enough effective particles, and their weights."""
    steps = remaining * _HEAT_STEPS
    weights = np.exp(np.outer(-steps, misfits - misfits.min()).clip(min=-30).astype(np.float32))
    enough = weights.sum(axis=1) ** 2 >= effective * (weights**2).sum(axis=1)
    choice = -1 if last else max(int(enough.sum()) - 1, 0)
    return float(steps[choice]), weights[choice] / weights[choice].sum()


@compiled
def _differential_step(hypotheses: NDArray, is_angle: NDArray, dice: NDArray) -> NDArray:
    """Differential evolution: step along the difference of two other particles, in some of the columns."""
    count, columns = hypotheses.shape
    proposals = np.empty((count, columns))
    for i in range(count):
        first, second = int(dice[i, 0] * count), int(dice[i, 1] * count)
        length = 0.1 + 0.9 * dice[i, 2] ** 2
        chosen = int(dice[i, 3] * (1 << columns))  # one bit per column
        for column in range(columns):
            difference = hypotheses[first, column] - hypotheses[second, column]
            difference = wrap(difference) if is_angle[column] else difference
            # Position and heading often have to move together.
            moves = (chosen >> column) & 1 or (dice[i, 4] < 0.5 and (column < 3 or is_angle[column]))
            proposals[i, column] = hypotheses[i, column] + length * difference * moves
    return proposals
