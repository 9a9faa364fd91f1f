"""Opens a table, mission log or bag."""

from dataclasses import replace
from pathlib import Path

from plume_common.errors import InputError
from plume_locator.core.stream import Wind
from plume_locator.recording.recording import Recording
from plume_locator.recording.settings import RecordingSettings


def load_recording(path: str | Path, settings: RecordingSettings | None = None) -> Recording:
    """The kind of file is told by its name: .jsonl is a mission log; a folder, .mcap or .db3 a bag."""
    path = Path(path).expanduser()
    settings = settings or RecordingSettings()
    if not path.exists():
        raise InputError(f"{path} does not exist; give a table, a mission log or a bag")
    try:
        recording = _read(path, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if settings.use_wind:
        return recording
    stream = [item for item in recording.stream if not isinstance(item, Wind)]
    return replace(recording, readings=replace(recording.readings, wind_m_s=None), stream=stream)


def _read(path: Path, settings: RecordingSettings) -> Recording:
    """Imports only the reader that is needed: pandas and rosbags are slow to load."""
    if path.suffix.lower() == ".jsonl":
        from plume_locator.recording.log.format import read_mission_log

        return read_mission_log(path)
    if path.is_dir() or path.suffix in (".mcap", ".db3") or path.name == "metadata.yaml":
        from plume_locator.recording.bags.bag import read_bag

        return read_bag(path, settings)
    from plume_locator.recording.tables.table import read_table

    return read_table(path, settings)
