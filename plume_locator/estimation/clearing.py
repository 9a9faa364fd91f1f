"""Which leaks are known, and where another may still be."""

from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from plume_locator.core.site import Site
from plume_locator.estimation.coverage import coverage_by
from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.estimation.signal import Signal

LISTED_M = 1.0  # at room scale
BLUR_M = 0.4
UNREACHED_SAMPLES = 256


def is_listed(leak: Posterior) -> bool:
    near = np.linalg.norm(leak.sources_m - leak.position_m, axis=1) < LISTED_M * leak.scale
    return bool(leak.chance * near.mean() >= leak.listed_share)


def cleared_share(signals: list[Signal], site: Site, posterior: Posterior | None) -> float:
    """Of the floor. A place that is half as likely to hold such a leak as before the search counts half."""
    reached, counts = coverage_by(signals, site)
    if posterior is None or (posterior.another is None and isinstance(posterior, PlumePosterior)):
        return float(reached[counts].mean())
    floor = site.floor
    site_floor = coverage_by(signals, site, whole_site=True)[1] if site.area.polygon else counts
    # The network gave one more leak even odds. Until it has placed the first, that is the one to look for.
    open_leaks = [*filterfalse(is_listed, posterior.others), posterior.another or posterior]
    left = np.zeros(counts.shape) if posterior.another else 1.0 * ~reached
    for leak in open_leaks:
        odds = leak.chance / max(1 - leak.chance, 1e-6) if posterior.another else 1.0
        held = np.bincount(floor.nearest(leak.sources_m), minlength=counts.size).reshape(counts.shape)
        held = gaussian_filter(held.astype(np.float32), BLUR_M * site.scale / floor.cell_m, truncate=2.5)
        left += odds * held / (held[site_floor].mean() + 1e-12)
    return float(1 - left[counts].clip(max=1).mean())


def hidden_leak(posterior: Posterior) -> Posterior:
    """One more than is known. Where the network cannot tell, it lies wherever no sensor has come near."""
    if posterior.another:
        return posterior.another
    site, rng = posterior.site, np.random.default_rng(0)
    reached, counts = coverage_by(posterior.signals, site)
    unreached = np.flatnonzero(counts & ~reached)
    places_m: NDArray = site.floor.place_m(rng.choice(unreached if len(unreached) else 1, UNREACHED_SAMPLES))
    hidden = Posterior(
        posterior.signals,
        site,
        np.column_stack([places_m, np.resize(posterior.sources_m[:, 2], len(places_m))]),
    )
    hidden.chance = len(unreached) / counts.sum()
    return hidden
