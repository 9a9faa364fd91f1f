"""Reads the places that may leak from a table: a name, and a point or a box."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from plume_common.errors import InputError, naming
from plume_locator.core.estimate import as_point
from plume_locator.core.source import ELSEWHERE, Candidate
from plume_locator.recording.geography import Origin
from plume_locator.recording.settings import METRES_PER_UNIT, RecordingSettings
from plume_locator.recording.tables.columns import Columns
from plume_locator.recording.tables.headers import parse_header, plain
from plume_locator.recording.tables.sheet import Sheet, read_sheet

_LAYOUT = "name,x,y,z for points, or name,x_min,x_max,y_min,y_max for boxes"
_NAMES = ("name", "candidate", "equipment", "tag", "label", "object", "id")
_PARTS = {
    **dict.fromkeys(("min", "minimum", "low", "lo", "from", "start"), "low"),
    **dict.fromkeys(("max", "maximum", "high", "hi", "to", "end"), "high"),
    **dict.fromkeys(("size", "extent"), "size"),
    **dict.fromkeys(("0", "1", "2"), "corner"),
}
_AXES = {"x": 0, "y": 1, "z": 2, "longitude": 0, "latitude": 1}


def load_candidates(path: str | Path, origin: Origin | None = None) -> list[Candidate]:
    """`origin` is the readings', for a table in degrees."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path} does not exist; give a table of candidates with the columns {_LAYOUT}")
    with naming(path):
        return _candidates(read_sheet(path, RecordingSettings()), origin)


def _candidates(sheet: Sheet, origin: Origin | None) -> list[Candidate]:
    places = _place_columns(sheet, prefer_degrees=origin is not None)
    if sheet.overlong.any():
        raise InputError(
            f"line {sheet.overlong.idxmax()} has more cells than the header; quote names with commas"
        )
    columns = Columns(sheet, set(places), RecordingSettings())
    in_degrees = any(role == "latitude" for role, _ in places.values())
    values = {
        number: columns.numbers(number) if role in ("latitude", "longitude") else _metres(columns, number)
        for number, (role, _) in places.items()
    }
    corners = np.stack([_span(axis, places, values, len(sheet.cells)) for axis in range(3)], axis=-1)
    if in_degrees:
        if origin is None:
            raise InputError("is in degrees, but the readings are in metres; give x and y in their frame")
        corners[..., :2] = origin.metres(corners[..., :2])
    corners[:, np.isnan(corners[0, :, 2]), 2] = [[-np.inf], [np.inf]]
    names, found = _names(sheet, set(places)), {}
    for line, name, low_m, high_m in zip(sheet.cells.index, names, *corners, strict=True):
        is_blank = not "".join(sheet.cells.loc[line].dropna().astype(str)).strip()
        if is_blank or plain(name) in ("total", "sum") or (name.startswith("#") and np.isnan(low_m).any()):
            continue
        if np.isnan(low_m).any():
            raise InputError(f"line {line} ({name}) has no usable position; correct it or remove it")
        if name in found or plain(name) == ELSEWHERE:
            raise InputError(f"the name {name!r} on line {line} is taken; give each candidate its own")
        found[name] = Candidate(name, as_point(low_m), as_point(high_m))
    if not found:
        raise InputError(f"lists no candidate; give rows of {_LAYOUT}")
    return list(found.values())


def _place_columns(sheet: Sheet, prefer_degrees: bool) -> dict[int, tuple[str, str]]:
    """Each one's role, and which part of a box it gives: low, high, corner, size or point."""
    places = {}
    for number, header in enumerate(sheet.headers):
        header = parse_header(re.sub(r"(?i)(min|max)(?!imum)", r" \1 ", header.name))
        if header.role in _AXES:
            places[number] = header.role, next((_PARTS[w] for w in header.words if w in _PARTS), "point")
    roles = {role for role, _ in places.values()}
    pairs = [pair for pair in ({"x", "y"}, {"latitude", "longitude"}) if pair <= roles]
    if not pairs:
        raise InputError(f"has no x and y; start the table with a line such as {_LAYOUT}")
    return {n: place for n, place in places.items() if place[0] in {"z", *pairs[-1 if prefer_degrees else 0]}}


def _metres(columns: Columns, number: int) -> np.ndarray:
    """`in_si` would drop a place such as 999 or -99, as a logger's mark for a missing value."""
    unit = columns.unit(number) or "m"
    if unit not in METRES_PER_UNIT:
        raise InputError(f"column {columns.name(number)} is in {unit!r}; convert it to metres")
    return columns.numbers(number) * METRES_PER_UNIT[unit]


def _span(
    axis: int, places: dict[int, tuple[str, str]], values: dict[int, np.ndarray], count: int
) -> np.ndarray:
    """(2, rows): the low and the high end, or NaN. One table may mix points and boxes."""
    own = {number: part for number, (role, part) in places.items() if _AXES[role] == axis}
    points = [values[number] for number, part in own.items() if part == "point"]
    half = sum(np.nan_to_num(values[number]) / 2 for number, part in own.items() if part == "size")
    ends = [values[number] for number, part in own.items() if part in ("low", "high", "corner")]
    middle = points[0] if points else np.full(count, np.nan)
    span = np.array([middle - half, middle + half])
    return np.where(np.isnan(ends).any(axis=0), span, np.sort(ends, axis=0)[[0, -1]]) if ends else span


def _names(sheet: Sheet, places: set[int]) -> list[str]:
    """From the column that is headed as names, or else the first with words; or else the line's number."""
    others = [number for number in range(len(sheet.headers)) if number not in places]
    headed = [
        n for word in _NAMES for n in others if word in re.split(r"[\W_]+", plain(sheet.headers[n].name))
    ]
    worded = [n for n in others if not pd.api.types.is_numeric_dtype(sheet.cells[n])]
    chosen = [*headed, *worded][:1]
    cells = sheet.cells[chosen[0]] if chosen else pd.Series(np.nan, sheet.cells.index)
    return [
        f"line {line}"
        if pd.isna(cell)
        else f"{cell:.15g}"
        if isinstance(cell, float)
        else " ".join(str(cell).split())
        for line, cell in cells.items()
    ]
