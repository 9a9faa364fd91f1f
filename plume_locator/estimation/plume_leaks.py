"""How many leaks the fitted plume shows. One more counts only if it explains the readings much better."""

import itertools

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.site import Site
from plume_locator.estimation import plume_kernels as kernels
from plume_locator.estimation.evidence import Evidence
from plume_locator.estimation.joint_plumes import JointPlumes
from plume_locator.estimation.models import MIN_FLOOR_SHARE, AirKind, PlumeModel, fixed_rng
from plume_locator.estimation.monte_carlo import sample_posterior
from plume_locator.estimation.posterior import PlumePosterior
from plume_locator.estimation.signal import Signal

MOST_LEAKS = 4
JOINT_EFFORT = (384, 32)  # particles and sweeps: several thin plumes are easy to miss
# From ducted to swirling: one plume that stands in for several misjudges the air.
ANY_AIR = AirKind({kernels.DIFFUSION: (-0.5, 1.8), kernels.MEANDER: (-0.8, 1.5)}, 1.0, holds_course=True)
# A further leak must lower the misfit by this much. The poorer the fit, the more any extra plume mends.
LEAST_GAIN_NATS, LEAST_GAIN_SHARE = 4.0, 0.1
SURE_GAINS, DOUBTFUL_CHANCE = 1.4, 0.5  # short of this many times that, it is only unexplained gas
APART_M, APART_SHARE = 1.5, 0.9  # at room scale, in this share of the hypotheses; or one leak's rate varied
OWN_SHARE, CLEAR_FLOORS = 0.75, 3.0  # a cell bears witness to a leak that gives this much of its clear gas
FEWEST_CELLS, FEWEST_PLACES = 3, 2


def plume_posterior(signals: list[Signal], site: Site, thorough: bool) -> PlumePosterior:
    """Of the leak that gives most gas, with its `others`."""
    leaks = [PlumePosterior(signals, site, thorough)]
    # Gas that walls have turned, or that a passing sensor meets in puffs, looks like further leaks.
    if not (thorough and leaks[0].gas_seen and site.is_open) or any(s.kind == "moving" for s in signals):
        return leaks[0]
    while len(leaks) < MOST_LEAKS and (more := _with_one_more(leaks)):
        leaks = more
    first, *others = leaks
    first.others = tuple(others)
    return first


def _with_one_more(known: list[PlumePosterior]) -> list[PlumePosterior] | None:
    """All fitted anew, the surest first, if the readings ask for it."""
    signals, site, evidence = known[0].signals, known[0].site, known[0].evidence
    misfit = float(np.median(known[0].particles.misfit))
    least_gain = LEAST_GAIN_NATS + LEAST_GAIN_SHARE * misfit
    if misfit < SURE_GAINS * least_gain:
        return None
    plume = PlumeModel(evidence, site, ANY_AIR)
    plume.least_error_m = max(plume.least_error_m, known[0].model.least_error_m)
    joint = JointPlumes(plume, len(known) + 1)
    _, particles = sample_posterior(joint, *JOINT_EFFORT, fixed_rng())
    gains = (misfit - np.median(particles.misfit)) / least_gain
    if gains < 1:
        return None
    leaks = []
    for own, shares in sorted(joint.each_leak(particles), key=lambda one: -evidence.excess @ one[1]):
        leak = PlumePosterior(signals, site, thorough=True, fit=(plume, own))
        leak.own_shares = shares if _is_met_again(evidence, shares) else None
        leak.chance = DOUBTFUL_CHANCE if leak.own_shares is None else 1.0
        leaks.append(leak)
    if not all(itertools.starmap(_are_apart, itertools.combinations(leaks, 2))):
        return None
    if gains < SURE_GAINS:
        if any(leak.own_shares is None for leak in leaks):
            return None
        leaks[-1].chance = DOUBTFUL_CHANCE
    for leak in leaks:
        leak.rivals_m = [other.position_m for other in leaks if other is not leak]
    return sorted(leaks, key=lambda leak: -leak.chance)


def _is_met_again(evidence: Evidence, shares: NDArray) -> bool:
    floor = np.maximum(evidence.floor, MIN_FLOOR_SHARE * evidence.excess.max())
    own = (shares > OWN_SHARE) & (evidence.excess > CLEAR_FLOORS * floor)
    places = np.unique(evidence.sensor[own]).size if evidence.is_fixed else own.sum()
    return bool(own.sum() >= FEWEST_CELLS and places >= FEWEST_PLACES)


def _are_apart(one: PlumePosterior, other: PlumePosterior) -> bool:
    distances_m = np.linalg.norm((one.sources_m - other.sources_m)[:, :2], axis=1)
    return bool(np.mean(distances_m > APART_M * one.scale) >= APART_SHARE)
