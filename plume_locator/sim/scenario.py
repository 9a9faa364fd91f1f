"""Draws a site, a source, its air flow, sensors and a start from a seed."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import as_point
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.recording.maps import load_map
from plume_locator.sim.building import building_on, draw_building
from plume_locator.sim.leaks import MIN_START_DISTANCE_M, places_in
from plume_locator.sim.scene import Scene
from plume_locator.sim.scene_files import load_scene
from plume_locator.sim.settings import OPEN_ROOM_WORLDS, SimSettings

ROOM_HEIGHT_M = 2.5
MAST_HEIGHTS_M = (0.3, 0.9)
HALL_SIZE_M = (40.0, 30.0)
SOURCE_WALL_GAP_M = 1.0
START_WALL_GAP_M = 0.5
LEAK_GAP_M, LEAK_START_GAP_M = 3.0, 1.5


@dataclass(frozen=True)
class Air:
    speed_m_s: float  # in an open room; a scene has its own wind
    direction_rad: float  # where it blows to
    meander_rad: float  # standard deviation of the direction
    meander_time_s: float
    diffusivity_m2_s: float  # scatters whole filaments
    eddy_time_s: float  # how long a filament keeps its own velocity
    vertical_share: float  # of the horizontal scatter
    filament_radius_m: float  # at release
    filament_growth_m2_s: float
    gust_share: float = 0.2  # of the wind's speed
    wind_factor: float = 1.0
    swirl_m_s: float = 0.0  # eddies that move neighbouring filaments alike
    swirl_size_m: float = 2.0
    stirring: float = 0.0  # eddies grow by this share of the local wind
    sink_m_s: float = 0.0  # negative for a gas that rises
    running_s: float = 120.0  # before the search begins
    thinned_after_s: float = 120.0
    longest_life_s: float = 120.0
    step_s: float = 0.1


class Leak(NamedTuple):
    position_m: Point
    strength: float = 1.0  # of the first leak's


@dataclass(frozen=True)
class Scenario:
    seed: int
    settings: SimSettings
    bounds: tuple[Point, Point]
    source_m: Point
    release_ppm_m3_s: float
    air: Air
    start_m: Point
    start_yaw_rad: float
    sensor_heights_m: tuple[float, ...] | None  # None: one sensor on a flyer
    rate_hz: float
    scene: Scene | None = None  # None: an open room
    lag_factor: float = 1.0  # of the sensors' time constants
    further_leaks: tuple[Leak, ...] = ()

    @property
    def leaks(self) -> tuple[Leak, ...]:
        return Leak(self.source_m), *self.further_leaks

    @property
    def leaks_m(self) -> list[Point]:
        return [leak.position_m for leak in self.leaks]

    @property
    def given_plan(self) -> FloorPlan | None:
        return self.scene.plan if self.scene and self.settings.give_map else None

    def random(self, part: str) -> np.random.Generator:
        """Each part of the world has its own stream, so the robot's path cannot change the plume."""
        return np.random.default_rng([self.seed, *part.encode()])


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_scenario(seed: int, settings: SimSettings | None = None, scene: Scene | None = None) -> Scenario:
    """In `scene` if one is given, or else in the file or the kind of site that the settings name."""
    settings = settings or SimSettings()
    rng = np.random.default_rng(seed)
    scenario = _in_open_room(seed, settings, rng)
    scene = scene or _named_scene(settings, scenario.random("building"))
    scenario = scenario if scene is None else _moved_into(scene, scenario, rng)
    return with_further_leaks(scenario, rng)


def with_further_leaks(scenario: Scenario, rng: np.random.Generator) -> Scenario:
    for _ in range(scenario.settings.leaks - 1):
        strengths = [leak.strength for leak in scenario.leaks]
        scenario = with_leak(
            scenario, log_uniform(rng, max(strengths) / 2, min(strengths) * 2), LEAK_GAP_M, rng
        )
    return scenario


def with_leak(scenario: Scenario, strength: float, gap_m: float, rng: np.random.Generator) -> Scenario:
    """One more, at least `gap_m` from the others where there is room."""
    height_m, (low_m, high_m) = _leak_height_m(scenario.settings, rng), np.array(scenario.bounds)[:, :2]
    if scenario.scene:
        places_m = places_in(scenario.scene).leaks_m(height_m, rng)
    else:
        flat_m = rng.uniform(low_m + SOURCE_WALL_GAP_M, high_m - SOURCE_WALL_GAP_M, (200, 2))
        places_m = np.column_stack([flat_m, np.full(len(flat_m), height_m)])
    taken_m = np.array([scenario.start_m, *scenario.leaks_m])[:, :2]
    gaps_m = [LEAK_START_GAP_M] + [gap_m] * len(scenario.leaks)
    room = (np.linalg.norm(places_m[:, None, :2] - taken_m, axis=2) / gaps_m).min(axis=1).clip(max=1)
    leak = Leak(as_point(places_m[np.argmax(room)]), float(strength))
    return replace(scenario, further_leaks=(*scenario.further_leaks, leak))


def _leak_height_m(settings: SimSettings, rng: np.random.Generator) -> float:
    return rng.uniform(0.2, 1.8 if settings.platform == "flying" else 1.0)


# Benchmarks run many seeds on one file.
_scene_in, _map_in = lru_cache(maxsize=1)(load_scene), lru_cache(maxsize=1)(load_map)


def _named_scene(settings: SimSettings, rng: np.random.Generator) -> Scene | None:
    if settings.scene:
        return _scene_in(settings.scene)
    if settings.map:
        return building_on(_map_in(settings.map), rng)
    return draw_building(rng) if settings.site == "building" else None


def _moved_into(scene: Scene, scenario: Scenario, rng: np.random.Generator) -> Scenario:
    if scenario.settings.world in OPEN_ROOM_WORLDS:
        raise InputError(f"world {scenario.settings.world} needs an open room; pick another world or site")
    places = places_in(scene)
    source_m = as_point(places.leaks_m(scenario.source_m[2], rng)[0])
    air = replace(
        scenario.air,
        meander_rad=rng.uniform(0, 0.2),
        diffusivity_m2_s=log_uniform(rng, 0.0004, 0.012),
        eddy_time_s=log_uniform(rng, 0.1, 3.0),
        filament_growth_m2_s=log_uniform(rng, 0.0003, 0.008),
        gust_share=rng.uniform(0.05, 0.35),
        wind_factor=float(scenario.air.speed_m_s > 0),
        swirl_m_s=max(rng.uniform(-0.02, 0.05), 0.0),
        swirl_size_m=rng.uniform(1, 4),
        stirring=max(rng.uniform(-0.1, 0.3), 0.0),
        sink_m_s=rng.choice([0.0, rng.uniform(-0.01, 0.015)]),
        running_s=60 * 60 ** rng.random() ** 2,
        thinned_after_s=30.0,
        longest_life_s=3600.0,
    )
    start_m = as_point([*places.start_m(source_m, rng), scene.bounds[0][2] + scenario.start_m[2]])
    return replace(scenario, scene=scene, bounds=scene.bounds, source_m=source_m, start_m=start_m, air=air)


def _in_open_room(seed: int, settings: SimSettings, rng: np.random.Generator) -> Scenario:
    flying = settings.platform == "flying"
    size_m = rng.uniform(6, 12, 2)
    size_m = np.array(HALL_SIZE_M) if settings.site == "hall" else size_m
    air = _random_air(rng, still=settings.world == "still_air")
    while True:
        source_m = rng.uniform(SOURCE_WALL_GAP_M, size_m - SOURCE_WALL_GAP_M)
        start_m = rng.uniform(START_WALL_GAP_M, size_m - START_WALL_GAP_M)
        if math.dist(source_m, start_m) >= MIN_START_DISTANCE_M:
            break
    if settings.world == "outside":
        source_m = _beyond_upwind_wall(source_m, size_m, air.direction_rad, rng.uniform(0.5, 2.5))
    return Scenario(
        seed=seed,
        settings=settings,
        bounds=((0.0, 0.0, 0.0), as_point([*size_m, ROOM_HEIGHT_M])),
        source_m=as_point([*source_m, _leak_height_m(settings, rng)]),
        release_ppm_m3_s=0.0 if settings.world == "clean_air" else log_uniform(rng, 0.1, 3.0),
        air=air,
        start_m=as_point([*start_m, 1.0 if flying else 0.0]),
        start_yaw_rad=rng.uniform(-math.pi, math.pi),
        sensor_heights_m=None if flying else MAST_HEIGHTS_M,
        rate_hz=float(rng.choice([2, 4, 5, 10, 20])),
    )


def _random_air(rng: np.random.Generator, still: bool) -> Air:
    return Air(
        speed_m_s=rng.uniform(0.05, 0.6) * (not still),
        direction_rad=rng.uniform(-math.pi, math.pi),
        meander_rad=rng.uniform(0.15, 0.5),
        meander_time_s=rng.uniform(8, 30),
        diffusivity_m2_s=log_uniform(rng, 0.002, 0.012),
        eddy_time_s=log_uniform(rng, 0.2, 3.0),
        vertical_share=rng.uniform(0.5, 1.0),
        filament_radius_m=rng.uniform(0.04, 0.12),
        filament_growth_m2_s=log_uniform(rng, 0.001, 0.008),
        sink_m_s=0.01 * still,
        longest_life_s=400.0 if still else 120.0,
    )


def _beyond_upwind_wall(
    point_m: np.ndarray, size_m: np.ndarray, direction_rad: float, gap_m: float
) -> np.ndarray:
    downwind = np.array([math.cos(direction_rad), math.sin(direction_rad)])
    axis = int(np.argmax(np.abs(downwind)))
    moved_m = point_m.copy()
    moved_m[axis] = -gap_m if downwind[axis] > 0 else size_m[axis] + gap_m
    return moved_m
