"""From one sensor's readings to the gas that it met: background, noise and lag taken out."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_opening, uniform_filter1d

from plume_locator.core.health import SensorHealth
from plume_locator.core.readings import Readings
from plume_locator.estimation import lag
from plume_locator.estimation.cleaning import Cleaned, usual_step_s
from plume_locator.estimation.noise import MIN_NOISE_SHARE, MIN_SERIES_LENGTH, reading_noise, steepest_rise

BACKGROUND_WINDOW_S = 120.0
MIN_BACKGROUND_WINDOW = 60  # readings
FIXED_WITHIN_M = 0.02  # stated positions jitter, by rounding or from a tracker
FLOOR_SIGMAS = 1.5
SURVEY_FLOOR_SIGMAS = 5.0
FLOOR_SHARE = 0.1  # of the lagged reading: what undoing the lag may get wrong
SURVEY_BACKGROUND_QUANTILE = 0.8  # most of a survey lies outside the plume, in uneven haze
SURVEY_PARTS = 5  # a side
MAX_SURVEY_NOISE_SHARE = 0.25  # of the weakest readings
WIND_SMOOTHING_S = 4.0
SATURATED_REPEATS = 4
SATURATED_FACTOR = 2.0  # at most, over the highest unflagged reading: the MQ-3's curve runs off to infinity


@dataclass(frozen=True)
class Signal:
    """One entry per reading, or per interval between readings."""

    kind: Literal["moving", "fixed", "survey"]
    position_m: NDArray[np.float64]
    excess: NDArray[np.float64]  # concentration above background
    pool: NDArray[np.float64]  # the background above its lowest, as gas fills the room
    floor: NDArray[np.float64]  # an excess below this cannot be told from zero
    duration_s: NDArray[np.float64]
    saturated: NDArray[np.bool_]
    wind_m_s: NDArray[np.float64]  # NaN where unknown
    background: float  # at its lowest
    noise: float
    contrast: float  # the clearest sign of gas, in standard deviations of clean air
    level: NDArray[np.float64]  # the cleaned reading, with its background and lag
    t_s: NDArray[np.float64] | None
    health: SensorHealth


def is_moving(position_m: NDArray) -> bool:
    return any(np.ptp(axis_m) > FIXED_WITHIN_M for axis_m in position_m.T)


def extract_signal(cleaned: Cleaned, health: SensorHealth) -> Signal:
    readings, saturated = _level_saturation(cleaned.readings)
    value, t_s = readings.value, readings.t_s
    wind_m_s = np.full((len(value), 2), np.nan) if readings.wind_m_s is None else readings.wind_m_s
    step_s, moving = usual_step_s(t_s), is_moving(readings.position_m)
    lagging = step_s <= lag.LONGEST_LAGGED_STEP_S
    if t_s is None or step_s <= 0 or (not lagging and _keeps_moving(readings.position_m)):
        return _survey_signal(readings, saturated, wind_m_s, health)

    noise = reading_noise(value, step_s)
    background = _background(value, step_s, noise)
    lowest = float(background.min())
    # A fixed sensor's errors of timing put no gas in the wrong place.
    lag_share = FLOOR_SHARE if moving else 0.0
    signal = Signal(
        kind="moving" if moving else "fixed",
        position_m=readings.position_m,
        excess=value - background,
        floor=FLOOR_SIGMAS * noise + lag_share * np.maximum(value - lowest, 0.0),
        duration_s=np.full(len(value), step_s),
        saturated=saturated,
        wind_m_s=wind_m_s,
        background=lowest,
        pool=background - lowest,
        noise=noise,
        contrast=steepest_rise(t_s, value, step_s, noise, cleaned.sagged),
        level=value,
        t_s=t_s,
        health=health,
    )
    if lagging:
        return _without_lag(signal, t_s, step_s, cleaned.bad)
    return replace(signal, excess=signal.excess.clip(min=0))


def _keeps_moving(position_m: NDArray) -> bool:
    moved_m = np.linalg.norm(np.diff(position_m, axis=0), axis=1)
    return is_moving(position_m) and bool(np.median(moved_m) > FIXED_WITHIN_M / 100)


def _without_lag(signal: Signal, t_s: NDArray, step_s: float, bad: NDArray) -> Signal:
    dt_s = np.diff(t_s)
    rising_t_s = np.cumsum(np.r_[0.0, np.maximum(dt_s, 1e-3 * step_s)])
    recovery_s = lag.recovery_time_s(rising_t_s, signal.excess, signal.noise)
    # Across a gap in the record nobody knows where the gas was met.
    unbroken = (dt_s < lag.LONGEST_LAGGED_STEP_S + step_s) & (dt_s > 0)
    trusted = unbroken & ~bad[1:] & ~bad[:-1]
    joined = np.flatnonzero(trusted if trusted.any() else unbroken)
    return replace(
        signal,
        position_m=(signal.position_m[:-1] + signal.position_m[1:])[joined] / 2,
        excess=lag.undo_lag(rising_t_s, signal.excess, recovery_s)[joined],
        pool=signal.pool[1:][joined],
        floor=signal.floor[:-1][joined],
        duration_s=dt_s[joined],
        level=signal.level[1:][joined],
        t_s=t_s[1:][joined],
        saturated=signal.saturated[1:][joined],
        wind_m_s=_smooth_wind(signal.wind_m_s, round(WIND_SMOOTHING_S / step_s))[1:][joined],
    )


def _survey_signal(readings: Readings, saturated: NDArray, wind_m_s: NDArray, health: SensorHealth) -> Signal:
    """Readings that each stand alone: the weakest of them show the background and its scatter."""
    value = readings.value
    lowest, middle, background = _quantiles_by_area(readings, (0.05, 0.5, SURVEY_BACKGROUND_QUANTILE))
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
        pool=np.zeros(len(value)),
        noise=float(noise),
        contrast=float((value.max() - middle) / scatter) if len(value) >= MIN_SERIES_LENGTH else 0.0,
        level=value,
        t_s=readings.t_s,
        health=health,
    )


def _quantiles_by_area(readings: Readings, shares: tuple[float, ...]) -> NDArray[np.float64]:
    """Each part of the site counts alike, however long the survey lingered there."""
    xy_m = readings.position_m[:, :2] - readings.position_m[:, :2].min(axis=0)
    part = (xy_m / (xy_m.max() + 1e-9) * SURVEY_PARTS).astype(int) @ [SURVEY_PARTS + 1, 1]
    order = np.argsort(readings.value)
    covered = np.cumsum(1 / np.bincount(part)[part[order]])
    return readings.value[order][np.searchsorted(covered, np.multiply(shares, covered[-1]))]


def _background(value: NDArray, step_s: float, noise: float) -> NDArray[np.float64]:
    """The slow lower envelope, which follows drift and gas that has filled the room."""
    window = max(round(BACKGROUND_WINDOW_S / step_s), MIN_BACKGROUND_WINDOW)
    smooth = uniform_filter1d(value, 5, mode="reflect")
    return grey_opening(smooth, window | 1, mode="reflect") + noise  # a minimum lies below the mean


def _level_saturation(readings: Readings) -> tuple[Readings, NDArray[np.bool_]]:
    """Which readings are flagged or stuck at the top. A flagged one is only known to be the highest."""
    value, flagged = readings.value, readings.saturated
    if flagged is not None and flagged.any() and not flagged.all():
        value = np.minimum(value, SATURATED_FACTOR * np.abs(value[~flagged]).max())
    at_top = value >= value.max() - 1e-9 * abs(value.max())
    stuck = at_top & (SATURATED_REPEATS <= at_top.sum() < len(value))
    return replace(readings, value=value), stuck if flagged is None else stuck | flagged


def _smooth_wind(wind_m_s: NDArray, window: int) -> NDArray[np.float64]:
    known = np.isfinite(wind_m_s[:, :1] + wind_m_s[:, 1:])
    if not known.any():
        return wind_m_s
    window = max(window, 1)
    share_known = uniform_filter1d(known.astype(float), window, axis=0)
    total = uniform_filter1d(np.where(known, wind_m_s, 0.0), window, axis=0)
    return total / np.where(share_known > 0.5 / window, share_known, np.nan)
