"""A sheet's columns as numbers, each with the unit that it states."""

from functools import cached_property

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.cells import Numbers, find_decimal_mark, parse_numbers
from plume_locator.recording.tables.headers import UNITS
from plume_locator.recording.tables.outliers import without_markers
from plume_locator.recording.tables.sheet import Sheet

_MOST_UNREADABLE = 0.25  # more than this share of a column is a format we do not know, not a glitch


class Columns:
    def __init__(self, sheet: Sheet, used: set[int | None], settings: RecordingSettings) -> None:
        """Only the `used` columns have a say in what the decimal mark is."""
        self.headers, self.cells, self.settings = sheet.headers, sheet.cells, settings
        self._parsed: dict[int, tuple[Numbers, str]] = {}
        self._used = used

    def name(self, number: int) -> str:
        return repr(self.headers[number].name)

    def numbers(self, number: int) -> Numbers:
        return self._parse(number)[0]

    def unit(self, number: int) -> str:
        """As its cells or its header state it."""
        return self._parse(number)[1]

    def in_si(self, number: int, role: str, assumed_unit: str) -> Numbers:
        unit = self.unit(number) or assumed_unit
        if unit not in UNITS[role]:
            known = ", ".join(UNITS[role])
            raise InputError(f"column {self.name(number)} is in {unit!r}; convert it to one of {known}")
        return without_markers(self.numbers(number), is_place=not role.startswith("wind")) * UNITS[role][unit]

    def check_readable(self, number: int, values: Numbers, kind: str) -> None:
        column = self.cells[number]
        failed = column[np.isnan(values)].dropna().astype(str)
        failed = failed[failed.str.match(r"(?s)(?!#).*\d")]
        if len(failed) > 2 and len(failed) > _MOST_UNREADABLE * column.count():
            cell, line = failed.iloc[0][:40], failed.index[0]
            raise InputError(f"{cell!r} in column {self.name(number)}, line {line}, is not {kind}")

    @cached_property
    def _decimal_mark(self) -> str:
        witnesses = ((header.name, self.cells[n]) for n, header in enumerate(self.headers) if n in self._used)
        return find_decimal_mark(witnesses, self.settings)

    def _parse(self, number: int) -> tuple[Numbers, str]:
        if number not in self._parsed:
            column = self.cells[number]
            if pd.api.types.is_numeric_dtype(column):
                values, unit = column.to_numpy(dtype=float), ""
            else:
                values, unit = parse_numbers(column, self._decimal_mark)
                if " and " in unit:
                    raise InputError(f"column {self.name(number)} mixes the units {unit}; convert it to one")
                self.check_readable(number, values, "a number; correct the column")
            is_missing = ~np.isfinite(values) | np.isin(values, self.settings.missing_values)
            self._parsed[number] = np.where(is_missing, np.nan, values), unit or self.headers[number].unit
        return self._parsed[number]
