"""Turns dates, clock times and durations into seconds, however they were typed. The rest becomes NaN."""

import re
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser as date_parser

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO, SECONDS_PER_UNIT, RecordingSettings
from plume_locator.recording.tables.cells import Numbers, spread_sample
from plume_locator.recording.tables.headers import plain

DAY_S = SECONDS_PER_UNIT["d"]
_UNIX_DAY = datetime(1970, 1, 1).toordinal()
_CLOCK = re.compile(
    r"(?<![\d:])(\d+) ?: ?(\d\d?)(?: ?: ?(\d\d?))?(?:[.,:](\d+))? ?(?:([ap])\.? ?m\b\.?)? ?"
    r"(?:\(?(z|utc|gmt|[a-z]{1,4}[tz]|msk)\b\)?)? ?(?:([-+]\d\d?):?(\d\d)?\b)?(?: ?[(\[].*| ?[a-z]+/[a-z_/]+|"
    r" ?[a-z]{3,5}$| ?[a-z ]+ time$)?"
)
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{1,4}|[a-z]{3}.*\d{4}|\d-[a-z]{3}-\d\d")
_DURATION = re.compile(r"\d+ days?,? \d+:.*|pt[\d.hms]+|([\d.]+ ?[dhms][a-z]*,? ?){2,}")
_MONTH_DAY = r"(0[1-9]|1[0-2])([0-3]\d)"
#: Forms without colons, and how to write them with.
_RESPELLINGS = (
    (
        rf"^(?:20)?(\d\d){_MONTH_DAY}[-t_ ]?([0-2]\d):?([0-5]\d):?([0-5]\d)\.?(\d*)",
        r"20\1-\2-\3 \4:\5:\6.\g<7>0",
    ),
    (rf"^(20\d\d){_MONTH_DAY}[-t_ ]?([0-2]\d)([0-5]\d)(\.0)?$", r"\1-\2-\3 \4:\5:00"),
    (r"^(\d+[-./]\d+[-./]\d+)(?![t ]\d+:)[-t_ ](\d\d?)[-._:](\d\d)[-._:](\d\d)", r"\1 \2:\3:\4"),
    (r"^([0-2]?\d)\.([0-5]\d)\.([0-5]\d)(?=$|[.,])", r"\1:\2:\3"),
)
_SUMMER_ZONES = {"mesz": "mez", "cest": "cet", "eest": "eet", "west": "wet", "bst": "gmt"}


def holds_stamps(column: pd.Series) -> bool:
    """Whether the column holds dates or clock times, as opposed to plain numbers."""
    texts = _sample(column)
    is_stamp = [_CLOCK.search(text) or _DATE.search(text) or _DURATION.fullmatch(text) for text in texts]
    return 2 * sum(map(bool, is_stamp)) > len(texts) or _respelling(texts) is not None


def holds_clock_times(column: pd.Series) -> bool:
    """Beyond doubt, so that the column needs no name."""
    texts = _sample(column)
    return 2 * sum(bool(re.search(r"\d:\d\d?:\d|\d[-./]\d+[ t]\d+:\d", text)) for text in texts) > len(texts)


def parse_stamps(
    name: str, column: pd.Series, settings: RecordingSettings, *, is_date: bool = False
) -> Numbers:
    """Unix time where there are dates, as UTC unless they state an offset; else seconds from midnight."""
    codes, uniques = pd.factorize(column.to_numpy(dtype=object))
    texts, sample = pd.Series(uniques, dtype=object).astype(str).str.strip(), _sample(column)
    if any(map(_DURATION.fullmatch, sample)):
        return np.append(pd.to_timedelta(texts, errors="coerce").dt.total_seconds(), np.nan)[codes]
    if not is_date and (respelling := _respelling(sample)):
        texts = texts.str.lower().str.replace(*respelling, regex=True)
    if texts.iloc[:100].str.match(r"\d{4}-\d\d-\d\d").mean() > 0.5:
        stamps = pd.to_datetime(texts.str.replace(",", "."), format="ISO8601", utc=True, errors="coerce")
        if stamps.notna().mean() > 0.99:
            return np.append((stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), np.nan)[codes]
    dates, clocks_s, zones = zip(
        *(_split_stamp(name, plain(text), settings) for text in texts.tolist()), strict=True
    )
    seconds = np.array(clocks_s) - _summer_time_s(name, zones)
    if 2 * dates.count("") > len(dates):
        return past_midnight(np.append(seconds, np.nan)[codes])
    days = _days(name, list(dict.fromkeys(dates)), settings)
    return np.append(np.array([days[date] for date in dates]) * DAY_S + seconds, np.nan)[codes]


def past_midnight(clock_s: Numbers) -> Numbers:
    """A log without dates that runs from the evening into the night."""
    known = np.isfinite(clock_s)
    if 0.95 * DAY_S < clock_s[known].max(initial=0) < DAY_S:
        clock_s[known] = np.unwrap(clock_s[known], period=DAY_S)
    return clock_s


def _sample(column: pd.Series) -> list[str]:
    return [plain(str(cell)) for cell in spread_sample(column, 40)]


def _respelling(sample: list[str]) -> tuple[str, str] | None:
    for pattern, spelling in _RESPELLINGS:
        # Unix milliseconds have 13 digits, and microseconds 16.
        fitting = [t for t in sample if re.match(pattern, t) and not re.fullmatch(r"1\d{12,}(\.\d*)?", t)]
        if len(fitting) > 0.8 * len(sample):
            return pattern, spelling
    return None


def _split_stamp(name: str, text: str, settings: RecordingSettings) -> tuple[str, float, str]:
    """The date as text, the clock time in seconds, and the zone's name if no offset is stated."""
    clock = _CLOCK.search(text)
    if not clock:
        return (text, 0.0, "") if _DATE.search(text) else ("", np.nan, "")
    date = f"{text[: clock.start()].removesuffix('t')} {text[clock.end() :]}".strip(" ,[]")
    hours, minutes, seconds, fraction, half, zone, zone_hours, zone_minutes = clock.groups("")
    if not (seconds or date or half):
        if not fraction and settings.time_unit not in ("s", "min"):
            raise InputError(
                f"{text!r} in column {name!r} could be hours:minutes or minutes:seconds; "
                "set --time-unit to min or s"
            )
        if fraction or settings.time_unit == "s":
            hours, minutes, seconds = "0", hours, minutes
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    zone_min = int(zone_hours) * 60 + int(zone_hours[0] + (zone_minutes or "0")) if zone_hours else 0
    clock_s = (hour * 60 + int(minutes) - zone_min) * 60 + float(f"{seconds or 0}.{fraction}")
    return date, clock_s, "" if zone_hours else zone


def _summer_time_s(name: str, zones: tuple[str, ...]) -> Numbers | float:
    """A name is no sure guide to an offset, but a change to or from summer time is one hour."""
    winter = {zone: _SUMMER_ZONES.get(zone, re.sub("dt$", "st", zone)) for zone in set(zones) - {""}}
    if len({"gmt" if zone in ("z", "utc") else zone for zone in winter.values()}) > 1:
        named = " and ".join(sorted(winter)).upper()
        raise InputError(f"column {name!r} mixes the time zones {named}; write their offsets, as +02:00")
    return np.array([3600.0 * (winter.get(zone, "") != zone) for zone in zones]) if len(winter) > 1 else 0.0


def _days(name: str, dates: list[str], settings: RecordingSettings) -> dict[str, float]:
    """The order of day and month is asked for only where it changes the intervals."""
    orders = ("dmy", "mdy") if settings.date_order == AUTO else (settings.date_order,)
    readings = [np.array([_day(date, order) for date in dates], dtype=float) for order in orders]
    most = max(np.isfinite(days).sum() for days in readings)
    readings = [days for days in readings if np.isfinite(days).sum() == most]
    first, last = (days - np.fmin.reduce(days) for days in (readings[0], readings[-1]))
    if not np.array_equal(first, last, equal_nan=True):
        raise InputError(
            f"{dates[0]!r} in column {name!r} could start with the day or the month; "
            "set --date-order to dmy or mdy"
        )
    return dict(zip(dates, readings[0] - _UNIX_DAY, strict=True))


def _day(date: str, order: str) -> float:
    try:
        if parts := re.fullmatch(r"(\d\d?)[-./](\d\d?)[-./](\d{4}|\d\d)", date):
            day, month = (parts[1], parts[2]) if order == "dmy" or "." in date else (parts[2], parts[1])
            return datetime(2000 + int(parts[3]) % 100, int(month), int(day)).toordinal()
        return date_parser.parse(date, ignoretz=True).toordinal() if _DATE.search(date) else np.nan
    except (ValueError, OverflowError):
        return np.nan
