"""Opens a text file or workbook as headers and cells."""

import csv
import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pandas as pd

from plume_common.errors import InputError
from plume_common.tables import Table, find_table
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import Header, parse_header, plain

MAX_CHARACTERS = 500_000_000


@dataclass(frozen=True)
class Sheet:
    headers: list[Header]
    cells: pd.DataFrame  # one column per header, indexed by line number; without empty rows
    overlong: pd.Series  # True for rows with more cells than the header


def read_sheet(path: Path, settings: RecordingSettings) -> Sheet:
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    table = _workbook_table(path, settings) if is_workbook else _find(_text(path, settings), settings)
    if not (table and table.names):
        raise InputError("no line names the columns; start the table with a line such as x,y,z,value")
    # Where a comma can be the decimal mark, 1.234 can be a thousand.
    as_text = table.separator != "," or '"' in table.body
    overflow = len(table.names)
    cells = table.cells(range(overflow + 1), as_text=as_text).dropna(how="all")
    return Sheet([parse_header(name) for name in table.names], cells, cells.pop(overflow).notna())


def _find(text: str, settings: RecordingSettings) -> Table | None:
    """The header is the line that names the most kinds of column."""
    chosen = {plain(name) for name in (settings.x_column, settings.y_column, *settings.value_columns)}

    def score(names: list[str]) -> int:
        roles = {parse_header(name).role for name in names} - {"other", "unknown"}
        return 1 + len(roles | chosen & set(map(plain, names)))

    return find_table(text, score)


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


def _workbook_table(path: Path, settings: RecordingSettings) -> Table | None:
    tables = {name: _find(text, settings) for name, text in _sheets_as_csv(path).items()}
    if settings.sheet:
        if settings.sheet not in tables:
            raise InputError(f"has no sheet {settings.sheet!r}; set --sheet to one of {', '.join(tables)}")
        return tables[settings.sheet]
    scores = {name: min(table.score, 4) if table else 0 for name, table in tables.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 1:
        raise InputError(f"has a table on each of the sheets {', '.join(best)}; choose one with --sheet")
    return tables[best[0]]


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
