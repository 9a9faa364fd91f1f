"""What hours of readings from fixed sensors say about a source, beyond each sensor's own signal."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, uniform_filter1d

from plume_locator.estimation.signal import Signal

TRAVEL_S = 6.0  # at room scale: gas that arrives now has ridden the wind of this long
LEAST_PERSISTENCE = 0.5
DRIFT_S, DRIFT_SHARE = 3600.0, 0.5  # a rise that lasts this long and adds less to the background is drift
WOBBLE_SHARE, WOBBLE_MEDIANS = 0.1, 4.0  # of the background, and of the usual excess: the smaller is a floor
# A sensor remembers gas: for minutes, by this share of its mean excess; in its background, by this factor.
LINGERING_SHARE, MEMORY_FACTOR = 0.5, 5.0
GAS_FLOORS, STRAY_SHARE = 5.0, 0.005  # this share of the clear gas may come before a leak, and after it
FEWEST_POOLED = 7  # the posterior learns the gains of fewer sensors
POOL_SIGMAS = 20.0
BURST_S = 120.0  # a slower rise is the room filling
GAIN_SHRINKAGE = 0.2
CLOUD_CORRELATION = 0.75  # by rank, of level with nearness to the highest


def as_one_array(signals: list[Signal], scale: float, windy: bool) -> list[Signal]:
    """With gas that stood still counted as excess, unless it only shows each sensor's gain."""
    pooled = np.array([signal.pool.mean() for signal in signals])
    if not windy and _shows_gains(signals, pooled):
        gains = GAIN_SHRINKAGE + pooled / np.median(pooled)
        return [
            replace(signal, excess=_bursts(signal) / gain, floor=signal.floor / gain)
            for signal, gain in zip(signals, gains, strict=True)
        ]
    usual = np.median(np.concatenate([signal.excess for signal in signals]))
    return _while_gas_came([_with_standing_gas(signal, scale, usual) for signal in signals])


def _shows_gains(signals: list[Signal], pooled: NDArray) -> bool:
    """Gas that fills a room reaches all sensors alike. A cloud thins out with distance, and gains do not."""
    if len(signals) < FEWEST_POOLED or np.median(pooled) < POOL_SIGMAS * np.median(
        [s.noise for s in signals]
    ):
        return False
    places_m = np.array([signal.position_m[0] for signal in signals])
    distances_m = np.linalg.norm(places_m - places_m[pooled.argmax()], axis=1)
    near, high = np.argsort(np.argsort([-distances_m, pooled])) - (len(pooled) - 1) / 2
    return bool(near @ high / (near @ near) < CLOUD_CORRELATION)


def _bursts(signal: Signal) -> NDArray[np.float64]:
    """Their root mean square, throughout: away from a source, bursts fade sooner than the mean does."""
    window = max(round(BURST_S / np.median(signal.duration_s)), 5)
    bursts = signal.excess - grey_opening(signal.excess, window | 1, mode="reflect")
    return np.full(len(bursts), np.sqrt(np.mean(bursts**2)))


def _with_standing_gas(signal: Signal, scale: float, usual_excess: float) -> Signal:
    memory = MEMORY_FACTOR * signal.excess.mean()
    drift = max(DRIFT_SHARE * abs(signal.background), POOL_SIGMAS * signal.noise, memory)
    step_s = np.median(signal.duration_s)
    slow = grey_opening(signal.pool, min(round(DRIFT_S / step_s), len(signal.pool)) | 1, mode="reflect")
    standing = signal.pool - slow * (slow <= drift)
    wobble = min(WOBBLE_SHARE * abs(signal.background), WOBBLE_MEDIANS * usual_excess)
    wind_m_s = _ridden_wind(signal.wind_m_s, round(TRAVEL_S * scale / step_s))
    return replace(
        signal, excess=signal.excess + standing, floor=np.maximum(signal.floor, wobble), wind_m_s=wind_m_s
    )


def _ridden_wind(wind_m_s: NDArray, earlier: int) -> NDArray[np.float64]:
    """The mean of each reading and that many before it, unless one says nothing about the next."""
    known = np.isfinite(wind_m_s)
    filled_m_s = np.where(known, wind_m_s, 0.0)
    if np.sum(filled_m_s[1:] * filled_m_s[:-1]) <= LEAST_PERSISTENCE * np.sum(filled_m_s**2):
        return wind_m_s
    total, share = (
        uniform_filter1d(part, earlier + 1, axis=0, mode="nearest", origin=earlier // 2)
        for part in (filled_m_s, known.astype(float))
    )
    return total / np.where(share > 0.5 / (earlier + 1), share, np.nan)


def _while_gas_came(signals: list[Signal]) -> list[Signal]:
    """Clean air from before a leak began, or after it ended, would water its rate down."""
    times_s = [signal.t_s for signal in signals if signal.t_s is not None]
    gas = np.concatenate([np.maximum(s.excess - GAS_FLOORS * s.floor, 0.0) for s in signals])
    if not gas.any():
        return signals
    order = np.argsort(every_s := np.concatenate(times_s))
    shares = np.cumsum(gas[order]) / gas.sum()
    first_s, last_s = every_s[order[np.searchsorted(shares, [STRAY_SHARE, 1 - STRAY_SHARE])]]
    during = [(t_s >= first_s) & (t_s <= last_s) for t_s in times_s]
    if not any(rows.sum() > 1 for rows in during):
        return signals
    return [_only(signal, rows) for signal, rows in zip(signals, during, strict=True)]


def _only(signal: Signal, rows: NDArray[np.bool_]) -> Signal:
    lingering = LINGERING_SHARE * signal.excess @ rows / max(rows.sum(), 1)
    return replace(signal, duration_s=signal.duration_s * rows, floor=np.maximum(signal.floor, lingering))
