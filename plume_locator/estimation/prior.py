"""What is believed about the source before any reading is weighed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation import plume_model as model
from plume_locator.estimation.evidence import MAX_LEARNT_GAINS, Evidence
from swarm_fcm.compiled import compiled

OVERHANG_SHARE = 0.03  # of the site's size: how far the prior reaches past the bounds
HEADING_SPREAD_RAD = 0.25  # an anemometer may be turned, or stand in a different draught
LOWEST_OUTLET_M = 0.15  # a beaker or a humidifier has some height
ONE_HEIGHT_M = 0.3  # readings within this band cannot tell above from below
GAIN_SPREAD = 0.28

# Kinds of air, as (centre, spread) of the columns that differ from an ordinary room's (0, 1).
Air = dict[int, tuple[float, float]]
ROOM: Air = {}
SWIRL = {model.DIFFUSION: (3.3, 1.0)}  # averaged over every direction that the air took
DUCT = {model.DIFFUSION: (-1.8, 1.2), model.MEANDER: (-2.2, 1.3)}  # thin and straight, as in a wind tunnel
CLOUD = {model.DIFFUSION: (4.0, 1.0), model.CORE: (3.0, 2.5), model.REACH: (-3.3, 0.7)}  # round, in still air


class Prior(NamedTuple):
    box_m: NDArray[np.float64]  # (2, 3); the source is anywhere in here,
    overhang_m: NDArray[np.float64]  # (2, 3); or outside, ever less likely over these lengths
    centre: NDArray[np.float64]  # of the Gaussian of each further column of a hypothesis
    spread: NDArray[np.float64]  # infinite for a heading that is not measured


def prior_for(evidence: Evidence, size_m: NDArray, heights_m: NDArray, air: Air) -> Prior:
    """Lengths are at room scale, from the site's lower corner."""
    box_m = np.array([np.zeros(3), size_m])
    overhang_m = np.full((2, 3), OVERHANG_SHARE * size_m[:2].max())
    # Sources stand on the floor or on furniture: seldom near the ceiling, or far above where gas was sought.
    sounded = evidence.gas_suspected and np.ptp(heights_m) > ONE_HEIGHT_M
    likely_top_m = heights_m.max() + 0.1 if sounded else math.inf
    box_m[1, 2] = np.clip(likely_top_m, 0.4 * size_m[2], 0.7 * size_m[2])
    box_m[0, 2] = min(LOWEST_OUTLET_M, 0.1 * size_m[2])
    overhang_m[:, 2] = box_m[0, 2] / 3, 0.15 * (size_m[2] - box_m[1, 2])

    log_gains = _likely_log_gains(evidence)
    centre = np.r_[np.zeros(model.GAINS), log_gains]
    spread = np.r_[np.ones(model.GAINS), np.hypot(GAIN_SPREAD, log_gains)]
    spread[model.HEADING] = math.inf if evidence.wind_m_s is None else HEADING_SPREAD_RAD
    for column, centre_and_spread in air.items():
        centre[column], spread[column] = centre_and_spread
    return Prior(box_m, overhang_m, centre, spread)


def usual_air(evidence: Evidence) -> Air:
    """For readings that were taken in this way."""
    kinds = {signal.kind for signal in evidence.signals}
    if kinds == {"survey"}:
        return DUCT
    return SWIRL if kinds == {"fixed"} and evidence.wind_m_s is None else ROOM


def _likely_log_gains(evidence: Evidence) -> NDArray[np.float64]:
    """Of each sensor after the first, if they are few enough to learn."""
    if len(evidence.signals) > MAX_LEARNT_GAINS:
        return np.zeros(0)
    background = np.array([signal.background for signal in evidence.signals])
    if np.any(background <= [3 * signal.noise for signal in evidence.signals]):
        return np.zeros(len(background) - 1)
    # An uncalibrated sensor scales its background as it scales the gas, and an offset scales neither.
    # Half the ratio, with as much again in spread, allows for both.
    return np.log(background[1:] / background[0]) / 2


def draw(prior: Prior, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    hypotheses = prior.centre + prior.spread * rng.standard_normal((count, len(prior.centre)))
    if math.isinf(prior.spread[model.HEADING]):
        hypotheses[:, model.HEADING] = rng.uniform(-math.pi, math.pi, count)
    (low_m, high_m), (below_m, above_m) = prior.box_m, prior.overhang_m
    drawn_m = rng.uniform(low_m - below_m, high_m + above_m, (count, 3))
    tail = rng.exponential(size=(count, 3))
    drawn_m = np.where(drawn_m < low_m, low_m - below_m * tail, drawn_m)
    hypotheses[:, : model.HEADING] = np.where(drawn_m > high_m, high_m + above_m * tail, drawn_m)
    return hypotheses


@compiled
def wrap(angle_rad: float) -> float:
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@compiled
def prior_misfits(hypotheses: NDArray, prior: Prior) -> NDArray:
    """Minus the log density of each row, up to a constant."""
    box_m, overhang_m, centre, spread = prior
    totals = np.empty(len(hypotheses))
    for row in range(len(hypotheses)):
        total = 0.5 * (wrap(hypotheses[row, model.HEADING]) / spread[model.HEADING]) ** 2
        for axis in range(3):
            total += max(box_m[0, axis] - hypotheses[row, axis], 0.0) / overhang_m[0, axis]
            total += max(hypotheses[row, axis] - box_m[1, axis], 0.0) / overhang_m[1, axis]
        for column in range(model.STRENGTH, len(centre)):
            total += 0.5 * ((hypotheses[row, column] - centre[column]) / spread[column]) ** 2
        totals[row] = total
    return totals
