"""Particle swarm optimisation, plain and of fractional order."""

import numpy as np

from swarm_fcm.checks import number_within
from swarm_fcm.optimisers.swarm import Swarm

_INERTIA = 0.7298  # Clerc and Kennedy's constriction
_PULL = 1.49618
_FRACTIONAL_GAIN = 1.4  # pull times step scale; much less and the swarm stalls, much more and it scatters
_MEMORY = 4


def pso(swarm: Swarm) -> None:
    """Here and in `fractional_pso`, `swarm.positions` holds each particle's best position."""
    swarm.populate()
    particles = swarm.positions.copy()
    velocities = np.zeros_like(particles)
    for _ in swarm.rounds():
        velocities = _INERTIA * velocities + _PULL * _pulls(swarm, particles)
        moved = particles + velocities
        swarm.keep_better(moved)
        particles, velocities = moved, moved - particles


def fractional_pso(swarm: Swarm, order: float = 0.65) -> None:
    """Velocity and position each remember their last four values, with weights set by `order`."""
    weights = memory_weights(number_within("order", order, 0.05, 0.95))
    swarm.populate()
    shape = swarm.positions.shape
    past_positions = np.tile(swarm.positions.ravel(), (_MEMORY, 1))
    past_velocities = np.zeros_like(past_positions)
    # The pasts are rings, so it is the weights that turn.
    turned = [weights[(newest - np.arange(_MEMORY)) % _MEMORY] for newest in range(_MEMORY)]
    newest, step_scale = 0, 1 - order
    for _ in swarm.rounds():
        # The weights sum to less than one. Left so, they would drag every particle to the origin.
        remembered = (turned[newest] @ past_positions / weights.sum()).reshape(shape)
        velocities = (turned[newest] @ past_velocities).reshape(shape)
        velocities += _FRACTIONAL_GAIN / step_scale * _pulls(swarm, remembered)
        unbounded = remembered + step_scale * velocities
        moved = unbounded.copy()
        swarm.keep_better(moved)
        velocities[moved != unbounded] = 0
        newest = (newest + 1) % _MEMORY
        past_positions[newest], past_velocities[newest] = moved.ravel(), velocities.ravel()


def memory_weights(order: float) -> np.ndarray:
    """The first four Grünwald-Letnikov weights, newest first."""
    return order * np.cumprod([1.0, *((k - order) / (k + 1) for k in range(1, _MEMORY))])


def _pulls(swarm: Swarm, particles: np.ndarray) -> np.ndarray:
    own, social = swarm.rng.random((2, *particles.shape))
    return own * (swarm.positions - particles) + social * (swarm.best - particles)
