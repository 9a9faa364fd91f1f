"""From a posterior to all that is told about a source."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate, as_point
from plume_locator.core.site import Site
from plume_locator.core.source import Candidate, Source
from plume_locator.estimation.candidates import candidate_probabilities
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.rates import Rate, leak_rate


class Facts(NamedTuple):
    """What the user knows beside the readings."""

    gas: str = ""
    unit: str = "relative"  # as `Recording.gas_unit`
    candidates: Sequence[Candidate] = ()

    @property
    def keywords(self) -> dict[str, Any]:
        """As `Search` takes them."""
        return {"gas": self.gas, "gas_unit": self.unit, "candidates": self.candidates}


NO_FACTS = Facts()
GAS_UNITS = ("ppm", "ppb", "relative", "uncalibrated", "raw", "")


def unplaced_source(met_m: NDArray, site: Site) -> Source:
    """For gas that is too brief or too even for the estimator: it was met here, and may be from anywhere."""
    radius_m = float(np.linalg.norm(np.abs(site.bounds - met_m).max(axis=0)))
    return Source(as_point(met_m), radius_m, no_rate="the gas is too brief or too even to show a plume")


def describe_source(posterior: Posterior, estimate: Estimate, facts: Facts, settled: bool = True) -> Source:
    """A rate may need a fit of its own, so a search gets it only at the end."""
    waits = facts.gas and not settled
    rate = (
        Rate(None, None, "the search is still on")
        if waits
        else leak_rate(posterior, estimate, facts.gas, facts.unit)
    )
    probabilities = candidate_probabilities(posterior, estimate, facts.candidates)
    return Source(estimate.position, estimate.radius95, *rate, probabilities)
