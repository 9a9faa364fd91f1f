"""Joins the recordings of several robots into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.area import WHOLE_SITE
from plume_locator.core.conventions import CHANNELS_PER_ROBOT, MAX_ROBOTS
from plume_locator.core.estimate import as_point
from plume_locator.core.mapping import merged
from plume_locator.core.readings import Readings, joined
from plume_locator.core.stream import Reading, Wind, on_one_clock
from plume_locator.core.trace import Step
from plume_locator.recording.recording import Recording, counted


def as_team(named: Sequence[tuple[str, Recording]]) -> Recording:
    """Robots are numbered in the order given. A team's own recording brings all of its robots."""
    if len(named) == 1:
        return named[0][1]
    by_robot: dict[int, Readings] = {}
    shifts_s: dict[int, float] = {}
    stream: list[Reading | Wind] = []
    steps: list[Step] = []
    notes: list[str] = []
    parts = [_beside(named[0][1], name, part) for name, part in named]
    for (name, _), part in zip(named, parts, strict=True):
        first, shift_s = max(by_robot, default=-1) + 1, _shift_s(part.readings, parts[0].readings)
        robots = np.unique(part.readings.robots()).tolist()
        for robot in robots:
            by_robot[first + robot] = part.readings.select(part.readings.robots() == robot)
            shifts_s[first + robot] = shift_s
        stream += [i._replace(t_s=i.t_s + shift_s, robot=first + i.robot) for i in on_one_clock(part.stream)]
        steps += [replace(step, t_s=step.t_s + shift_s, robot=first + step.robot) for step in part.steps]
        notes.append(f"{name} is robot {', '.join(str(first + robot) for robot in robots)}")
        notes += [f"{name}: {note}" for note in part.notes]
    if max(by_robot) >= MAX_ROBOTS:
        raise InputError(f"hold {counted(max(by_robot) + 1, 'robot')}; give at most {MAX_ROBOTS}")
    frames = sorted({part.frame_id for part in parts} - {""})
    if len(frames) > 1 or any(frame.endswith("odom") for frame in frames):
        notes.append(f"took the positions in {' and '.join(frames)} to have one origin; check that they do")
    corners_m = np.array([part.bounds for part in parts if part.bounds]).reshape(-1, 3)
    plans, units = [part.plan for part in parts if part.plan], {part.gas_unit for part in parts}
    gases, areas = {part.gas for part in parts} - {""}, {part.area for part in parts}
    return Recording(
        joined(by_robot, shifts_s),
        (as_point(corners_m.min(axis=0)), as_point(corners_m.max(axis=0))) if len(corners_m) else None,
        sorted(steps, key=lambda step: step.t_s),
        notes,
        frame_id=frames[0] if frames else "",
        stream=sorted(stream, key=lambda item: item.t_s) if all(part.stream for part in parts) else (),
        origin=parts[0].origin,
        unsigned_gas=parts[0].unsigned_gas if all(part.unsigned_gas for part in parts) else "",
        plan=merged(plans) if plans else None,
        gas_unit=units.pop() if len(units) == 1 else "relative",
        gas=gases.pop() if len(gases) == 1 else "",
        # Each robot numbers the objects that it sees, so the names of two would clash.
        candidates=max((part.candidates for part in parts), key=len),
        area=areas.pop() if len(areas) == 1 else WHOLE_SITE,
    )


def _beside(first: Recording, name: str, part: Recording) -> Recording:
    """With its positions counted from the first one's origin."""
    readings = part.readings
    if readings.sensor is not None and readings.sensor.max() >= CHANNELS_PER_ROBOT:
        raise InputError(f"{name} has over {CHANNELS_PER_ROBOT} sensors; that is too many for one robot")
    if (readings.t_s is None) != (first.readings.t_s is None):
        raise InputError("only some of these have times; locate those apart from the rest")
    if (part.origin is None) != (first.origin is None):
        raise InputError("only some of these are in latitudes and longitudes; give all in one frame")
    if part.origin is None or first.origin is None or part.origin == first.origin:
        return part
    flat_m = first.origin.metres(part.origin.longitudes_latitudes(readings.position_m[:, :2]))
    position_m = np.column_stack([flat_m, readings.position_m[:, 2]])
    return replace(part, readings=replace(readings, position_m=position_m))


def _shift_s(readings: Readings, first: Readings) -> float:
    """Stamps that overlap the first robot's are on its clock. Others are taken to begin together with it."""
    if readings.t_s is None or first.t_s is None:
        return 0.0
    overlap = readings.t_s.min() <= first.t_s.max() and first.t_s.min() <= readings.t_s.max()
    return 0.0 if overlap else float(round(first.t_s.min() - readings.t_s.min()))
