"""What the report says in words and figures."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from plume_locator.core.estimate import Estimate
from plume_locator.core.source import UNNAMED_GAS, Source, percent, place
from plume_locator.recording.recording import counted
from plume_locator.recording.result import Result, Watch

_HEADLINES = {
    "found": "Source found",
    "uncertain": "Gas, but no firm source",
    "no_gas": "No gas found",
    "searching": "Search not finished",
}


class Summary(NamedTuple):
    status: str
    headline: str
    sentence: str
    figures: dict[str, str]
    notes: Sequence[str] = ()


def summarise(result: Result) -> Summary:
    outcome, figures = result.outcome, _figures(result)
    if isinstance(outcome, Watch):
        return _summarise_watch(outcome, figures)
    headline = _HEADLINES[outcome.status]
    if outcome.status == "uncertain" and not result.gas_seen:
        headline = "A leak is not ruled out"
    elif outcome.status == "found" and len(result.sources) > 1:
        headline = f"{len(result.sources)} sources found"
    return Summary(outcome.status, headline, describe(outcome), figures, outcome.notes)


def describe(estimate: Estimate) -> str:
    """What was found and how sure it is, in plain words."""
    if estimate.status == "no_gas":
        return "Nothing stood out from the sensors' background. That does not prove that there is no gas."
    if not estimate.gas_seen:
        return "No source was smelt, but the readings are not enough to call the air clean."
    if not estimate.sources:
        return "The readings give no estimate of the source."
    spot = "x = {:.2f}, y = {:.2f}, z = {:.2f} m".format(*estimate.position)
    radius = f"{estimate.radius95:.2f} m"
    if estimate.status == "found":
        which = "first source" if len(estimate.sources) > 1 else "source"
        at = f" It is most likely at {name}." if (name := estimate.sources[0].likeliest) else ""
        return f"With 95 % probability, the {which} is within {radius} of {spot}.{at}"
    if estimate.status == "uncertain":
        return f"The readings do not pin the source down. The best guess, {spot}, may well be {radius} off."
    return f"The search ended before it had settled. Its guess by then was {spot}, give or take {radius}."


def source_noun(result: Result) -> str:
    if isinstance(result.outcome, Watch):
        return "Event"
    return "Source" if result.outcome.status == "found" else "Best guess"


def _summarise_watch(watch: Watch, figures: dict[str, str]) -> Summary:
    if not watch.events:
        sentence = "No sensor kept meeting gas. That does not prove that there was no leak."
        return Summary("no_gas", "No leak events", sentence, figures)
    last = watch.events[-1]
    ending = "was still going on at the end" if last.ongoing else f"ended at {clock(last.last_gas_s)}"
    sentence = f"Event {last.number} {ending}. Times count from the first reading."
    return Summary("uncertain", counted(len(watch.events), "leak event"), sentence, figures)


def _figures(result: Result) -> dict[str, str]:
    figures, readings, sources = {}, result.readings, result.sources
    if len(sources) == 1:
        figures["95 % radius"] = f"{sources[0].radius95:.2f} m"
    if sources and len(result.truths_m):
        errors_m = [min(math.dist(s.position, truth_m) for s in sources) for truth_m in result.truths_m]
        figures[f"From the true source{'s' * (len(errors_m) > 1)}"] = ", ".join(
            f"{m:.2f} m" for m in errors_m
        )
    if isinstance(result.outcome, Estimate):
        if result.outcome.cleared_share is not None:
            figures["Area cleared" if result.area.polygon else "Site cleared"] = percent(
                result.outcome.cleared_share
            )
        if result.gas_seen:
            figures["Unexplained gas"] = "yes" if result.outcome.unexplained_gas else "none"
    if readings.t_s is not None and len(readings):
        minutes, seconds = divmod(round(np.ptp(readings.t_s)), 60)
        long = f"{minutes // 60} h {minutes % 60} min"
        figures["Duration"] = long if minutes >= 60 else f"{minutes} min {seconds} s"
    if result.steps:
        figures["Waypoints"] = f"{sum(step.waypoint is not None for step in result.steps):,}"
    figures[f"Readings, {counted(len(result.sensors), 'sensor')}"] = f"{len(readings):,}"
    return figures


def amount(value: float) -> str:
    """To two significant digits."""
    return f"{float(f'{value:.2g}'):,.10g}"


def clock(t_s: float) -> str:
    minutes, seconds = divmod(round(t_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def rate(source: Source) -> str:
    """Empty if none was asked for."""
    if source.rate_g_h is None:
        return "" if not source.no_rate or UNNAMED_GAS in source.no_rate else f"No rate, as {source.no_rate}"
    interval = ", 95 % within {} to {}".format(*map(amount, source.rate95_g_h)) if source.rate95_g_h else ""
    return f"{amount(source.rate_g_h)} g/h{interval}"


FILTERS: dict[str, Callable] = {"amount": amount, "clock": clock, "place": place, "rate": rate}
