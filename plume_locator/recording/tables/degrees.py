"""Latitude and longitude as receivers and people write them."""

import re

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO
from plume_locator.recording.tables.cells import Numbers, spread_sample
from plume_locator.recording.tables.columns import Columns
from plume_locator.recording.tables.headers import plain

_NUMBER = r"(\d+(?:\.\d+)?)(?![\d.])"
_SIXTIETHS = r"(\d\d?(?:\.\d+)?)(?![\d.])"
_SIDE = r"(north|south|east|west|[nsew])?"
_ANGLE = re.compile(
    rf"{_SIDE} *([-+]?){_NUMBER} *(?:[°\ufffd:*]|deg|d)? *"
    rf"(?:{_SIXTIETHS} *['′’:m]? *(?:{_SIXTIETHS} *(?:[\"”]|['′’]{{2}}|s(?= *[nsew]))?)?)?[ .]*{_SIDE}"
)
_SIDES = {"longitude": "ew", "latitude": "ns"}  # the positive one first
_LIMITS = np.array([360, 90])
_SCALES = {
    "degrees": 1.0,
    "e5": 1e-5,
    "e6": 1e-6,
    "e7": 1e-7,
    "radians": 180 / np.pi,
    "semicircles": 90 / 2**30,
}
_SMALLEST_SITE_M, _BEYOND_ANY_MAP_M = 0.05, 2e7


def is_geographic(columns: Columns, x: int, y: int) -> bool:
    """Columns under other names, or none, may hold degrees too: as metres, they make no real site."""
    settings = columns.settings
    if settings.coordinate_format != AUTO:
        return settings.coordinate_format != "lengths"
    if settings.longitude_column or columns.headers[x].role in _SIDES:
        return True
    if any(re.search(r"°|\d ?[NSEW]$|^[NSEW] ?\d", str(cell)) for cell in spread_sample(columns.cells[x], 9)):
        return True
    if settings.length_unit != AUTO or columns.unit(x) or columns.unit(y):
        return False
    ground = np.column_stack([columns.numbers(x), columns.numbers(y)])
    ground = ground[np.isfinite(ground).all(axis=1) & ground.any(axis=1)]
    if not len(ground):
        return False
    middle = np.median(ground, axis=0)
    if abs(middle[1]) > _BEYOND_ANY_MAP_M:
        return True
    return bool(
        0 < np.quantile(np.hypot(*(ground - middle).T), 0.75) < _SMALLEST_SITE_M / 2 < abs(middle).min()
    )


def longitude_latitude(columns: Columns, x: int, y: int, notes: list[str]) -> Numbers:
    """(n, 2) in degrees; NaN where there is no fix, or a value that cannot be one."""
    if columns.headers[x].role == "latitude" and not columns.settings.longitude_column:
        x, y = y, x
    written = np.column_stack([_signed(columns, x, "longitude"), _signed(columns, y, "latitude")])
    written[(written == 0).all(axis=1) | np.isin(written, columns.settings.missing_values).any(axis=1)] = (
        np.nan
    )
    fixes = written[np.isfinite(written).all(axis=1)]
    if not len(fixes):
        return written
    form = columns.settings.coordinate_format
    if form == AUTO:
        form = _stated_form(columns.headers[y].name) or _evident_form(columns, x, y, fixes)
        if form != "degrees":
            notes.append(f"read the coordinates as {form}; --coordinate-format changes that")
    if not _is_possible(_degrees(fixes, form)).mean() > 0.5:
        raise InputError(
            f"{_example(columns, y, fixes)} is no latitude in {form}; correct --coordinate-format"
        )
    degrees = _degrees(written, form)
    return np.where(_is_possible(degrees)[:, None], degrees, np.nan)


def _signed(columns: Columns, number: int, axis: str) -> Numbers:
    column, minus = columns.cells[number], _SIDES[axis][1]
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, copy=True)
    is_worded = np.isnan(values) & column.notna().to_numpy()
    codes, texts = pd.factorize(column[is_worded])
    values[is_worded] = np.array([_angle(str(text), axis) for text in texts])[codes]
    cure = "write it as -12.3456, or name the right column with"
    columns.check_readable(number, values, f"a {axis}; {cure} --{axis}-column")
    is_negative = re.search(
        rf"(?<![a-z])({minus}|{minus}outh|{minus}est)(?![a-z])", plain(columns.name(number))
    )
    sides = _side_column(columns, number, axis)
    return np.where(bool(is_negative) if sides is None else sides == minus, -np.abs(values), values)


def _angle(text: str, axis: str) -> float:
    match = _ANGLE.fullmatch(plain(text.replace("º", "°")).replace(",", "."))
    if not match:
        return np.nan
    before, sign, degrees, minutes, seconds, after = match.groups("")
    side = (before or after)[:1]
    if side not in _SIDES[axis] or max(float(minutes or 0), float(seconds or 0)) > 60:
        return np.nan
    size = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if sign == "-" or side == _SIDES[axis][1] else size


def _side_column(columns: Columns, number: int, axis: str) -> np.ndarray | None:
    """The hemisphere's letter, where that has a column of its own: the next, or one named for it."""
    for other, header in enumerate(columns.headers):
        name = re.sub(r"[\W_]", "", header.name.lower())
        is_named = header.role == axis or name.startswith(_SIDES[axis]) or name.endswith(_SIDES[axis])
        is_next = other == number + 1 and not re.search("wind|head|course", name)
        if other != number and (is_named or is_next):
            sample = [plain(str(cell)) for cell in spread_sample(columns.cells[other], 20)]
            letters = [text for text in sample if re.fullmatch(_SIDE, text) and text[:1] in _SIDES[axis]]
            if len(letters) > 0.8 * len(sample):
                return columns.cells[other].astype(str).str.strip().str[:1].str.lower().to_numpy()
    return None


def _stated_form(name: str) -> str:
    if scale := re.search(r"(?:e|10\^)-?([567])(?!\d)", plain(name)):
        return f"e{scale[1]}"
    return "radians" if re.search(r"\brad(ians)?\b|_rad$", plain(name)) else "semicircles" * ("semic" in name)


def _evident_form(columns: Columns, x: int, y: int, fixes: Numbers) -> str:
    def fits(form: str, values: Numbers = fixes) -> bool:
        return bool(_is_possible(_degrees(values, form)).mean() > 0.5)

    if fits("degrees"):
        return "degrees"
    if fits("degrees", fixes[:, ::-1]):
        raise InputError(
            f"{_example(columns, y, fixes)} is no latitude; if the columns are swapped, set "
            f"--latitude-column {columns.name(x)} --longitude-column {columns.name(y)}, "
            "or else --coordinate-format"
        )
    forms = [form for form in (["nmea"] if np.any(fixes % 1) else ["e5", "e6", "e7"]) if fits(form)]
    if len(forms) != 1:
        raise InputError(
            f"{_example(columns, y, fixes)} is no latitude in degrees; set --coordinate-format to "
            + "".join(f"{form} ({_degrees(np.median(fixes, axis=0), form)[1]:.4f}°), " for form in forms)
            + "or " * bool(forms)
            + "lengths if it is a distance"
        )
    return forms[0]


def _degrees(written: Numbers, form: str) -> Numbers:
    if form != "nmea":
        return written * _SCALES[form]
    whole, minutes = np.divmod(np.abs(written), 100)
    return np.where(minutes < 60, np.sign(written) * (whole + minutes / 60), np.nan)


def _is_possible(degrees: Numbers) -> np.ndarray:
    return np.asarray((np.abs(degrees) <= _LIMITS).all(axis=1))


def _example(columns: Columns, y: int, fixes: Numbers) -> str:
    return f"{np.median(fixes[:, 1]):.10g} in column {columns.name(y)}"
