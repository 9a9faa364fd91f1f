"""Reads one or several tables into one set of rows: parts of a log, or pose, gas and wind apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from plume_common.errors import InputError, naming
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


@dataclass
class _File(Quantities):
    path: Path
    has_position: bool
    has_gas: bool

    @property
    def span_s(self) -> tuple[float, float]:
        return (self.rows["t_s"].min(), self.rows["t_s"].max()) if "t_s" in self.rows else (np.nan, np.nan)


def join_tables(paths: Sequence[Path], settings: RecordingSettings, notes: list[str]) -> Joined:
    is_alone = len(paths) == 1
    labels = [""] if is_alone else [path.name for path in paths]  # for messages
    layouts = _layouts(paths, labels, settings, notes)
    placed = [is_alone or layout.has_position for layout in layouts]
    with_gas = [True] if is_alone else _with_gas(layouts)
    if not any(placed):
        raise InputError("no file has a position; name it with --x-column and --y-column")
    gas_only_count = sum(gas and not position for gas, position in zip(with_gas, placed, strict=True))
    has_z = any(layout.has_z for layout in compress(layouts, placed))
    files = []
    for path, label, layout, position, gas in zip(paths, labels, layouts, placed, with_gas, strict=True):
        with naming(label):
            is_one_of_many = gas and gas_only_count > 1 and len(layout.gas_columns()) == 1
            by_row = layout.sensor is not None or is_one_of_many
            channels = layout.channels(position=position, gas=gas, has_z=has_z, heights_by_row=by_row)
            quantities = read_quantities(layout, channels, notes)
        files.append(_File(**vars(quantities), path=path, has_position=position, has_gas=gas))
    if len({file.is_geographic for file in files if file.has_position}) > 1:
        raise InputError("some files have latitudes and others lengths; convert them to one kind")
    is_apart = not all(placed + with_gas)
    if not is_alone:
        _align_clocks(files, is_apart, settings)
    by_file = _name_sensors_after_files([f for f in files if f.has_gas and not (f.has_position or f.names)])
    rows, names = _concatenated(files)
    first_gas = with_gas.index(True)
    return Joined(
        rows,
        names,
        any(file.is_geographic for file in files),
        files[first_gas].gas_name,
        files[first_gas].response,
        has_z,
        by_file or layouts[first_gas].sensor is not None,
        is_apart,
    )


def _layouts(
    paths: Sequence[Path], labels: list[str], settings: RecordingSettings, notes: list[str]
) -> list[Layout]:
    sheets, layouts = [], []
    for path, label in zip(paths, labels, strict=True):
        with naming(label):
            sheets.append(read_sheet(path, settings))
    if len({len(sheet.headers) for sheet in sheets if not sheet.has_header}) > 1:
        raise InputError("column numbers cannot serve files of different layouts; give them header lines")
    for label, sheet in zip(labels, sheets, strict=True):
        with naming(label):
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
    columns = [one.sheet.headers[n] for one in compress(layouts, with_gas) for n in one.gas_columns()]
    if len({header.family for header in columns}) > 1 and min(ranks)[0]:
        names = ", ".join(repr(header.name) for header in columns)
        raise InputError(f"columns {names} could each hold the gas; choose with --value-columns")
    return with_gas


def _align_clocks(files: list[_File], is_apart: bool, settings: RecordingSettings) -> None:
    """Puts a clock that has no dates on the others' day, and checks that gas and poses share a time."""
    starts_s = [file.span_s[0] for file in files]
    dated_s = [start_s for start_s in starts_s if start_s > _EARLIEST_UNIX_S]
    needs_times = is_apart or not np.isnan(starts_s).all()
    for file, start_s in zip(files, starts_s, strict=True):
        is_sensor_list = file.has_position and not file.has_gas and file.names
        if np.isnan(start_s) and needs_times and not is_sensor_list:
            raise InputError(
                f"{file.path.name} has no times to pair its rows by; name them with --time-column"
            )
        if dated_s and start_s < _EARLIEST_UNIX_S:
            file.rows["t_s"] += round((dated_s[0] - start_s) / DAY_S) * DAY_S
    poses_s = np.array([file.span_s for file in files if file.has_position])
    first_s, last_s = poses_s[:, 0].min(), poses_s[:, 1].max()
    for file in [file for file in files if file.has_gas and not file.has_position]:
        file.rows["t_s"] += settings.gas_time_offset_s
        start_s, end_s = file.span_s
        shared_s = min(end_s, last_s) - max(start_s, first_s)
        if shared_s < min(end_s - start_s, last_s - first_s) / 2 and first_s < np.inf:
            offset_s = settings.gas_time_offset_s + first_s - start_s
            raise InputError(
                f"{file.path.name} covers other times than the positions, so their clocks may differ; "
                f"set --gas-time-offset-s, to {offset_s:.1f} if they began together"
            )


def _name_sensors_after_files(gas_files: list[_File]) -> bool:
    """Gas files that run side by side are from different sensors. Whether they are named so now."""
    spans_s = np.array(sorted(file.span_s for file in gas_files)).reshape(-1, 2)
    if not np.any(spans_s[1:, 0] < spans_s[:-1].mean(axis=1)):
        return False
    is_unique = len({file.path.stem for file in gas_files}) == len(gas_files)
    for file in gas_files:
        file.names = [file.path.stem if is_unique else str(file.path)]
        file.rows["sensor"] = 0
    return True


def _concatenated(parts: list[_File]) -> tuple[pd.DataFrame, list[str]]:
    """With one number for each sensor, however and wherever it is spelt."""
    spelt = [[re.sub(r"[.,]0+$", "", name.strip()) for name in part.names] for part in parts]
    first_spelling = {plain(name): name for names in reversed(spelt) for name in reversed(names)}
    numbers = {name: number for number, name in enumerate(first_spelling)}
    for file, (part, names) in enumerate(zip(parts, spelt, strict=True)):
        part.rows["sensor"] = np.array([*(numbers[plain(name)] for name in names), -1])[part.rows["sensor"]]
        part.rows["file"] = file
    rows = pd.concat([part.rows for part in parts], ignore_index=True) if parts[1:] else parts[0].rows
    return rows, list(first_spelling.values())
