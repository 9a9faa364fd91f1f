"""Condenses any number of readings into a bounded number of cells that the posterior can weigh."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.detection import gas_is_suspected
from plume_locator.estimation.fixed_sensors import as_one_array
from plume_locator.estimation.signal import Signal

MAX_CELLS, CELLS_PER_SENSOR = 512, 24  # whichever allows more
FINEST_CELL_M = 0.08  # at room scale, beside the strongest readings
CELL_SHARE_OF_DISTANCE = 0.25  # further out, cells grow with the distance from those readings
MAX_CELL_DOUBLINGS = 2
WIND_SECTOR_RAD = np.radians(12)
HALF_WEIGHT_S = 1.0  # staying in one cell teaches less and less, since errors there persist
CELL_WEIGHT = 3.0
FIXED_HALF_WEIGHT_S, FIXED_CELL_WEIGHT = 4.0, 9.0  # but a fixed sensor sees the same wind come many times
# In a wind below this many times its usual change, kept within these shares of its usual speed, gas may go
# any way.
CALM_GUSTS, CALM_SHARES = 1.5, (0.2, 0.8)
CALM_VEERING_RAD2 = 1.5
PERIODS = 16  # of a recording by fixed sensors, to tell when each of several leaks ran


@dataclass(frozen=True)
class Evidence:
    """One entry per cell: one sensor in one place under one wind."""

    position_m: NDArray[np.float64]
    excess: NDArray[np.float64]
    floor: NDArray[np.float64]
    weight: NDArray[np.float64]  # independent looks that the cell is worth
    saturated: NDArray[np.bool_]
    wind_m_s: NDArray[np.float64] | None
    veering_rad2: NDArray[np.float64]  # the variance of where the air went, beyond what the wind says
    sensor: NDArray[np.int64]  # index into `signals`
    signals: list[Signal]
    is_fixed: bool  # all its sensors are
    period_shares: NDArray[np.float64] | None  # (cells, PERIODS): when each was read, if `is_fixed`

    @property
    def gas_suspected(self) -> bool:
        return gas_is_suspected(self.signals)


def gather_evidence(signals: list[Signal], scale: float, timed: bool) -> Evidence:
    """`scale` is the size of the site over that of a room."""
    is_fixed = all(signal.kind == "fixed" and len(signal.excess) for signal in signals)
    weighed = as_one_array(signals, scale, _is_windy(_joined(signals, "wind_m_s"))) if is_fixed else signals
    duration_s = _joined(weighed, "duration_s")
    counted = np.flatnonzero(duration_s > 0)
    position_m, excess, floor, saturated, wind_m_s = (
        _joined(weighed, name)[counted] for name in ("position_m", "excess", "floor", "saturated", "wind_m_s")
    )
    sensor = np.repeat(np.arange(len(signals)), [len(signal.excess) for signal in signals])[counted]
    wind, veering_rad2 = _wind_and_veering(wind_m_s, timed)
    cell = _assign_cells(position_m / scale, excess, sensor, wind, veering_rad2)
    duration_s = np.minimum(duration_s[counted], HALF_WEIGHT_S)
    half_s, most = (
        (FIXED_HALF_WEIGHT_S, FIXED_CELL_WEIGHT)
        if is_fixed and wind is not None
        else (HALF_WEIGHT_S, CELL_WEIGHT)
    )
    total_s = np.bincount(cell, duration_s)

    def mean(values: NDArray) -> NDArray[np.float64]:
        if values.ndim == 2:
            return np.column_stack([mean(column) for column in values.T])
        return np.bincount(cell, values * duration_s) / total_s

    return Evidence(
        position_m=mean(position_m),
        excess=mean(excess),
        floor=mean(floor),
        weight=most * total_s / (total_s + half_s),
        saturated=mean(saturated) > 0.3,
        wind_m_s=None if wind is None else mean(wind),
        veering_rad2=mean(veering_rad2),
        sensor=np.rint(mean(sensor)).astype(np.int64),
        signals=signals,
        is_fixed=is_fixed,
        period_shares=_period_shares(_joined(weighed, "t_s")[counted], cell) if is_fixed else None,
    )


def _period_shares(t_s: NDArray, cell: NDArray) -> NDArray[np.float64]:
    period = ((t_s - t_s.min()) / (np.ptp(t_s) + 1e-3) * PERIODS).astype(np.int64)
    counts = np.bincount(cell * PERIODS + period, minlength=(cell.max() + 1) * PERIODS).reshape(-1, PERIODS)
    return counts / counts.sum(axis=1, keepdims=True)


def _joined(signals: list[Signal], column: str) -> NDArray:
    return np.concatenate([getattr(signal, column) for signal in signals])


def _is_windy(wind_m_s: NDArray) -> bool:
    """Wind that blows and is known for under half of the readings is not used."""
    return bool(np.sum(np.hypot(*wind_m_s.T) > 0) > len(wind_m_s) / 2)


def _wind_and_veering(wind_m_s: NDArray, timed: bool) -> tuple[NDArray | None, NDArray[np.float64]]:
    """A calm has no direction. A gap takes the mean wind, with all the spread of the known directions."""
    if not _is_windy(wind_m_s):
        return None, np.zeros(len(wind_m_s))
    speed_m_s = np.hypot(*wind_m_s.T)
    blowing, gap = speed_m_s > 0, ~np.isfinite(speed_m_s)
    mean_m_s = wind_m_s[blowing & ~gap].mean(axis=0)
    if not timed:  # it then varies with obstacles, not with the plume's heading
        return np.tile(mean_m_s, (len(gap), 1)), np.zeros(len(gap))
    steadiness = np.hypot(*mean_m_s) / speed_m_s[blowing & ~gap].mean()
    spread_rad2 = np.clip(-2 * np.log(steadiness + 1e-9), 0, CALM_VEERING_RAD2)
    gust_m_s = np.median(np.hypot(*np.diff(wind_m_s[~gap], axis=0, prepend=0).T))
    calm = speed_m_s < np.clip(CALM_GUSTS * gust_m_s, *np.multiply(CALM_SHARES, np.median(speed_m_s[~gap])))
    return np.where(gap[:, None], mean_m_s, wind_m_s), gap * spread_rad2 + calm * CALM_VEERING_RAD2


def _assign_cells(
    position_m: NDArray, excess: NDArray, sensor: NDArray, wind_m_s: NDArray | None, veering_rad2: NDArray
) -> NDArray:
    from_peak_m = position_m - position_m[np.argmax(excess)]
    wanted_m = CELL_SHARE_OF_DISTANCE * np.linalg.norm(from_peak_m, axis=1)
    doublings = np.log2(np.maximum(wanted_m / FINEST_CELL_M, 1)).astype(np.int64).clip(max=MAX_CELL_DOUBLINGS)
    in_cells = from_peak_m / (FINEST_CELL_M * 2.0**doublings)[:, None]
    heading_rad = np.zeros(len(excess)) if wind_m_s is None else np.arctan2(wind_m_s[:, 1], wind_m_s[:, 0])
    coarseness = 1.0
    while True:
        x, y, z = np.rint(in_cells / coarseness).astype(np.int64).T % 1024
        sector = np.rint(heading_rad / (WIND_SECTOR_RAD * coarseness**0.5)).astype(np.int64) % 63
        sector[veering_rad2 > CALM_VEERING_RAD2 / 4] = 63
        key = ((((sensor * 4 + doublings) * 64 + sector) * 1024 + x) * 1024 + y) * 1024 + z
        cell = np.unique(key, return_inverse=True)[1]
        surplus = (cell.max() + 1) / max(MAX_CELLS, CELLS_PER_SENSOR * (sensor.max() + 1))
        if surplus <= 1:
            return cell
        coarseness *= max(surplus**0.5, 1.2)
