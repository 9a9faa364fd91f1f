"""A 3D filament plume in gusty, eddying air.

Each leak sheds small Gaussian puffs. Each rides the scene's wind, the eddies round it and a velocity of its
own, and grows with age, so a sensor meets gas in bursts. Whatever is solid stops them.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import distance_transform_cdt, gaussian_filter

from plume_locator.sim import filaments
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.scene import Scene
from swarm_fcm.compiled import compiled

OPEN_CELL_M = 0.5
SOURCE_MARGIN_M = 1.0  # an open room's air goes on this far past its bounds
TURN_START_S, TURN_DURATION_S, TURN_RAD = 60.0, 60.0, math.pi / 2
PULSE_PERIOD_S = 30.0
_WEATHER_STEPS = 600  # drawn at a time


@dataclass
class _Gas:
    """One leak's."""

    ppm_m3: float  # in each filament
    air: tuple  # as `filaments.follow` takes it
    table: NDArray[np.float64]
    count: int = 0


class Plume:
    """It has been running for `air.running_s` when it starts."""

    def __init__(self, scenario: Scenario, stops_s: float = math.inf) -> None:
        self._scenario, air, self._stops_s = scenario, scenario.air, stops_s
        self._scene = scene = scenario.scene or _open_room(scenario)
        self._kinds = _kinds_of(scene)
        self._rng = scenario.random("plume")
        dice = self._rng.integers(2**63, size=1, dtype=np.uint64)
        swirls = np.roll(_swirl_table(), self._rng.integers(filaments.SWIRL_CELLS, size=3), (0, 1, 2))
        physics = filaments.Physics(
            cell_m=scene.cell_m,
            eddy_m_s=math.sqrt(air.diffusivity_m2_s / air.eddy_time_s),
            eddy_memory=math.exp(-air.step_s / air.eddy_time_s),
            vertical_share=air.vertical_share,
            swirl_m_s=air.swirl_m_s,
            swirl_size_m=air.swirl_size_m,
            stirring=air.stirring,
            sink_m_s=air.sink_m_s,
            start_m2=air.filament_radius_m**2,
            growth_m2_s=air.filament_growth_m2_s,
            thinned_after_s=air.thinned_after_s,
            longest_life_s=air.longest_life_s,
            step_s=air.step_s,
            releases=max(air.step_s // filaments.RELEASE_S, 1.0),
        )
        release_s = air.step_s / physics.releases
        self._constants = np.array(physics)
        # Wind direction, wind speed and the eddy at the source wander as unit Ornstein-Uhlenbeck processes.
        self._memory = np.exp(
            -air.step_s / np.array([air.meander_time_s, air.meander_time_s / 2, *[air.eddy_time_s] * 3])
        )
        self._wander = self._rng.standard_normal(5)
        kept_s = air.thinned_after_s * (2 + math.log(air.longest_life_s / air.thinned_after_s))
        self._gases = [
            _Gas(
                leak.strength * scenario.release_ppm_m3_s * release_s,
                (self._in_cells(leak.position_m), self._kinds, scene.wind_m_s, swirls, self._constants, dice),
                np.zeros((round(kept_s / release_s), filaments.COLUMNS)),
            )
            for leak in scenario.leaks
        ]
        self._t_s, self._step = 0.0, -round(air.running_s / air.step_s)
        self._weather = self._draw_weather(-self._step)
        self._take_steps(-self._step)

    def wind_m_s(self, point_m: ArrayLike) -> NDArray[np.float64]:
        """The present gust there, without the eddies."""
        return self._gusted(self._in_cells(point_m), self._gust)

    def advance(self, dt_s: float) -> None:
        self._t_s += dt_s
        while (due := int(self._t_s / self._scenario.air.step_s + 1e-6) - self._step) > 0:
            if not len(self._weather):
                self._weather = self._draw_weather(_WEATHER_STEPS)
            self._take_steps(min(due, len(self._weather)))

    def ppm_at(self, points_m: ArrayLike) -> NDArray[np.float64]:
        points = self._in_cells(points_m).reshape(-1, 3)
        ppm = np.zeros(len(points))
        for gas in self._gases:
            ppm += gas.ppm_m3 * filaments.density(points, gas.table, gas.count, self._kinds, self._constants)
        return ppm

    def ppm_along(self, paths_m: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Takes a step for each row of [step, sensor, axis]. Gives the gas, and the last sensor's wind."""
        self._t_s += len(paths_m) * self._scenario.air.step_s
        weather, paths = self._draw_weather(len(paths_m)), self._in_cells(paths_m)
        ppm = np.zeros(paths.shape[:2])
        for gas in self._gases:
            gas.count, per_m3 = filaments.follow(paths, gas.table, gas.count, self._step, weather, gas.air)
            ppm += gas.ppm_m3 * per_m3
        self._step, self._weather = self._step + len(paths), weather[:0]
        return ppm, self._gusted(paths[:, -1], weather)

    def _gusted(self, points: NDArray, weather: NDArray) -> NDArray[np.float64]:
        x, y, z = points.astype(int).clip(0, np.subtract(self._kinds.shape, 1)).T
        (u, v, _), (cos, sin) = self._scene.wind_m_s[x, y, z].T, weather[..., : filaments.RELEASING].T
        return np.stack([cos * u - sin * v, sin * u + cos * v], axis=-1)

    def _in_cells(self, points_m: ArrayLike) -> NDArray[np.float64]:
        return np.subtract(points_m, self._scene.origin_m) / self._scene.cell_m

    def _take_steps(self, steps: int) -> None:
        weather, self._weather = self._weather[:steps], self._weather[steps:]
        for gas in self._gases:
            gas.count = filaments.advance(gas.table, gas.count, self._step, weather, *gas.air)
        self._step += steps
        self._gust = weather[-1]

    def _draw_weather(self, steps: int) -> NDArray[np.float64]:
        air, world = self._scenario.air, self._scenario.settings.world
        t_s = (self._step + np.arange(steps)) * air.step_s
        wander = _wandered(self._wander, self._memory, self._rng.standard_normal((steps, 5)))
        turn_rad = air.meander_rad * wander[:, 0]
        if world == "turning_wind":
            turn_rad += TURN_RAD * ((t_s - TURN_START_S) / TURN_DURATION_S).clip(0, 1)
        strength = air.wind_factor * np.maximum(1 + air.gust_share * wander[:, 1], 0.0)
        releasing = (world != "pulsed") | (t_s % PULSE_PERIOD_S < PULSE_PERIOD_S / 2)
        releasing &= (self._scenario.release_ppm_m3_s > 0) & (t_s < self._stops_s)
        return np.column_stack(
            [strength * np.cos(turn_rad), strength * np.sin(turn_rad), releasing, wander[:, 2:]]
        )


def _open_room(scenario: Scenario) -> Scene:
    """One wind everywhere. Gas leaves at the sides, unless the air is still."""
    air, (low_m, high_m) = scenario.air, np.array(scenario.bounds)
    margin_m = np.array([1, 1, 0]) * (SOURCE_MARGIN_M + OPEN_CELL_M) * (air.speed_m_s > 0)
    low_m, high_m = (
        np.min([low_m, *scenario.leaks_m], axis=0) - margin_m,
        np.max([high_m, *scenario.leaks_m], axis=0) + margin_m,
    )
    outlet = np.full(np.ceil((high_m - low_m) / OPEN_CELL_M).astype(int), air.speed_m_s > 0)
    outlet[1:-1, 1:-1] = False
    wind_m_s = air.speed_m_s * np.array([math.cos(air.direction_rad), math.sin(air.direction_rad), 0])
    return Scene.of(low_m, OPEN_CELL_M, ~outlet, outlet, np.broadcast_to(wind_m_s, (*outlet.shape, 3)))


@lru_cache(maxsize=1)
def _kinds_of(scene: Scene) -> NDArray[np.int8]:
    kinds = np.where(scene.free, filaments.AIR, filaments.SOLID + scene.outlet).astype(np.int8)
    # The floor and the ceiling never stand between two places in the air.
    in_the_way = (kinds == filaments.SOLID) & scene.free.any(axis=(0, 1))
    if not in_the_way.any():
        return np.where(scene.free, np.int8(-100), kinds)
    between = distance_transform_cdt(~in_the_way, "chessboard").clip(1, 100) - 1
    return np.where(scene.free, -between.astype(np.int8), kinds)


@cache
def _swirl_table() -> NDArray[np.float32]:
    """The curl of smooth noise, which makes no air, with unit variance."""
    noise = np.random.default_rng(0).standard_normal((3, *[filaments.SWIRL_CELLS] * 3))

    def slope(part: int, axis: int) -> NDArray:
        order = np.eye(3, dtype=int)[axis % 3]
        return gaussian_filter(noise[part % 3], filaments.SWIRL_CELLS_PER_EDDY / 3, order, mode="wrap")

    curl = np.stack([slope(k + 2, k + 1) - slope(k + 1, k + 2) for k in range(3)], axis=-1)
    return (curl / curl.std()).astype(np.float32)


@compiled
def _wandered(state: NDArray, memory: NDArray, normal: NDArray) -> NDArray:
    """Turns the rows of `normal` into the coming states."""
    for row in range(len(normal)):
        for i in range(len(state)):
            normal[row, i] = state[i] = memory[i] * state[i] + math.sqrt(1 - memory[i] ** 2) * normal[row, i]
    return normal
