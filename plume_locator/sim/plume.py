"""A 3D filament plume in meandering wind.

The source sheds small Gaussian puffs. Each rides the room's wind plus an eddy velocity of its own and grows
with age, so a sensor meets gas in bursts. Puffs bounce off floor and ceiling and leave through the walls.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.sim.scenario import Scenario
from swarm_fcm.compiled import compiled

STEP_S = 0.1  # one filament is released per step
LIFETIME_S = 120.0
STILL_AIR_LIFETIME_S = 400.0
STILL_AIR_SINK_M_S = 0.01
GUST_SHARE = 0.2  # of the mean wind speed
SOURCE_EDDY_SHARE = 0.7  # of a new filament's eddy velocity is common to its neighbours: the plume snakes
TURN_START_S, TURN_DURATION_S, TURN_RAD = 60.0, 60.0, math.pi / 2
PULSE_PERIOD_S = 30.0

# Rows of the filament table.
_POSITION, _VELOCITY, _AGE = 0, 3, 6


class Plume:
    """Starts fully developed."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._rng = scenario.random("plume")
        air, still = scenario.air, scenario.settings.world == "still_air"
        self._lifetime_s = STILL_AIR_LIFETIME_S if still else LIFETIME_S
        self._sink_m_s = STILL_AIR_SINK_M_S if still else 0.0
        self._closed_room = still
        source_m = np.array(scenario.source_m)
        self._box_m = np.array(scenario.bounds)
        if not still:
            self._box_m[0, :2] = np.minimum(self._box_m[0], source_m)[:2] - 1.0
            self._box_m[1, :2] = np.maximum(self._box_m[1], source_m)[:2] + 1.0
        eddy_m_s = math.sqrt(air.diffusivity_m2_s / air.eddy_time_s)
        self._eddy_m_s = eddy_m_s * np.array([1.0, 1.0, air.vertical_share])
        # Wind direction, wind speed and the eddy at the source wander as unit Ornstein-Uhlenbeck processes.
        times_s = np.array([air.meander_time_s, air.meander_time_s / 2, *[air.eddy_time_s] * 3])
        self._memory = np.exp(-STEP_S / times_s)
        self._wander = self._rng.standard_normal(5)
        self._filaments = np.zeros((7, round(self._lifetime_s / STEP_S) + 2))
        self._count = 0
        self._source_m = source_m
        self._wind_m_s = np.zeros(3)
        crossing_s = math.dist(*self._box_m) / max(air.speed_m_s, 1e-6)
        self._t_s = self._stepped_s = -min(crossing_s, LIFETIME_S)
        self.advance(-self._t_s)

    @property
    def wind_m_s(self) -> tuple[float, float]:
        return float(self._wind_m_s[0]), float(self._wind_m_s[1])

    def advance(self, dt_s: float) -> None:
        self._t_s += dt_s
        while self._stepped_s + STEP_S <= self._t_s + 1e-9:
            self._stepped_s += STEP_S
            self._step()

    def ppm_at(self, points_m: ArrayLike) -> NDArray[np.float64]:
        air = self._scenario.air
        return (self._scenario.release_ppm_m3_s * STEP_S) * _density(
            np.asarray(points_m, dtype=float).reshape(-1, 3),
            self._filaments,
            self._count,
            air.filament_radius_m**2,
            air.filament_growth_m2_s,
        )

    def _step(self) -> None:
        air, world = self._scenario.air, self._scenario.settings.world
        direction_rad = air.direction_rad + air.meander_rad * self._wander[0]
        if world == "turning_wind":
            direction_rad += TURN_RAD * min(max((self._stepped_s - TURN_START_S) / TURN_DURATION_S, 0), 1)
        speed_m_s = air.speed_m_s * max(1 + GUST_SHARE * self._wander[1], 0.0)
        self._wind_m_s[:] = speed_m_s * math.cos(direction_rad), speed_m_s * math.sin(direction_rad), 0.0
        self._wind_m_s[2] -= self._sink_m_s
        releasing = world != "pulsed" or self._stepped_s % PULSE_PERIOD_S < PULSE_PERIOD_S / 2
        normal = self._rng.standard_normal(8)
        _wander(self._wander, self._memory, normal)
        if releasing:
            _release(
                self._filaments, self._count, self._source_m, self._eddy_m_s, self._wander[2:], normal[5:]
            )
            self._count += 1
        uniform = self._rng.random((3, self._count), dtype=np.float32)
        _move(self._filaments, self._count, self._wind_m_s, self._eddy_m_s, self._memory[2], uniform)
        self._count = _confine(self._filaments, self._count, self._box_m, self._closed_room, self._lifetime_s)


@compiled
def _wander(state: NDArray, memory: NDArray, normal: NDArray) -> None:
    for i in range(len(state)):
        state[i] = memory[i] * state[i] + math.sqrt(1 - memory[i] ** 2) * normal[i]


@compiled
def _release(
    filaments: NDArray, slot: int, source_m: NDArray, eddy_m_s: NDArray, common: NDArray, own: NDArray
) -> None:
    own_share = math.sqrt(1 - SOURCE_EDDY_SHARE**2)
    for axis in range(3):
        filaments[_POSITION + axis, slot] = source_m[axis]
        mixed = SOURCE_EDDY_SHARE * common[axis] + own_share * own[axis]
        filaments[_VELOCITY + axis, slot] = eddy_m_s[axis] * mixed
    filaments[_AGE, slot] = 0.0


@compiled
def _move(
    filaments: NDArray, count: int, wind_m_s: NDArray, eddy_m_s: NDArray, memory: float, uniform: NDArray
) -> None:
    for axis in range(3):
        position, velocity = filaments[_POSITION + axis], filaments[_VELOCITY + axis]
        kick_m_s = eddy_m_s[axis] * math.sqrt(12 * (1 - memory**2))  # a uniform draw has variance 1/12
        for i in range(count):
            velocity[i] = memory * velocity[i] + kick_m_s * (uniform[axis, i] - 0.5)
            position[i] += (wind_m_s[axis] + velocity[i]) * STEP_S
    for i in range(count):
        filaments[_AGE, i] += STEP_S


@compiled
def _confine(filaments: NDArray, count: int, box_m: NDArray, closed_room: bool, lifetime_s: float) -> int:
    """Bounce or drop filaments that left the box, and return how many remain."""
    for i in range(count - 1, -1, -1):
        gone = filaments[_AGE, i] > lifetime_s
        for axis in range(3):
            position = filaments[_POSITION + axis, i]
            inside = min(max(position, box_m[0, axis]), box_m[1, axis])
            if inside != position:
                gone |= axis < 2 and not closed_room
                filaments[_POSITION + axis, i] = 2 * inside - position
                filaments[_VELOCITY + axis, i] *= -1
        if gone:
            count -= 1
            for row in range(len(filaments)):
                filaments[row, i] = filaments[row, count]
    return count


@compiled
def _density(
    points_m: NDArray, filaments: NDArray, count: int, start_m2: float, growth_m2_s: float
) -> NDArray:
    """Sum of unit Gaussians, in 1/m³."""
    total = np.zeros(len(points_m))
    for p in range(len(points_m)):
        x, y, z = points_m[p, 0], points_m[p, 1], points_m[p, 2]
        for i in range(count):
            variance_m2 = start_m2 + growth_m2_s * filaments[_AGE, i]
            squared_m2 = (filaments[0, i] - x) ** 2 + (filaments[1, i] - y) ** 2 + (filaments[2, i] - z) ** 2
            if squared_m2 < 25 * variance_m2:
                volume_m3 = 2 * math.pi * variance_m2 * math.sqrt(2 * math.pi * variance_m2)
                total[p] += math.exp(-squared_m2 / (2 * variance_m2)) / volume_m3
    return total
