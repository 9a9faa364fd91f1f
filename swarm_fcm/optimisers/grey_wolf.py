"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis), plain and with Adam's moments."""

import numpy as np

from swarm_fcm.optimisers.swarm import Swarm

_LEADERS = 3
_DECAY, _SQUARE_DECAY = 0.9, 0.999  # Adam's usual rates
_LEAST_FACTOR, _LEARNING_RATE = 1.2, 0.4
_TINY = 1e-300


class _Leaders:
    """The three best positions seen."""

    def __init__(self, swarm: Swarm) -> None:
        self.positions, self.costs = swarm.positions[:0], swarm.costs[:0]
        self.update(swarm)

    def update(self, swarm: Swarm) -> None:
        costs = np.concatenate([self.costs, swarm.costs])
        order = costs.argsort()[:_LEADERS]
        self.positions, self.costs = np.concatenate([self.positions, swarm.positions])[order], costs[order]


def gwo(swarm: Swarm) -> None:
    swarm.populate()
    leaders = _Leaders(swarm)
    for progress in swarm.rounds():
        swarm.move(_encircle(swarm, leaders.positions, swarm.positions, 2 * (1 - progress)))
        leaders.update(swarm)


def adam_gwo(swarm: Swarm) -> None:
    """Steps are longer in the dimensions where Adam's moments show a steady slope rather than noise."""
    swarm.populate()
    leaders = _Leaders(swarm)
    first, second = np.zeros((2, len(swarm.low)))
    for count, progress in enumerate(swarm.rounds(), 1):
        # Measured from the pack's centre rather than the origin, which the plain method is drawn to.
        centre = swarm.positions.sum(axis=0) / swarm.size
        offsets = swarm.positions - centre
        slope = _slope(offsets, swarm.costs)
        first += (1 - _DECAY) * (slope - first)
        second += (1 - _SQUARE_DECAY) * (slope * slope - second)
        signal = np.abs(first) / (1 - _DECAY**count)
        noise = np.sqrt(second / (1 - _SQUARE_DECAY**count)) + _TINY
        steps = _encircle(swarm, leaders.positions - centre, offsets, 2 - progress) - offsets
        swarm.keep_better(swarm.positions + (_LEAST_FACTOR + _LEARNING_RATE * signal / noise) * steps)
        leaders.update(swarm)


def _slope(offsets: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """How cost rises along each dimension across the pack. By rank, so that its scale plays no part."""
    return costs.argsort().argsort() @ offsets / (np.sqrt((offsets * offsets).sum(axis=0)) + _TINY)


def _encircle(swarm: Swarm, leaders: np.ndarray, wolves: np.ndarray, reach: float) -> np.ndarray:
    """The mean over the leaders L of L - A |C L - x|, with A in [-reach, reach] and C in [0, 2]."""
    a, c = swarm.rng.random((2, len(leaders), *wolves.shape))
    offsets = (a - 0.5) * np.abs(c * (2 * leaders[:, None]) - wolves)
    return (leaders.sum(axis=0) - 2 * reach * offsets.sum(axis=0)) / len(leaders)
