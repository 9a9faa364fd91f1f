"""Carries the sensors along given paths, with no follower and through a coarser plume. That is fast."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.readings import Readings
from plume_locator.sim.leaks import places_in
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.world import WIND_NOISE_M_S, World
from training.episodes import compact

STEP_S, THINNED_AFTER_S, LONGEST_RUN_UP_S = 0.25, (7.0, 16.0), 900.0
STAND_SHARE = 0.7
THING_RADII_M, THING_GAP_M, SEEN_FROM_M = (0.03, 0.22), 0.28, 3.0


class Ride:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        air = replace(
            scenario.air,
            running_s=min(scenario.air.running_s, LONGEST_RUN_UP_S),
            step_s=STEP_S,
            thinned_after_s=rng.uniform(*THINNED_AFTER_S) * (1 if scenario.scene else 3),
        )
        self._world, self._rng = World(replace(scenario, air=air)), rng
        self._has_anemometer = scenario.settings.anemometer
        self._mounts_m = np.array(self._world.payloads[0].sensor_positions_m((0, 0, 0)))
        #: A row for each step so far. A reading that was not due, or was lost, is NaN.
        self.path_m, self.values = np.zeros((0, 3)), np.zeros((0, len(self._mounts_m)))
        self._wind_m_s = np.zeros((0, 2))

    def follow(self, path_m: NDArray) -> None:
        ppm, wind_m_s = self._world.plume.ppm_along(path_m[:, None] + self._mounts_m)
        payload = self._world.payloads[0]
        counts = [payload.expose(STEP_S, *at) for at in zip(path_m.tolist(), ppm.tolist(), strict=True)]
        none = [np.nan] * len(self._mounts_m)
        values = [[PPM_OF_COUNTS[count] for count in each] if each else none for each in counts]
        self.path_m, self.values = np.vstack([self.path_m, path_m]), np.vstack([self.values, values])
        self._wind_m_s = np.vstack([self._wind_m_s, wind_m_s])

    def readings(self) -> Readings:
        read, sensors = np.flatnonzero(~np.isnan(self.values[:, 0])), len(self._mounts_m)
        wind_m_s = self._rng.normal(self._wind_m_s[read], WIND_NOISE_M_S).repeat(sensors, axis=0)
        readings = Readings(
            position_m=(self.path_m[read, None] + self._mounts_m).reshape(-1, 3),
            value=self.values[read].ravel(),
            t_s=STEP_S * (read.repeat(sensors) + 0.5),
            sensor=np.tile(np.arange(sensors), len(read)),
            wind_m_s=wind_m_s if self._has_anemometer else None,
        )
        return compact(readings)

    def when_seen(self, things_m: NDArray) -> NDArray[np.float64]:
        """`things_m` with a column more: when the lidar first saw each."""
        near = gaps_to(self.path_m, things_m) < SEEN_FROM_M
        return np.column_stack([things_m, np.where(near.any(axis=0), STEP_S * near.argmax(axis=0), np.inf)])


def draw_things(scenario: Scenario, decoy_near_m: NDArray, rng: np.random.Generator) -> NDArray[np.float64]:
    """Rows of x, y and radius: bins and the like, and often a stand for a leak in the open."""
    low_m, high_m = np.array(scenario.bounds)[:, :2]
    places_m = np.vstack(
        [
            rng.uniform(low_m, high_m, (rng.integers(7), 2)),
            rng.normal(decoy_near_m[:2], 0.8, (int(rng.random() < 0.3), 2)),
            np.array(scenario.leaks_m)[rng.random(len(scenario.leaks)) < STAND_SHARE, :2],
        ]
    )
    if scenario.scene:
        places_m = places_m[places_in(scenario.scene).is_in_the_open(places_m)]
    return np.column_stack([places_m, rng.uniform(*THING_RADII_M, len(places_m))])


def gaps_to(places_m: NDArray, things_m: NDArray) -> NDArray[np.float64]:
    """[place, thing]"""
    return np.linalg.norm(places_m[:, None, :2] - things_m[:, :2], axis=2) - things_m[:, 2]
