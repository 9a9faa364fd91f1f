"""Reads points from XYZ, CSV and similar text, as scanners and spreadsheets save it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_common.tables import COMMENT_START, SEARCHED_LINES, find_table
from seg_nodes.cloud.sampling import check_point_count

_AXIS_NAME = re.compile(r"(?:.*[._ ])?([xyz])(?:[\W_]+(\w+))?\W*", re.IGNORECASE)
_EMPTY_ROW_OR_COMMENT = re.compile(rf'\n(?:[ \t,;"]*|{COMMENT_START}.*)(?=\n)')
_SCAN_SIZE = re.compile(r"\n[ \t]*\d+[ \t]*(?=\n)")


def read_text(path: Path) -> np.ndarray:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    check_point_count(text.count("\n") - SEARCHED_LINES)
    table = find_table(text, lambda names: len(_axes(names)) == 3)
    if table is None:
        raise InputError(
            "no row starts with three numbers; save rows of x, y and z as UTF-8, or name those columns"
        )
    columns = _named_columns(table.names, table.width) if table.names else list(range(min(table.width, 4)))
    rows = table.body.split("\n", table.first_row)[-1]
    if path.suffix.lower() == ".pts":  # each scan starts with its number of points
        rows = _SCAN_SIZE.sub("", f"{rows}\n")
    cells = table._replace(body=_EMPTY_ROW_OR_COMMENT.sub("", f"\n{rows}\n")[1:]).cells(columns)
    is_numbered = len(columns) > 3 and len(cells) > 2 and _counts_rows(cells[0])
    axes = [cells[column] for column in columns[is_numbered:][:3]]
    decimal_comma = not any(map(_has_decimal_points, axes))
    return np.column_stack([_numbers(*named, decimal_comma) for named in zip(axes, "xyz", strict=True)])


def _axes(names: list[str]) -> dict[str, tuple[int, str]]:
    """Each axis's column and unit. The shortest name wins, so that `x` is preferred to `normal_x`."""
    longest_first = sorted(enumerate(names), key=lambda item: (-len(item[1]), -item[0]))
    matches = ((column, _AXIS_NAME.fullmatch(name)) for column, name in longest_first)
    return {match[1].lower(): (column, match[2] or "") for column, match in matches if match}


def _named_columns(names: list[str], width: int) -> list[int]:
    columns, units = zip(*(_axes(names)[axis] for axis in "xyz"), strict=True)
    if len(set(units) - {""}) > 1:
        raise InputError(f"x, y and z are in different units ({', '.join(units)}); convert them to one")
    if width > len(names) or max(columns) >= width:
        raise InputError(f"the header has {len(names)} columns but the first row {width}; make them agree")
    return list(columns)


def _counts_rows(column: pd.Series) -> bool:
    return column.dtype.kind == "i" and bool((np.diff(column) == 1).all())


def _has_decimal_points(column: pd.Series) -> bool:
    if column.dtype.kind in "fiu":
        return bool((column % 1 > 0).any())
    return bool(column.astype(str).str.contains(".", regex=False).any())


def _numbers(column: pd.Series, axis: str, decimal_comma: bool) -> np.ndarray:
    with_points = column.replace(",", ".", regex=True) if decimal_comma else column
    numbers = pd.to_numeric(with_points, errors="coerce")
    wrong = np.flatnonzero(numbers.isna() & column.notna())
    if len(wrong):
        value = str(column.iloc[wrong[0]])[:40]
        raise InputError(f"{axis} of point {wrong[0] + 1} is {value!r}; make it a number, or leave it empty")
    return numbers.to_numpy(float)
