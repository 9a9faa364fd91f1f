"""Finds the table in a text, as people, loggers and spreadsheets save one. pandas reads its cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import pandas as pd

from plume_common.errors import InputError

MAX_COLUMNS = 2000
SEARCHED_LINES = 200
COMMENT_START = r"#(?![A-Z/0]+[!?]|N/A)"  # #REF! is a cell
_SPACES = r"\s+"
_SEPARATORS = (";", "\t", "|", ",", _SPACES)
#: Also with a hemisphere's letter, or a date or clock time.
_NUMBER = re.compile(
    r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)|\d+\.\d{4,}[NSEW]|([-./\d]+[ T])?\d+:\d+:[\d.]+Z?",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(r"[-+−.(]?\d|(nan|n/a|-?inf)?$", re.IGNORECASE)


class TextTable(NamedTuple):
    names: list[str]  # empty without a header
    score: int  # of the header
    separator: str
    first_line: int  # of the body, from 1
    body: str
    first_row: int  # the line of the body, from 0, where the rows of numbers start
    width: int  # of that row

    def cells(self, columns: Sequence[int], *, as_text: bool = False) -> pd.DataFrame:
        """These columns, numbered from 0, with a row for every line of the body."""
        numbering = self.separator.replace(_SPACES, " ").join(map(str, range(max(columns) + 1)))
        try:
            cells = pd.read_csv(
                io.BytesIO(f"{numbering}\n{self.body}".encode()),
                sep=self.separator,
                usecols=columns,
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                dtype=object if as_text else None,
            )
        except pd.errors.ParserError:
            raise InputError('has a quotation mark (") that is never closed; remove it') from None
        return cells.set_axis(sorted(columns), axis="columns").set_axis(cells.index + self.first_line)


def find_table(text: str, score: Callable[[list[str]], int], fewest_columns: int = 3) -> TextTable | None:
    """The header is the line whose names score highest, above 0. Without one, rows start with the numbers."""
    lines = text[:2_000_000].split("\n", SEARCHED_LINES)[:SEARCHED_LINES]

    def next_row(start: int) -> int | None:
        return next((n for n in range(start, len(lines)) if row_separator(n)), None)

    @cache
    def row_separator(index: int) -> str:
        return _row_separator(lines[index], fewest_columns)

    headers = []
    for index, line in enumerate(lines):
        if not re.search(r"[^\W\d]", line):
            continue
        row = next_row(index + 1)
        for separator, names in _splits(line.lstrip("#%").removeprefix("//")):
            worded = [name[:200] for name in names if not _NOT_A_NAME.match(name)]
            if len(worded) < fewest_columns or (row_separator(index) and _numbers_in(names) >= len(worded)):
                continue
            # A title is not separated as the rows are.
            if row is None or len(_split(lines[row], separator)) >= fewest_columns:
                rank = score(worded), separator != _SPACES, -(row or index + 1), index
                headers.append((rank, separator, names))
    if headers and max(headers)[0][0]:
        (points, _, minus_row, index), separator, names = max(headers)
        start, row = index + 1, -minus_row
        units = _split("".join(lines[start : start + 1]), separator)
        if any(units) and len(units) <= len(names) and not any(u and _NOT_A_NAME.match(u) for u in units):
            names, start = list(map(_with_unit, names, units + [""] * len(names))), start + 1
    elif (first := next_row(0)) is not None:
        points, names, index, start, row = 0, [], 0, 0, first
        separator = row_separator(row)
    else:
        return None
    width = len(_split("".join(lines[row : row + 1]).rstrip(" \t,;"), separator))

    def top_of_rows(top: int) -> int:
        """Rows above may have a gap."""
        while top and _numbers_in(cells := _split(lines[top - 1], separator)) >= 2 and len(cells) >= width:
            top -= 1
        return top

    row = max(top_of_rows(row), start)
    if not names:
        start = row
    elif top_of_rows(index) < index - 1:  # the capture began before the header came round
        start = row = top_of_rows(index)
    body = "".join(text.split("\n", start)[start:])
    return TextTable(names, points, separator, start + 1, body, row - start, width)


def _splits(line: str) -> Iterator[tuple[str, list[str]]]:
    for separator in _SEPARATORS:
        if separator in line or separator == _SPACES:
            cells = _split(line, separator)
            if len(cells) <= MAX_COLUMNS:
                yield separator, cells


def _split(line: str, separator: str) -> list[str]:
    line = line[:100_000].replace("\0", "")
    if separator == _SPACES:
        line, separator = " ".join(re.sub(r"\s+(?=[(\[])", "", line).split()), " "
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _row_separator(line: str, fewest_numbers: int) -> str:
    """Empty unless the line holds that many numbers and is neither comment nor prose."""
    for separator, cells in _splits(line):
        is_prose = separator == _SPACES and not all(map(_NOT_A_NAME.match, cells[:3]))
        if _numbers_in(cells) >= fewest_numbers and not is_prose and not re.match(COMMENT_START, line):
            return separator
    return ""


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _with_unit(name: str, unit: str) -> str:
    unit = unit.strip("()[]- ")
    return f"{name} ({unit})" if unit else name
