"""Gathers what the user says about a leak with what the recording says."""

from plume_locator.estimation.settings import SourceSettings
from plume_locator.estimation.sources import Facts
from plume_locator.recording.recording import Recording


def gather_facts(settings: SourceSettings, recording: Recording | None = None) -> Facts:
    """Without a recording, the readings come live."""
    unit = recording.gas_unit if recording else "relative"
    if settings.gas_unit != "auto" and unit != "raw":
        unit = settings.gas_unit
    if not settings.candidates:
        return Facts(settings.gas, unit)
    from plume_locator.recording.candidates import load_candidates  # pandas is slow to load

    return Facts(
        settings.gas, unit, load_candidates(settings.candidates, recording.origin if recording else None)
    )
