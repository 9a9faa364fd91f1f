"""Decides which of a table's columns holds what. Where that is in doubt, it asks."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from plume_common.errors import InputError
from plume_locator.recording.settings import AUTO, RecordingSettings
from plume_locator.recording.tables.cells import spread_sample
from plume_locator.recording.tables.headers import Header
from plume_locator.recording.tables.sheet import Sheet
from plume_locator.recording.tables.stamps import holds_clock_times, holds_stamps

_GEOGRAPHIC = {"x": "longitude", "y": "latitude"}
_WIND_ROLES = ("wind_u", "wind_v", "wind_speed", "wind_direction")
_ROLES = ("x", "y", "z", *_GEOGRAPHIC.values(), "time", "sensor", *_WIND_ROLES)
COLUMN_SETTINGS = [f"{role}_column" for role in _ROLES]
GAS_ROLES = ("value", "raw", "resistance", "unknown")  # the likeliest first
_NAMES_SHOWN = 12
_UNIX_TIMES = tuple((1.2e9 * scale, 2.5e9 * scale) for scale in (1, 1e3, 1e6, 1e9))


@dataclass(frozen=True)
class Channel:
    """The columns, by number, behind one series of gas readings. None where another file has that."""

    value: int | None
    x: int | None
    y: int | None
    z: int | None
    height_m: float  # added to z


class Layout:
    def __init__(self, sheet: Sheet, settings: RecordingSettings, notes: list[str]) -> None:
        self.sheet, self.settings, self._notes = sheet, settings, notes
        self._filled = {n: header for n, header in enumerate(sheet.headers) if sheet.cells[n].notna().any()}
        self._chosen_values = [self._named(name, "--value-columns") for name in settings.value_columns]
        self._chosen = {
            role: self._named(name, _option(role))
            for role in _ROLES
            if (name := getattr(settings, f"{role}_column"))
        }
        for axis, role in _GEOGRAPHIC.items():
            if role in self._chosen:
                self._chosen[axis] = self._chosen[role]
        chosen = {*self._chosen_values, *self._chosen.values()}
        if both := set(self._chosen_values) & set(self._chosen.values()):
            raise InputError(f"column {self._names(sorted(both))} is chosen twice; correct --value-columns")
        self._free = {n: header for n, header in self._filled.items() if n not in chosen}
        #: Columns such as Hour and Minute, by the part that they hold.
        self.time_parts = {} if "time" in self._chosen else self._time_parts()
        self._recognise_times()
        self.sensor = self._single("sensor")
        self.saturated = self._single("saturated")
        self.date = self._single("date")
        self.clocks = self._candidates("time") or self._with_role("time")
        #: The two roles that give the wind, to their columns; empty without wind.
        self.wind = self._wind() if settings.use_wind else {}

    @property
    def has_position(self) -> bool:
        return all(axis in self._chosen or self._with_role(axis, role) for axis, role in _GEOGRAPHIC.items())

    @property
    def has_z(self) -> bool:
        return "z" in self._chosen or bool(self._with_role("z"))

    @property
    def gas_rank(self) -> int:
        """0 for chosen columns, and higher the less that any look like gas."""
        ranks = (rank for rank, role in enumerate(GAS_ROLES, 1) if self._numeric(role))
        return 0 if self._chosen_values else next(ranks, len(GAS_ROLES) + 1)

    def _with_role(self, *roles: str) -> list[int]:
        return [number for number, header in self._free.items() if header.role in roles]

    def _names(self, numbers: list[int]) -> str:
        names = [repr(self.sheet.headers[n].name[:40]) for n in numbers]
        return ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")

    def _named(self, name: str, option: str) -> int:
        number = self.sheet.column(name)
        if number is None:
            raise InputError(
                f"has no column {name!r}; set {option} to one of {self._names(list(self._filled))}"
            )
        return number

    def _candidates(self, role: str, value: Header | None = None) -> list[int]:
        """The columns with this role whose other words, if any, all occur in the value column's name."""
        if role in self._chosen:
            return [self._chosen[role]]
        allowed = value.words if value else frozenset()
        fitting = {n: h.words for n, h in self._free.items() if h.role == role and h.words <= allowed}
        return [n for n, words in fitting.items() if len(words) == max(map(len, fitting.values()))]

    def _single(self, role: str, value: Header | None = None) -> int | None:
        found = self._candidates(role, value)
        if not found and role not in ("x", "y", "z"):
            found = self._with_role(role)
        elif not found:  # as ROS names them, whatever the topic
            found = [
                n
                for n in self._with_role(role)
                if re.search(r"(position|translation)\W.$", self._free[n].name)
            ]
        if len(found) > 1 and role in _ROLES:
            raise InputError(
                f"columns {self._names(found)} could each be {role}; choose with {_option(role)}"
            )
        return found[0] if len(found) == 1 else None

    def _time_parts(self) -> dict[str, int]:
        parts: dict[str, int] = {}
        for number, header in self._free.items():
            part = header.time_part
            if part == "m":
                part = "min" if "h" in parts and "min" not in parts else "month"
            if part:
                parts.setdefault(part, number)
        if "min" in parts and ("h" in parts or "s" in parts):
            for number in parts.values():
                self._assign(number, "time" if self._free[number].role == "time" else "other")
        return parts

    def _recognise_times(self) -> None:
        """A column of times needs no name that we know."""
        unnamed = {n: self.sheet.cells[n] for n in self._with_role("unknown", "other")}
        if not ("time" in self._chosen or self._with_role("time") or {"h", "min"} <= self.time_parts.keys()):
            numbers = {
                n: pd.to_numeric(spread_sample(cells, 50), errors="coerce") for n, cells in unnamed.items()
            }
            rising = [
                n
                for n, v in numbers.items()
                if v.is_monotonic_increasing and v.nunique() > max(len(v) / 2, 5)
            ]
            found = [n for n, cells in unnamed.items() if holds_clock_times(cells)]
            found += [n for n in rising if any(numbers[n].between(*span).all() for span in _UNIX_TIMES)]
            for number in found:
                self._assign(number, "time")
            for number in [] if found else rising:
                if unit := {"h": "h", "day": "d"}.get(self._free[number].time_part):
                    self.sheet.headers[number] = self._free[number] = Header(
                        self._free[number].name, "time", unit, frozenset()
                    )
                elif self._free[number].role == "unknown":
                    self._notes.append(
                        f"found no time column; if {self._names([number])} is one, name it with --time-column"
                    )
        if ("time" in self._chosen or self._with_role("time")) and not self._with_role("date"):
            dates = [n for n in self._with_role("unknown", "other") if holds_stamps(unnamed[n])]
            for number in [n for n in dates if not holds_clock_times(unnamed[n])][:1]:
                self._assign(number, "date")

    def _assign(self, number: int, role: str) -> None:
        self._free[number] = replace(self._free[number], role=role, words=frozenset())

    def _wind(self) -> dict[str, int]:
        pairs = [("wind_u", "wind_v"), ("wind_speed", "wind_direction")]
        if self.settings.wind_speed_column or self.settings.wind_direction_column:
            pairs.reverse()
        lone = []
        for pair in pairs:
            found = {role: number for role in pair if (number := self._single(role)) is not None}
            if len(found) == 2:
                return found
            lone += [(number, other) for role, number in found.items() for other in pair if other != role]
        compass = {
            role: number for role in ("wind_e", "wind_n") if (number := self._single(role)) is not None
        }
        if len(compass) == 2:
            if self.settings.wind_convention != AUTO:
                return compass
            self._notes.append(
                f"ignored the wind in {self._names(list(compass.values()))}, which may point to where the "
                "air comes from or goes; set --wind-convention to compass_from or compass_to"
            )
        for number, missing in lone:
            self._notes.append(
                f"ignored the wind in {self._names([number])}, for want of a {_option(missing)}"
            )
        return {}

    def gas_columns(self) -> list[int]:
        if self._chosen_values:
            return self._chosen_values
        if not self.sheet.has_header:
            raise self._without_header()
        for role in GAS_ROLES:
            if not (found := self._numeric(role)):
                continue
            one_kind = len({self._filled[n].family for n in found}) == 1
            if len(found) > 1 and (not one_kind or self.sensor is not None):
                raise InputError(
                    f"columns {self._names(found)} could each hold the gas; choose with --value-columns"
                )
            if role == "unknown":
                self._notes.append(f"took {self._names(found)} for the gas; --value-columns chooses another")
            return found
        columns = self._names(list(self._filled))
        raise InputError(
            f"none of the columns {columns} looks like gas readings; name it with --value-columns"
        )

    def _numeric(self, role: str) -> list[int]:
        samples = {n: spread_sample(self.sheet.cells[n], 50) for n in self._with_role(role)}
        return [
            n for n, cells in samples.items() if any(re.match(r"[-+−(.,]*\d", str(cell)) for cell in cells)
        ]

    def _without_header(self) -> InputError:
        first = self.sheet.cells.iloc[0].iloc[:_NAMES_SHOWN]
        cells = ", ".join(f"{number + 1}: {str(cell)[:24]}" for number, cell in first.items())
        return InputError(
            "no line names the columns; give their numbers with --value-columns, and --x-column and "
            f"--y-column or --latitude-column and --longitude-column ({cells})"
        )

    def _position(self, axis: str, value: Header | None) -> int | None:
        number = self._single(axis, value)
        if number is None and axis in _GEOGRAPHIC:
            number = self._single(_GEOGRAPHIC[axis])
        others = self._with_role(axis)
        if number is None and axis != "z" and not self.sheet.has_header:
            raise self._without_header()
        if number is None and (axis != "z" or others) and not (axis == "z" and self.settings.sensor_heights):
            columns = self._names(others or list(self._filled))
            raise InputError(f"cannot tell which of {columns} is {axis}; name it with {_option(axis)}")
        return number

    def channels(self, *, position: bool, gas: bool, has_z: bool, heights_by_row: bool) -> list[Channel]:
        """`position` and `gas` say what this file is to give; `has_z`, whether any file has a z.

        With `heights_by_row`, several `sensor_heights` are those of the sensors that the rows name.
        """

        def axes(header: Header | None) -> list[int | None]:
            return [self._position(axis, header) if position else None for axis in "xyz"]

        if not gas:
            x, y, z = axes(None)
            return [Channel(None, x, y, z, 0.0)]
        values = self.gas_columns()
        headers = [self.sheet.headers[n] for n in values]
        heights_m = self.settings.sensor_heights
        heights_m = (0.0,) if heights_by_row and len(heights_m) > 1 else heights_m
        if heights_m and len(heights_m) != len(values):
            raise InputError(
                f"has the gas columns {self._names(values)}; give one of --sensor-heights for each"
            )
        channels = []
        for index, (value, header) in enumerate(zip(values, headers, strict=True)):
            x, y, z = axes(header)
            # A name such as `ppm_0.3m` gives a height only to a sensor that has no z of its own.
            own_z = z is not None and (len(values) == 1 or self.sheet.headers[z].words)
            height_m = heights_m[index] if heights_m else None if own_z else header.height_m
            if z is None and height_m is None and (position or not has_z):
                if len(values) > 1:
                    raise InputError(
                        f"gives no height for the sensors {self._names(values)}; "
                        "list them with --sensor-heights"
                    )
                self._notes.append("found no z column, so took z as 0; --sensor-heights sets the height")
            channels.append(Channel(value, x, y, z, height_m or 0.0))
        if len(values) > 1 and len({(c.x, c.y, c.z, c.height_m) for c in channels}) == 1:
            self._notes.append(
                f"took {self._names(values)} to be at one spot; --sensor-heights sets them apart"
            )
        return channels


def _option(role: str) -> str:
    return f"--{role.replace('_', '-')}-column"
