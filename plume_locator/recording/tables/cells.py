"""The numbers that pandas leaves as text: with a unit, grouped digits or a doubtful decimal mark."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO, RecordingSettings
from plume_locator.recording.tables.headers import plain, unit_of

Numbers = NDArray[np.float64]

_NUMBER = re.compile(r"([-+(]?) ?([.,]?\d[\d.,' ]*?)(e[-+]?\d+)?([-)]?) ?([^\W\d_][a-z/\d³μ]*|[°%])?")
_THOUSANDS = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SAMPLED_CELLS = 2000


def spread_sample(column: pd.Series, count: int) -> pd.Series:
    """About that many of the cells that are not empty, from all over the column."""
    sample = column.iloc[:: len(column) // count + 1].dropna()
    if 2 * len(sample) < min(count, len(column)):
        sample = column.dropna()
    return sample.iloc[:: len(sample) // count + 1]


def find_decimal_mark(columns: Iterable[tuple[str, pd.Series]], settings: RecordingSettings) -> str:
    """The table's decimal mark. It settles only cells such as 1,234 that could be read either way."""
    if settings.decimal_mark != AUTO:
        return "," if settings.decimal_mark == "comma" else "."
    marks, doubt = set(), ""
    for name, column in columns:
        for line, cell in spread_sample(column, _SAMPLED_CELLS).drop_duplicates().items():
            if match := _NUMBER.fullmatch(plain(str(cell))):
                marks.add(mark := _evident_mark(match[2]))
                if not mark and "," in match[2]:
                    doubt = doubt or f"{cell!r} in column {name!r}, line {line}"
    marks.discard("")
    if doubt and len(marks) != 1:
        raise InputError(f"{doubt}, could be a fraction or thousands; set --decimal-mark to comma or point")
    return marks.pop() if len(marks) == 1 else "."


def _evident_mark(digits: str) -> str:
    last = max(".,", key=digits.rfind)
    if last not in digits:
        return ""
    if digits.count(last) > 1:
        return ".,".replace(last, "") if _THOUSANDS[last].fullmatch(digits) else ""
    return "" if _THOUSANDS[last].fullmatch(digits) else last


def parse_numbers(column: pd.Series, decimal_mark: str) -> tuple[Numbers, str]:
    """The numbers, NaN if unreadable, and the unit typed beside them. Mixed units are joined by " and "."""
    codes, texts = pd.factorize(column.to_numpy(dtype=object))
    units: set[str] = set()
    numbers = [_number(str(text), decimal_mark, units) for text in texts]
    return np.array([*numbers, np.nan])[codes], " and ".join(sorted(units))


def _number(text: str, decimal_mark: str, units: set[str]) -> float:
    if ".,".replace(decimal_mark, "") not in text:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            pass
    match = _NUMBER.fullmatch(plain(text))
    if not match or (match[1] == "(") != (match[4] == ")"):
        return np.nan
    before, digits, exponent, after, unit = match.groups("")
    mark = _evident_mark(digits) or decimal_mark
    whole, _, fraction = digits.strip().partition(mark)
    if not re.fullmatch(r"\d*|\d{1,3}([.,' ]\d{3})+", whole) or not re.fullmatch(r"\d*", fraction):
        return np.nan
    if unit:
        units.add(unit_of(unit) or unit)
    sign = "-" if before == "-" or after else ""
    return float(f"{sign}{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")
