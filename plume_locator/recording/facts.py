"""Gathers what the user says about a leak with what the recording says."""

from plume_locator.estimation.settings import SourceSettings
from plume_locator.estimation.sources import Facts
from plume_locator.recording.recording import Recording


def gather_facts(settings: SourceSettings, recording: Recording | None = None) -> Facts:
    """Without a recording, the readings come live."""
    given = Facts(settings.gas, "relative" if settings.gas_unit == "auto" else settings.gas_unit)
    if settings.candidates:
        from plume_locator.recording.candidates import load_candidates  # pandas is slow to load

        origin = recording.origin if recording else None
        given = given._replace(candidates=load_candidates(settings.candidates, origin))
    return completed_by(given, recording.facts) if recording else given


def completed_by(given: Facts, recorded: Facts) -> Facts:
    """The user's word wins, but cannot make raw counts a concentration."""
    unit = recorded.unit if given.unit == "relative" or recorded.unit == "raw" else given.unit
    return Facts(given.gas or recorded.gas, unit, given.candidates or recorded.candidates)
