"""A whole search in the simulated world, without ROS."""

import math
from collections.abc import Callable

from plume_locator.board import mq3
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.motion.steering import steer
from plume_locator.search.search import Search
from plume_locator.sim.plume import Plume
from plume_locator.sim.robot import Flyer, GroundRobot
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import FULL_SCALE_COUNTS, MoxSensors

LONGEST_STEP_S = 0.125
ARRIVED_M = 0.1
TURN_RAD_S = 1.5
WIND_NOISE_M_S = 0.05

_PPM_OF_COUNTS = mq3.ppm_from_resistance(mq3.resistance_from_counts(range(FULL_SCALE_COUNTS + 1))).tolist()


class Mission:
    """Carries the search's sensors through the plume. The search sees only odometry and readings."""

    def __init__(self, search: Search, scenario: Scenario) -> None:
        self.t_s = 0.0
        self._search = search
        self._scenario = scenario
        self._plume = Plume(scenario)
        self._sensors = MoxSensors(scenario)
        self._wind_rng = scenario.random("anemometer")
        self._platform = Flyer(scenario) if scenario.sensor_heights_m is None else GroundRobot(scenario)
        self._steps_per_reading = math.ceil(1 / (scenario.rate_hz * LONGEST_STEP_S))
        self._dt_s = 1 / (scenario.rate_hz * self._steps_per_reading)
        self._steps = 0

    @property
    def believed_position_m(self) -> Point:
        platform = self._platform
        return platform.position_m if isinstance(platform, Flyer) else (*platform.odometry[:2], 0.0)

    def go_to(self, waypoint_m: Point) -> None:
        """Takes at least one reading, so that time passes even for a waypoint underfoot."""
        first_step = self._steps
        while (
            math.dist(self.believed_position_m, waypoint_m) > ARRIVED_M
            or self._steps - first_step < self._steps_per_reading
        ):
            self._step(waypoint_m)

    def _step(self, waypoint_m: Point) -> None:
        platform, speed_m_s = self._platform, self._search.settings.speed_m_s
        if isinstance(platform, Flyer):
            platform.fly_towards(waypoint_m, speed_m_s, self._dt_s)
            true_m = believed_m = [platform.position_m]
        else:
            platform.drive(*steer(platform.odometry, waypoint_m[:2], speed_m_s, TURN_RAD_S), self._dt_s)
            heights_m = self._scenario.sensor_heights_m or ()
            true_m = [(*platform.pose[:2], height_m) for height_m in heights_m]
            believed_m = [(*platform.odometry[:2], height_m) for height_m in heights_m]
        self._steps += 1
        self.t_s = self._steps * self._dt_s
        self._plume.advance(self._dt_s)
        self._sensors.expose(self._plume.ppm_at(true_m), self._dt_s)
        if self._steps % self._steps_per_reading == 0:
            self._report(believed_m)

    def _report(self, positions_m: list[Point]) -> None:
        if self._scenario.settings.anemometer:
            self._search.observe_wind(
                self.t_s, self._wind_rng.normal(self._plume.wind_m_s, WIND_NOISE_M_S).tolist()
            )
        for sensor, counts in enumerate(self._sensors.counts()):
            self._search.observe(self.t_s, positions_m[sensor], _PPM_OF_COUNTS[counts], sensor)


def run_mission(search: Search, scenario: Scenario, on_step: Callable[[], object] = lambda: None) -> Estimate:
    """`on_step` is called after each planning step."""
    mission = Mission(search, scenario)
    while True:
        waypoint_m = search.next_waypoint(mission.believed_position_m)
        on_step()
        if waypoint_m is None:
            return search.estimate()
        mission.go_to(waypoint_m)
