"""Does the sampler's job on a bag that holds only gas readings and poses."""

from dataclasses import fields
from typing import Any

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.readings import Readings
from plume_locator.core.stream import Reading, Wind
from plume_locator.parameter_files import node_parameters
from plume_locator.placing.geometry import Transform
from plume_locator.placing.pairing import Sample, Sampler
from plume_locator.placing.settings import SamplerSettings
from plume_locator.placing.transform_tree import TransformTree
from plume_locator.recording import messages
from plume_locator.recording.bags.file import (
    ANEMOMETER,
    ODOMETRY,
    POSE,
    POSE_WITH_COVARIANCE,
    TF,
    VECTOR,
    Bag,
)
from plume_locator.recording.messages import GAS, GAS_KINDS, GAS_SENSOR, GAS_SENSOR_ARRAY
from plume_locator.recording.recording import counted
from plume_locator.recording.response import rising
from plume_locator.recording.settings import AUTO, RecordingSettings
from plume_locator.recording.tables.headers import parse_header

_OTHER_CLOCK_S = 1.0


def pair_with_poses(
    bag: Bag, settings: RecordingSettings, notes: list[str]
) -> tuple[list[Reading | Wind], str, Transform, str]:
    """The placed readings, their frame and its offset, and their topic if they may not rise with gas."""
    # Waypoints and estimates are poses too, so these types count only when chosen.
    pose_kinds = (POSE, POSE_WITH_COVARIANCE) if bag.chosen(POSE, POSE_WITH_COVARIANCE) else (ODOMETRY,)
    poses = bag.topic(*pose_kinds)
    if poses is None:
        raise InputError(
            f"has no Samples and no odometry; choose a pose topic with --topics from {bag.listing()}"
        )
    given = _given_settings(settings, namespace=poses.rpartition("/")[0])
    gas = _gas_topics(bag, given, notes)
    wind = None
    if settings.use_wind:
        wind = bag.topic(
            ANEMOMETER, VECTOR, fits=lambda topic: bag.kinds[topic] != VECTOR or "anemometer" in topic
        )

    counts = [messages.sensor_count(next(bag.messages(topic)).body) for topic in gas]
    first_sensors = {topic: sum(counts[:index]) for index, topic in enumerate(gas)}
    mounts = _mounts(given, sum(counts), gas)
    tree = TransformTree()
    sampler = Sampler(mounts, tree)
    stream: list[Reading | Wind] = []
    pose = next(bag.messages(poses))
    for message in bag.messages(*gas, poses, wind, *bag.topics(TF)):
        topic, kind, t_s, body, recorded_s = message
        if kind == TF:
            tree.add_message(body, static=topic.endswith("static"))
        elif topic == poses:
            pose = message
            messages.add_pose(sampler, t_s, body)
        elif topic == wind:
            messages.add_wind(sampler, t_s, body, mounts.wind_convention)
        else:
            # Without a stamp it has the recorder's time, while a simulator stamps the poses with its own.
            if t_s == recorded_s and abs(pose.recorded_s - pose.t_s) > _OTHER_CLOCK_S:
                t_s += pose.t_s - pose.recorded_s
            messages.add_gas(sampler, t_s, body, first_sensors[topic])
        for ready in sampler.pop_ready():
            stream += ready.readings if isinstance(ready, Sample) else [ready]
    response = settings.gas_response if bag.kinds[gas[0]] in messages.NUMBER_KINDS else "rising"
    response = (parse_header(gas[0]).response or AUTO) if response == AUTO else response
    if response not in (AUTO, "rising"):
        stream = _rising(stream, response)
    notes += _notes(sampler, stream, guessed_heights="sensor_heights" not in given)
    if wind and bag.kinds[wind] == ANEMOMETER and "wind_convention" not in given:
        notes.append(
            f"took the direction on {wind} as {mounts.wind_convention}; --wind-convention changes that"
        )
    return stream, sampler.frame, sampler.frame_offset, gas[0] if response == AUTO else ""


def _given_settings(settings: RecordingSettings, namespace: str) -> dict[str, Any]:
    """The sampler's parameters that the user has stated, in the robot's file or directly."""
    given = node_parameters(filter(None, [settings.robot_config]), namespace, "sampler")
    if settings.sensor_heights:
        given["sensor_heights"] = settings.sensor_heights
    if settings.wind_convention != AUTO:
        given["wind_convention"] = settings.wind_convention
    return {item.name: given[item.name] for item in fields(SamplerSettings) if item.name in given}


def _gas_topics(bag: Bag, given: dict[str, Any], notes: list[str]) -> list[str]:
    """In the order of their sensors."""
    chosen, usable = bag.chosen(*GAS_KINDS), bag.topics(*GAS_KINDS)
    if (not chosen or bag.chosen(GAS)) and (gas := bag.topic(GAS)):
        return [gas]
    configured = [topic for name in given.get("gas_topics", ()) for topic in usable if topic.endswith(name)]
    if found := chosen or configured or bag.topics(GAS_SENSOR) or bag.topics(GAS_SENSOR_ARRAY):
        return found
    if not usable:
        raise InputError(f"has no topic of gas readings, only {bag.listing()}; record `samples` too")
    headers = {topic: parse_header(topic) for topic in usable}
    for role in ("value", "raw", "resistance"):
        found = [topic for topic, header in headers.items() if header.role == role]
        if len({headers[topic].family for topic in found}) == 1:
            notes.append(f"took {', '.join(found)} for the gas; --topics chooses another")
            return found
        if found:
            break
    raise InputError(f"the numbers on {', '.join(usable)} may or may not be gas; choose with --topics")


def _rising(stream: list[Reading | Wind], response: str) -> list[Reading | Wind]:
    placed = [item for item in stream if isinstance(item, Reading)]
    value, sensor = np.array([item.ppm for item in placed]), np.array([item.sensor for item in placed])
    readings = Readings(np.empty((len(placed), 3)), value, sensor=sensor)
    values = iter(rising(readings, response).value.tolist())
    return [item._replace(ppm=next(values)) if isinstance(item, Reading) else item for item in stream]


def _mounts(given: dict[str, Any], channels: int, gas: list[str]) -> SamplerSettings:
    if "sensor_heights" not in given and channels == 1:
        given = {**given, "sensor_heights": SamplerSettings.sensor_heights[:1]}
    mounts = SamplerSettings(**given)
    if len(mounts.sensor_heights) != channels:
        sensors = counted(channels, "sensor")
        raise InputError(f"has {sensors} on {', '.join(gas)}; give one height for each with --sensor-heights")
    return mounts


def _notes(sampler: Sampler, stream: list[Reading | Wind], guessed_heights: bool) -> list[str]:
    notes = [problem for problem in sampler.problems.values() if problem]
    for event in ("readings while warming up", "readings without a pose", "invalid poses"):
        if sampler.events[event]:
            notes.append(f"left out {sampler.events[event]:,} {event}")
    if jumps := sampler.events["odometry jumps"]:
        notes.append(f"bridged {counted(jumps, 'jump')} in the odometry")
    heights_m = {item.sensor: item.position_m[2] for item in reversed(stream) if isinstance(item, Reading)}
    if guessed_heights and heights_m:
        listed = ", ".join(f"{heights_m[sensor]:.2f}" for sensor in sorted(heights_m))
        notes.append(f"took the sensors to start at z = {listed} m; --sensor-heights changes that")
    if not heights_m:
        notes.append("no reading has a pose near its stamp, so the two may use different clocks")
    return notes
