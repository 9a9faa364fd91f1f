"""Finds the table in a text file or workbook: its separator, its header and its cells."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import Header, parse_header, plain

MAX_CHARACTERS = 500_000_000
MAX_COLUMNS = 2000
_HEADER_SEARCH_LINES = 200
_SEPARATORS = ",;\t|"
_SPACES = r"\s+"


@dataclass(frozen=True)
class Sheet:
    headers: list[Header]
    cells: pd.DataFrame  # one column per header, indexed by line number; without empty rows
    overlong: pd.Series  # True for rows with more cells than the header


@dataclass(frozen=True)
class _HeaderLine:
    index: int
    separator: str
    names: list[str]
    roles: set[str]


def read_sheet(path: Path, settings: RecordingSettings) -> Sheet:
    text = (
        _workbook_text(path, settings) if path.suffix.lower() in (".xlsx", ".xlsm") else _text(path, settings)
    )
    lines = text.split("\n", _HEADER_SEARCH_LINES)
    header = _find_header(lines[:_HEADER_SEARCH_LINES], settings)
    if header is None:
        raise InputError("no line names the columns; start the table with a line such as x,y,z,value")
    names, first_row = header.names, header.index + 1
    units = _split(lines[first_row], header.separator) if first_row < len(lines) else []
    if any(units) and len(units) <= len(names) and not any(re.match(r"[-+.]?\d", unit) for unit in units):
        names = [_with_unit(name, unit) for name, unit in zip(names, units + [""] * len(names), strict=False)]
        first_row += 1
    cells = _cells("\n".join(lines[first_row:]), header.separator, len(names))
    cells.index += first_row + 1
    cells = cells.dropna(how="all")
    return Sheet([parse_header(name) for name in names], cells, cells.pop(len(names)).notna())


def _with_unit(name: str, unit: str) -> str:
    unit = unit.strip("()[]- ")
    return f"{name} ({unit})" if unit else name


def _text(path: Path, settings: RecordingSettings) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=settings.encoding, errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot be read as {settings.encoding} ({error}); check --encoding") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"is damaged ({error}); copy or compress it again") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"holds more than {MAX_CHARACTERS // 10**6} MB of text; thin it out or split it")
    if "\0" in text[:1000]:
        raise InputError(
            f"is not {settings.encoding} text; save it as CSV or .xlsx, or try --encoding utf-16"
        )
    if not text.strip():
        raise InputError("is empty; export it again")
    return text


def _workbook_text(path: Path, settings: RecordingSettings) -> str:
    texts = _sheets_as_csv(path)
    if settings.sheet:
        if settings.sheet not in texts:
            raise InputError(f"has no sheet {settings.sheet!r}; set --sheet to one of {', '.join(texts)}")
        return texts[settings.sheet]
    headers = {
        name: _find_header(text.split("\n")[:_HEADER_SEARCH_LINES], settings) for name, text in texts.items()
    }
    scores = {name: min(len(header.roles), 3) if header else 0 for name, header in headers.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(f"has a table on each of the sheets {', '.join(best)}; choose one with --sheet")
    return texts[best[0]]


def _sheets_as_csv(path: Path) -> dict[str, str]:
    import openpyxl  # slow to import

    texts = {}
    try:
        with path.open("rb") as file:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_CHARACTERS:
                raise ValueError(f"it unpacks to more than {MAX_CHARACTERS // 10**6} MB")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                text = io.StringIO()
                rows = ([_cell_text(cell) for cell in row] for row in sheet.values)
                csv.writer(text, lineterminator="\n").writerows(rows)
                texts[sheet.title] = text.getvalue()
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"is not a readable workbook ({error}); save it again, or as CSV") from None
    return texts


def _cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds()} s"
    return "" if cell is None else str(cell).replace("\n", " ")


def _find_header(lines: list[str], settings: RecordingSettings) -> _HeaderLine | None:
    """The line that names the most kinds of column; of equals, the widest, then the first."""
    chosen = {plain(name) for name in (settings.x_column, settings.y_column, *settings.value_columns) if name}
    candidates = []
    for index, line in enumerate(lines):
        for separator in [mark for mark in _SEPARATORS if mark in line] or [_SPACES]:
            names = _split(line.lstrip("#"), separator)
            worded = [name for name in names if name and not re.match(r"[-+−.(]?\d", name)]
            if len(worded) >= 3 and len(names) <= MAX_COLUMNS:
                headers = [parse_header(name[:200]) for name in worded]
                roles = {h.role for h in headers if h.role not in ("other", "unknown")}
                candidates.append(
                    _HeaderLine(index, separator, names, roles | chosen & set(map(plain, names)))
                )
    return max(candidates, key=lambda line: (len(line.roles), line.separator != _SPACES), default=None)


def _split(line: str, separator: str) -> list[str]:
    line = line[:100_000].replace("\0", "")
    if separator == _SPACES:
        line, separator = re.sub(r"\s+(?=[(\[])", "", line.strip()), " "
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _cells(body: str, separator: str, width: int) -> pd.DataFrame:
    """The rows, with one more column that catches the overflow of overlong ones."""
    numbering = (" " if separator == _SPACES else separator).join(map(str, range(width + 1)))
    try:
        cells = pd.read_csv(
            io.BytesIO(f"{numbering}\n{body}".encode()),
            sep=separator,
            usecols=range(width + 1),
            index_col=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            # Where a comma can be the decimal mark, 1.234 can be a thousand.
            dtype=None if separator == "," and '"' not in body else object,
        )
    except pd.errors.ParserError:
        raise InputError('has a quotation mark (") that is never closed; remove it') from None
    return cells.set_axis(range(width + 1), axis="columns")
