"""Opens a table, mission log or bag."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from plume_common.errors import InputError, naming
from plume_locator.core.conventions import MAX_ROBOTS
from plume_locator.core.stream import Wind
from plume_locator.recording.recording import Recording
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.teams import as_team

_BAG_NAME = re.compile(r"\.(mcap|db3|bag)(\.(zstd?|gz|bz2|xz|active))?$|^metadata\.yaml$", re.IGNORECASE)


def load_recording(
    path: str | Path | Sequence[str | Path], settings: RecordingSettings | None = None
) -> Recording:
    """The kind of file is told by its name: .jsonl is a mission log; a folder, .mcap, .db3 or .bag a bag.

    Several tables, or several bags, are one recording: its parts, or its poses and its gas. Beside a mission
    log, or with `robot_per_file`, each file is another robot's.
    """
    paths = [Path(one).expanduser() for one in ([path] if isinstance(path, str | PathLike) else path)]
    settings = settings or RecordingSettings()
    for one in paths:
        if not one.exists():
            raise InputError(f"{one} does not exist; give a table, a mission log or a bag")
    paths = list({one.resolve(): one for one in paths}.values())
    kinds = {_kind(one) for one in paths}
    is_team = settings.robot_per_file or "log" in kinds
    if len(kinds) > 1 and not is_team:
        raise InputError(
            "a table and a bag are not one recording; give tables only, bags only, or --robot-per-file"
        )
    if is_team and len(paths) > MAX_ROBOTS:
        raise InputError(f"{len(paths)} files are too many robots; give at most {MAX_ROBOTS}")
    parts = []
    for group in [[one] for one in paths] if is_team else [paths]:
        with naming(", ".join(map(str, group))):
            parts.append((str(group[0]), _read(group, settings)))
    with naming(", ".join(map(str, paths))):
        recording = as_team(parts)
    if settings.use_wind:
        return recording
    stream = [item for item in recording.stream if not isinstance(item, Wind)]
    return replace(recording, readings=replace(recording.readings, wind_m_s=None), stream=stream)


def _read(paths: list[Path], settings: RecordingSettings) -> Recording:
    """Imports only the reader that is needed: pandas and rosbags are slow to load."""
    if _kind(paths[0]) == "log":
        from plume_locator.recording.log.format import read_mission_log

        return read_mission_log(paths[0])
    if _kind(paths[0]) == "bag":
        from plume_locator.recording.bags.bag import read_bag

        return read_bag(paths, settings)
    from plume_locator.recording.tables.table import read_tables

    return read_tables(paths, settings)


def _kind(path: Path) -> str:
    if path.suffix.lower() == ".jsonl":
        return "log"
    return "bag" if path.is_dir() or _BAG_NAME.search(path.name) else "table"
