"""The wolf pack algorithm (Wu and Zhang), and Zhang and Wang's improved form of it."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from swarm_fcm.optimisers.swarm import Swarm

_TRIES = 3  # rounds of scouting, and of calling, before the pack moves on without a new leader
_RENEWED_SHARE = 0.15
_SINES = np.array([1.0, -1.0])[:, None, None]  # sin(2 pi q / h) for h = 4 directions, less the two zeros
_RUSH_REACH = 2.5  # in distances to the leader; a rush that cannot overshoot collapses the pack
_SHAKES = 8
# Shares of the box: the spread of a shake; the plain method's steps, and the distance where its rush ends.
_SHAKE, _SCOUT_STEP, _RUSH_STEP, _NEAR = 0.2, 0.01, 0.02, 0.05


def wolf_pack(swarm: Swarm) -> None:
    """Scouting, calling and siege with fixed steps; random wolves replace the worst."""
    rng, width = swarm.rng, swarm.width
    swarm.populate()

    def scout(scouts: np.ndarray) -> None:
        steps = _SCOUT_STEP * width * rng.uniform(-1, 1, (len(scouts), len(width)))
        swarm.keep_best_try(scouts, swarm.positions[scouts] + _SINES * steps)

    def rush(followers: np.ndarray) -> None:
        gaps = swarm.best - swarm.positions[followers]
        far = np.abs(gaps).sum(axis=1) > _NEAR * width.sum()
        if far.any():
            swarm.replace(
                followers[far], swarm.positions[followers[far]] + _RUSH_STEP * width * np.sign(gaps[far])
            )

    for _ in swarm.rounds():
        _hunt(swarm, scout, rush)
        worst = _worst(swarm)
        swarm.replace(worst, swarm.low + width * rng.random((len(worst), len(width))))


def improved_wolf_pack(swarm: Swarm) -> None:
    """A good point set, steps that shrink near the leader, moves that share information, a shaken leader."""
    rng = swarm.rng
    lattice = good_point_steps(len(swarm.low))
    # A random shift keeps the set's evenness and gives each seed a start of its own.
    shift, used = rng.random(len(lattice)), swarm.size
    swarm.populate((np.arange(used)[:, None] * lattice + shift) % 1)

    def interact(wolves: np.ndarray) -> np.ndarray:
        toward, across = rng.random((2, *wolves.shape))
        return wolves + toward * (swarm.best - wolves) + (2 * across - 1) * swarm.differences(len(wolves))

    def scout(scouts: np.ndarray) -> None:
        wolves = swarm.positions[scouts]
        lengths = rng.random(len(wolves)) * np.linalg.norm(swarm.best - wolves, axis=1)
        steps = lengths[:, None] * _random_axes(swarm, len(wolves))
        swarm.keep_best_try(scouts, np.concatenate([wolves + _SINES * steps, interact(wolves)[None]]))

    def rush(followers: np.ndarray) -> None:
        wolves = swarm.positions[followers]
        rushed = wolves + _RUSH_REACH * rng.random(wolves.shape) * (swarm.best - wolves)
        swarm.keep_best_try(followers, np.array([rushed, interact(wolves)]))

    for _ in swarm.rounds():
        _hunt(swarm, scout, rush)
        shakes = rng.normal(0, _SHAKE, (_SHAKES, 1)) * _random_axes(swarm, _SHAKES) * swarm.width
        swarm.keep_best_try(swarm.costs.argmin(axis=0, keepdims=True), swarm.best + shakes)
        worst = _worst(swarm)
        fresh = (np.arange(used, used + len(worst))[:, None] * lattice + shift) % 1
        swarm.replace(worst, swarm.low + swarm.width * fresh)
        used += len(worst)


def good_point_steps(dimensions: int) -> np.ndarray:
    """r, such that the fractional parts of r, 2r, 3r... fill the unit cube evenly."""
    candidates = itertools.count(2 * dimensions + 3)
    prime = next(p for p in candidates if all(p % q for q in range(2, math.isqrt(p) + 1)))
    return 2 * np.cos(2 * np.pi * np.arange(1, dimensions + 1) / prime)


def _hunt(swarm: Swarm, scout: Callable[[np.ndarray], None], rush: Callable[[np.ndarray], None]) -> None:
    """The better half scouts, the leader calls the pack, and all lay siege."""
    _until_new_leader(swarm, scout, _followers(swarm)[: swarm.size // 2])
    _until_new_leader(swarm, rush, _followers(swarm))
    wolves = swarm.positions
    swarm.keep_better(wolves + swarm.rng.uniform(-1, 1, wolves.shape) * (swarm.best - wolves))


def _until_new_leader(swarm: Swarm, act: Callable[[np.ndarray], None], members: np.ndarray) -> None:
    to_beat = swarm.best_cost
    for _ in range(_TRIES):
        act(members)
        if swarm.best_cost < to_beat:
            return


def _random_axes(swarm: Swarm, count: int) -> np.ndarray:
    """(count, D): true in one place a row."""
    return np.arange(len(swarm.low)) == (swarm.rng.random((count, 1)) * len(swarm.low)).astype(np.intp)


def _followers(swarm: Swarm) -> np.ndarray:
    """Everyone but the leader, best first."""
    return swarm.costs.argsort()[1:]


def _worst(swarm: Swarm) -> np.ndarray:
    return swarm.costs.argsort()[-math.ceil(_RENEWED_SHARE * swarm.size) :]
