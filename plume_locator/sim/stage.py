"""The scenario behind the simulator node, and what the robot's nodes need to be told about it."""

import math
from dataclasses import asdict, replace
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.conventions import corners
from plume_locator.core.estimate import as_point
from plume_locator.motion.hazards import KOBUKI_PACKAGE
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.scenario import START_WALL_GAP_M, Scenario, random_scenario, with_further_leaks

#: These match worlds/lab.sdf, whose robot starts at the origin, facing along x.
LAB = {"room": [-0.8, -2.8, 0.0, 6.8, 2.8, 2.5], "source_m": [5.0, 1.2, 0.6], "wind_m_s": [-0.25, -0.05]}


def launched_settings(values: dict[str, Any]) -> SimulatorSettings:
    """In Gazebo, the room is the lab."""
    elsewhere = values.get("scene") or values.get("map") or values.get("site", "room") != "room"
    return SimulatorSettings(**{**LAB, **values} if values.get("gazebo") and not elsewhere else values)


@lru_cache(maxsize=1)  # a building's draught takes seconds
def staged_scenario(settings: SimulatorSettings) -> Scenario:
    scenario = replace(random_scenario(settings.seed, settings), rate_hz=settings.gas_hz)
    if room := corners("room", settings.room):
        start_m = room[0][0] + START_WALL_GAP_M, room[0][1] + START_WALL_GAP_M, 0.0
        scenario = replace(scenario, bounds=room, start_m=start_m)
        if settings.gazebo:
            scenario = replace(scenario, start_m=(0.0, 0.0, 0.0), start_yaw_rad=0.0)
    if settings.source_m:
        if scenario.scene and not scenario.scene.is_free(np.array(settings.source_m)):
            raise InputError(
                f"source_m is {list(settings.source_m)}, which is not in the building's air; move it"
            )
        scenario = replace(scenario, source_m=as_point(settings.source_m))
        # The others were drawn for another room, or beside another first leak.
        scenario = with_further_leaks(replace(scenario, further_leaks=()), scenario.random("leaks"))
    if settings.sensor_heights:
        scenario = replace(scenario, sensor_heights_m=settings.sensor_heights)
    if settings.wind_m_s:
        east, north = settings.wind_m_s
        air = replace(scenario.air, speed_m_s=math.hypot(east, north), direction_rad=math.atan2(north, east))
        scenario = replace(scenario, air=air)
    return scenario


def graph_parameters(settings: SimulatorSettings) -> dict[str, dict[str, Any]]:
    """The parameters that each node needs in simulation. Only the simulator's tell where the source is."""
    scenario = staged_scenario(settings)
    shared = {"use_sim_time": True}
    mounts = {"sensor_heights": list(scenario.sensor_heights_m or ())}
    # Timeouts count wall time, and simulated time may stand still while a busy machine catches up.
    patience_s = 0.5 if settings.gazebo else 3.0
    # Gazebo's robot has no switches, and ours cannot tell of them without the Kobuki's messages.
    switches = {"required_switches": ["none"]} if settings.gazebo or not find_spec(KOBUKI_PACKAGE) else {}
    scanner = {"scan_mount": [0.0, 0.0, 0.0]}  # centred and facing ahead, in both simulators
    # ROS cannot tell the type of an empty list, so those are left to their defaults.
    own = {
        name: list(value) if isinstance(value, tuple) else value for name, value in asdict(settings).items()
    }
    return {
        "simulator": {name: value for name, value in own.items() if value != []},
        "gas_sensor": {**shared, "port": settings.port, "calibration_file": ""},
        "sampler": {**shared, **mounts},
        "locator": {
            **shared,
            **mounts,
            "bounds": [*scenario.bounds[0], *scenario.bounds[1]],
            "silence_timeout_s": 10.0,
        },
        "follower": {**shared, "stale_after_s": patience_s, **switches, **scanner},
    }
