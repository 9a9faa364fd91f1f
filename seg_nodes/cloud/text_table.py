"""Reads points from XYZ, CSV and similar text, as scanners and spreadsheets save it."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from seg_nodes.cloud.sampling import check_point_count

_SEPARATORS = (";", "\t", ",", r"\s+")
_LINES_BEFORE_DATA = 200
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_AXIS_NAME = re.compile(r"(?:.*[._ ])?([xyz])(?:[\W_]+(\w+))?\W*", re.IGNORECASE)
_SPACE_BEFORE_UNIT = re.compile(r" (?=[(\[])")
_EMPTY_ROW = re.compile(r'\n[ \t,;"]*(?=\n)')


class _Layout(NamedTuple):
    first_line: int
    separator: str
    width: int
    #: The columns of x, y and z, if a header names them.
    named: list[int] | None


def read_text(path: Path) -> np.ndarray:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    check_point_count(text.count("\n") - _LINES_BEFORE_DATA)
    layout = _layout(
        [line.rstrip("\n") for line in islice(io.StringIO(text[:1_000_000]), _LINES_BEFORE_DATA)]
    )
    body = _EMPTY_ROW.sub("", text.split("\n", layout.first_line)[-1] + "\n")
    table = pd.read_csv(
        io.BytesIO(body.encode()),
        sep=layout.separator,
        header=None,
        usecols=layout.named or range(min(layout.width, 4)),
        decimal="," if layout.separator != "," and re.search(r"\d,\d", body[:100_000]) else ".",
        comment="#",
        skipinitialspace=True,
        low_memory=False,
    )
    numbered = layout.width > 3 and len(table) > 2 and not layout.named and _counts_rows(table[0])
    columns = layout.named or ([1, 2, 3] if numbered else [0, 1, 2])
    return np.column_stack(
        [_numbers(table[column], axis) for column, axis in zip(columns, "xyz", strict=True)]
    )


def _cells(line: str, separator: str) -> list[str]:
    if separator == r"\s+":
        cells = line.split()
    else:
        cells = next(csv.reader([line.rstrip(" \t,;")], delimiter=separator))
    return [cell.strip(' \t"') for cell in cells]


def _layout(lines: list[str]) -> _Layout:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = _cells(line.partition("#")[0], separator)
            is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
            if sum(is_number) >= 3:
                named = _named_columns(lines[:number], separator, len(cells))
                if named or all(is_number[:3]):
                    return _Layout(number, separator, len(cells), named)
    raise InputError(
        "no row starts with three numbers; save rows of x, y and z as UTF-8, or name those columns"
    )


def _named_columns(above: list[str], separator: str, width: int) -> list[int] | None:
    for line in reversed(above):
        names = _cells(_SPACE_BEFORE_UNIT.sub("", line.lstrip("#/% ")), separator)
        axes: dict[str, tuple[int, str]] = {}
        # The shortest first, so that `x` is preferred to `normal_x`.
        for column, name in sorted(enumerate(names), key=lambda item: len(item[1])):
            if match := _AXIS_NAME.fullmatch(name):
                axes.setdefault(match[1].lower(), (column, match[2] or ""))
        if len(axes) < 3:
            continue
        columns, units = zip(*(axes[axis] for axis in "xyz"), strict=True)
        if len(set(units) - {""}) > 1:
            raise InputError(f"x, y and z are in different units ({', '.join(units)}); convert them to one")
        if width > len(names) or max(columns) >= width:
            raise InputError(
                f"the header has {len(names)} columns but the first row {width}; make them agree"
            )
        return list(columns)
    return None


def _counts_rows(column: pd.Series) -> bool:
    return column.dtype.kind == "i" and bool((np.diff(column) == 1).all())


def _numbers(column: pd.Series, axis: str) -> np.ndarray:
    if column.dtype.kind in "fiu":
        return column.to_numpy(float)
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    wrong = np.flatnonzero(numbers.isna() & column.notna())
    if len(wrong):
        value = str(column.iloc[wrong[0]])[:40]
        raise InputError(f"{axis} of point {wrong[0] + 1} is {value!r}; make it a number, or leave it empty")
    return numbers.to_numpy(float)
