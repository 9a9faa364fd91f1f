"""The mission log's format, JSON Lines, and its reader. docs/recordings.md describes each record."""

import base64
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.conventions import MAX_ROBOTS, Bounds, Point
from plume_locator.core.estimate import Estimate, as_point
from plume_locator.core.floor_plan import MAX_CELLS, FloorPlan
from plume_locator.core.health import SensorHealth
from plume_locator.core.source import Candidate, Source
from plume_locator.core.stream import Reading, Wind, readings_from
from plume_locator.core.trace import Step
from plume_locator.estimation.candidates import checked_candidates
from plume_locator.estimation.sources import GAS_UNITS
from plume_locator.recording.recording import Recording, counted
from plume_locator.search.goal import NO_GOAL, Goal

FORMAT = "plume_locator.mission"
VERSION, SOLO_VERSION = 2, 1  # a reader of version 1 would pool a team's sensors, and not keep out
SUFFIX = ".jsonl"
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class MissionHeader:
    """One mission continues another only if they are equal. It then takes over the other's goal."""

    bounds: Bounds
    sensor_heights_m: tuple[float, ...] | None
    frame_id: str = ""
    robot: str = ""
    strategy: str = ""
    team: tuple[str, ...] = ()  # the robots' names, by number
    goal: Goal = field(default=NO_GOAL, repr=False, compare=False)
    gas: str = field(default="", compare=False)
    gas_unit: str = field(default="relative", compare=False)

    def __post_init__(self) -> None:
        low, high = np.reshape(self.bounds, (2, 3))
        object.__setattr__(self, "bounds", (as_point(low), as_point(high)))
        object.__setattr__(self, "team", tuple(map(str, self.team)))
        if self.sensor_heights_m is not None:
            object.__setattr__(self, "sensor_heights_m", tuple(map(float, self.sensor_heights_m)))


class Avoid(NamedTuple):
    position_m: Point
    radius_m: float


class MissionEvent(NamedTuple):
    t_s: float
    name: str
    details: dict[str, Any]


class End(NamedTuple):
    outcome: str


class Candidates(NamedTuple):
    """They replace all earlier ones."""

    candidates: tuple[Candidate, ...]


Record = Reading | Wind | Step | Avoid | FloorPlan | Candidates | MissionEvent | End
RecordT = TypeVar("RecordT")
#: These are logged field by field.
_PLAIN_TYPES = {Reading: "sample", Wind: "wind", Avoid: "avoid", MissionEvent: "event"}


def header_fields(mission: MissionHeader, started: str) -> dict[str, Any]:
    version = VERSION if mission.team or mission.goal.area else SOLO_VERSION
    area, time_budget_s, find_all = mission.goal
    goal = {**asdict(area), "time_budget_s": time_budget_s, "find_all": find_all}
    label = {"type": "mission", "format": FORMAT, "version": version, "started": started}
    return {**label, **asdict(mission), "goal": goal}


def record_fields(record: Record) -> dict[str, Any]:
    match record:
        case Step(t_s, waypoint, regions, estimate, robot, readings):
            planned = {"waypoint_m": waypoint, "regions_m": regions, "estimate": estimate_fields(estimate)}
            return {"type": "step", "t_s": t_s, **planned, "robot": robot, "readings": readings}
        case FloorPlan(cells, resolution_m, origin_m):
            grid = {"resolution_m": resolution_m, "origin_m": origin_m, "shape": cells.shape}
            return {
                "type": "plan",
                **grid,
                "cells": base64.b64encode(zlib.compress(cells.tobytes())).decode(),
            }
        case Candidates(boxes):
            listed = [{"name": c.name, "low_m": _corner(c.low_m), "high_m": _corner(c.high_m)} for c in boxes]
            return {"type": "candidates", "candidates": listed}
    return {"type": _PLAIN_TYPES[type(record)], **record._asdict()}


def _corner(corner_m: Point) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in corner_m]


def estimate_fields(estimate: Estimate) -> dict[str, Any]:
    # JSON has no infinity.
    radius95_m, covariance = np.nan_to_num(estimate.radius95), np.nan_to_num(estimate.covariance)
    exact = {"radius95_m": float(radius95_m), "covariance": covariance.tolist()}
    return {**estimate.as_dict(), **exact, "drift_share": estimate.drift_share}


def read_header(path: Path) -> MissionHeader:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        line = file.readline(_LONGEST_HEADER)
    try:
        header = json.loads(line)
        if header["format"] != FORMAT:
            raise ValueError
        if header["version"] <= VERSION:
            # A field that is newer than the log takes its default.
            known = header.keys() & MissionHeader.__dataclass_fields__
            fields = {name: header[name] for name in known}
            mission = MissionHeader(
                **{**fields, "goal": _goal(header["goal"]) if "goal" in header else NO_GOAL}
            )
            if mission.gas_unit not in GAS_UNITS or not isinstance(mission.gas, str):
                raise ValueError
            return mission
    except (ValueError, KeyError, TypeError):
        raise InputError(
            "does not start like a mission log; give a .jsonl file that the locator wrote"
        ) from None
    raise InputError(f"is a mission log of version {header['version']}; update plume_locator to read it")


def read_records(path: Path) -> Iterator[Record | None]:
    """The records in order, with None for each damaged line. Types from later releases are passed over."""
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in filter(str.strip, file):
            try:
                if record := _decode(json.loads(line)):
                    yield record
            except (ValueError, KeyError, TypeError, OverflowError, zlib.error, InputError):
                yield None


def read_mission_log(path: Path) -> Recording:
    mission = read_header(path)
    records = list(read_records(path))
    stream = _used(records)
    readings = readings_from(stream)
    if not len(readings):
        raise InputError("holds no readings; the mission ended before its first sample")
    notes = []
    if damaged := sum(record is None for record in records):
        notes.append(f"left out {counted(damaged, 'damaged line')}")
    if not any(isinstance(record, End) for record in records):
        notes.append("the mission was cut off, or is still running")
    steps = [record for record in records if isinstance(record, Step)]
    return Recording(
        readings,
        mission.bounds,
        steps,
        notes,
        frame_id=mission.frame_id,
        stream=stream,
        plan=last_record(FloorPlan, records),
        gas_unit=mission.gas_unit,
        gas=mission.gas,
        candidates=last_candidates(records),
        area=mission.goal.area,
    )


def last_record(kind: type[RecordT], records: list[Record | None]) -> RecordT | None:
    return next((record for record in reversed(records) if isinstance(record, kind)), None)


def last_candidates(records: list[Record | None]) -> tuple[Candidate, ...]:
    return (last_record(Candidates, records) or Candidates(())).candidates


def _used(records: list[Record | None]) -> list[Reading | Wind]:
    """Without the readings that came during the last step: the live estimate does not rest on them."""
    stream = [record for record in records if isinstance(record, Reading | Wind)]
    final = last_record(Step, records)
    if final is None or final.waypoint is not None:
        return stream
    if final.readings is None:  # release 0.1.0 did not count them
        while stream and stream[-1].t_s > final.t_s:
            stream.pop()
    elif final.estimate.status != "searching":  # or else only one robot was done
        later = [row for row, item in enumerate(stream) if isinstance(item, Reading)][final.readings :]
        del stream[later[0] if later else len(stream) :]
    return stream


def _decode(line: dict[str, Any]) -> Record | None:
    match line["type"]:
        case "sample":
            sensor, saturated = int(line["sensor"]), bool(line["saturated"])
            return Reading(
                _finite(line["t_s"]),
                _point(line["position_m"]),
                _finite(line["ppm"]),
                sensor,
                saturated,
                _robot(line),
            )
        case "wind":
            u, v = map(_finite, line["velocity_m_s"])
            return Wind(_finite(line["t_s"]), (u, v), _robot(line))
        case "step":
            waypoint = None if line["waypoint_m"] is None else _point(line["waypoint_m"])
            regions = np.array(line["regions_m"], dtype=float).reshape(-1, 3)
            count = None if line.get("readings") is None else int(line["readings"])
            estimate = _estimate(line["estimate"])
            return Step(_finite(line["t_s"]), waypoint, regions, estimate, _robot(line), count)
        case "avoid":
            return Avoid(_point(line["position_m"]), _finite(line["radius_m"]))
        case "plan":
            packed = zlib.decompressobj().decompress(base64.b64decode(line["cells"]), MAX_CELLS)
            cells = np.frombuffer(packed, np.int8).reshape(line["shape"])
            return FloorPlan.checked(cells, line["resolution_m"], line["origin_m"])
        case "candidates":
            return Candidates(checked_candidates(map(_candidate, line["candidates"])))
        case "event":
            return MissionEvent(_finite(line["t_s"]), line["name"], line["details"])
        case "end":
            return End(line["outcome"])
    return None


def _estimate(fields: dict[str, Any]) -> Estimate:
    covariance = np.array(fields["covariance"], dtype=float).reshape(3, 3)
    known = SensorHealth.__dataclass_fields__.keys()
    return Estimate(
        _point(fields["position"]),
        float(fields["radius95_m"]),
        fields["status"],
        covariance,
        # The first logs lack the rest.
        bool(fields.get("gas_seen", fields["status"] != "no_gas")),
        tuple(
            SensorHealth(**{name: each[name] for name in known & each}) for each in fields.get("sensors", ())
        ),
        tuple(map(str, fields.get("notes", ()))),
        _finite(fields.get("drift_share", 0.0)),
        None if fields.get("cleared_share") is None else _finite(fields["cleared_share"]),
        bool(fields.get("unexplained_gas", False)),
        tuple(map(_source, fields.get("sources", ()))),
    )


def _source(fields: dict[str, Any]) -> Source:
    low_g_h, high_g_h = fields["rate95_g_h"] or (None, None)
    return Source(
        _point(fields["position"]),
        _finite(fields["radius95_m"]),
        None if fields["rate_g_h"] is None else _finite(fields["rate_g_h"]),
        (_finite(low_g_h), _finite(high_g_h)) if low_g_h is not None and high_g_h is not None else None,
        str(fields["no_rate"] or ""),
        {name: _finite(chance) for name, chance in dict(fields["candidates"]).items()},
    )


def _candidate(fields: dict[str, Any]) -> tuple[str, list[float], list[float]]:
    low_m = [-math.inf if value is None else value for value in fields["low_m"]]
    return fields["name"], low_m, [math.inf if value is None else value for value in fields["high_m"]]


def _goal(fields: dict[str, Any]) -> Goal:
    return Goal(
        Area.checked(fields["polygon"], fields["keep_out"]), fields["time_budget_s"], fields["find_all"]
    )


def _robot(line: dict[str, Any]) -> int:
    return range(MAX_ROBOTS).index(line.get("robot", 0))


def _point(values: list[float]) -> Point:
    x, y, z = map(_finite, values)
    return x, y, z


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)
