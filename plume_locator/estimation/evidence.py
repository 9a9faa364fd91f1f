"""Condenses any number of readings into a bounded number of cells that the posterior can weigh."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.detection import SUSPICION_SIGMAS
from plume_locator.estimation.signal import Signal

MAX_CELLS = 512
FINEST_CELL_M = 0.08  # at room scale, beside the strongest readings
CELL_SHARE_OF_DISTANCE = 0.25  # further out, cells grow with the distance from those readings
MAX_CELL_DOUBLINGS = 2
WIND_SECTOR_RAD = np.radians(12)
HALF_WEIGHT_S = 1.0  # staying in one cell teaches less and less, since errors there persist
CELL_WEIGHT = 3.0
MAX_LEARNT_GAINS = 6  # the posterior learns the gains of this many sensors; more take theirs from the pool
POOL_SIGMAS = 20.0
GAIN_SHRINKAGE = 0.2


@dataclass(frozen=True)
class Evidence:
    """One entry per cell: one sensor in one place under one wind."""

    position_m: NDArray[np.float64]
    excess: NDArray[np.float64]
    floor: NDArray[np.float64]
    weight: NDArray[np.float64]  # independent looks that the cell is worth
    saturated: NDArray[np.bool_]
    wind_m_s: NDArray[np.float64] | None
    sensor: NDArray[np.int64]  # index into `signals`
    signals: list[Signal]

    @property
    def gas_suspected(self) -> bool:
        return any(signal.contrast > SUSPICION_SIGMAS for signal in self.signals)


def gather_evidence(signals: list[Signal], scale: float, timed: bool) -> Evidence:
    """`scale` is the size of the site over that of a room."""
    position_m, excess, floor, duration_s, saturated, wind_m_s = (
        np.concatenate([getattr(signal, name) for signal in signals])
        for name in ("position_m", "excess", "floor", "duration_s", "saturated", "wind_m_s")
    )
    sensor = np.repeat(np.arange(len(signals)), [len(signal.excess) for signal in signals])
    gain = _gains_from_pool(signals)[sensor]
    excess, floor = excess / gain, floor / gain
    wind = _fill_wind(wind_m_s)
    if wind is not None and not timed:
        wind[:] = wind.mean(axis=0)  # without times it varies with obstacles, not with the plume's heading
    cell = _assign_cells(position_m / scale, excess, sensor, wind)
    duration_s = np.minimum(duration_s, HALF_WEIGHT_S)
    total_s = np.bincount(cell, duration_s)

    def mean(values: NDArray) -> NDArray[np.float64]:
        if values.ndim == 2:
            return np.column_stack([mean(column) for column in values.T])
        return np.bincount(cell, values * duration_s) / total_s

    return Evidence(
        position_m=mean(position_m),
        excess=mean(excess),
        floor=mean(floor),
        weight=CELL_WEIGHT * total_s / (total_s + HALF_WEIGHT_S),
        saturated=mean(saturated) > 0.3,
        wind_m_s=None if wind is None else mean(wind),
        sensor=np.rint(mean(sensor)).astype(np.int64),
        signals=signals,
    )


def _gains_from_pool(signals: list[Signal]) -> NDArray[np.float64]:
    """Gas that fills a room reaches all its sensors alike, and so shows their gains."""
    pooled = np.array([signal.pool.sum() / max(len(signal.pool), 1) for signal in signals])
    typical = np.median(pooled)
    if len(signals) <= MAX_LEARNT_GAINS or typical < POOL_SIGMAS * np.median([s.noise for s in signals]):
        return np.ones(len(signals))
    return GAIN_SHRINKAGE + pooled / typical


def _fill_wind(wind_m_s: NDArray) -> NDArray[np.float64] | None:
    """Gaps take the mean wind. Wind known for under half of the readings is not used."""
    known = np.isfinite(wind_m_s).all(axis=1) & wind_m_s.any(axis=1)
    if known.sum() <= len(known) / 2:
        return None
    return np.where(known[:, None], wind_m_s, wind_m_s[known].mean(axis=0))


def _assign_cells(position_m: NDArray, excess: NDArray, sensor: NDArray, wind_m_s: NDArray | None) -> NDArray:
    from_peak_m = position_m - position_m[np.argmax(excess)]
    wanted_m = CELL_SHARE_OF_DISTANCE * np.linalg.norm(from_peak_m, axis=1)
    doublings = np.log2(np.maximum(wanted_m / FINEST_CELL_M, 1)).astype(np.int64).clip(max=MAX_CELL_DOUBLINGS)
    in_cells = from_peak_m / (FINEST_CELL_M * 2.0**doublings)[:, None]
    heading_rad = np.zeros(len(excess)) if wind_m_s is None else np.arctan2(wind_m_s[:, 1], wind_m_s[:, 0])
    coarseness = 1.0
    while True:
        x, y, z = np.rint(in_cells / coarseness).astype(np.int64).T % 1024
        sector = np.rint(heading_rad / (WIND_SECTOR_RAD * coarseness**0.5)).astype(np.int64) % 64
        key = ((((sensor * 4 + doublings) * 64 + sector) * 1024 + x) * 1024 + y) * 1024 + z
        cell = np.unique(key, return_inverse=True)[1]
        surplus = (cell.max() + 1) / max(MAX_CELLS, 4 * (sensor.max() + 1))
        if surplus <= 1:
            return cell
        coarseness *= max(surplus**0.5, 1.2)
