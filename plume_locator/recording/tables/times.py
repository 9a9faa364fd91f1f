"""The time of each row, from one column or from several that each hold a part of it."""

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO, SECONDS_PER_UNIT
from plume_locator.recording.tables.cells import Numbers
from plume_locator.recording.tables.columns import Columns
from plume_locator.recording.tables.layout import Layout
from plume_locator.recording.tables.stamps import DAY_S, holds_stamps, parse_stamps, past_midnight

_UNIX_TIME_UNITS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # roughly the present, in each
_SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2100
_PACKED_SCALES = (1, 100, 1000)  # hhmmss, then with hundredths or thousandths run on
_LONGEST_PLAIN_STEP = 20  # larger steps are as likely milliseconds


def row_times_s(columns: Columns, layout: Layout, notes: list[str]) -> Numbers | None:
    """Unix time where the table has dates."""
    parts, clocks = layout.time_parts, layout.clocks
    fractions = [
        parts[unit]
        for unit in ("ms", "us", "ns")
        if unit in parts and len(clocks) > 1 and _is_within(columns, parts[unit], 1 / SECONDS_PER_UNIT[unit])
    ]
    summed_s, summed = _sum_of_parts(columns, layout)
    clocks = [number for number in clocks if number not in (*fractions, *summed)]
    # Two clocks tell the same story, so take the finer one instead of asking.
    ticks = {number: columns.cells[number].nunique() if clocks[1:] or summed else 0 for number in clocks}
    if summed_s is not None and len(pd.unique(summed_s)) >= max(ticks.values(), default=0):
        seconds = summed_s
    elif clocks:
        best = max(clocks, key=lambda n: (ticks[n], bool(columns.headers[n].unit), columns.headers[n].name))
        if len(clocks) > 1:
            notes.append(f"took the time from column {columns.name(best)}; --time-column chooses another")
        seconds = _one_column_s(columns, best, layout.date, notes)
    elif layout.date is not None and holds_stamps(columns.cells[layout.date]):
        seconds = _stamps_s(columns, layout.date, columns.cells[layout.date], is_date=True)
    else:
        return None
    if fractions and not np.any(seconds % 1 > 0):
        unit = columns.headers[fractions[0]].time_part
        return seconds + columns.numbers(fractions[0]) * SECONDS_PER_UNIT[unit]
    return seconds


def _is_within(columns: Columns, number: int, limit: float) -> bool:
    if holds_stamps(columns.cells[number]):
        return False
    values = columns.numbers(number)
    return bool(np.sum((values >= 0) & (values < limit)) > 0.98 * np.isfinite(values).sum())


def _sum_of_parts(columns: Columns, layout: Layout) -> tuple[Numbers | None, list[int]]:
    """The time that columns such as Day, Hour, Minute and Second add up to, and those columns."""
    parts = layout.time_parts
    units = [unit for unit in ("h", "min", "s") if unit in parts]
    if "min" not in units or len(units) < 2 or not all(_is_within(columns, parts[u], 61) for u in units[1:]):
        return None, []
    coarse, *finer = (columns.numbers(parts[unit]) * SECONDS_PER_UNIT[unit] for unit in units)
    if np.any(columns.numbers(parts[units[0]]) % 1 > 0):  # the same time again, in another unit
        return None, []
    seconds, used = coarse + sum(finer), [parts[unit] for unit in units]
    if "day" not in parts:
        return _on_date(columns, seconds, layout.date), used
    date = {name: columns.numbers(parts[name]) for name in ("year", "month", "day") if name in parts}
    if "month" not in date:
        return seconds + date["day"] * DAY_S, used
    date["year"] = 2000 + date.get("year", 0 * date["day"]) % 100
    midnights = pd.to_datetime(pd.DataFrame(date), errors="coerce")
    return seconds + (midnights - pd.Timestamp(0)).dt.total_seconds().to_numpy(), used


def _one_column_s(columns: Columns, number: int, date: int | None, notes: list[str]) -> Numbers:
    column = columns.cells[number]
    if holds_stamps(column):
        has_date = date is not None and holds_stamps(columns.cells[date])
        if has_date and column.dropna().iloc[:20].astype(str).str.match(r"\d+ ?:|\d\d?\.\d\d\.\d\d$").any():
            column = columns.cells[date].str.removesuffix(" 00:00:00") + " " + column
        return _stamps_s(columns, number, column)
    if (clock_s := _packed_clock_s(columns, number)) is not None:
        notes.append(f"read column {columns.name(number)} as the digits of a clock; --time-unit changes that")
        return _on_date(columns, clock_s, date)
    seconds = columns.in_si(number, "time", _unit(columns, number, notes))
    if date is not None:  # a count that starts again with each day
        days = pd.factorize(columns.cells[date].ffill())[0]
        at_new_days_s = np.diff(seconds)[np.diff(days) != 0]
        if np.any(at_new_days_s < -DAY_S / 2) and np.nanmax(seconds) <= DAY_S:
            return _on_date(columns, seconds, date)
    return seconds


def _stamps_s(columns: Columns, number: int, column: pd.Series, *, is_date: bool = False) -> Numbers:
    seconds = parse_stamps(columns.headers[number].name, column, columns.settings, is_date=is_date)
    columns.check_readable(number, seconds, "a time; write it as 2024-05-31 14:30:00")
    return seconds


def _on_date(columns: Columns, clock_s: Numbers, date: int | None) -> Numbers:
    if date is None:
        return past_midnight(clock_s)
    if holds_stamps(columns.cells[date]):
        return clock_s + _stamps_s(columns, date, columns.cells[date], is_date=True)
    # Digits such as 060525 come in any order, but each new one is a new day.
    return clock_s + pd.factorize(columns.cells[date].ffill())[0] * DAY_S


def _packed_clock_s(columns: Columns, number: int) -> Numbers | None:
    """As 95702 for 09:57:02. Such a count skips from 59 to 100, and only then runs evenly."""
    values, unit = columns.numbers(number), columns.settings.time_unit
    if unit in ("hhmm", "hhmmss"):
        seconds = _unpacked_s(values * (100 if unit == "hhmm" else 1))
        columns.check_readable(number, seconds, f"a time as {unit}; correct --time-unit")
        return seconds
    if unit != AUTO or columns.unit(number):
        return None
    known = np.unique(values[np.isfinite(values)])
    for scale in _PACKED_SCALES:
        seconds = _unpacked_s(known / scale)
        clock_s = seconds[np.isfinite(seconds)]
        steps_s, new_minutes = np.diff(clock_s), np.diff(clock_s // 60) > 0
        if new_minutes.sum() in (0, len(new_minutes)) or len(clock_s) < 0.99 * len(known):
            continue
        if np.median(steps_s[new_minutes]) <= 2 * np.median(steps_s[~new_minutes]) < 2 * _LONGEST_PLAIN_STEP:
            if known[-1] < 2400:
                name = columns.name(number)
                raise InputError(f"column {name} skips from 59 to 100; set --time-unit to hhmm, hhmmss or s")
            return _unpacked_s(values / scale)
    return None


def _unpacked_s(digits: Numbers) -> Numbers:
    hours, minutes, seconds = digits // 10_000, digits // 100 % 100, digits % 100
    is_clock = (digits >= 0) & (hours < 24) & (minutes < 60) & (seconds < 60)
    return np.where(is_clock, (hours * 60 + minutes) * 60 + seconds, np.nan)


def _unit(columns: Columns, number: int, notes: list[str]) -> str:
    """For a column that may state none."""
    values, settings, name = columns.numbers(number), columns.settings, columns.name(number)
    if settings.time_unit != AUTO or columns.unit(number):
        return settings.time_unit
    known = np.unique(values[np.isfinite(values)])
    if len(known) < 2:
        return "s"
    if name.lower() == "'t'" and not settings.time_column and _wanders(values):
        raise InputError(
            f"column {name} goes up and down, like a temperature; rename it, or confirm it with --time-column"
        )
    middle, step = np.median(known), np.median(np.diff(known))
    for unit, present in _UNIX_TIME_UNITS.items():
        if present / 10 < middle < present * 10:
            return unit
    like_days = _SPREADSHEET_DAYS[0] < middle < _SPREADSHEET_DAYS[1] and step < 0.001
    if like_days or (step >= _LONGEST_PLAIN_STEP and middle < 1e9):
        other = "d" if like_days else "ms"
        other += ", or hhmmss for a clock" * bool(known[0] and np.isfinite(_unpacked_s(known)).all())
        raise InputError(
            f"column {name} counts in steps of {step:g} and states no unit; "
            f"set --time-unit, probably to s or {other}"
        )
    if name.endswith((")'", "]'")):
        notes.append(f"took column {name} to count seconds; --time-unit changes that")
    return "s"


def _wanders(values: Numbers) -> bool:
    rises, falls = np.sum(np.diff(values) > 0), np.sum(np.diff(values) < 0)
    return bool(min(rises, falls) > max(rises, falls) / 4)
