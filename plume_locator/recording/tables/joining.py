"""Reads one or several tables into one set of rows: parts of a log, or pose, gas and wind apart."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import plain
from plume_locator.recording.tables.layout import COLUMN_SETTINGS, GAS_ROLES, Layout
from plume_locator.recording.tables.quantities import Quantities, read_quantities
from plume_locator.recording.tables.sheet import Sheet, read_sheet
from plume_locator.recording.tables.stamps import DAY_S

_EARLIEST_UNIX_S = 1e8


@dataclass
class Joined(Quantities):
    """The rows also have `file`, an index into the paths."""

    has_z: bool
    names_are_cells: bool  # as opposed to the headers of gas columns
    is_apart: bool  # some file lacks the position or the gas


def join_tables(paths: Sequence[Path], settings: RecordingSettings, notes: list[str]) -> Joined:
    layouts = _layouts(paths, settings, notes)
    is_alone = len(paths) == 1
    placed = [is_alone or layout.has_position for layout in layouts]
    with_gas = [True] if is_alone else _with_gas(layouts)
    if not any(placed):
        raise InputError("no file has a position; name it with --x-column and --y-column")
    is_gas_only = [gas and not position for gas, position in zip(with_gas, placed, strict=True)]
    has_z = any(layout.has_z for layout, position in zip(layouts, placed, strict=True) if position)
    parts = []
    for path, layout, position, gas in zip(paths, layouts, placed, with_gas, strict=True):
        with _naming(path, is_alone):
            is_one_of_many = gas and sum(is_gas_only) > 1 and len(layout.gas_columns()) == 1
            by_row = layout.sensor is not None or is_one_of_many
            channels = layout.channels(position=position, gas=gas, has_z=has_z, heights_by_row=by_row)
            parts.append(read_quantities(layout, channels, notes))
    if len({part.is_geographic for part, position in zip(parts, placed, strict=True) if position}) > 1:
        raise InputError("some files have latitudes and others lengths; convert them to one kind")
    if not is_alone:
        _align_clocks(paths, parts, placed, with_gas, settings)
    by_file = _name_sensors_after_files(paths, parts, is_gas_only)
    rows, names = _concatenated(parts)
    gas_part = parts[with_gas.index(True)]
    return Joined(
        rows,
        names,
        any(part.is_geographic for part in parts),
        gas_part.gas_name,
        gas_part.response,
        has_z,
        by_file or layouts[with_gas.index(True)].sensor is not None,
        not all(placed + with_gas),
    )


@contextmanager
def _naming(path: Path, is_alone: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error if is_alone else InputError(f"{path.name}: {error}") from None


def _layouts(paths: Sequence[Path], settings: RecordingSettings, notes: list[str]) -> list[Layout]:
    sheets, layouts = [], []
    for path in paths:
        with _naming(path, len(paths) == 1):
            sheets.append(read_sheet(path, settings))
    bare_widths = [len(sheet.headers) for sheet in sheets if not sheet.has_header]
    if len(set(bare_widths)) > 1:
        raise InputError("column numbers cannot serve files of different layouts; give them header lines")
    for path, sheet in zip(paths, sheets, strict=True):
        with _naming(path, len(paths) == 1):
            layouts.append(Layout(sheet, _own_choices(sheet, sheets, settings), notes))
    return layouts


def _own_choices(sheet: Sheet, sheets: list[Sheet], settings: RecordingSettings) -> RecordingSettings:
    """Without the chosen columns that are meant for another file."""

    def has(sheet: Sheet, name: str) -> bool:
        return sheet.column(name, by_number=not sheet.has_header) is not None

    def is_own(name: str) -> bool:
        return has(sheet, name) or not any(has(other, name) for other in sheets)

    others = {option: "" for option in COLUMN_SETTINGS if not is_own(getattr(settings, option))}
    return replace(settings, value_columns=tuple(filter(is_own, settings.value_columns)), **others)  # type: ignore[arg-type]


def _with_gas(layouts: list[Layout]) -> list[bool]:
    """The files whose columns look most like gas. A receiver's `hdop` is not, beside a file of readings."""
    ranks = [
        (layout.gas_rank, layout.gas_rank == len(GAS_ROLES) and layout.has_position) for layout in layouts
    ]
    with_gas = [rank == min(ranks) for rank in ranks]
    columns = [
        layout.sheet.headers[number]
        for layout, gas in zip(layouts, with_gas, strict=True)
        if gas
        for number in layout.gas_columns()
    ]
    if len({header.family for header in columns}) > 1 and min(ranks)[0]:
        names = ", ".join(repr(header.name) for header in columns)
        raise InputError(f"columns {names} could each hold the gas; choose with --value-columns")
    return with_gas


def _align_clocks(
    paths: Sequence[Path],
    parts: list[Quantities],
    placed: list[bool],
    with_gas: list[bool],
    settings: RecordingSettings,
) -> None:
    """Puts a clock that has no dates on the others' day, and checks that gas and poses share a time."""
    spans_s = [_span_s(part) for part in parts]
    dated_s = [start_s for start_s, _ in spans_s if start_s > _EARLIEST_UNIX_S]
    for path, part, (start_s, _), position, gas in zip(paths, parts, spans_s, placed, with_gas, strict=True):
        is_sensor_list = position and not gas and part.names
        if np.isnan(start_s):
            if not is_sensor_list and not (all(placed + with_gas) and np.isnan(spans_s).all()):
                raise InputError(
                    f"{path.name} has no times to pair its rows by; name them with --time-column"
                )
            continue
        if dated_s and start_s < _EARLIEST_UNIX_S:
            part.rows["t_s"] += round((dated_s[0] - start_s) / DAY_S) * DAY_S
        if gas and not position:
            part.rows["t_s"] += settings.gas_time_offset_s
    poses_s = np.array([_span_s(part) for part, position in zip(parts, placed, strict=True) if position])
    first_s, last_s = poses_s[:, 0].min(), poses_s[:, 1].max()
    for path, part, position, gas in zip(paths, parts, placed, with_gas, strict=True):
        start_s, end_s = _span_s(part)
        shared_s = min(end_s, last_s) - max(start_s, first_s)
        if (
            gas
            and not position
            and shared_s < min(end_s - start_s, last_s - first_s) / 2
            and first_s < np.inf
        ):
            offset_s = settings.gas_time_offset_s + first_s - start_s
            raise InputError(
                f"{path.name} covers other times than the positions, so their clocks may differ; "
                f"set --gas-time-offset-s, to {offset_s:.1f} if they began together"
            )


def _span_s(part: Quantities) -> tuple[float, float]:
    return (part.rows["t_s"].min(), part.rows["t_s"].max()) if "t_s" in part.rows else (np.nan, np.nan)


def _name_sensors_after_files(
    paths: Sequence[Path], parts: list[Quantities], is_gas_only: list[bool]
) -> bool:
    """Gas files that run side by side are from different sensors. Whether they are named so now."""
    files = [file for file, part in enumerate(parts) if is_gas_only[file] and not part.names]
    spans_s = np.array(sorted(_span_s(parts[file]) for file in files)).reshape(-1, 2)
    if not np.any(spans_s[1:, 0] < spans_s[:-1].mean(axis=1)):
        return False
    is_unique = len({paths[file].stem for file in files}) == len(files)
    for file in files:
        parts[file].names = [paths[file].stem if is_unique else str(paths[file])]
        parts[file].rows["sensor"] = 0
    return True


def _concatenated(parts: list[Quantities]) -> tuple[pd.DataFrame, list[str]]:
    """With one number for each sensor, however and wherever it is spelt."""
    spelt = [[re.sub(r"[.,]0+$", "", name.strip()) for name in part.names] for part in parts]
    first_spelling = {plain(name): name for names in reversed(spelt) for name in reversed(names)}
    numbers = {name: number for number, name in enumerate(first_spelling)}
    for file, (part, names) in enumerate(zip(parts, spelt, strict=True)):
        part.rows["sensor"] = np.array([*(numbers[plain(name)] for name in names), -1])[part.rows["sensor"]]
        part.rows["file"] = file
    rows = pd.concat([part.rows for part in parts], ignore_index=True) if parts[1:] else parts[0].rows
    return rows, list(first_spelling.values())
