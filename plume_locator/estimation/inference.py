"""Which estimator answers. The learnt one, but a fitted plume is better for a flyer in an open room."""

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.site import Site
from plume_locator.estimation.detection import gas_is_certain, gas_is_suspected
from plume_locator.estimation.evidence import gather_evidence
from plume_locator.estimation.leaks import learnt_posterior
from plume_locator.estimation.models import fit_draught, fixed_rng
from plume_locator.estimation.network import shipped_weights
from plume_locator.estimation.plume_leaks import plume_posterior
from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.estimation.signal import Signal

# What the network was trained for, with a margin.
HEIGHTS_M, FLYING_CEILING_M = (-0.1, 2.5), 3.2
FASTEST_M_S, LONGEST_STEP_S = 1.0, 1.5
OPEN_SITE_SIZES_M = (4.0, 60.0)
FLYING_M = 0.1  # a sensor whose height varies by more
# The plume answers while the network puts this much within its radius, or this near.
AGREEING_SHARE, AGREEING_M = 0.45, 0.5
CONFIRMING_SHARE = 0.65  # for an answer to report: a plume can be sure of a place downwind
# The trails have a say only once these shares of the network's hypotheses, and of theirs, lie this near.
SETTLED_SHARE, TRAILS_SHARE, SETTLED_M = 0.8, 0.25, 1.0
TRAIL_WEIGHT, LEAST_TRAIL_ODDS = 0.5, 0.3  # both rest on the same readings, and the trails may be wrong


def infer(signals: list[Signal], site: Site, thorough: bool, find_all: bool = False) -> Posterior:
    """`thorough` is for an answer to report, rather than one to plan by."""
    # Until there is gas, the plume model knows best where a plume could hide.
    is_smelt = gas_is_certain(signals) if site.scale > 1 else gas_is_suspected(signals)
    if not is_trained_for(signals, site) or (site.is_open and not is_smelt):
        return plume_posterior(signals, site, thorough)
    moving = [signal for signal in signals if signal.kind == "moving"]
    learnt = learnt_posterior(moving, site, shipped_weights(), 4 if thorough else 2, thorough or find_all)
    if site.is_hall and not (learnt.others or site.area.polygon):
        return _along_trails(learnt)
    flies = any(np.ptp(signal.position_m[:, 2]) > FLYING_M for signal in moving)
    if learnt.others or not (site.is_open and site.scale <= 1 and flies):
        return learnt
    # Where a draught leaves doubt the network answers, so no time goes on other kinds of air.
    fit = fit_draught(gather_evidence(signals, site.scale, timed=True), site, thorough)
    plume = PlumePosterior(signals, site, thorough, fit)
    plume.another = learnt.another
    near_m = max(plume.estimate(settled=False).radius95, AGREEING_M)
    agreeing = _share_near(learnt.sources_m, plume, near_m)
    return plume if agreeing >= (CONFIRMING_SHARE if thorough else AGREEING_SHARE) else learnt


def _along_trails(learnt: Posterior) -> Posterior:
    """Across a hall, the network leaves some doubt in far places from which no trail fits the readings."""
    if (
        _share_near(learnt.sources_m, learnt, SETTLED_M) < SETTLED_SHARE
        or _share_near(learnt.trails.sources_m, learnt, SETTLED_M) < TRAILS_SHARE
    ):
        return learnt
    odds = np.cumsum((LEAST_TRAIL_ODDS + learnt.trails.odds_at(learnt.sources_m)) ** TRAIL_WEIGHT)
    rng, count = fixed_rng(), len(odds)
    rows = np.searchsorted(odds, odds[-1] * (rng.permutation(count) + 0.5) / count)
    weighed = Posterior(learnt.signals, learnt.site, learnt.sources_m[rows])
    weighed.another, weighed.trails = learnt.another, learnt.trails
    return weighed


def _share_near(sources_m: NDArray, posterior: Posterior, near_m: float) -> float:
    return float(np.mean(np.linalg.norm(sources_m - posterior.position_m, axis=1) <= near_m))


def is_trained_for(signals: list[Signal], site: Site) -> bool:
    moving = [signal for signal in signals if signal.kind == "moving" and len(signal.excess) > 1]
    if not moving or any(signal.contrast > 0 and signal.kind == "fixed" for signal in signals):
        return False
    size_m = np.ptp(site.bounds, axis=0)
    if site.is_open and not OPEN_SITE_SIZES_M[0] <= size_m[:2].max() <= OPEN_SITE_SIZES_M[1]:
        return False
    for signal in moving:
        heights_m = signal.position_m[:, 2] - site.bounds[0, 2]
        speeds_m_s = np.linalg.norm(np.diff(signal.position_m, axis=0), axis=1) / signal.duration_s[1:]
        if (
            not HEIGHTS_M[0] <= np.median(heights_m) <= HEIGHTS_M[1]
            or (np.ptp(heights_m) > 0.5 and size_m[2] > FLYING_CEILING_M)
            or np.median(speeds_m_s) > FASTEST_M_S
            or np.median(signal.duration_s) > LONGEST_STEP_S
        ):
            return False
    return True
