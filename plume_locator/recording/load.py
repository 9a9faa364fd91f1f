"""Opens a table, mission log or bag."""

from pathlib import Path

from plume_common.errors import InputError
from plume_locator.recording.recording import Recording
from plume_locator.recording.settings import RecordingSettings


def load_recording(path: str | Path, settings: RecordingSettings | None = None) -> Recording:
    """The kind of file is told by its name: .jsonl is a mission log; a folder, .mcap or .db3 a bag."""
    path = Path(path).expanduser()
    settings = settings or RecordingSettings()
    if not path.exists():
        raise InputError(f"{path} does not exist; give a table, a mission log or a bag")
    try:
        from plume_locator.recording.table import read_table

        return read_table(path, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
