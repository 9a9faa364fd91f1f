"""How many leaks there are. The network is told of those that are known, and asked for one more."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from plume_locator.core.site import Site
from plume_locator.estimation.gas_map import GasMap
from plume_locator.estimation.learnt import sample_leak
from plume_locator.estimation.network import Weights
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.signal import Signal

MOST_LEAKS = 6
SURE_CHANCE = 0.9
# A leak has a place when this much lies this near. Two that are equally clear share the posterior.
PLACED_SHARE, PLACED_M = 0.4, 0.8
APART_M = 1.2  # nearer leaks cannot be told from one
SPLIT_SHARE, SPLIT_M = 0.04, 2.0
FURTHER_VIEWS = 2  # keeps a step quick
COMPARED = 128  # hypotheses


def learnt_posterior(
    signals: list[Signal], site: Site, weights: Weights, views: int, find_all: bool = True
) -> Posterior:
    """Of the best known leak. Without `find_all`, it has `others` only where they would blur it."""
    gas_map = GasMap(signals, site)

    def beside(known: list[Posterior]) -> Posterior:
        known_m = np.reshape([_peak(leak)[0] for leak in known], (-1, 3))
        sources_m, chance = sample_leak(
            gas_map, weights, min(views, FURTHER_VIEWS) if known else views, known_m
        )
        posterior = Posterior(signals, site, sources_m)
        posterior.chance, posterior.rivals_m = chance, list(known_m)
        return posterior

    leaks = [beside([])]
    peak_m, share = _peak(leaks[0])
    is_split = np.mean(np.linalg.norm(leaks[0].sources_m - peak_m, axis=1) > SPLIT_M) > SPLIT_SHARE
    if not (leaks[0].gas_seen and share >= PLACED_SHARE and (find_all or is_split)):
        return leaks[0]
    while _is_further(another := beside(leaks), leaks) and len(leaks) < MOST_LEAKS:
        # The earlier ones were placed without knowing of it, and may have been the same gas.
        again = [beside([*leaks[:n], *leaks[n + 1 :], another]) for n in range(len(leaks))]
        if not all(_is_further(leak, [another, *again[:n]]) for n, leak in enumerate(again)):
            break
        leaks = [*again, another]
    first, *others = sorted(leaks, key=lambda leak: (not site.area.contains(leak.position_m), leak.spread_m))
    first.others, first.another = tuple(others), another
    return first


def _is_further(leak: Posterior, known: list[Posterior]) -> bool:
    peak_m, share = _peak(leak)
    is_apart = all(math.dist(peak_m[:2], _peak(other)[0][:2]) > APART_M for other in known)
    return leak.chance >= SURE_CHANCE and share >= PLACED_SHARE and is_apart


def _peak(leak: Posterior) -> tuple[NDArray[np.float64], float]:
    """The likeliest place, and the share of the hypotheses that lie near it."""
    sources_m = leak.sources_m[:COMPARED]
    near = cdist(sources_m[:, :2], sources_m[:, :2]) < PLACED_M
    crowd = near[np.argmax(near.sum(axis=1))]
    return np.median(sources_m[crowd], axis=0), float(crowd.mean())
