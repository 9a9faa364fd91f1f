"""Everything that is true and hidden from the search: the air, the gas, the sensors and the robot."""

import math
from functools import cached_property

from plume_locator.core.conventions import Point
from plume_locator.sim.furniture import SolidRobot, furnish
from plume_locator.sim.plume import Plume
from plume_locator.sim.robot import Flyer
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import MoxSensors
from plume_locator.sim.troubles import draw_troubles, source_stops_s

WIND_NOISE_M_S = 0.05


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.t_s = self._due_s = 0.0
        self._base_m = scenario.start_m
        self.plume = Plume(scenario, source_stops_s(scenario))
        self.troubles = draw_troubles(scenario)
        self._scenario = scenario
        self._heights_m = scenario.sensor_heights_m or (0.0,)
        self._sensors = MoxSensors(scenario)
        self._period_s = 1 / scenario.rate_hz
        self._wind_rng = scenario.random("anemometer")

    @cached_property
    def robot(self) -> Flyer | SolidRobot:
        scenario = self._scenario
        if scenario.sensor_heights_m is None:
            return Flyer(scenario)
        return SolidRobot(scenario, furnish(scenario, scenario.settings.furniture))

    def sensor_positions_m(self, base_m: Point) -> list[Point]:
        return [(base_m[0], base_m[1], base_m[2] + height_m) for height_m in self._heights_m]

    def step(self, dt_s: float, base_m: Point) -> list[int] | None:
        """Let time pass with the robot's base there. Returns the sensors' counts if a reading is due."""
        self.plume.advance(dt_s)
        return self.expose(dt_s, base_m, self.plume.ppm_at(self.sensor_positions_m(base_m)).tolist())

    def expose(self, dt_s: float, base_m: Point, ppm: list[float]) -> list[int] | None:
        """`step`, in gas that is known already."""
        moved_m = math.dist(base_m, self._base_m)
        self.t_s, self._base_m = self.t_s + dt_s, base_m
        for trouble in self.troubles.values():
            ppm = trouble.gas(self.t_s, base_m, ppm)
        self._sensors.expose(ppm, dt_s)
        if self.t_s < self._due_s - 1e-6:
            return None
        self._due_s = max(self._due_s, self.t_s - self._period_s / 2) + self._period_s
        counts: list[int] | None = self._sensors.counts()
        for trouble in self.troubles.values():
            counts = counts and trouble.counts(self.t_s, moved_m / max(dt_s, 1e-9), counts)
        return counts

    def measure_wind_m_s(self) -> list[float]:
        """At the last of the sensors."""
        wind_m_s = self.plume.wind_m_s(self.sensor_positions_m(self._base_m)[-1])
        return self._wind_rng.normal(wind_m_s, WIND_NOISE_M_S).tolist()
