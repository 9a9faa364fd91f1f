"""Writes a result as a folder of files that other tools open."""

import json
from dataclasses import asdict
from pathlib import Path

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.recording.export.geojson import feature_collection
from plume_locator.recording.export.nav2 import map_files
from plume_locator.recording.export.tables import TABLES, csv_file
from plume_locator.recording.result import Result, Watch

FORMAT, VERSION = "plume_locator.export", 1
_INDEX, _GEOJSON = "export.json", "result.geojson"
_MAP_FILES = [f"{name}.{kind}" for name in ("gas_map", "source_probability") for kind in ("yaml", "pgm")]


def check_export_folder(folder: str | Path) -> Path:
    """Only an earlier export may be replaced: a file of the same name could be the recording itself."""
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder to export to")
    try:
        earlier = json.loads((folder / _INDEX).read_bytes())
        ours = {_INDEX, *earlier["files"]} if earlier["format"] == FORMAT else set()
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    for name in (_INDEX, _GEOJSON, *TABLES, *_MAP_FILES):
        if name not in ours and (folder / name).exists():
            raise InputError(f"{folder / name} is not from an earlier export; export to another folder")
    return folder


def write_export(folder: str | Path, result: Result) -> None:
    folder = check_export_folder(folder)
    if isinstance(result.outcome, Watch):
        raise InputError("a watch cannot be exported; use its events")
    label = {"format": FORMAT, "version": VERSION}
    files = {name: csv_file(table(result), VERSION) for name, table in TABLES.items()}
    for name, (grid, full) in result.grids().items():
        unit = result.unit_name if name == "gas_map" else "probability per cell"
        files |= map_files(name, grid, full, {**label, "unit": unit})
    if result.origin:
        files[_GEOJSON] = json.dumps({**feature_collection(result, result.origin), **label}).encode()
    else:
        (folder / _GEOJSON).unlink(missing_ok=True)  # of an earlier export
    index = {
        **label,
        "status": result.outcome.status,
        "gas_seen": result.gas_seen,
        "cleared_share": result.outcome.cleared_share,
        "unexplained_gas": result.outcome.unexplained_gas,
        "area": asdict(result.area),
        "notes": list(result.outcome.notes),
        "gas_unit": result.unit_name,
        "origin": result.origin and result.origin._asdict(),
        "files": list(files),
    }
    # The index comes first, so that an export that broke off can be replaced.
    for name, content in {_INDEX: json.dumps(index, indent=2).encode(), **files}.items():
        with written_whole(folder / name) as draft:
            draft.write_bytes(content)
