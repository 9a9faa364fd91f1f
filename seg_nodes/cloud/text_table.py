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
_EMPTY_ROW_OR_COMMENT = re.compile(r'\n(?:[ \t,;"]*|#(?![A-Z/0]+[!?]|N/A).*)(?=\n)')  # #REF! is a cell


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
    body = _EMPTY_ROW_OR_COMMENT.sub("", text.split("\n", layout.first_line)[-1] + "\n")
    table = pd.read_csv(
        io.BytesIO(body.encode()),
        sep=layout.separator,
        header=None,
        usecols=layout.named or range(min(layout.width, 4)),
        skipinitialspace=True,
        low_memory=False,
    )
    numbered = layout.width > 3 and len(table) > 2 and not layout.named and _counts_rows(table[0])
    columns = layout.named or ([1, 2, 3] if numbered else [0, 1, 2])
    axes = [table[column] for column in columns]
    decimal_comma = not any(map(_has_decimal_points, axes))
    return np.column_stack([_numbers(*named, decimal_comma) for named in zip(axes, "xyz", strict=True)])


def _cells(line: str, separator: str) -> list[str]:
    if separator == r"\s+":
        cells = line.split()
    else:
        cells = next(csv.reader([line.rstrip(" \t,;")], delimiter=separator))
    return [cell.strip(' \t"') for cell in cells]


def _layout(lines: list[str]) -> _Layout:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            numeric = _numeric_cells(line, separator)
            if sum(numeric) < 3:
                continue
            named = _named_columns(lines[:number], separator, len(numeric))
            if named or all(numeric[:3]):
                while number and _is_row_with_a_gap(lines[number - 1], separator, len(numeric)):
                    number -= 1
                return _Layout(number, separator, len(numeric), named)
    raise InputError(
        "no row starts with three numbers; save rows of x, y and z as UTF-8, or name those columns"
    )


def _numeric_cells(line: str, separator: str) -> list[bool]:
    is_comment = _EMPTY_ROW_OR_COMMENT.match(f"\n{line}\n")
    return [] if is_comment else [bool(_NUMBER.fullmatch(cell)) for cell in _cells(line, separator)]


def _is_row_with_a_gap(line: str, separator: str, width: int) -> bool:
    numeric = _numeric_cells(line, separator)
    return sum(numeric) >= 2 and max(len(numeric), line.count(separator) + 1) >= width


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


def _has_decimal_points(column: pd.Series) -> bool:
    if column.dtype.kind in "fiu":
        return bool((column % 1 > 0).any())
    return bool(column.astype(str).str.contains(".", regex=False).any())


def _numbers(column: pd.Series, axis: str, decimal_comma: bool) -> np.ndarray:
    if column.dtype.kind in "fiu":
        return column.to_numpy(float)
    numbers = pd.to_numeric(
        column.replace(",", ".", regex=True) if decimal_comma else column, errors="coerce"
    )
    wrong = np.flatnonzero(numbers.isna() & column.notna())
    if len(wrong):
        value = str(column.iloc[wrong[0]])[:40]
        raise InputError(f"{axis} of point {wrong[0] + 1} is {value!r}; make it a number, or leave it empty")
    return numbers.to_numpy(float)
