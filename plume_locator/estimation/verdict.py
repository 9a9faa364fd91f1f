"""The one place that decides between `found`, `no_gas` and `uncertain`. docs/verdicts.md gives the rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from plume_locator.core.estimate import RADIUS95_PER_SIGMA, Estimate
from plume_locator.core.health import SensorHealth
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.coverage import coverage_by
from plume_locator.estimation.detection import Sensed
from plume_locator.estimation.drift import drift_radius_m
from plume_locator.estimation.encounters import BUILD_UP_FACTOR, EVEN, FAINT, ONCE, doubt_about, strongest
from plume_locator.estimation.health import health_notes, sensor_health
from plume_locator.estimation.lag import LONGEST_LAGGED_STEP_S
from plume_locator.estimation.signal import Signal

COVERED_SHARE = 0.97
USED_SHARE = 0.8  # of each sensor's readings
WORKING_SHARE = 0.75  # of fixed sensors
# Too little to report as gas, but clean air does not rise this sharply, or this far over its background.
TRACE_SIGMAS, TRACE_FACTOR = 6.5, 1.37
# Fainter still: its few steepest rises outdo its steepest falls by a factor, and a share of its level.
LOPSIDED_FACTOR, LOPSIDED_SHARE, LOPSIDED_TIMES = 1.2, 0.05, 4
LOPSIDED_WINDOW_S, LOPSIDED_SMOOTHING_S = 5.0, 2.0
BUILD_UP_SIGMAS = 40.0  # for readings whose background has been subtracted


def about_source(
    estimate: Estimate,
    signals: list[Signal],
    site: Site,
    scale: float,
    most_m: float,
    others_m: Sequence[NDArray],
) -> Estimate:
    """`found` or `uncertain`. This is quick enough to ask at every planning step."""
    position_m = np.array(estimate.position)
    if estimate.gas_seen and not site.area.contains(position_m):
        return replace(estimate, status="uncertain", notes=("the gas seems to come from outside the area",))
    if not (estimate.gas_seen and site.contains(position_m) and estimate.radius95 <= most_m * scale):
        return replace(estimate, status="uncertain")
    if doubt := doubt_about(position_m, signals, scale, others_m):
        return replace(estimate, status="uncertain", notes=(doubt,))
    return replace(estimate, status="found")


def anywhere(site: Site, settled: bool) -> Estimate:
    """For use while nothing has been smelt."""
    low_m, high_m = site.bounds
    radius_m = float(np.linalg.norm(high_m - low_m)) / 2
    estimate = Estimate.round((low_m + high_m) / 2, radius_m, "uncertain" if settled else "searching")
    return replace(estimate, gas_seen=False)


def conclude(
    estimate: Estimate, readings: Readings, sensed: Sensed, site: Site, drift_share: float
) -> Estimate:
    """Adds the sensors' health and what the radius must allow for. Only this says `no_gas`."""
    health = sensor_health(sensed)
    estimate = replace(estimate, sensors=health, drift_share=drift_share)
    if estimate.gas_seen:
        estimate = widened(estimate, sensed.signals, health, drift_share)
    if estimate.status == "searching":
        return replace(estimate, notes=tuple(health_notes(health, sensed, readings)))
    if not estimate.gas_seen:
        doubt = _doubt_about_clean_air(sensed, health, site)
        estimate = replace(
            estimate, status="uncertain" if doubt else "no_gas", notes=(doubt,) if doubt else ()
        )
    return replace(estimate, notes=(*estimate.notes, *health_notes(health, sensed, readings)))


def widened(
    estimate: Estimate, signals: list[Signal], health: tuple[SensorHealth, ...], drift_share: float
) -> Estimate:
    across_m = drift_radius_m(np.array(estimate.position), signals, drift_share)
    up_m = _unheard_height_m(signals, health)
    added = np.diag(np.square([across_m, across_m, up_m])) / RADIUS95_PER_SIGMA**2
    radius_m = math.hypot(estimate.radius95, across_m, up_m)
    return replace(estimate, radius95=radius_m, covariance=estimate.covariance + added)


def _unheard_height_m(signals: list[Signal], health: tuple[SensorHealth, ...]) -> float:
    """A deaf sensor's clean air pushes the estimate away from its height."""
    if all(each.state != "deaf" for each in health):
        return 0.0
    return float(np.ptp([np.median(s.position_m[:, 2]) for s in signals if len(s.excess)]))


def _doubt_about_clean_air(sensed: Sensed, health: tuple[SensorHealth, ...], site: Site) -> str | None:
    signals = [signal for signal in sensed.signals if len(signal.excess)]
    failed = [each for each in health if not each.is_working]
    is_array = len(health) > 1 and all(signal.kind == "fixed" for signal in signals)
    # Gas can pin a sensor, but not silence it.
    spared = is_array and all(each.state in ("dead", "silent") for each in failed)
    if not signals or len(failed) > (1 - WORKING_SHARE) * len(health) * spared:
        return "no gas was smelt, but not every sensor was working"
    if any(each.used_share < USED_SHARE for each in health if each.is_working):
        return "no gas was smelt, but too many readings were bad"
    if sensed.whiffs_s:
        return ONCE
    if _has_trace([signal for signal in signals if signal.kind == "moving"]):
        return FAINT
    for signal in signals:
        if doubt := _doubt_about_level(signal):
            return doubt
    if any(len(sensed.bad_rows[s.health.channel]) for s in signals if _stands_alone(s)):
        return "a lone high reading may have been a fault or a thin plume; measure there again"
    reached, counts = coverage_by(signals, site)
    share = reached[counts].mean()
    if share < COVERED_SHARE:
        what = "area" if site.area.polygon else "site"
        return f"the sensors came near only {100 * share:.0f} % of the {what}; search longer, or in parts"
    return None


def _has_trace(signals: list[Signal]) -> bool:
    swells = [
        np.quantile(s.level / (s.background + s.pool), 0.97) for s in signals if s.background > 10 * s.noise
    ]
    is_swollen = bool(swells and np.mean(swells) > TRACE_FACTOR)
    return is_swollen or any(s.contrast > TRACE_SIGMAS or _is_lopsided(s) for s in signals)


def _is_lopsided(signal: Signal) -> bool:
    """Gas comes faster than a sensor recovers. Noise, drift and supply dips fall as fast as they rise."""
    assert signal.t_s is not None
    step_s = float(np.median(signal.duration_s))
    stride = max(round(LOPSIDED_WINDOW_S / step_s), 1)
    if len(signal.level) <= stride:
        return False
    level = uniform_filter1d(signal.level, max(round(LOPSIDED_SMOOTHING_S / step_s), 1))
    t_s, changes = signal.t_s[stride:], level[stride:] - level[:-stride]
    rise, fall = (np.median(strongest(t_s, side.clip(min=0), LOPSIDED_TIMES)) for side in (changes, -changes))
    return bool(
        rise > LOPSIDED_FACTOR * fall and rise - fall > max(LOPSIDED_SHARE * np.median(level), signal.noise)
    )


def _doubt_about_level(signal: Signal) -> str | None:
    if signal.kind == "moving" and np.ptp(signal.level) <= 1e-9 * abs(signal.background):
        return f"sensor {signal.health.label} never changed, so it may be stuck; search longer"
    if signal.saturated.mean() > 0.5 and np.ptp(signal.level) > 10 * signal.noise:
        return f"sensor {signal.health.label} was saturated most of the time, which may hide gas"
    if signal.pool.max() < max((BUILD_UP_FACTOR - 1) * signal.background, BUILD_UP_SIGMAS * signal.noise):
        return None
    if np.argmax(signal.pool) > np.argmin(signal.pool):
        return EVEN
    return "the readings fell throughout, as when gas clears or a heater warms up; wait, and search again"


def _stands_alone(signal: Signal) -> bool:
    """Its readings are too far apart for a glitch to be told from gas by its shape."""
    return signal.kind == "survey" or bool(np.median(signal.duration_s) > LONGEST_LAGGED_STEP_S)
