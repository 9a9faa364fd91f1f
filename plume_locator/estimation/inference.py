"""Which estimator answers. The learnt one, but a fitted plume is better for a flyer in an open room."""

import numpy as np

from plume_locator.core.site import Site
from plume_locator.estimation.detection import gas_is_certain, gas_is_suspected
from plume_locator.estimation.evidence import gather_evidence
from plume_locator.estimation.leaks import learnt_posterior
from plume_locator.estimation.models import fit_draught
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


def infer(signals: list[Signal], site: Site, thorough: bool, find_all: bool = False) -> Posterior:
    """`thorough` is for an answer to report, rather than one to plan by."""
    # Until there is gas, the plume model knows best where a plume could hide.
    is_smelt = gas_is_certain(signals) if site.scale > 1 else gas_is_suspected(signals)
    if not is_trained_for(signals, site) or (site.is_open and not is_smelt):
        return plume_posterior(signals, site, thorough)
    moving = [signal for signal in signals if signal.kind == "moving"]
    learnt = learnt_posterior(moving, site, shipped_weights(), 4 if thorough else 2, thorough or find_all)
    flies = any(np.ptp(signal.position_m[:, 2]) > FLYING_M for signal in moving)
    if learnt.others or not (site.is_open and site.scale <= 1 and flies):
        return learnt
    # Where a draught leaves doubt the network answers, so no time goes on other kinds of air.
    fit = fit_draught(gather_evidence(signals, site.scale, timed=True), site, thorough)
    plume = PlumePosterior(signals, site, thorough, fit)
    plume.another = learnt.another
    near_m = max(plume.estimate(settled=False).radius95, AGREEING_M)
    agreeing = np.mean(np.linalg.norm(learnt.sources_m - plume.position_m, axis=1) <= near_m)
    return plume if agreeing >= (CONFIRMING_SHARE if thorough else AGREEING_SHARE) else learnt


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
