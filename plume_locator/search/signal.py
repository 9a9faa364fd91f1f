"""From one sensor's readings to the gas that it met: background, noise and lag taken out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, median_filter, uniform_filter1d

from plume_locator.search.readings import Readings
from plume_locator.sensing import lag

RISE_WINDOW_S = 6.0  # gas shows within this time; drift does not
MAX_DRIFT_SIGMAS = 3.0  # faster wandering than this is gas that is there all the time
NOISE_WINDOW_S = 1.0
NOISE_STRETCH = 32  # readings
QUIET_QUANTILE = 0.12
MAX_COUNT_SHARE = 0.05  # of the background; a larger step is gas, not rounding
MIN_NOISE_SHARE = 0.005  # of the background
BACKGROUND_WINDOW_S = 120.0
MIN_BACKGROUND_WINDOW = 60  # readings
MIN_SERIES_LENGTH = 12
LONGEST_LAGGED_STEP_S = 3.0  # readings further apart are taken at face value
FLOOR_SIGMAS = 1.5
SURVEY_FLOOR_SIGMAS = 5.0
FLOOR_SHARE = 0.1  # of the lagged reading: what undoing the lag may get wrong
SURVEY_BACKGROUND_QUANTILE = 0.8  # most of a survey lies outside the plume, in uneven haze
MAX_SURVEY_NOISE_SHARE = 0.25  # of the weakest readings
WIND_SMOOTHING_S = 4.0
SATURATED_REPEATS = 4


@dataclass(frozen=True)
class Signal:
    """One entry per reading, or per interval between readings."""

    kind: Literal["moving", "fixed", "survey"]
    position_m: NDArray[np.float64]
    excess: NDArray[np.float64]  # concentration above background
    floor: NDArray[np.float64]  # an excess below this cannot be told from zero
    duration_s: NDArray[np.float64]
    saturated: NDArray[np.bool_]
    wind_m_s: NDArray[np.float64]  # NaN where unknown
    background: float  # at its lowest
    pooled: float  # mean rise of the background above that, as gas fills the room
    noise: float
    contrast: float  # the clearest sign of gas, in standard deviations of clean air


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

    noise = _noise(value, step_s)
    contrast = _steepest_rise(value, step_s, noise)
    background = _background(value, step_s, noise)
    lowest = float(background.min())
    floor = np.full(len(value), FLOOR_SIGMAS * noise)
    excess, position_m, duration_s = value - background, readings.position_m, np.full(len(value), step_s)
    if step_s <= LONGEST_LAGGED_STEP_S:
        dt_s = np.diff(t_s)
        if moved_m.any():  # a fixed sensor's errors of timing put no gas in the wrong place
            floor += FLOOR_SHARE * np.maximum(value - lowest, 0.0)
        t_s = np.cumsum(np.r_[0.0, np.maximum(dt_s, 1e-3 * step_s)])
        excess = lag.undo_lag(t_s, excess, lag.recovery_time_s(t_s, excess, noise))
        wind_m_s = _smooth_wind(wind_m_s, round(WIND_SMOOTHING_S / step_s))
        # Across a gap in the record nobody knows where the gas was met.
        joined = (dt_s < LONGEST_LAGGED_STEP_S + step_s) & (dt_s > 0)
        excess, duration_s, floor = excess[joined], dt_s[joined], floor[:-1][joined]
        position_m = (position_m[:-1] + position_m[1:])[joined] / 2
        saturated, wind_m_s = saturated[1:][joined], wind_m_s[1:][joined]
    excess = np.maximum(excess, 0.0)
    pooled = float(background.mean()) - lowest
    kind: Literal["moving", "fixed"] = "moving" if moved_m.any() else "fixed"
    return Signal(
        kind, position_m, excess, floor, duration_s, saturated, wind_m_s, lowest, pooled, noise, contrast
    )


def _survey_signal(readings: Readings, saturated: NDArray, wind_m_s: NDArray) -> Signal:
    """Readings that each stand alone: the weakest of them show the background and its scatter."""
    value = readings.value
    lowest, middle, background = np.quantile(value, [0.05, 0.5, SURVEY_BACKGROUND_QUANTILE])
    noise = max((middle - lowest) / 1.645, MIN_NOISE_SHARE * abs(lowest), 1e-4 * np.ptp(value), 1e-30)
    # In a room that is full of gas, the scatter of the lower half is gas too.
    scatter = min(noise, MAX_SURVEY_NOISE_SHARE * lowest) if lowest > noise / 2 else noise
    return Signal(
        kind="survey",
        position_m=readings.position_m,
        excess=np.maximum(value - background, 0.0),
        floor=np.full(len(value), SURVEY_FLOOR_SIGMAS * noise),
        duration_s=np.full(len(value), np.inf),
        saturated=saturated,
        wind_m_s=wind_m_s,
        background=float(lowest),
        pooled=0.0,
        noise=float(noise),
        contrast=float((value.max() - middle) / scatter) if len(value) >= MIN_SERIES_LENGTH else 0.0,
    )


def _noise(value: NDArray, step_s: float) -> float:
    """The scatter of one reading in quiet stretches. Second differences are blind to a steady recovery."""
    stride = min(max(1, round(NOISE_WINDOW_S / step_s)), len(value) // 4)
    bends = value[2 * stride :] - 2 * value[stride:-stride] + value[: -2 * stride]
    variances = uniform_filter1d(bends**2, NOISE_STRETCH)[:: NOISE_STRETCH // 4] / 6
    quiet = np.sqrt(max(np.quantile(variances, QUIET_QUANTILE), 0.0))
    # A quiet ADC repeats one value, which must not pass for no noise at all.
    steps = np.abs(np.diff(value))
    moving = steps > 1e-9 * np.abs(value).max()
    count_size = steps[moving].min() if 0 < moving.mean() < 0.9 else 0.0
    rounding = min(count_size / 2, MAX_COUNT_SHARE * abs(value.min()))
    return float(max(quiet, rounding, MIN_NOISE_SHARE * abs(value.min()), 1e-5 * np.ptp(value), 1e-30))


def _steepest_rise(value: NDArray, step_s: float, noise: float) -> float:
    """As a multiple of what noise and drift do in the same time."""
    stride = min(max(1, round(RISE_WINDOW_S / step_s)), len(value) // 2)
    if step_s <= LONGEST_LAGGED_STEP_S:
        # A lagging sensor cannot spike for one reading, but a bad wire can.
        value = uniform_filter1d(median_filter(value, 3, mode="mirror"), max(1, stride // 3))
    rises = value[stride:] - value[:-stride]
    level = value[stride:] + value[:-stride]
    drift = np.median(np.abs(rises[level <= np.median(level)])) / 0.6745
    return float(rises.max() / np.clip(drift, noise, MAX_DRIFT_SIGMAS * noise))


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
