"""From one sensor's readings to the gas that it met: background, noise and lag taken out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, median_filter, uniform_filter1d

from plume_locator.search.readings import Readings
from plume_locator.sensing import lag

RISE_WINDOW_S = 4.0  # gas shows within this time; drift does not
DETECTION_SIGMAS = 8.0
QUIET_QUANTILE, QUIET_QUANTILE_SIGMAS = 0.25, 0.319  # of the absolute value of a Gaussian
MIN_NOISE_SHARE = 0.005  # of the background
BACKGROUND_WINDOW_S = 120.0
MIN_BACKGROUND_WINDOW = 60  # readings
MIN_SERIES_LENGTH = 12
LONGEST_LAGGED_STEP_S = 3.0  # readings further apart are taken at face value
FLOOR_SIGMAS = 4.0
FLOOR_SHARE = 0.25  # of the lagged reading: what undoing the lag may get wrong
SURVEY_CONTRAST = 2.5
WIND_SMOOTHING_S = 4.0
SATURATED_REPEATS = 4


@dataclass(frozen=True)
class Signal:
    """One entry per reading, or per interval between readings."""

    position_m: NDArray[np.float64]
    excess: NDArray[np.float64]  # concentration above background
    floor: NDArray[np.float64]  # an excess below this cannot be told from zero
    duration_s: NDArray[np.float64]
    saturated: NDArray[np.bool_]
    wind_m_s: NDArray[np.float64]  # NaN where unknown
    background: float
    noise: float
    gas_seen: bool


def extract_signal(readings: Readings) -> Signal:
    """`readings` are one sensor's, in order of time."""
    value, t_s = readings.value, readings.t_s
    wind_m_s = np.full((len(value), 2), np.nan) if readings.wind_m_s is None else readings.wind_m_s
    saturated = _saturated(readings)
    step_s = 0.0 if t_s is None or len(t_s) < MIN_SERIES_LENGTH else float(np.median(np.diff(t_s)))
    moved_m = np.linalg.norm(np.diff(readings.position_m, axis=0), axis=1)
    scattered = step_s > LONGEST_LAGGED_STEP_S and np.median(moved_m) > 0
    if t_s is None or step_s <= 0 or scattered:
        return _survey_signal(readings, saturated, wind_m_s)

    noise, gas_seen = _noise_and_gas(value, step_s)
    background = _background(value, step_s, noise)
    lowest = float(background.min())
    floor = FLOOR_SIGMAS * noise + FLOOR_SHARE * np.maximum(value - lowest, 0.0)
    excess, position_m, duration_s = value - background, readings.position_m, np.full(len(value), step_s)
    if step_s <= LONGEST_LAGGED_STEP_S:
        dt_s = np.diff(t_s)
        t_s = np.cumsum(np.r_[0.0, np.maximum(dt_s, 1e-3 * step_s)])
        excess = lag.undo_lag(t_s, excess, lag.recovery_time_s(t_s, excess, noise))
        wind_m_s = _smooth_wind(wind_m_s, round(WIND_SMOOTHING_S / step_s))
        # Across a gap in the record nobody knows where the gas was met.
        joined = (dt_s < LONGEST_LAGGED_STEP_S + step_s) & (dt_s > 0)
        excess, duration_s, floor = excess[joined], dt_s[joined], floor[:-1][joined]
        position_m = (position_m[:-1] + position_m[1:])[joined] / 2
        saturated, wind_m_s = saturated[1:][joined], wind_m_s[1:][joined]
    else:
        floor = np.full(len(value), FLOOR_SIGMAS * noise)
    excess = np.maximum(excess, 0.0)
    return Signal(position_m, excess, floor, duration_s, saturated, wind_m_s, lowest, noise, gas_seen)


def _survey_signal(readings: Readings, saturated: NDArray, wind_m_s: NDArray) -> Signal:
    """Readings that each stand alone: the weakest of them show the background and its scatter."""
    value = readings.value
    lowest, background, middle = np.quantile(value, [0.05, 0.25, 0.5])
    noise = max((middle - lowest) / 1.645, MIN_NOISE_SHARE * abs(background), 1e-4 * np.ptp(value), 1e-30)
    stands_out = value.max() - middle > DETECTION_SIGMAS * noise or 0 < SURVEY_CONTRAST * lowest < value.max()
    return Signal(
        position_m=readings.position_m,
        excess=np.maximum(value - background, 0.0),
        floor=np.full(len(value), FLOOR_SIGMAS * noise),
        duration_s=np.full(len(value), np.inf),
        saturated=saturated,
        wind_m_s=wind_m_s,
        background=float(background),
        noise=float(noise),
        gas_seen=bool(stands_out and len(value) >= MIN_SERIES_LENGTH),
    )


def _noise_and_gas(value: NDArray, step_s: float) -> tuple[float, bool]:
    """How much the reading changes in quiet spells, and whether it ever rose far more than that."""
    stride = min(max(1, round(RISE_WINDOW_S / step_s)), len(value) // 2)
    changes = np.abs(value[stride:] - value[:-stride])
    # A quiet ADC repeats one value, which must not pass for no noise at all.
    changes = changes[changes > 1e-9 * np.abs(value).max()]
    quiet_change = np.quantile(changes, QUIET_QUANTILE) / QUIET_QUANTILE_SIGMAS if len(changes) else 0.0
    least = max(MIN_NOISE_SHARE * abs(value.min()), 1e-5 * np.ptp(value), 1e-30)
    change_noise = max(quiet_change, least)
    # A lagging sensor cannot spike for one reading, but a bad wire can.
    steady = median_filter(value, 3, mode="mirror") if step_s <= LONGEST_LAGGED_STEP_S else value
    gas_seen = (steady[stride:] - steady[:-stride]).max() > DETECTION_SIGMAS * change_noise
    return float(change_noise / np.sqrt(2)), bool(gas_seen)


def _background(value: NDArray, step_s: float, noise: float) -> NDArray[np.float64]:
    """The slow lower envelope, which follows drift and gas that has filled the room."""
    window = max(round(BACKGROUND_WINDOW_S / step_s), MIN_BACKGROUND_WINDOW)
    smooth = uniform_filter1d(value, 5, mode="reflect")
    return grey_opening(smooth, window | 1, mode="reflect") + noise  # a minimum lies below the mean


def _saturated(readings: Readings) -> NDArray[np.bool_]:
    """As flagged, or stuck at the very top of the record."""
    value = readings.value
    at_top = value >= value.max() - 1e-9 * abs(value.max())
    stuck = at_top & (SATURATED_REPEATS <= at_top.sum() < len(value))
    return stuck if readings.saturated is None else stuck | readings.saturated


def _smooth_wind(wind_m_s: NDArray, window: int) -> NDArray[np.float64]:
    known = np.isfinite(wind_m_s).all(axis=1, keepdims=True)
    if not known.any():
        return wind_m_s
    window = max(window, 1)
    share_known = uniform_filter1d(known.astype(float), window, axis=0)
    total = uniform_filter1d(np.where(known, wind_m_s, 0.0), window, axis=0)
    return total / np.where(share_known > 0.5 / window, share_known, np.nan)
