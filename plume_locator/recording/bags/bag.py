"""Reads gas readings from a ROS 2 or ROS 1 bag."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from plume_common.errors import InputError
from plume_locator.core.stream import Reading, Wind, readings_from
from plume_locator.recording.bags.file import ODOMETRY, SAMPLES, VECTOR, Bag, open_bag
from plume_locator.recording.bags.mission import last_mission
from plume_locator.recording.bags.pairing import pair_with_poses
from plume_locator.recording.bags.plan import last_frame_offset, last_plan
from plume_locator.recording.messages import GAS_KINDS, placed_readings, placed_wind
from plume_locator.recording.recording import Recording, counted
from plume_locator.recording.response import refuse_if_falling
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.teams import as_team


def read_bag(paths: Sequence[Path], settings: RecordingSettings) -> Recording:
    with open_bag(paths, settings.topics) as bag:
        if bag.chosen(*GAS_KINDS, ODOMETRY):
            return _read_robot(bag, None, settings)
        # Only a team's robots are known to share a frame.
        team = bag.topics(SAMPLES, fits=lambda topic: topic.rpartition("/")[0] + "/teammates" in bag.kinds)
        if len(team) < 2:
            return _read_robot(bag, team[0] if team else bag.topic(SAMPLES), settings)
        return as_team([(topic, _read_robot(bag, topic, settings)) for topic in team])


def _read_robot(bag: Bag, samples: str | None, settings: RecordingSettings) -> Recording:
    notes: list[str] = []
    namespace, bag.repeats = samples.rpartition("/")[0] if samples else None, 0
    if samples:
        stream, frame_id = _placed_samples(bag, samples)
        offset, unsigned_gas = last_frame_offset(bag, namespace or ""), ""
    else:
        stream, frame_id, offset, unsigned_gas = pair_with_poses(bag, settings, notes)
    if bag.repeats:
        notes.append(f"left out {counted(bag.repeats, 'message')} that came again, as from a looping bag")
    mission = last_mission(bag, namespace, notes)
    plan = last_plan(bag, namespace, frame_id, offset, mission.bounds if mission else None, notes)
    finite = [item for item in stream if _is_finite(item)]
    if len(finite) < len(stream):
        notes.append(f"left out {counted(len(stream) - len(finite), 'reading')} that held NaN or infinity")
    stream = mission.cut(finite, notes) if mission else finite
    readings = readings_from(stream, keep_all=mission is None)
    if not len(readings):
        raise InputError("; ".join(["holds no usable gas reading", *notes, "record it again"]))
    if unsigned_gas:
        refuse_if_falling(readings, unsigned_gas)
    recording = Recording(
        readings, notes=notes, frame_id=frame_id, stream=stream, unsigned_gas=unsigned_gas, plan=plan
    )
    if mission is None:
        return recording
    return replace(recording, bounds=mission.bounds, steps=mission.steps, area=mission.area)


def _placed_samples(bag: Bag, samples: str) -> tuple[list[Reading | Wind], str]:
    """What the sampler published, and its frame."""
    wind = bag.topic(VECTOR, fits=lambda topic: topic == samples.rpartition("/")[0] + "/wind")
    stream: list[Reading | Wind] = []
    frame_id = ""
    for _, kind, t_s, body, _ in bag.messages(samples, wind):
        if kind == VECTOR:
            stream.append(placed_wind(t_s, body))
        else:
            frame_id = body.header.frame_id
            stream += placed_readings(t_s, body)
    return stream, frame_id


def _is_finite(item: Reading | Wind) -> bool:
    return math.isfinite(
        sum(item.velocity_m_s) if isinstance(item, Wind) else sum(item.position_m) + item.ppm
    )
