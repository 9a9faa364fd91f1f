"""Draws a room, a source, its air flow, sensors and a start from a seed."""

import math
from dataclasses import dataclass

import numpy as np

from plume_locator.core.conventions import Point
from plume_locator.core.estimate import as_point
from plume_locator.sim.settings import SimSettings

ROOM_HEIGHT_M = 2.5
MAST_HEIGHTS_M = (0.3, 0.9)
MIN_START_DISTANCE_M = 3.5
SOURCE_WALL_GAP_M = 1.0
START_WALL_GAP_M = 0.5


@dataclass(frozen=True)
class Air:
    speed_m_s: float
    direction_rad: float  # where it blows to
    meander_rad: float  # standard deviation of the direction
    meander_time_s: float
    diffusivity_m2_s: float  # scatters whole filaments
    eddy_time_s: float  # how long a filament keeps its own velocity
    vertical_share: float  # of the horizontal scatter
    filament_radius_m: float  # at release
    filament_growth_m2_s: float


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

    def random(self, part: str) -> np.random.Generator:
        """Each part of the world has its own stream, so the robot's path cannot change the plume."""
        return np.random.default_rng([self.seed, *part.encode()])


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_scenario(seed: int, settings: SimSettings | None = None) -> Scenario:
    settings = settings or SimSettings()
    rng = np.random.default_rng(seed)
    flying = settings.platform == "flying"
    size_m = rng.uniform(6, 12, 2)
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
        source_m=as_point([*source_m, rng.uniform(0.2, 1.8 if flying else 1.0)]),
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
    )


def _beyond_upwind_wall(
    point_m: np.ndarray, size_m: np.ndarray, direction_rad: float, gap_m: float
) -> np.ndarray:
    downwind = np.array([math.cos(direction_rad), math.sin(direction_rad)])
    axis = int(np.argmax(np.abs(downwind)))
    moved_m = point_m.copy()
    moved_m[axis] = -gap_m if downwind[axis] > 0 else size_m[axis] + gap_m
    return moved_m
