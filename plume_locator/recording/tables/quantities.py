"""Reads one sheet into rows of quantities, in SI units or degrees."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plume_common.errors import InputError
from plume_locator.core.conventions import WIND_CONVENTIONS
from plume_locator.recording.settings import AUTO
from plume_locator.recording.tables.cells import Numbers
from plume_locator.recording.tables.columns import Columns
from plume_locator.recording.tables.degrees import is_geographic, longitude_latitude
from plume_locator.recording.tables.headers import UNITS
from plume_locator.recording.tables.layout import Channel, Layout
from plume_locator.recording.tables.outliers import without_markers
from plume_locator.recording.tables.times import row_times_s
from plume_locator.search.wind import downwind_vector

POSITION, WIND = ["x", "y", "z"], ["u", "v"]
_TRUE_WORDS = ("1", "1.0", "true", "yes", "y")


@dataclass
class Quantities:
    #: One row per line and gas column, usable or not: `line`, `overlong`, POSITION, `height_m` (to add to z),
    #: `value`, `sensor` (an index into `names`, or -1), and if the sheet has them `t_s`, WIND, `saturated`.
    rows: pd.DataFrame
    names: list[str]
    is_geographic: bool  # x and y are longitude and latitude
    gas_name: str
    response: str  # as the setting, or as the gas column implies; auto if neither says


def read_quantities(layout: Layout, channels: list[Channel], notes: list[str]) -> Quantities:
    sheet, settings = layout.sheet, layout.settings
    used = {n for c in channels for n in (c.value, c.x, c.y, c.z)} | {*layout.clocks, *layout.wind.values()}
    columns = Columns(sheet, used, settings)
    first, count = channels[0], len(sheet.cells)
    geographic = first.x is not None and first.y is not None and is_geographic(columns, first.x, first.y)
    shared = {"line": sheet.cells.index.to_numpy(), "overlong": sheet.overlong.to_numpy()}
    if (t_s := row_times_s(columns, layout, notes)) is not None:
        shared["t_s"] = t_s
    if layout.wind:
        shared |= dict(zip(WIND, _wind_m_s(columns, layout.wind).T, strict=True))
    if layout.saturated is not None:
        flags = sheet.cells[layout.saturated].astype(str).str.strip().str.lower()
        shared["saturated"] = flags.isin(_TRUE_WORDS).to_numpy()
    rows = {name: np.repeat(values, len(channels)) for name, values in shared.items()}
    positions = np.stack([_position(columns, c, geographic, notes) for c in channels], axis=1).reshape(-1, 3)
    rows |= dict(zip(POSITION, positions.T, strict=True))
    rows["height_m"] = np.tile([channel.height_m for channel in channels], count)
    rows["value"] = np.stack([_value(columns, channel.value) for channel in channels], axis=1).ravel()
    rows["sensor"], names = np.full(len(positions), -1), []
    if len(channels) > 1:
        rows["sensor"] = np.tile(np.arange(len(channels)), count)
        names = [sheet.headers[channel.value].name for channel in channels if channel.value is not None]
    elif layout.sensor is not None:
        rows["sensor"], cells = pd.factorize(sheet.cells[layout.sensor])
        names = [str(cell) for cell in cells]
    gas_name, response = "", settings.gas_response
    if first.value is not None:
        gas_name = f"column {columns.name(first.value)}"
        implied = "rising" if "pp" in columns.unit(first.value) else sheet.headers[first.value].response
        if response == AUTO and implied:
            response = implied
            if implied != "rising":
                notes.append(f"took {gas_name} to fall with gas, as {implied}; --gas-response changes that")
    return Quantities(pd.DataFrame(rows, copy=False), names, geographic, gas_name, response)


def _value(columns: Columns, number: int | None) -> Numbers:
    if number is None:
        return np.full(len(columns.cells), np.nan)
    return without_markers(columns.numbers(number), is_gas=True)


def _position(columns: Columns, channel: Channel, geographic: bool, notes: list[str]) -> Numbers:
    if channel.x is None or channel.y is None:
        return np.full((len(columns.cells), 3), np.nan)
    numbers = [n for n in ([channel.z] if geographic else [channel.x, channel.y, channel.z]) if n is not None]
    units = {n: columns.unit(n) for n in numbers}
    assumed = columns.settings.length_unit
    if assumed == AUTO:
        assumed = "m"
        bare = [n for n in numbers if not units[n]]
        if bare and set(units.values()) & UNITS["x"].keys() - {"m"}:
            name = columns.name(bare[0])
            raise InputError(f"column {name} states no unit, unlike the others; set --length-unit")
    axes = [columns.in_si(n, "x", assumed) for n in numbers]
    if geographic:
        axes.insert(0, longitude_latitude(columns, channel.x, channel.y, notes))
        if (
            columns.headers[channel.x].role not in ("longitude", "latitude")
            and not columns.settings.longitude_column
        ):
            x, y = columns.name(channel.x), columns.name(channel.y)
            notes.append(
                f"took {x} for longitude and {y} for latitude; --coordinate-format lengths undoes that"
            )
    return np.column_stack([*axes, *([np.zeros(len(columns.cells))] if channel.z is None else [])])


def _wind_m_s(columns: Columns, wind: dict[str, int]) -> Numbers:
    convention = columns.settings.wind_convention
    if "wind_direction" not in wind:
        vectors = np.column_stack([columns.in_si(number, "wind_u", "mps") for number in wind.values()])
        return -vectors if "wind_e" in wind and convention in ("upwind", "compass_from") else vectors
    direction = wind["wind_direction"]
    if convention == AUTO:
        raise InputError(
            f"the wind direction in column {columns.name(direction)} can be read in four ways; set "
            f"--wind-convention to one of {', '.join(WIND_CONVENTIONS)} (weather stations: compass_from)"
        )
    return downwind_vector(
        columns.in_si(wind["wind_speed"], "wind_speed", "mps"),
        columns.in_si(direction, "wind_direction", _angle_unit(columns, direction)),
        convention,
    )


def _angle_unit(columns: Columns, number: int) -> str:
    if columns.settings.angle_unit != AUTO or columns.unit(number):
        return columns.settings.angle_unit
    if np.any(np.abs(without_markers(columns.numbers(number))) > 6.3):
        return "deg"
    raise InputError(f"column {columns.name(number)} could be in degrees or radians; set --angle-unit")
