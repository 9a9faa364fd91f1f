"""Decides which of a table's columns holds what. Where that is in doubt, it asks."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import Header, plain
from plume_locator.recording.tables.sheet import Sheet

_ROLES = ("x", "y", "z", "time", "sensor", "wind_u", "wind_v", "wind_speed", "wind_direction")
_GEOGRAPHIC = {"x": "longitude", "y": "latitude"}
_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Channel:
    """The columns, by number, behind one series of gas readings."""

    value: int
    x: int
    y: int
    z: int | None
    height_m: float  # added to z


class Layout:
    def __init__(self, sheet: Sheet, settings: RecordingSettings, notes: list[str]) -> None:
        self._sheet, self._settings, self._notes = sheet, settings, notes
        self._filled = {n: header for n, header in enumerate(sheet.headers) if sheet.cells[n].notna().any()}
        self._chosen_values = [self._named(name, "--value-columns") for name in settings.value_columns]
        self._chosen = {
            role: self._named(name, _option(role))
            for role in _ROLES
            if (name := getattr(settings, f"{role}_column"))
        }
        chosen = {*self._chosen_values, *self._chosen.values()}
        self._free = {n: header for n, header in self._filled.items() if n not in chosen}
        self.sensor = self._single("sensor")
        self.saturated = self._single("saturated")
        self.date = self._single("date")
        self.time = self._time()
        #: ("wind_u", "wind_v") or ("wind_speed", "wind_direction") to their columns; empty without wind.
        self.wind = self._wind() if settings.use_wind else {}
        #: Whether `sensor_heights` are those of the sensors that the rows name, not of gas columns.
        self.heights_by_row = self.sensor is not None and len(settings.sensor_heights) > 1
        self.channels = self._channels()

    def _names(self, numbers: list[int]) -> str:
        names = [repr(self._sheet.headers[n].name[:40]) for n in numbers]
        return ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")

    def _named(self, name: str, option: str) -> int:
        for number, header in enumerate(self._sheet.headers):
            if plain(name) in (plain(header.name), plain(header.name.partition(" (")[0])):
                return number
        raise InputError(f"has no column {name!r}; set {option} to one of {self._names(list(self._filled))}")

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
            found = [n for n, header in self._free.items() if header.role == role]
        if len(found) > 1 and role in _ROLES:
            raise InputError(
                f"columns {self._names(found)} could each be {role}; choose with {_option(role)}"
            )
        return found[0] if len(found) == 1 else None

    def _time(self) -> int | None:
        """Two clocks tell the same story, so take the finer one instead of asking."""
        found = self._candidates("time") or [n for n, h in self._free.items() if h.role == "time"]
        if len(found) < 2:
            return found[0] if found else None
        headers, cells = self._sheet.headers, self._sheet.cells
        best = max(found, key=lambda n: (cells[n].nunique(), bool(headers[n].unit), headers[n].name))
        self._notes.append(f"took the time from column {self._names([best])}; --time-column chooses another")
        return best

    def _wind(self) -> dict[str, int]:
        pairs = [("wind_u", "wind_v"), ("wind_speed", "wind_direction")]
        if self._settings.wind_speed_column or self._settings.wind_direction_column:
            pairs.reverse()
        lone = []
        for pair in pairs:
            found = {role: number for role in pair if (number := self._single(role)) is not None}
            if len(found) == 2:
                return found
            lone += [(number, other) for role, number in found.items() for other in pair if other != role]
        for number, missing in lone:
            self._notes.append(
                f"ignored the wind in {self._names([number])}, for want of a {_option(missing)}"
            )
        return {}

    def _values(self) -> list[int]:
        if self._chosen_values:
            return self._chosen_values
        for role in ("value", "raw", "unknown"):
            found = [n for n, h in self._free.items() if h.role == role and self._numeric(n)]
            if not found:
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

    def _numeric(self, number: int) -> bool:
        cells = self._sheet.cells[number].dropna()
        spread = cells.iloc[:: len(cells) // 50 + 1]
        return bool(spread.astype(str).str.match(r"[-+−(.,]*\d").any())

    def _position(self, axis: str, value: Header) -> int | None:
        number = self._single(axis, value)
        if number is None and axis in _GEOGRAPHIC:
            number = self._single(_GEOGRAPHIC[axis])
        others = [n for n, header in self._free.items() if header.role == axis]
        if number is None and (axis != "z" or others) and not (axis == "z" and self._settings.sensor_heights):
            columns = self._names(others or list(self._filled))
            raise InputError(f"cannot tell which of {columns} is {axis}; name it with {_option(axis)}")
        return number

    def _channels(self) -> list[Channel]:
        values = self._values()
        headers = [self._sheet.headers[n] for n in values]
        heights_m = (0.0,) if self.heights_by_row else self._settings.sensor_heights
        if heights_m and len(heights_m) != len(values):
            raise InputError(
                f"has the gas columns {self._names(values)}; give one of --sensor-heights for each"
            )
        channels = []
        for index, (value, header) in enumerate(zip(values, headers, strict=True)):
            x, y, z = (self._position(axis, header) for axis in "xyz")
            assert x is not None and y is not None
            # A name such as `ppm_0.3m` gives a height only to a sensor that has no z of its own.
            own_z = z is not None and (len(values) == 1 or self._sheet.headers[z].words)
            height_m = heights_m[index] if heights_m else None if own_z else header.height_m
            if z is None and height_m is None:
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
