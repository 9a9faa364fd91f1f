"""The plumes of several leaks in one air, fitted together.

A hypothesis is that of one plume, followed by a block of columns for each leak.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation import plume_kernels as kernels
from plume_locator.estimation.models import PlumeModel
from plume_locator.estimation.monte_carlo import Particles
from plume_locator.estimation.prior import Prior
from swarm_fcm.compiled import compiled

# Columns of a block, counted from its end: the first leak's has no place, as the plume's own serves.
# The strength is a logarithm. Times are shares of the recording, and beyond it mean "throughout".
LOG_STRENGTH, START, END = range(3)
BLOCK_CENTRE, BLOCK_SPREAD = (0.0, -0.1, 1.1), (0.8, 0.45, 0.45)
RELABELLINGS = 3


class JointPlumes:
    """They share the wind and its spread, so a further one cannot take any shape that mends a poor fit."""

    def __init__(self, plume: PlumeModel, count: int) -> None:
        self._plume, one = plume, plume.prior
        self._width = len(one.centre)
        self._blocks = self._width + 6 * np.arange(count)
        centre = np.r_[one.centre, np.tile([*BLOCK_CENTRE, 0, 0, 0], count)[:-3]]
        spread = np.r_[one.spread, np.tile([*BLOCK_SPREAD, *[math.inf] * 3], count)[:-3]]
        is_angle = np.r_[one.is_angle, np.zeros(len(centre) - self._width, bool)]
        places = np.r_[one.places, self._blocks[1:] - 3]
        self.prior = Prior(one.box_m, one.overhang_m, centre, spread, is_angle, places)
        shares = plume.evidence.period_shares
        # Of each cell's readings, the share before each period. Without times, every leak runs throughout.
        self._elapsed = np.zeros((0, len(plume.evidence.excess)), np.float32)
        if shares is not None:
            self._elapsed = np.ascontiguousarray(
                np.pad(shares.cumsum(axis=1), ((0, 0), (1, 0))).T, np.float32
            )

    def misfits(self, hypotheses: NDArray) -> tuple[NDArray, NDArray]:
        plume = self._plume
        table = _misfits(
            hypotheses,
            self.prior.places,
            self._blocks,
            self._elapsed,
            plume.cells,
            plume.gain_edges,
            plume.shapes,
        )
        return table[:, 0], table[:, 1:]

    def each_leak(self, particles: Particles) -> list[tuple[Particles, NDArray[np.float64]]]:
        """Its particles as those of one plume, and the share of each cell's gas that is its own."""
        hypotheses, misfit, levels = particles
        hypotheses, places = self._relabelled(hypotheses, int(misfit.argmin())), self.prior.places
        gas = _mean_gas(
            hypotheses, levels[:, 0].copy(), places, self._blocks, self._elapsed, self._plume.cells
        )
        strengths = np.exp(hypotheses[:, self._blocks + LOG_STRENGTH])
        strengths /= strengths.sum(axis=1, keepdims=True)
        leaks = []
        for place, strength, own in zip(places, strengths.T, gas, strict=True):
            one = np.column_stack([hypotheses[:, place : place + 3], hypotheses[:, 3 : self._width]])
            own_levels = np.column_stack([levels[:, 0] * strength, levels[:, 1]])
            leaks.append((Particles(one, misfit, own_levels), own / (gas.sum(axis=0) + 1e-30)))
        return leaks

    def _relabelled(self, hypotheses: NDArray, best: int) -> NDArray[np.float64]:
        """The leaks come in any order. This puts each in the same columns of every hypothesis."""
        columns = np.column_stack([self.prior.places[:, None] + range(3), self._blocks[:, None] + range(3)])
        orders = np.array(list(itertools.permutations(range(len(columns)))))
        ordered = hypotheses[:, columns[orders]]  # by hypothesis, order, leak and column
        usual, result = ordered[best, 0], hypotheses.copy()
        for _ in range(RELABELLINGS):
            strayed_m = np.linalg.norm(ordered[..., :2] - usual[:, :2], axis=3).sum(axis=2)
            result[:, columns] = ordered[np.arange(len(ordered)), strayed_m.argmin(axis=1)]
            usual = np.median(result[:, columns], axis=0)
        return result


@compiled
def _fill_gas(
    hypothesis: NDArray, places: NDArray, blocks: NDArray, elapsed: NDArray, cells: NDArray, out: NDArray
) -> None:
    """Each leak's unit plume, times its share of the strength and of the cell's time."""
    moved, total = hypothesis.copy(), 0.0
    for block in blocks:
        total += math.exp(hypothesis[block + LOG_STRENGTH])
    for leak in range(len(places)):
        for axis in range(3):
            moved[axis] = hypothesis[places[leak] + axis]
        gas, block = out[leak], blocks[leak]
        kernels.unit_plume(moved, cells, gas)
        share = np.float32(math.exp(hypothesis[block + LOG_STRENGTH]) / total)
        if not len(elapsed):
            for i in range(len(gas)):
                gas[i] *= share
            continue
        periods = len(elapsed) - 1
        start = min(max(round(hypothesis[block + START] * periods), 0), periods - 1)
        before, until = (
            elapsed[start],
            elapsed[min(max(round(hypothesis[block + END] * periods), start + 1), periods)],
        )
        for i in range(len(gas)):
            gas[i] *= share * (until[i] - before[i] + np.float32(1e-6))


@compiled
def _misfits(
    hypotheses: NDArray,
    places: NDArray,
    blocks: NDArray,
    elapsed: NDArray,
    cells: NDArray,
    gain_edges: NDArray,
    shapes: tuple[float, float],
) -> NDArray:
    result, gas = np.empty((len(hypotheses), 3)), np.empty((len(places), cells.shape[1]), np.float32)
    total = gas[0]
    for row in range(len(hypotheses)):
        _fill_gas(hypotheses[row], places, blocks, elapsed, cells, gas)
        for leak in range(1, len(places)):
            own = gas[leak]
            for i in range(len(total)):
                total[i] += own[i]
        result[row, 0], result[row, 1], result[row, 2] = kernels.misfit(
            hypotheses[row], cells, gain_edges, True, shapes, total
        )
    return result


@compiled
def _mean_gas(
    hypotheses: NDArray,
    strengths: NDArray,
    places: NDArray,
    blocks: NDArray,
    elapsed: NDArray,
    cells: NDArray,
) -> NDArray:
    mean, gas = np.zeros((len(places), cells.shape[1])), np.empty((len(places), cells.shape[1]), np.float32)
    for row in range(len(hypotheses)):
        _fill_gas(hypotheses[row], places, blocks, elapsed, cells, gas)
        for leak in range(len(places)):
            for i in range(cells.shape[1]):
                mean[leak, i] += strengths[row] * gas[leak, i] / len(hypotheses)
    return mean
