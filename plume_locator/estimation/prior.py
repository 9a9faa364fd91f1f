"""What is believed about a source before any reading is weighed.

A hypothesis is a row: the source's x, y and z, and then whatever else its model needs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.evidence import Evidence
from swarm_fcm.compiled import compiled

OVERHANG_SHARE = 0.03  # of the site's size: how far the prior reaches past the bounds
LOWEST_OUTLET_M = 0.15  # a beaker or a humidifier has some height
ONE_HEIGHT_M = 0.3  # readings within this band cannot tell above from below


class Prior(NamedTuple):
    box_m: NDArray[np.float64]  # (2, 3); the source is anywhere in here,
    overhang_m: NDArray[np.float64]  # (2, 3); or outside, ever less likely over these lengths
    centre: NDArray[np.float64]  # of the Gaussian of each further column of a hypothesis
    spread: NDArray[np.float64]  # infinite for an angle that is not measured
    is_angle: NDArray[np.bool_]
    places: NDArray[np.int64]  # the column of each source's x; a further one's x, y and z have no Gaussian


def likely_places(evidence: Evidence, size_m: NDArray, heights_m: NDArray) -> tuple[NDArray, NDArray]:
    """A prior's box and overhang, at room scale, from the site's lower corner."""
    box_m = np.array([np.zeros(3), size_m])
    overhang_m = np.full((2, 3), OVERHANG_SHARE * size_m[:2].max())
    # Sources stand on the floor or on furniture: seldom near the ceiling, or far above where gas was sought.
    sounded = evidence.gas_suspected and np.ptp(heights_m) > ONE_HEIGHT_M
    likely_top_m = heights_m.max() + 0.1 if sounded else math.inf
    box_m[1, 2] = np.clip(likely_top_m, 0.4 * size_m[2], 0.7 * size_m[2])
    box_m[0, 2] = min(LOWEST_OUTLET_M, 0.1 * size_m[2])
    overhang_m[:, 2] = box_m[0, 2] / 3, 0.15 * (size_m[2] - box_m[1, 2])
    return box_m, overhang_m


def draw(prior: Prior, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    hypotheses = prior.centre + prior.spread * rng.standard_normal((count, len(prior.centre)))
    for column in np.flatnonzero(np.isinf(prior.spread)):
        hypotheses[:, column] = rng.uniform(-math.pi, math.pi, count)
    (low_m, high_m), (below_m, above_m) = prior.box_m, prior.overhang_m
    for place in prior.places:
        drawn_m = rng.uniform(low_m - below_m, high_m + above_m, (count, 3))
        tail = rng.exponential(size=(count, 3))
        drawn_m = np.where(drawn_m < low_m, low_m - below_m * tail, drawn_m)
        hypotheses[:, place : place + 3] = np.where(drawn_m > high_m, high_m + above_m * tail, drawn_m)
    return hypotheses


@compiled
def wrap(angle_rad: float) -> float:
    return angle_rad - math.tau * math.floor(angle_rad / math.tau + 0.5)


@compiled
def prior_misfits(hypotheses: NDArray, prior: Prior) -> NDArray:
    """Minus the log density of each row, up to a constant."""
    box_m, overhang_m, centre, spread, is_angle, places = prior
    totals = np.empty(len(hypotheses))
    for row in range(len(hypotheses)):
        total = 0.0
        for place in places:
            for axis in range(3):
                total += max(box_m[0, axis] - hypotheses[row, place + axis], 0.0) / overhang_m[0, axis]
                total += max(hypotheses[row, place + axis] - box_m[1, axis], 0.0) / overhang_m[1, axis]
        for column in range(3, len(centre)):
            offset = hypotheses[row, column] - centre[column]
            total += 0.5 * ((wrap(offset) if is_angle[column] else offset) / spread[column]) ** 2
        totals[row] = total
    return totals
