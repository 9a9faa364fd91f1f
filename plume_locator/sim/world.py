"""Everything that is true and hidden from the search: the air, the gas, the sensors and the robots."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

from plume_locator.core.conventions import Point
from plume_locator.sim.furniture import TOUCHING_M, Room, SolidRobot, furnish
from plume_locator.sim.payload import Payload
from plume_locator.sim.plume import Plume
from plume_locator.sim.robot import Flyer
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.starts import robot_scenarios
from plume_locator.sim.troubles import source_stops_s

WIND_NOISE_M_S = 0.05


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.plume = Plume(scenario, source_stops_s(scenario))
        self._scenario = scenario
        self._own = robot_scenarios(scenario, self._room if scenario.settings.robots > 1 else None)
        self.payloads = [Payload(own, robot) for robot, own in enumerate(self._own)]
        #: How often two robots have touched, and the least distance between their centres.
        self.robot_contacts, self.closest_m = 0, math.inf
        self._touching: set[tuple[int, int]] = set()

    @property
    def t_s(self) -> float:
        return self.payloads[0].t_s

    @cached_property
    def robots(self) -> Sequence[Flyer | SolidRobot]:
        if self._room is None:
            return [Flyer(own) for own in self._own]
        robots = [SolidRobot(own, self._room) for own in self._own]
        for robot in robots:
            robot.teammates = [other for other in robots if other is not robot]
        return robots

    @property
    def robot(self) -> Flyer | SolidRobot:
        """The first."""
        return self.robots[0]

    def step(self, dt_s: float, *bases_m: Point) -> list[list[int] | None]:
        """Let time pass with each robot's base there. Returns each one's counts, if a reading is due."""
        self.plume.advance(dt_s)
        self._count_contacts(bases_m)
        return [
            payload.expose(dt_s, base_m, self.plume.ppm_at(payload.sensor_positions_m(base_m)).tolist())
            for payload, base_m in zip(self.payloads, bases_m, strict=True)
        ]

    def measure_wind_m_s(self, robot: int = 0) -> list[float]:
        """At the last of its sensors."""
        payload = self.payloads[robot]
        wind_m_s = self.plume.wind_m_s(payload.sensor_positions_m(payload.base_m)[-1])
        return payload.wind_rng.normal(wind_m_s, WIND_NOISE_M_S).tolist()

    @cached_property
    def _room(self) -> Room | None:
        scenario = self._scenario
        return None if scenario.sensor_heights_m is None else furnish(scenario, scenario.settings.furniture)

    def _count_contacts(self, bases_m: Sequence[Point]) -> None:
        pairs = itertools.combinations(range(len(bases_m)), 2)
        distances_m = {(a, b): math.dist(bases_m[a], bases_m[b]) for a, b in pairs}
        touching = {pair for pair, distance_m in distances_m.items() if distance_m < TOUCHING_M}
        self.robot_contacts, self._touching = self.robot_contacts + len(touching - self._touching), touching
        self.closest_m = min([self.closest_m, *distances_m.values()])
