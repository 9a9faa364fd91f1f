"""Turns a column's cells into numbers or times, however they were typed. Unreadable cells become NaN."""

import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser as date_parser
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO, SECONDS_PER_UNIT, RecordingSettings
from plume_locator.recording.tables.headers import plain, unit_of

Numbers = NDArray[np.float64]

_NUMBER = re.compile(r"([-+(]?) ?([.,]?\d[\d.,' ]*?)(e[-+]?\d+)?([-)]?) ?([^\W\d_][a-z/\d³μ]*|[°%])?")
_THOUSANDS = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_CLOCK = re.compile(
    r"(?<![\d:])(\d+):(\d\d)(?::(\d\d))?(?:[.,:](\d+))? ?([ap]m)? ?(?:z|utc|([-+]\d\d):?(\d\d)?)?"
)
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{2,4}|[a-z]{3}.*\d{4}|\d-[a-z]{3}-\d\d")
_SAMPLED_CELLS = 2000


def find_decimal_mark(columns: Iterable[tuple[str, pd.Series]], settings: RecordingSettings) -> str:
    """The table's decimal mark. It settles only cells such as 1,234 that could be read either way."""
    if settings.decimal_mark != AUTO:
        return "," if settings.decimal_mark == "comma" else "."
    marks, doubt = set(), ""
    for name, column in columns:
        for line, cell in column.iloc[:: len(column) // _SAMPLED_CELLS + 1].dropna().items():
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
    """The numbers, and the unit typed beside them, if any. Mixed units come back joined by " and "."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float), ""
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


def holds_stamps(column: pd.Series) -> bool:
    """Whether the column holds dates or clock times, as opposed to plain numbers."""
    texts = [plain(str(cell)) for cell in column.dropna().iloc[:20]]
    return 2 * sum(bool(_CLOCK.search(text) or _DATE.search(text)) for text in texts) > len(texts)


def parse_stamps(name: str, column: pd.Series, settings: RecordingSettings) -> Numbers:
    """Seconds since some moment, for dates, clock times or both."""
    codes, uniques = pd.factorize(column.to_numpy(dtype=object))
    texts = pd.Series(uniques, dtype=object).astype(str).str.strip()
    if texts.str.match(r"\d{4}-\d\d-\d\d").mean() > 0.5:
        stamps = pd.to_datetime(texts.str.replace(",", "."), format="ISO8601", utc=True, errors="coerce")
        if stamps.notna().mean() > 0.5:
            return np.append((stamps - stamps.min()).dt.total_seconds(), np.nan)[codes]
    dates, clocks_s = zip(*(_split_stamp(name, plain(text), settings) for text in texts), strict=True)
    if 2 * dates.count("") > len(dates):
        return _past_midnight(np.append(clocks_s, np.nan)[codes])
    days = _days(name, list(dict.fromkeys(dates)), settings)
    return np.append(np.array([days[date] for date in dates]) * SECONDS_PER_UNIT["d"] + clocks_s, np.nan)[
        codes
    ]


def _split_stamp(name: str, text: str, settings: RecordingSettings) -> tuple[str, float]:
    """The date as text, and the clock time in seconds."""
    clock = _CLOCK.search(text)
    if not clock:
        return (text, 0.0) if _DATE.search(text) else ("", np.nan)
    date = (text[: clock.start()].removesuffix("t") + text[clock.end() :]).strip(" ,")
    hours, minutes, seconds, fraction, half, zone_hours, zone_minutes = clock.groups("")
    if not (seconds or date or half):
        if not fraction and settings.time_unit not in ("s", "min"):
            raise InputError(
                f"{text!r} in column {name!r} could be hours:minutes or minutes:seconds; "
                "set --time-unit to min or s"
            )
        if fraction or settings.time_unit == "s":
            hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours)
    zone_min = int(zone_hours) * 60 + int(zone_hours[0] + (zone_minutes or "0")) if zone_hours else 0
    return date, (hour * 60 + int(minutes) - zone_min) * 60 + float(f"{seconds or 0}.{fraction}")


def _past_midnight(clock_s: Numbers) -> Numbers:
    """A log without dates that runs from the evening into the night."""
    half_day_s = SECONDS_PER_UNIT["d"] / 2
    known = np.isfinite(clock_s)
    if 1.9 * half_day_s < clock_s[known].max(initial=0) < 2 * half_day_s:
        clock_s[known] = np.unwrap(clock_s[known], period=2 * half_day_s)
    return clock_s


def _days(name: str, dates: list[str], settings: RecordingSettings) -> dict[str, float]:
    """Only differences matter, so the order of day and month is asked for only where it changes them."""
    orders = ("dmy", "mdy") if settings.date_order == AUTO else (settings.date_order,)
    readings = [np.array([_day(date, order) for date in dates], dtype=float) for order in orders]
    most = max(np.isfinite(days).sum() for days in readings)
    readings = [days - np.fmin.reduce(days) for days in readings if np.isfinite(days).sum() == most]
    if not np.array_equal(readings[0], readings[-1], equal_nan=True):
        raise InputError(
            f"{dates[0]!r} in column {name!r} could start with the day or the month; "
            "set --date-order to dmy or mdy"
        )
    return dict(zip(dates, readings[0], strict=True))


def _day(date: str, order: str) -> float:
    try:
        if parts := re.fullmatch(r"(\d\d?)[-./](\d\d?)[-./](\d{4}|\d\d)", date):
            day, month = (parts[1], parts[2]) if order == "dmy" or "." in date else (parts[2], parts[1])
            return datetime(2000 + int(parts[3]) % 100, int(month), int(day)).toordinal()
        return date_parser.parse(date, ignoretz=True).toordinal() if _DATE.search(date) else np.nan
    except (ValueError, OverflowError):
        return np.nan
