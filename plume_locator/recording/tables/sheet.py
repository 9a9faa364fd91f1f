"""Opens a text file or workbook as headers and cells."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pandas as pd

from plume_common.errors import InputError
from plume_common.tables import TextTable, find_table
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import Header, parse_header, plain

MAX_CHARACTERS = 500_000_000
MONITOR_COLUMN = "Serial monitor's time"
#: What the Arduino IDE, PlatformIO and terminal programs put before each line.
_MONITOR_STAMP = re.compile(
    r"^(?:(\d\d:\d\d:\d\d(?:[.:]\d+)?) -?>|\[((?:[-\d]+ )?\d\d:\d\d:\d\d[.:\d]*)\]) ?", re.MULTILINE
)


@dataclass(frozen=True)
class Sheet:
    headers: list[Header]
    cells: pd.DataFrame  # one column per header, indexed by line number; without empty rows
    overlong: pd.Series  # True for rows with more cells than the header
    has_header: bool  # if not, the columns are named by their numbers

    def column(self, name: str, *, by_number: bool = True) -> int | None:
        """The column of this name, or of this number from 1."""
        for number, header in enumerate(self.headers):
            if name and plain(name) in (plain(header.name), plain(header.name.partition(" (")[0])):
                return number
        return (
            int(name) - 1 if by_number and name.isdecimal() and 0 < int(name) <= len(self.headers) else None
        )


def read_sheet(path: Path, settings: RecordingSettings) -> Sheet:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _sheet(_workbook_table(path, settings))
    text = _text(path, settings)
    if 2 * len(_MONITOR_STAMP.findall(text[:20_000])) <= len(text[:20_000].split("\n")) - 1:
        return _sheet(_find(text, settings))
    sheet = _sheet(_find(_MONITOR_STAMP.sub("", text), settings))
    matches = map(_MONITOR_STAMP.match, text.split("\n"))
    stamps = pd.Series([None, *(match and (match[1] or match[2]) for match in matches)])
    sheet.cells[len(sheet.headers)] = stamps
    return replace(sheet, headers=[*sheet.headers, Header(MONITOR_COLUMN, "other", "", frozenset())])


def _sheet(table: TextTable | None) -> Sheet:
    if table is None:
        raise InputError("no line names the columns; start the table with a line such as x,y,z,value")
    names = table.names or [str(number + 1) for number in range(table.width)]
    # Where a comma can be the decimal mark, 1.234 can be a thousand.
    as_text = table.separator != "," or '"' in table.body
    cells = table.cells(range(len(names) + 1), as_text=as_text).dropna(how="all")
    overlong = cells.pop(len(names)).notna()
    if cells.empty:
        raise InputError("has a header but no rows; export it again")
    if overlong.mean() > 0.5:
        raise InputError(
            f"line {overlong.idxmax()} and most others have more cells than the header; name every "
            "column, and separate them with semicolons if the numbers have decimal commas"
        )
    return Sheet([parse_header(name) for name in names], cells, overlong, bool(table.names))


def _find(text: str, settings: RecordingSettings) -> TextTable | None:
    """The header is the line that names the most kinds of column."""
    chosen = {plain(name) for name in (settings.x_column, settings.y_column, *settings.value_columns)}

    def score(names: list[str]) -> int:
        roles = {parse_header(name).role for name in names} - {"other", "unknown"}
        return 1 + len(roles | chosen & set(map(plain, names)))

    table = find_table(text, score)
    if table and table.score > 3:
        return table
    narrow = find_table(text, score, fewest_columns=2)  # such as the time and the gas alone
    if narrow and (not table or narrow.score > max(table.score, 1)):
        table = narrow
    is_title = table and table.score in (1, 2) and len(table.names) < table.width
    return find_table(text, lambda _: 0) or table if is_title else table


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


def _workbook_table(path: Path, settings: RecordingSettings) -> TextTable | None:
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
