"""From a posterior to the whole result: its verdict, every leak, and what is left open."""

from dataclasses import replace
from typing import NamedTuple

from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation import verdict
from plume_locator.estimation.clearing import cleared_share, is_listed
from plume_locator.estimation.detection import Sensed
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.sources import Facts, describe_source

UNEXPLAINED_CHANCE = 0.8
UNEXPLAINED = "some gas seems to come from a further leak; search on with find_all, or measure in more places"


class Case(NamedTuple):
    """All that an answer rests on, but for the posterior."""

    readings: Readings
    sensed: Sensed
    site: Site  # that was to be searched
    drift_share: float
    facts: Facts


def answer(case: Case, posterior: Posterior | None, settled: bool, first: Estimate | None = None) -> Estimate:
    """The status is "searching" unless `settled`. `first` takes the place of the posterior's own estimate."""
    readings, sensed, site, drift_share, facts = case
    posterior = posterior if posterior and posterior.gas_seen else None
    first = first or (posterior.estimate(settled) if posterior else verdict.anywhere(site, settled))
    estimate = verdict.conclude(first, readings, sensed, site, drift_share)
    if settled:
        working = [s for s in sensed.signals if len(s.excess) and s.health.is_working]
        estimate = replace(
            estimate, cleared_share=cleared_share(working, site, posterior) if working else 0.0
        )
    if posterior is None:
        return estimate
    sources = [describe_source(posterior, estimate, facts, settled)]
    for leak in filter(is_listed, posterior.others):
        own = verdict.widened(leak.estimate(settled=False), sensed.signals, estimate.sensors, drift_share)
        sources.append(describe_source(leak, own, facts, settled))
    another = posterior.another
    unexplained = len(sources) <= len(posterior.others) or bool(
        another and another.chance > UNEXPLAINED_CHANCE
    )
    notes = (*estimate.notes, *[UNEXPLAINED] * (settled and unexplained))
    return replace(estimate, described=tuple(sources), unexplained_gas=unexplained, notes=notes)
