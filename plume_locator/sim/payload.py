"""What one simulated robot carries: gas sensors with their troubles, an anemometer and a clock."""

import math

from plume_locator.core.conventions import Point
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import MoxSensors
from plume_locator.sim.troubles import draw_troubles

CLOCK_OFFSET_S = (5.0, 5000.0)


class Payload:
    def __init__(self, scenario: Scenario, robot: int) -> None:
        """`scenario` is that robot's own."""
        self.t_s = self._due_s = 0.0
        self.clock_offset_s = round(scenario.random("clock").uniform(*CLOCK_OFFSET_S), 3) if robot else 0.0
        self.troubles = draw_troubles(scenario)
        self.base_m = scenario.start_m
        self._heights_m = scenario.sensor_heights_m or (0.0,)
        self._sensors = MoxSensors(scenario)
        self._period_s = 1 / scenario.rate_hz
        self.wind_rng = scenario.random("anemometer")
        settings, is_last = scenario.settings, robot == scenario.settings.robots - 1
        self._joins_s, self._drops_out_s = settings.joins_at_s * is_last, settings.drops_out_at_s * is_last

    @property
    def is_on(self) -> bool:
        """A robot that drops out before it is to join comes back."""
        has_left, has_joined = 0 < self._drops_out_s <= self.t_s, self.t_s >= self._joins_s
        if 0 < self._drops_out_s < self._joins_s:
            return has_joined or not has_left
        return has_joined and not has_left

    def sensor_positions_m(self, base_m: Point) -> list[Point]:
        return [(base_m[0], base_m[1], base_m[2] + height_m) for height_m in self._heights_m]

    def expose(self, dt_s: float, base_m: Point, ppm: list[float]) -> list[int] | None:
        """Let time pass in this gas. Returns the sensors' counts if a reading is due."""
        moved_m = math.dist(base_m, self.base_m)
        self.t_s, self.base_m = self.t_s + dt_s, base_m
        for trouble in self.troubles.values():
            ppm = trouble.gas(self.t_s, base_m, ppm)
        self._sensors.expose(ppm, dt_s)
        if self.t_s < self._due_s - 1e-6:
            return None
        self._due_s = max(self._due_s, self.t_s - self._period_s / 2) + self._period_s
        counts: list[int] | None = self._sensors.counts()
        for trouble in self.troubles.values():
            counts = counts and trouble.counts(self.t_s, moved_m / max(dt_s, 1e-9), counts)
        return counts if self.is_on else None
