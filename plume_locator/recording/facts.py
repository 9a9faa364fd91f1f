"""Gathers what the user says about a leak with what the recording says."""

from plume_locator.estimation.settings import SourceSettings
from plume_locator.estimation.sources import Facts
from plume_locator.recording.recording import Recording


def gather_facts(settings: SourceSettings, recording: Recording | None = None) -> Facts:
    """Without a recording, the readings come live."""
    unit = recording.gas_unit if recording else "relative"
    if settings.gas_unit != "auto" and unit != "raw":
        unit = settings.gas_unit
    gas = settings.gas or (recording.gas if recording else "")
    if not settings.candidates:
        return Facts(gas, unit, recording.candidates if recording else ())
    from plume_locator.recording.candidates import load_candidates  # pandas is slow to load

    return Facts(gas, unit, load_candidates(settings.candidates, recording.origin if recording else None))
