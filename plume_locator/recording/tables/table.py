"""Reads gas readings from tables, as people and spreadsheets save them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.core.readings import Readings
from plume_locator.core.sensors import FEWEST_READINGS_PER_SENSOR, infer_sensors
from plume_locator.recording.gas_unit import stated_gas_unit
from plume_locator.recording.geography import Origin
from plume_locator.recording.recording import Recording, counted
from plume_locator.recording.response import refuse_if_falling, rising
from plume_locator.recording.settings import AUTO, RecordingSettings
from plume_locator.recording.tables.headers import plain
from plume_locator.recording.tables.joining import Joined, join_tables
from plume_locator.recording.tables.outliers import stray_fixes
from plume_locator.recording.tables.pairing import fill_by_time
from plume_locator.recording.tables.quantities import POSITION, WIND
from plume_locator.recording.tables.restarts import bridge_restarts

_LINES_SHOWN = 5
_MOST_SENSORS_READ_ONCE = 8
_SPARSE_SHARE = 0.25  # of the gas rows; if as many lack a position, that is the layout and not a fault


def read_tables(paths: Sequence[Path], settings: RecordingSettings) -> Recording:
    notes: list[str] = []
    table = join_tables(paths, settings, notes)
    rows, names = table.rows, table.names
    origin = _place_on_the_ground(rows, table.is_geographic, notes)
    if "t_s" in rows:
        _mend_clocks(table, paths, notes)
        rows = _paired(table, notes)
    readings = _readings(rows, bool(names))
    if table.response != AUTO:
        readings = rising(readings, table.response)
    readings = _usable(readings, rows, paths, notes)
    if table.names_are_cells:
        readings, names = _with_named_sensors(readings, names, table.has_z, settings, notes)
    if readings.t_s is not None and np.ptp(readings.t_s) == 0:
        if len(readings) > 1:
            notes.append("ignored the time, which never changes; --time-column chooses another")
        readings = replace(readings, t_s=None)
    if readings.t_s is not None:
        readings = _in_time_order(readings, notes)
    if readings.sensor is not None:
        readings, names = _numbered_from_the_floor_up(readings, names)
    unsigned_gas = table.gas_name if table.response == AUTO else ""
    if unsigned_gas:
        refuse_if_falling(readings, unsigned_gas)
    return Recording(
        readings,
        notes=list(dict.fromkeys(notes)),
        sensor_names=names,
        origin=origin,
        unsigned_gas=unsigned_gas,
        gas_unit=stated_gas_unit(table.gas_name, table.response, names),
    )


def _readings(rows: pd.DataFrame, has_sensors: bool) -> Readings:
    position_m = rows[POSITION].to_numpy(copy=True)
    position_m[:, 2] += rows["height_m"].to_numpy()
    wind_m_s = None
    if WIND[0] in rows:
        wind_m_s = rows[WIND].to_numpy(copy=True)
        wind_m_s[np.isnan(wind_m_s).any(axis=1)] = np.nan
    return Readings(
        position_m,
        rows["value"].to_numpy(),
        rows["t_s"].to_numpy() if "t_s" in rows else None,
        rows["sensor"].to_numpy() if has_sensors else None,
        wind_m_s,
        rows["saturated"].eq(True).to_numpy() if "saturated" in rows else None,
        rows["line"].to_numpy(),
    )


def _place_on_the_ground(rows: pd.DataFrame, is_geographic: bool, notes: list[str]) -> Origin | None:
    """Makes x and y metres, from the first good fix if they are degrees. Stray fixes become NaN."""
    ground = rows[["x", "y"]].to_numpy(copy=True)
    is_fix = np.isfinite(ground[:, 0] + ground[:, 1])
    is_geographic = is_geographic and bool(is_fix.any())
    middle = (
        Origin(*np.quantile(ground[is_fix], 0.5, axis=0, method="lower")[::-1]) if is_geographic else None
    )
    is_stray = stray_fixes(middle.metres(ground) if middle else ground)
    if is_stray.any():  # a sensor that is always far off just stands there
        sensor = rows["sensor"].to_numpy()
        is_stray &= (sensor < 0) | np.isin(sensor, sensor[is_fix & ~is_stray])
        ground[is_stray] = np.nan
    origin = None
    if is_geographic:
        origin = Origin(*ground[np.argmax(is_fix & ~is_stray), ::-1].tolist())
        ground = origin.metres(ground)
        notes.append(f"x and y are metres east and north of latitude {origin[0]}, longitude {origin[1]}")
    rows["x"], rows["y"], rows["stray"] = ground[:, 0], ground[:, 1], is_stray
    return origin


def _mend_clocks(table: Joined, paths: Sequence[Path], notes: list[str]) -> None:
    rows = table.rows
    for part in [own for _, own in rows.groupby("file")] if table.is_apart else [rows]:
        t_s, restarts = bridge_restarts(_readings(part, bool(table.names)))
        if not len(restarts):
            continue
        where = _lines(part.iloc[restarts], paths)
        if table.is_apart:
            raise InputError(
                f"the clock starts again ({where}), so the files cannot be paired; split them there"
            )
        notes.append(f"the clock starts again ({where}); took the rows to follow on without a break")
        rows["t_s"] = t_s


def _paired(table: Joined, notes: list[str]) -> pd.DataFrame:
    """The gas rows, if position or wind have rows of their own."""
    rows = table.rows
    has_gas = rows["value"].notna()
    apart = [
        columns
        for columns in (POSITION, WIND)
        if columns[0] in rows
        and (lacks := rows[columns[0]].isna() & ~rows["stray"])[has_gas].mean() >= _SPARSE_SHARE
        and (columns is POSITION or (~lacks & ~has_gas).sum() > (~lacks & has_gas).sum())
    ]
    if not (apart or table.is_apart):
        return rows
    for columns in {*map(tuple, apart), tuple(POSITION)}:
        fill_by_time(rows, list(columns))
    if not table.is_apart:
        notes.append("paired the gas with the rows that hold the rest, by time")
    return rows[has_gas]


def _with_named_sensors(
    readings: Readings, names: list[str], has_z: bool, settings: RecordingSettings, notes: list[str]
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
    heightless = not has_z and not settings.sensor_heights
    heightless = heightless and spots.drop_duplicates().duplicated([0, 1]).any()  # one above another
    if heightless or len(settings.sensor_heights) not in (0, 1, len(numbers)):
        listed = ", ".join(repr(names[number]) for number in in_order)
        raise InputError(f"needs a height for each of the sensors {listed}; give them with --sensor-heights")
    if len(settings.sensor_heights) > 1:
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


def _usable(readings: Readings, rows: pd.DataFrame, paths: Sequence[Path], notes: list[str]) -> Readings:
    """The others are counted in `notes`, by cause."""
    faults = {
        "more cells than the header": rows["overlong"].to_numpy(),
        "a position far from all others": rows["stray"].to_numpy() & np.isnan(readings.position_m[:, 0]),
        "no usable position": np.isnan(readings.position_m).any(axis=1),
        "no usable gas value": np.isnan(readings.value),
        "no usable time": readings.t_s is not None and np.isnan(readings.t_s),
        "no sensor name": readings.sensor is not None and readings.sensor < 0,
    }
    usable = np.ones(len(readings), dtype=bool)
    left_out = []
    for cause, faulty in faults.items():
        if (lost := usable & faulty).any():
            noun = "reading" if rows["line"].iloc[:2].duplicated().any() else "row"
            left_out.append(
                f"left out {counted(int(lost.sum()), noun)} with {cause} ({_lines(rows[lost], paths)})"
            )
            usable &= ~lost
    if not usable.any():
        raise InputError(f"has no usable row: {'; '.join(left_out)}; correct them")
    notes += left_out
    return readings.select(usable) if left_out else readings


def _lines(rows: pd.DataFrame, paths: Sequence[Path]) -> str:
    where = rows[["file", "line"]].drop_duplicates()
    shown = [
        f"{line} of {paths[file].name}" if paths[1:] else str(line)
        for file, line in where.to_numpy()[:_LINES_SHOWN]
    ]
    return f"line{'s' * (len(where) > 1)} {', '.join(shown)}" + (", ..." if len(where) > _LINES_SHOWN else "")


def _in_time_order(readings: Readings, notes: list[str]) -> Readings:
    """Sorted, with time counted from the first reading, and the sensors told apart if the table does not."""
    assert readings.t_s is not None
    t_s = np.round(readings.t_s - readings.t_s.min(), 6)
    if np.any(np.diff(t_s) < 0):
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
    """Ten readings a second stamped to the second would otherwise look instantaneous. `t_s` is sorted."""
    tick = np.cumsum(np.diff(t_s, prepend=t_s[0]) > 0)
    keys = pd.Series(tick if sensor is None else tick * (sensor.max() + 1) + sensor)
    if keys.duplicated().mean() < 0.3:
        return t_s
    ticks = keys.groupby(keys)
    share = ticks.cumcount().to_numpy() / ticks.transform("size").to_numpy()
    return t_s + share * np.median(np.diff(np.unique(t_s)))
