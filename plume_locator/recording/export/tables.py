"""A result as CSV tables."""

import csv
import io
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plume_locator.core.conventions import CHANNELS_PER_ROBOT
from plume_locator.recording.result import Result

_PLACE = ("x_m", "y_m", "z_m")


class CsvTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


def csv_file(table: CsvTable, version: int) -> bytes:
    text = io.StringIO()
    # Quotes keep a name in one cell where the spreadsheet splits at semicolons too.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    text.write(",".join([*table.columns, "format_version"]) + writer.dialect.lineterminator)
    writer.writerows([*map(_cell, row), version] for row in table.rows)
    content = text.getvalue()
    # Excel needs the byte order mark to take a file for UTF-8.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig", errors="replace")


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value


def _placed(result: Result, table: CsvTable) -> CsvTable:
    """With latitudes and longitudes, where the recording has them."""
    if not result.origin:
        return table
    x, origin = table.columns.index("x_m"), result.origin
    rows = [
        [*row, *((None, None) if row[x] is None else origin.degrees(row[x : x + 2]).values())]
        for row in table.rows
    ]
    return CsvTable([*table.columns, "latitude", "longitude"], rows)


def gas_table(result: Result) -> CsvTable:
    rows = [[*row, result.unit_name] for row in result.gas_points().tolist()]
    return _placed(result, CsvTable([*_PLACE, "gas", "unit"], rows))


def probability_table(result: Result) -> CsvTable:
    return _placed(result, CsvTable([*_PLACE, "probability"], result.source_points().tolist()))


def source_table(result: Result) -> CsvTable:
    rows = [
        [number, *s.position, s.radius95, s.rate_g_h, *(s.rate95_g_h or (None, None)), s.likeliest]
        for number, s in result.numbered_sources
    ]
    columns = ["source", *_PLACE, "radius95_m", "rate_g_h", "rate95_low_g_h", "rate95_high_g_h", "likeliest"]
    return _placed(result, CsvTable(columns, rows))


def candidate_table(result: Result) -> CsvTable:
    rows = [[n, *chance] for n, source in result.numbered_sources for chance in source.candidates.items()]
    return CsvTable(["source", "name", "probability"], rows)


def sensor_table(result: Result) -> CsvTable:
    rows = [
        [
            s.number - CHANNELS_PER_ROBOT * s.robot,
            s.name,
            *(s.place_m or [None] * 3),
            s.peak,
            s.mean,
            s.health and s.health.state,
            s.robot,
        ]
        for s in result.sensors
    ]
    return _placed(result, CsvTable(["sensor", "name", *_PLACE, "peak", "mean", "state", "robot"], rows))


TABLES: dict[str, Callable[[Result], CsvTable]] = {
    "gas_map.csv": gas_table,
    "source_probability.csv": probability_table,
    "sources.csv": source_table,
    "candidate_probabilities.csv": candidate_table,
    "sensor_summary.csv": sensor_table,
}
