"""The ant lion optimiser (Mirjalili)."""

import numpy as np

from swarm_fcm.optimisers.swarm import Swarm

_WALKS = 1024
_WALK_STEPS = 256
# (share of the run, w): from there on the traps are 10^w times that share narrower than the box.
_SHRINKING = ((0.95, 6), (0.9, 5), (0.75, 4), (0.5, 3), (0.1, 2))


def ant_lion(swarm: Swarm) -> None:
    """Ants walk in shrinking traps round the elite and one other antlion; the best of both kinds survive."""
    rng = swarm.rng
    swarm.populate()
    # Only one step of each walk is ever used, so every ant and dimension draws from one stock of walks.
    walks = _random_walks(rng)
    # Roulette by rank, since costs may be zero or negative.
    wheel = np.cumsum(np.arange(swarm.size, 0, -1) / (swarm.size * (swarm.size + 1) / 2))[:-1]
    _keep_fittest(swarm, swarm.positions, swarm.costs)
    for progress in swarm.rounds():
        antlions = swarm.positions
        chosen = antlions.take(wheel.searchsorted(rng.random(swarm.size)), axis=0)
        steps = walks[int(progress * _WALK_STEPS)].take(rng.integers(_WALKS, size=(2, *antlions.shape)))
        ants = (chosen + antlions[0] + (steps[0] + steps[1]) * (swarm.width / _narrowing(progress))) / 2
        costs = swarm.evaluate(ants)
        _keep_fittest(swarm, np.concatenate([antlions, ants]), np.concatenate([swarm.costs, costs]))


def _random_walks(rng: np.random.Generator) -> np.ndarray:
    """(step, walk), each walk stretched to span [-0.5, 0.5]."""
    walks = np.zeros((_WALK_STEPS + 1, _WALKS), np.float32)
    np.cumsum(
        rng.integers(2, size=(_WALK_STEPS, _WALKS), dtype=bool) - np.float32(0.5), axis=0, out=walks[1:]
    )
    low, high = walks.min(axis=0), walks.max(axis=0)
    return (walks[1:] - low) / (high - low) - 0.5


def _narrowing(progress: float) -> float:
    return next((1 + 10**w * progress for share, w in _SHRINKING if progress > share), 1.0)


def _keep_fittest(swarm: Swarm, positions: np.ndarray, costs: np.ndarray) -> None:
    order = costs.argsort(kind="stable")[: swarm.size]
    swarm.positions, swarm.costs = positions.take(order, axis=0), costs[order]
