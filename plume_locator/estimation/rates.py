"""How much gas a source gives off: what the wind carries through a cut across the fitted plume."""

import math
from typing import NamedTuple

import numpy as np

from plume_locator.core.estimate import Estimate
from plume_locator.core.source import UNNAMED_GAS
from plume_locator.estimation.evidence import CALM_VEERING_RAD2
from plume_locator.estimation.gases import gas_named
from plume_locator.estimation.posterior import PlumePosterior, Posterior

MOLES_PER_M3 = 41.6  # of air at 20 °C and sea level
PPM_PER_UNIT = {"ppm": 1.0, "ppb": 1e-3, "": 1.0}
CALMEST_M_S = 0.1
DOWNWIND_COSINE, LEAST_DOWNWIND_SHARE = 0.5, 0.55  # of the gas that was met
# Of the rate's logarithm. Sensors near the ground see little of a plume's height, and a moving one's lag
# hides how strong a burst was.
FIXED_MODEL_ERROR, MOVING_MODEL_ERROR = 0.4, 0.65
_UNIT_CURES = {
    "raw": "the readings are a sensor's raw signal, not ppm",
    "uncalibrated": "the sensors are not calibrated",
    "relative": "the readings are not known to be in ppm (if the sensors are calibrated so, set gas_unit)",
}


class Rate(NamedTuple):
    """As in `Source`."""

    g_h: float | None
    interval_g_h: tuple[float, float] | None
    missing: str


def leak_rate(posterior: Posterior, estimate: Estimate, gas: str, unit: str) -> Rate:
    """`unit` is as `Recording.gas_unit`."""
    if missing := _missing(posterior, gas, unit):
        return Rate(None, None, "; ".join(missing))
    if not isinstance(posterior, PlumePosterior):  # the learnt estimator knows no amounts
        posterior = PlumePosterior(posterior.signals, posterior.site, thorough=True)
    if not _is_plume(posterior) or math.dist(posterior.position_m, estimate.position) > estimate.radius95:
        return Rate(None, None, "the gas does not follow the wind in a straight plume")
    grams_per_m3 = 1e-6 * PPM_PER_UNIT[unit] * MOLES_PER_M3 * gas_named(gas).molar_mass_g
    logs = np.log(3600 * grams_per_m3 * posterior.model.flows_m3_s(posterior.particles))
    error = FIXED_MODEL_ERROR if posterior.evidence.is_fixed else MOVING_MODEL_ERROR
    rate_g_h, factor = math.exp(np.median(logs)), math.exp(1.96 * math.hypot(logs.std(), error))
    return Rate(rate_g_h, (rate_g_h / factor, rate_g_h * factor), "")


def _missing(posterior: Posterior, gas: str, unit: str) -> list[str]:
    missing = [] if gas else [UNNAMED_GAS]
    if posterior.own_shares is None if isinstance(posterior, PlumePosterior) else len(posterior.rivals_m):
        missing.append("the gas of several leaks is mixed")
    background = np.median([signal.background for signal in posterior.signals])
    if unit in _UNIT_CURES:
        missing.append(_UNIT_CURES[unit])
    elif gas and not unit and background > gas_named(gas).most_background_ppm:
        missing.append(f"clean air reads {background:.4g}, too much for ppm of {gas} (set gas_unit)")
    speeds_m_s = np.hypot(*np.concatenate([signal.wind_m_s for signal in posterior.signals]).T)
    known_m_s = speeds_m_s[np.isfinite(speeds_m_s)]
    if 2 * len(known_m_s) <= len(speeds_m_s):
        missing.append("the wind's speed is not known")
    elif np.median(known_m_s) < CALMEST_M_S:
        missing.append("the air is too still to carry a plume")
    return missing


def _is_plume(posterior: PlumePosterior) -> bool:
    """The best fit to gas that is everywhere, or that walls have turned, has a rate that means nothing."""
    evidence = posterior.evidence
    assert posterior.own_shares is not None
    if evidence.wind_m_s is None or not (posterior.site.is_open and posterior.model.follows_wind):
        return False
    offsets_m = (evidence.position_m - posterior.position_m)[:, :2]
    cosines = np.cos(np.arctan2(*offsets_m.T) - np.arctan2(*evidence.wind_m_s.T))
    gas = evidence.weight * evidence.excess * posterior.own_shares
    gas *= evidence.veering_rad2 < CALM_VEERING_RAD2 / 2
    return bool(gas @ (cosines > DOWNWIND_COSINE) > LEAST_DOWNWIND_SHARE * gas.sum())
