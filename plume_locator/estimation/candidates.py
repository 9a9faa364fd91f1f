"""How likely each of the places that the user suspects is to be the source."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate, as_point
from plume_locator.core.source import ELSEWHERE, Candidate
from plume_locator.estimation.posterior import Posterior

ELSEWHERE_PRIOR = 0.2  # the candidates share the rest equally
LEAST_BLUR_SHARE = 0.015  # of the site's size: a point stands for a thing of some size
MOST_SAMPLES = 2000
MOST_CANDIDATES = 1000  # for a search, which weighs them at every step


def checked_candidates(given: Iterable[Sequence]) -> tuple[Candidate, ...]:
    """Each is a name and a point, or a name and two opposite corners. Only z may be infinite."""
    found: dict[str, Candidate] = {}
    try:
        for name, *places_m in given:
            corners_m = np.sort(np.array(places_m, dtype=float).reshape(len(places_m), 3), axis=0)
            is_place = (
                np.isfinite(corners_m[:, :2]).all()
                and corners_m[0, 2] < np.inf
                and corners_m[-1, 2] > -np.inf
            )
            if not (isinstance(name, str) and name and len(corners_m) <= 2 and is_place):
                raise ValueError
            if name in found or name == ELSEWHERE:
                raise InputError(f"the name {name!r} is taken; give each candidate its own")
            if len(found) == MOST_CANDIDATES:
                raise InputError(f"a search takes up to {MOST_CANDIDATES} candidates; give fewer")
            found[name] = Candidate(name, as_point(corners_m[0]), as_point(corners_m[-1]))
    except InputError:
        raise
    except (TypeError, ValueError, IndexError, OverflowError):
        raise InputError(
            f"candidate {len(found) + 1} is not usable; give a name, and a point (x, y, z) or two corners"
        ) from None
    return tuple(found.values())


def candidate_probabilities(
    posterior: Posterior, estimate: Estimate, candidates: Sequence[Candidate]
) -> dict[str, float]:
    """Likeliest first. The prior is even over the site, so the posterior's density is the likelihood."""
    if not candidates:
        return {}
    samples_m = posterior.sources_m[:: len(posterior.sources_m) // MOST_SAMPLES + 1]
    size_m = np.ptp(posterior.site.bounds, axis=0)[:2]
    # Each sample is blurred by what the estimate allows for the model's error.
    model_m2 = np.trace(estimate.covariance) - np.mean(np.sum((samples_m - estimate.position) ** 2, axis=1))
    blur_m = math.sqrt(max(model_m2 / 3, (LEAST_BLUR_SHARE * size_m.max()) ** 2))
    weights = {ELSEWHERE: ELSEWHERE_PRIOR / size_m.prod()}
    for name, low_m, high_m in candidates:
        outside2 = np.sum((samples_m - samples_m.clip(low_m, high_m)) ** 2, axis=1) / blur_m**2
        nearness = np.mean((1 + outside2 / 6) ** -4)  # Student's t, so that one bad fit rules out nothing
        blurred_m2 = np.prod(np.subtract(high_m[:2], low_m[:2]) + math.sqrt(math.tau) * blur_m)
        weights[name] = (1 - ELSEWHERE_PRIOR) / len(candidates) * nearness / blurred_m2
    total = sum(weights.values())
    return {name: float(weight / total) for name, weight in sorted(weights.items(), key=lambda w: -w[1])}
