"""Does the sampler's job on a bag that holds only gas readings and poses."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from plume_common.errors import InputError
from plume_locator.core.stream import Reading, Wind
from plume_locator.parameter_files import node_parameters
from plume_locator.placing.pairing import Sample, Sampler
from plume_locator.placing.settings import SamplerSettings
from plume_locator.placing.transform_tree import TransformTree
from plume_locator.recording import messages
from plume_locator.recording.bags.file import (
    ANEMOMETER,
    GAS,
    GAS_SENSOR,
    ODOMETRY,
    POSE,
    POSE_WITH_COVARIANCE,
    TF,
    VECTOR,
    Bag,
)
from plume_locator.recording.recording import counted
from plume_locator.recording.settings import AUTO, RecordingSettings


def pair_with_poses(
    bag: Bag, settings: RecordingSettings, notes: list[str]
) -> tuple[list[Reading | Wind], str]:
    """The placed readings, and their frame."""
    # Waypoints and estimates are poses too, so these types count only when chosen.
    poses = (
        bag.topic(POSE, POSE_WITH_COVARIANCE)
        if bag.chosen(POSE, POSE_WITH_COVARIANCE)
        else bag.topic(ODOMETRY)
    )
    if poses is None:
        raise InputError(
            f"has no Samples and no odometry; choose a pose topic with --topics from {bag.listing()}"
        )
    given = _given_settings(settings, namespace=poses.rpartition("/")[0])
    gas = _gas_topics(bag, given)
    wind = None
    if settings.use_wind:
        wind = bag.topic(
            ANEMOMETER, VECTOR, fits=lambda topic: bag.kinds[topic] != VECTOR or "anemometer" in topic
        )

    first = next(bag.messages(gas[0]))
    channels = len(first.body.ppm) if first.kind == GAS else len(gas)
    mounts = _mounts(given, channels, gas)
    tree = TransformTree()
    sampler = Sampler(mounts, tree)
    stream: list[Reading | Wind] = []
    for topic, kind, t_s, body in bag.messages(*gas, poses, wind, *bag.topics(TF)):
        if kind == TF:
            tree.add_message(body, static=topic.endswith("static"))
        elif topic == poses:
            messages.add_pose(sampler, t_s, body)
        elif topic == wind:
            messages.add_wind(sampler, t_s, body, mounts.wind_convention)
        else:
            messages.add_gas(sampler, t_s, body, gas.index(topic))
        stream += _ready(sampler)
    notes += _notes(sampler, stream, guessed_heights="sensor_heights" not in given)
    if wind and bag.kinds[wind] == ANEMOMETER and "wind_convention" not in given:
        notes.append(
            f"took the direction on {wind} as {mounts.wind_convention}; --wind-convention changes that"
        )
    return stream, sampler.frame


def _given_settings(settings: RecordingSettings, namespace: str) -> dict[str, Any]:
    """The sampler's parameters that the user has stated, in the robot's file or directly."""
    given = node_parameters(filter(None, [settings.robot_config]), namespace, "sampler")
    if settings.sensor_heights:
        given["sensor_heights"] = settings.sensor_heights
    if settings.wind_convention != AUTO:
        given["wind_convention"] = settings.wind_convention
    return {item.name: given[item.name] for item in fields(SamplerSettings) if item.name in given}


def _gas_topics(bag: Bag, given: dict[str, Any]) -> list[str]:
    """One Gas topic, or GasSensor topics in the order of their sensors."""
    if not bag.chosen(GAS_SENSOR) and (gas := bag.topic(GAS)):
        return [gas]
    found = bag.topics(GAS_SENSOR)
    if not found:
        raise InputError(
            f"has no Samples, Gas or GasSensor topic, only {bag.listing()}; record `samples` too"
        )
    configured = [topic for name in given.get("gas_topics", ()) for topic in found if topic.endswith(name)]
    return bag.chosen(GAS_SENSOR) or configured or found


def _mounts(given: dict[str, Any], channels: int, gas: list[str]) -> SamplerSettings:
    if "sensor_heights" not in given and channels == 1:
        given = {**given, "sensor_heights": SamplerSettings.sensor_heights[:1]}
    mounts = SamplerSettings(**given)
    if len(mounts.sensor_heights) != channels:
        sensors = counted(channels, "sensor")
        raise InputError(f"has {sensors} on {', '.join(gas)}; give one height for each with --sensor-heights")
    return mounts


def _ready(sampler: Sampler) -> Iterator[Reading | Wind]:
    for ready in sampler.pop_ready():
        if isinstance(ready, Sample):
            for columns in zip(ready.position_m, ready.ppm, ready.sensor, ready.saturated, strict=True):
                yield Reading(ready.t_s, *columns)
        else:
            yield Wind(*ready)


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
