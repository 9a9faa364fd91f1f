"""Worlds to learn in, drawn far more widely than the benchmarks' are."""

from dataclasses import replace
from typing import Any

import numpy as np

from plume_locator.core.estimate import as_point
from plume_locator.sim.building import draw_building
from plume_locator.sim.leaks import places_in
from plume_locator.sim.scenario import Scenario, log_uniform, random_scenario, with_leak
from plume_locator.sim.scene import Scene
from plume_locator.sim.settings import SimSettings

FIRST_SEED = 1_000_000  # tests and benchmarks stay below this
# Site, what the robot knows of it, and how often.
KINDS = {
    ("building", "map"): 0.38,
    ("building", "map and lidar"): 0.2,
    ("building", "lidar"): 0.13,
    ("building", "nothing"): 0.02,
    ("room", "lidar"): 0.06,
    ("room", "nothing"): 0.11,
    ("hall", "lidar"): 0.02,
    ("hall", "nothing"): 0.08,
}
TROUBLED_SHARE = 0.6
LEAK_COUNTS = {1: 0.5, 2: 0.42, 3: 0.08}  # in a round
LEAK_GAPS_M = (1.5, 3.5)
BUILDING_WORLDS = {"normal": 0.92, "pulsed": 0.03, "saturating": 0.03, "still_air": 0.02}
OPEN_WORLDS = {
    "normal": 0.78,
    "pulsed": 0.04,
    "saturating": 0.04,
    "still_air": 0.04,
    "turning_wind": 0.05,
    "outside": 0.05,
}


def building(number: int) -> tuple[Scene, np.random.Generator]:
    rng = np.random.default_rng([FIRST_SEED, number])
    return draw_building(rng, tuple(rng.uniform(14, 30, 2)) if rng.random() < 0.04 else None), rng


def _pick(shares: dict, rng: np.random.Generator) -> Any:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def draw_world(scene: Scene, rng: np.random.Generator) -> Scenario:
    site, known = _pick(KINDS, rng)
    indoors = site == "building"
    flying = known == ("map" if indoors else "nothing") and rng.random() < (0.15 if indoors else 0.4)
    settings = SimSettings(
        platform="flying" if flying else "mast",
        site=site,
        give_map="map" in known,
        furniture=int(rng.integers(7)) * ("lidar" in known),
        scan_hz=5 * ("lidar" in known),
        solid_source=bool(rng.random() < (0.7 if "lidar" in known else 0.2)),
    )
    scenario = draw_gas_and_sensors(settings, scene, rng)
    if indoors:
        places = places_in(scene)
        source_m = as_point(places.leaks_m(scenario.source_m[2], rng)[0])
        return replace(
            scenario,
            source_m=source_m,
            start_m=as_point([*places.start_m(source_m, rng), scenario.start_m[2]]),
        )
    if site == "hall" and scenario.settings.world != "outside":
        shrink = np.array([*rng.uniform(0.4, 1.1, 2), 1])
        high_m, source_m, start_m = (
            as_point(shrink * p) for p in (scenario.bounds[1], scenario.source_m, scenario.start_m)
        )
        return replace(scenario, bounds=((0, 0, 0), high_m), source_m=source_m, start_m=start_m)
    return scenario


def with_any_further_leaks(scenario: Scenario, rng: np.random.Generator) -> Scenario:
    for _ in range(_pick(LEAK_COUNTS, rng) - 1):
        scenario = with_leak(scenario, rng.lognormal(0, 0.7), rng.uniform(*LEAK_GAPS_M), rng)
    return scenario


def draw_gas_and_sensors(settings: SimSettings, scene: Scene, rng: np.random.Generator) -> Scenario:
    """The source's height is drawn anew, so that in a building it has yet to be placed."""
    indoors = settings.site == "building"
    world = _pick(BUILDING_WORLDS if indoors else OPEN_WORLDS, rng)
    settings = replace(settings, world=world, odometry_drift=False, anemometer=bool(rng.random() < 0.15))
    settings = settings if rng.random() < TROUBLED_SHARE else replace(settings, troubles=("none",))
    scenario = random_scenario(int(rng.integers(FIRST_SEED, 2**32)), settings, scene if indoors else None)
    air = replace(
        scenario.air,
        filament_radius_m=log_uniform(rng, 0.03, 0.18),
        wind_factor=scenario.air.wind_factor * log_uniform(rng, 0.7, 3.0 if indoors else 1.5),
    )
    if indoors or rng.random() < 0.3:
        air = replace(air, filament_growth_m2_s=log_uniform(rng, 0.0002, 0.01))
    heights_m = scenario.sensor_heights_m
    if heights_m and rng.random() < 0.25:
        count = rng.choice([1, 2, 2, 3, 4])
        heights_m = tuple(0.1 + rng.uniform(0.9, 1.6) * (np.arange(count) + rng.random(count)) / count)
    return replace(
        scenario,
        air=air,
        source_m=(
            *scenario.source_m[:2],
            scenario.source_m[2] if rng.random() < 0.87 else rng.uniform(0.08, 2.15),
        ),
        sensor_heights_m=heights_m,
        release_ppm_m3_s=scenario.release_ppm_m3_s * log_uniform(rng, 0.5, 5),
        lag_factor=0.02 if rng.random() < 0.06 else log_uniform(rng, 0.6, 1.4),
    )
