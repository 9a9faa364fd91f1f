"""Reads gas readings from a table, as people and spreadsheets save them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.core.readings import Readings
from plume_locator.core.sensors import FEWEST_READINGS_PER_SENSOR, infer_sensors
from plume_locator.recording.recording import Recording, counted
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables.headers import plain
from plume_locator.recording.tables.layout import Layout
from plume_locator.recording.tables.quantities import Quantities
from plume_locator.recording.tables.sheet import Sheet, read_sheet

_LINES_SHOWN = 5
_MOST_SENSORS_READ_ONCE = 8
_TRUE_WORDS = ("1", "1.0", "true", "yes", "y")


def read_table(path: Path, settings: RecordingSettings) -> Recording:
    sheet = read_sheet(path, settings)
    if sheet.cells.empty:
        raise InputError("has a header but no rows; export it again")
    if sheet.overlong.mean() > 0.5:
        raise InputError(
            f"line {sheet.overlong.idxmax()} and most others have more cells than the header; name every "
            "column, and separate them with semicolons if the numbers have decimal commas"
        )
    notes: list[str] = []
    layout = Layout(sheet, settings, notes)
    readings, names = _all_readings(sheet, layout, Quantities(sheet, layout, settings, notes))
    readings = readings.select(_usable(readings, sheet, notes))
    if layout.sensor is not None:
        readings, names = _with_named_sensors(readings, names, layout, settings, notes)
    if readings.t_s is not None and np.ptp(readings.t_s) == 0:
        readings = replace(readings, t_s=None)
    if readings.t_s is not None:
        readings = _in_time_order(readings, notes)
    if readings.sensor is not None:
        readings, names = _numbered_from_the_floor_up(readings, names)
    return Recording(readings, notes=notes, sensor_names=names)


def _all_readings(sheet: Sheet, layout: Layout, quantities: Quantities) -> tuple[Readings, list[str]]:
    """One reading per row and gas column, usable or not, and the sensors' names."""
    count = len(layout.channels)

    def for_each_channel(column: NDArray | None) -> NDArray | None:
        return None if column is None else np.repeat(column, count, axis=0)

    sensor, names, saturated = None, [], None
    if count > 1:
        sensor = np.tile(np.arange(count), len(sheet.cells))
        names = [sheet.headers[channel.value].name for channel in layout.channels]
    elif layout.sensor is not None:
        sensor, names = _numbered(sheet.cells[layout.sensor])
    if layout.saturated is not None:
        saturated = (
            sheet.cells[layout.saturated].astype(str).str.strip().str.lower().isin(_TRUE_WORDS).to_numpy()
        )
    readings = Readings(
        position_m=np.stack([quantities.position_m(c) for c in layout.channels], axis=1).reshape(-1, 3),
        value=np.stack([quantities.value(c) for c in layout.channels], axis=1).ravel(),
        t_s=for_each_channel(quantities.t_s()),
        sensor=sensor,
        wind_m_s=for_each_channel(quantities.wind_m_s()),
        saturated=for_each_channel(saturated),
    )
    if readings.wind_m_s is not None:
        readings.wind_m_s[np.isnan(readings.wind_m_s).any(axis=1)] = np.nan
    return readings, names


def _numbered(column: pd.Series) -> tuple[NDArray[np.int64], list[str]]:
    """Each row's sensor number, -1 where it names none, and the sensors' names."""
    codes, cells = pd.factorize(column)
    spelt = [re.sub(r"[.,]0+$", "", str(cell).strip()) for cell in cells]
    first_spelling = {plain(name): name for name in reversed(spelt)}
    numbers = {name: number for number, name in enumerate(first_spelling)}
    return np.array([*(numbers[plain(name)] for name in spelt), -1])[codes], list(first_spelling.values())


def _with_named_sensors(
    readings: Readings, names: list[str], layout: Layout, settings: RecordingSettings, notes: list[str]
) -> tuple[Readings, list[str]]:
    """Gives each its height, or drops names that only number the stops of a survey."""
    assert readings.sensor is not None
    numbers, counts = np.unique(readings.sensor, return_counts=True)
    if len(numbers) > _MOST_SENSORS_READ_ONCE and np.median(counts) < FEWEST_READINGS_PER_SENSOR:
        notes.append("ignored the sensor column, since nearly every row names another sensor")
        return replace(readings, sensor=None), []
    in_order = sorted(
        numbers, key=lambda n: re.sub(r"\d+", lambda digits: digits[0].zfill(20), plain(names[n]))
    )
    spots = pd.DataFrame(readings.position_m).assign(sensor=readings.sensor)
    heightless = layout.channels[0].z is None and not settings.sensor_heights
    heightless = heightless and spots.drop_duplicates().duplicated([0, 1]).any()  # one above another
    if heightless or (layout.heights_by_row and len(settings.sensor_heights) != len(numbers)):
        listed = ", ".join(repr(names[number]) for number in in_order)
        raise InputError(f"needs a height for each of the sensors {listed}; give them with --sensor-heights")
    if layout.heights_by_row:
        readings.position_m[:, 2] += pd.Series(settings.sensor_heights, in_order)[readings.sensor].to_numpy()
    return readings, names


def _numbered_from_the_floor_up(readings: Readings, names: list[str]) -> tuple[Readings, list[str]]:
    """So that the order of columns, and of rows that share a time, makes no difference at all."""
    assert readings.sensor is not None
    places = pd.DataFrame(readings.position_m[:, ::-1]).groupby(readings.sensor).mean().round(6)
    places["name"] = [names[number] if names else "" for number in places.index]
    order = places.sort_values(list(places.columns)).index
    sensor = order.get_indexer(readings.sensor)
    rows = slice(None) if readings.t_s is None else np.lexsort((sensor, readings.t_s))
    return replace(readings, sensor=sensor).select(rows), [names[number] for number in order if names]


def _usable(readings: Readings, sheet: Sheet, notes: list[str]) -> NDArray[np.bool_]:
    """Which readings to keep. The others are counted in `notes`, by cause."""
    per_row = len(readings) // len(sheet.cells)
    lines = np.repeat(sheet.cells.index, per_row)
    faults = {
        "more cells than the header": np.repeat(sheet.overlong.to_numpy(), per_row),
        "no usable position": np.isnan(readings.position_m).any(axis=1),
        "no usable gas value": np.isnan(readings.value),
        "no usable time": readings.t_s is not None and np.isnan(readings.t_s),
        "no sensor name": readings.sensor is not None and readings.sensor < 0,
    }
    usable = np.ones(len(readings), dtype=bool)
    left_out = []
    for cause, faulty in faults.items():
        if (lost := usable & faulty).any():
            where = np.unique(lines[lost])
            shown = ", ".join(map(str, where[:_LINES_SHOWN])) + (", ..." if len(where) > _LINES_SHOWN else "")
            amount = counted(int(lost.sum()), "row" if per_row == 1 else "reading")
            left_out.append(f"left out {amount} with {cause} (line{'s' * (len(where) > 1)} {shown})")
            usable &= ~lost
    if not usable.any():
        raise InputError(f"has no usable row: {'; '.join(left_out)}; correct them")
    notes += left_out
    return usable


def _in_time_order(readings: Readings, notes: list[str]) -> Readings:
    """Sorted, with time counted from the first reading, and the sensors told apart if the table does not."""
    assert readings.t_s is not None
    t_s = np.round(readings.t_s - readings.t_s.min(), 6)
    order = np.argsort(t_s, kind="stable")
    readings, t_s = readings.select(order), t_s[order]
    sensor = infer_sensors(readings.position_m, t_s) if readings.sensor is None else readings.sensor
    spread_s = _spread_over_ticks(t_s, sensor)
    if spread_s is not t_s:
        notes.append(
            "the clock ticks more slowly than the readings come, so spread them evenly over each tick"
        )
    return replace(readings, t_s=spread_s, sensor=sensor)


def _spread_over_ticks(t_s: NDArray[np.float64], sensor: NDArray[np.int64] | None) -> NDArray[np.float64]:
    """Ten readings a second stamped to the second would otherwise look instantaneous."""
    keys = pd.DataFrame({"t_s": t_s, "sensor": 0 if sensor is None else sensor})
    if keys.duplicated().mean() < 0.3:
        return t_s
    ticks = keys.groupby(["t_s", "sensor"])["t_s"]
    share = ticks.cumcount().to_numpy() / ticks.transform("size").to_numpy()
    return t_s + share * np.median(np.diff(np.unique(t_s)))
