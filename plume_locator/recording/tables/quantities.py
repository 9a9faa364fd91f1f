"""Reads a table's columns as quantities in SI units."""

from functools import cached_property

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.core.conventions import WIND_CONVENTIONS
from plume_locator.recording.settings import AUTO, RecordingSettings
from plume_locator.recording.tables.cells import (
    Numbers,
    find_decimal_mark,
    holds_stamps,
    parse_numbers,
    parse_stamps,
)
from plume_locator.recording.tables.headers import UNITS
from plume_locator.recording.tables.layout import Channel, Layout
from plume_locator.recording.tables.sheet import Sheet
from plume_locator.search.wind import downwind_vector

_EARTH_RADIUS_M = 6_371_000.0
_MISSING_MARKERS = (-999.0, -9999.0, -999.9, -9999.9, -99999.0)  # what data loggers write for no reading
_MOST_UNREADABLE = 0.25  # more than this share of a column is a format we do not know, not a glitch
_UNIX_TIME_UNITS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # roughly the present, in each
_SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2100


class Quantities:
    def __init__(self, sheet: Sheet, layout: Layout, settings: RecordingSettings, notes: list[str]) -> None:
        self._sheet, self._layout, self._settings, self._notes = sheet, layout, settings, notes
        self._parsed: dict[int, tuple[Numbers, str]] = {}

    def value(self, channel: Channel) -> Numbers:
        return _without_markers(self._numbers(channel.value)[0])

    def position_m(self, channel: Channel) -> Numbers:
        geographic = self._sheet.headers[channel.x].role == "longitude"
        numbers = [
            n for n in ([channel.z] if geographic else [channel.x, channel.y, channel.z]) if n is not None
        ]
        units = {n: self._numbers(n)[1] for n in numbers}
        assumed = self._settings.length_unit
        if assumed == AUTO:
            assumed = "m"
            bare = [n for n in numbers if not units[n]]
            if bare and set(units.values()) & UNITS["x"].keys() - {"m"}:
                raise InputError(
                    f"column {self._name(bare[0])} states no unit, unlike the others; set --length-unit"
                )
        axes = [self._in_si(n, "x", assumed) for n in numbers]
        if geographic:
            axes = [*self._east_north_m(channel), *axes]
        if channel.z is None:
            axes.append(np.zeros(len(self._sheet.cells)))
        return np.column_stack(axes) + np.array([0, 0, channel.height_m])

    def t_s(self) -> Numbers | None:
        numbers = [n for n in (self._layout.date, self._layout.time) if n is not None]
        stamped = [self._sheet.cells[n] for n in numbers if holds_stamps(self._sheet.cells[n])]
        if self._layout.time is not None and not holds_stamps(self._sheet.cells[self._layout.time]):
            return self._in_si(self._layout.time, "time", self._time_unit(self._layout.time))
        if not stamped:
            return None
        column = stamped[-1]
        if len(stamped) == 2 and column.dropna().astype(str).str.match(r"\d+:").iloc[:20].any():
            column = stamped[0].str.removesuffix(" 00:00:00") + " " + column
        seconds = parse_stamps(self._sheet.headers[numbers[-1]].name, column, self._settings)
        self._check_readable(numbers[-1], seconds, "a time; write it as 2024-05-31 14:30:00")
        return seconds

    def wind_m_s(self) -> Numbers | None:
        columns = self._layout.wind
        if not columns:
            return None
        if "wind_u" in columns:
            return np.column_stack([self._in_si(number, role, "mps") for role, number in columns.items()])
        direction = columns["wind_direction"]
        if self._settings.wind_convention == AUTO:
            raise InputError(
                f"the wind direction in column {self._name(direction)} can be read in four ways; set "
                f"--wind-convention to one of {', '.join(WIND_CONVENTIONS)} (weather stations: compass_from)"
            )
        return downwind_vector(
            self._in_si(columns["wind_speed"], "wind_speed", "mps"),
            self._in_si(direction, "wind_direction", self._angle_unit(direction)),
            self._settings.wind_convention,
        )

    def _name(self, number: int) -> str:
        return repr(self._sheet.headers[number].name)

    @cached_property
    def _decimal_mark(self) -> str:
        layout = self._layout
        used = {n for c in layout.channels for n in (c.value, c.x, c.y, c.z)} | {
            layout.time,
            *layout.wind.values(),
        }
        columns = ((h.name, self._sheet.cells[n]) for n, h in enumerate(self._sheet.headers) if n in used)
        return find_decimal_mark(columns, self._settings)

    def _numbers(self, number: int) -> tuple[Numbers, str]:
        """A column's numbers, and the unit that its cells or its header state."""
        if number not in self._parsed:
            column = self._sheet.cells[number]
            mark = "." if pd.api.types.is_numeric_dtype(column) else self._decimal_mark
            values, unit = parse_numbers(column, mark)
            if " and " in unit:
                raise InputError(f"column {self._name(number)} mixes the units {unit}; convert it to one")
            self._check_readable(number, values, "a number; correct the column")
            finite = np.where(np.isfinite(values), values, np.nan)
            self._parsed[number] = finite, unit or self._sheet.headers[number].unit
        return self._parsed[number]

    def _check_readable(self, number: int, values: Numbers, kind: str) -> None:
        column = self._sheet.cells[number]
        failed = column[np.isnan(values)].dropna().astype(str)
        failed = failed[failed.str.contains(r"\d") & ~failed.str.startswith("#")]
        if len(failed) > max(2, _MOST_UNREADABLE * len(column)):
            cell, line = failed.iloc[0][:40], failed.index[0]
            raise InputError(f"{cell!r} in column {self._name(number)}, line {line}, is not {kind}")

    def _in_si(self, number: int, role: str, assumed_unit: str) -> Numbers:
        values, unit = self._numbers(number)
        unit = unit or assumed_unit
        if unit not in UNITS[role]:
            known = ", ".join(UNITS[role])
            raise InputError(f"column {self._name(number)} is in {unit!r}; convert it to one of {known}")
        return (_without_markers(values) if role.startswith("wind") else values) * UNITS[role][unit]

    def _time_unit(self, number: int) -> str:
        values, stated = self._numbers(number)
        known = np.unique(values[np.isfinite(values)])
        if self._settings.time_unit != AUTO or stated or len(known) < 2:
            return self._settings.time_unit.replace(AUTO, "s")
        if self._name(number).lower() == "'t'" and not self._settings.time_column and _wanders(values):
            raise InputError(
                f"column {self._name(number)} goes up and down, like a temperature; "
                "rename it, or confirm it with --time-column"
            )
        middle, step = np.median(known), np.median(np.diff(known))
        for unit, present in _UNIX_TIME_UNITS.items():
            if present / 10 < middle < present * 10:
                return unit
        like_days = _SPREADSHEET_DAYS[0] < middle < _SPREADSHEET_DAYS[1] and step < 0.001
        if like_days or (step >= 20 and middle < 1e9):
            other = "d" if like_days else "ms"
            raise InputError(
                f"column {self._name(number)} counts in steps of {step:g} and states no unit; "
                f"set --time-unit, probably to s or {other}"
            )
        return "s"

    def _angle_unit(self, number: int) -> str:
        values, stated = self._numbers(number)
        if self._settings.angle_unit != AUTO or stated:
            return self._settings.angle_unit
        if np.any(np.abs(_without_markers(values)) > 6.3):
            return "deg"
        raise InputError(f"column {self._name(number)} could be in degrees or radians; set --angle-unit")

    def _east_north_m(self, channel: Channel) -> list[Numbers]:
        degrees = np.column_stack([self._numbers(channel.x)[0], self._numbers(channel.y)[0]])
        degrees[(degrees == 0).all(axis=1)] = np.nan  # a receiver without a fix
        first = self._layout.channels[0]
        fixes = np.column_stack([self._numbers(first.x)[0], self._numbers(first.y)[0]])
        origin = fixes[np.argmax(np.isfinite(fixes).all(axis=1) & fixes.any(axis=1))]
        if channel is first:
            self._notes.append(
                f"x and y are metres east and north of latitude {origin[1]}, longitude {origin[0]}"
            )
        east, north = np.radians((degrees - origin + 180) % 360 - 180).T * _EARTH_RADIUS_M
        return [east * np.cos(np.radians(origin[1])), north]


def _wanders(values: Numbers) -> bool:
    rises, falls = np.sum(np.diff(values) > 0), np.sum(np.diff(values) < 0)
    return bool(min(rises, falls) > max(rises, falls) / 4)


def _without_markers(values: Numbers) -> Numbers:
    return np.where(np.isin(values, _MISSING_MARKERS), np.nan, values)
