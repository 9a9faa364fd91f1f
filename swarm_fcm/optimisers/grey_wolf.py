"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis), plain and with Adam's moments."""

import numpy as np

from swarm_fcm.optimisers.swarm import Swarm

_LEADERS = 3
_DECAY, _SQUARE_DECAY = 0.9, 0.999  # Adam's usual rates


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
    """Each wolf's step is scaled by Adam's ratio of the moments of the slope along its own path."""
    swarm.populate()
    leaders = _Leaders(swarm)
    first, second = np.zeros((2, swarm.size))
    factor = np.ones(swarm.size)
    for count, progress in enumerate(swarm.rounds(), 1):
        wolves, costs = swarm.positions, swarm.costs
        # Measured from the pack's centre rather than the origin, which the plain method is drawn to.
        centre = wolves.mean(axis=0)
        target = centre + _encircle(swarm, leaders.positions - centre, wolves - centre, 2 * (1 - progress))
        swarm.move(wolves + factor[:, None] * (target - wolves))
        leaders.update(swarm)

        with np.errstate(all="ignore"):
            slope = np.nan_to_num(
                (swarm.costs - costs) / np.linalg.norm(swarm.positions - wolves, axis=1), posinf=0, neginf=0
            )
        first += (1 - _DECAY) * (slope - first)
        second += (1 - _SQUARE_DECAY) * (slope**2 - second)
        ratio = first / (1 - _DECAY**count) / (np.sqrt(second / (1 - _SQUARE_DECAY**count)) + 1e-300)
        factor = 1 - 0.5 * ratio


def _encircle(swarm: Swarm, leaders: np.ndarray, wolves: np.ndarray, reach: float) -> np.ndarray:
    """The mean over the leaders L of L - A |C L - x|, with A in [-reach, reach] and C in [0, 2]."""
    a, c = swarm.rng.random((2, len(leaders), *wolves.shape))
    offsets = (a - 0.5) * np.abs(c * (2 * leaders[:, None]) - wolves)
    return (leaders.sum(axis=0) - 2 * reach * offsets.sum(axis=0)) / len(leaders)
