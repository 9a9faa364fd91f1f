"""A baseline: Vergassola, Villermaux and Shraiman's infotaxis (2007), in three dimensions.

Gas comes as hits, at the mean rate of a plume in the measured wind. They give a posterior on a grid, and each
move is the one that is expected to lower its entropy most.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, softmax

from plume_locator.core.history import History
from plume_locator.estimation.detection import gas_is_suspected
from plume_locator.estimation.signal import Signal
from plume_locator.search.arena import Arena
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.routed import Routed

DIFFUSIVITY_M2_S, LIFETIME_S = 0.1, 100.0
# The leak's strength, in hits a second 1 m down the plume, is unknown: a gamma prior of this shape and mean.
STRENGTH_SHAPE, STRENGTH_HZ = 2.0, 0.5
STRAY_SHARE = 0.02  # of that rate comes anywhere, so that no single hit rules a place out
WINDOW_S, MOST_FORESEEN_HITS = 1.0, 3
HIT_SHARE, HIT_SIGMAS = 0.3, 5.0  # a hit is this much of the strongest gas so far, and clear of the noise
# In the article, a source is found by reaching its cell. Here a pass is only evidence that it is elsewhere.
PASSING_M, PASSED_LOG_ODDS = 0.4, 3.0  # for each window
CELL_M, MOST_COLUMNS, LEVEL_SHARES = 0.25, 4000, (0.12, 0.36, 0.6)
REACH_M = 0.8  # a leak lies this near to where the robot fits, as on a wall or on furniture
MOVES_M = (0.7, 2.0)
CLIMB_M, FAR_MOVES = 0.3, 4  # the far ones go to cells drawn from the posterior
WEIGHED_CELLS = 1000


def hit_share(offsets_m: NDArray, wind_m_s: NDArray) -> NDArray[np.float64]:
    """The rate of hits at these (..., 3) offsets from the source, over its strength."""
    reach_m = math.sqrt(DIFFUSIVITY_M2_S / (1 / LIFETIME_S + wind_m_s @ wind_m_s / (4 * DIFFUSIVITY_M2_S)))
    distance_m = np.sqrt(np.einsum("...i,...i", offsets_m, offsets_m))
    exponent = offsets_m[..., :2] @ wind_m_s / (2 * DIFFUSIVITY_M2_S) - distance_m / reach_m
    return STRAY_SHARE + np.exp(exponent) / np.maximum(distance_m, CELL_M)


def expected_entropy_drop(belief: NDArray, mean_hits: NDArray, is_reached: NDArray) -> float:
    """Either the source is reached, and no entropy is left, or hits are counted, at each cell's mean."""
    chances = [
        np.exp(-mean_hits) * mean_hits**hits / math.factorial(hits) for hits in range(MOST_FORESEEN_HITS)
    ]
    chance = np.array([*chances, (1 - np.sum(chances, axis=0)).clip(min=0)])
    joint = chance * belief * ~is_reached  # [hits, cell]
    return float(entr(belief).sum() - entr(joint).sum() + entr(joint.sum(axis=1)).sum())


class _Tally:
    """The hits so far, which are Poisson. For each cell, `hits / exposure_s` is the strength that fits."""

    def __init__(self, gas_per_hit: float, cells: int) -> None:
        self.gas_per_hit = gas_per_hit
        self.hits, self.exposure_s = STRENGTH_SHAPE, np.full(cells, STRENGTH_SHAPE / STRENGTH_HZ)
        self._log_fit = np.zeros(cells)
        self._next_window: dict[tuple[int, int], float] = {}  # by robot and sensor

    def add(self, signal: Signal, cells_m: NDArray) -> None:
        """Only its whole windows that are new."""
        if signal.t_s is None:
            return
        sensor, window = (signal.health.robot, signal.health.sensor), signal.t_s // WINDOW_S
        for number in np.unique(window[window >= self._next_window.get(sensor, -math.inf)])[:-1]:
            rows = window == number
            offsets_m = signal.position_m[rows].mean(axis=0) - cells_m
            share = hit_share(offsets_m, np.nan_to_num(signal.wind_m_s[rows].mean(axis=0)))
            self.exposure_s += WINDOW_S * share
            self._log_fit[_is_passed(offsets_m)] -= PASSED_LOG_ODDS
            if hits := signal.excess[rows].mean() // self.gas_per_hit:
                self.hits += hits
                self._log_fit += hits * np.log(share)
        self._next_window[sensor] = window[-1]

    def log_likelihood(self) -> NDArray[np.float64]:
        """With the strength integrated out."""
        return self._log_fit - self.hits * np.log(self.exposure_s)


class Infotaxis(Routed):
    needs_wind = True

    def __init__(self, arena: Arena, history: History, settings: SearchSettings) -> None:
        super().__init__(arena, history, settings)
        low_m, size_m = arena.bounds[0], np.ptp(arena.bounds, axis=0)
        counts = np.ceil(size_m[:2] / max(CELL_M, math.sqrt(size_m[:2].prod() / MOST_COLUMNS)))
        shares = np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts), LEVEL_SHARES)
        self.cells_m = low_m + size_m * np.stack(shares, axis=-1).reshape(-1, 3)
        self._tally = _Tally(math.inf, len(self.cells_m))

    def route(self) -> Iterator[NDArray[np.float64]]:
        while True:
            # Evenly spaced quantiles stand for the grid, which saves most of the work.
            quantiles = (np.arange(WEIGHED_CELLS) + self.rng.random()) / WEIGHED_CELLS
            drawn = np.searchsorted(np.cumsum(self.belief())[:-1], quantiles)
            cells, counts = np.unique(drawn, return_counts=True)
            ends_m, wind_m_s = self._ends_m(self.cells_m[self.rng.choice(drawn, FAR_MOVES)]), self.wind_m_s()
            yield max(
                ends_m, key=lambda to_m: self._drop_per_m(to_m, cells, counts / WEIGHED_CELLS, wind_m_s)
            )

    def belief(self) -> NDArray[np.float64]:
        """The probability that the source lies in each of `cells_m`."""
        signals = self.signals()
        if (gas_per_hit := _gas_per_hit(signals)) != self._tally.gas_per_hit:
            self._tally = _Tally(gas_per_hit, len(self.cells_m))
        for signal in signals:
            self._tally.add(signal, self.cells_m)
        return softmax(np.where(self._may_hold_source(), self._tally.log_likelihood(), -1e300))

    def _may_hold_source(self) -> NDArray[np.bool_]:
        if not (ways := self._ways):
            return np.ones(len(self.cells_m), bool)
        stops_m = ways.stop_near_m(self.cells_m)
        return np.linalg.norm(stops_m - self.cells_m[:, :2], axis=1) <= REACH_M

    def _ends_m(self, far_m: NDArray) -> list[NDArray[np.float64]]:
        turns_rad = np.arange(8) * math.pi / 4
        moves_m = [(m * math.cos(rad), m * math.sin(rad), 0.0) for m in MOVES_M for rad in turns_rad]
        moves_m += [(0, 0, CLIMB_M), (0, 0, -CLIMB_M)] * self.arena.flying
        ends_m = np.array(
            [self.nearest_stop_m(to_m) for to_m in (*(self.robot_m + np.array(moves_m)), *far_m)]
        )
        return list(ends_m[self.arena.allows(ends_m)] if self.arena.allows(ends_m).any() else ends_m)

    def _drop_per_m(self, to_m: NDArray, cells: NDArray, belief: NDArray, wind_m_s: NDArray) -> float:
        heights_m = [0.0] if self.arena.sensor_heights_m is None else self.arena.sensor_heights_m
        offsets_m = to_m - self.cells_m[cells]
        share = sum(hit_share(np.add(offsets_m, (0, 0, height_m)), wind_m_s) for height_m in heights_m)
        mean_hits = WINDOW_S * share * self._tally.hits / self._tally.exposure_s[cells]
        drop = expected_entropy_drop(belief, mean_hits, _is_passed(offsets_m))
        return drop / max(self.walking_m(to_m), MOVES_M[0])


def _is_passed(offsets_m: NDArray) -> NDArray[np.bool_]:
    return offsets_m[:, 0] ** 2 + offsets_m[:, 1] ** 2 < PASSING_M**2


def _gas_per_hit(signals: list[Signal]) -> float:
    """A power of two, which changes seldom: old hits must then be counted again."""
    if not gas_is_suspected(signals):
        return math.inf
    gas = max(max(HIT_SHARE * signal.excess.max(), HIT_SIGMAS * signal.noise) for signal in signals)
    return 2.0 ** round(math.log2(gas))
