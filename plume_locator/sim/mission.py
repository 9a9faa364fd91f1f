"""A whole search in the simulated world, through the follower, without ROS."""

from collections.abc import Callable

from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.core.mapping import with_loose_things
from plume_locator.mission.supervisor import SHORTEST_LEG_S
from plume_locator.search.search import Search
from plume_locator.sim.driving import CONTROL_PERIOD_S, take_controls
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.world import World


class Mission:
    """Carries the search's sensors through the world. The search sees only odometry and readings."""

    def __init__(self, search: Search, scenario: Scenario) -> None:
        self.world = World(scenario)
        self.driving = take_controls(self.world.robot, scenario, search.settings.speed_m_s)
        self._search, self._settings = search, scenario.settings
        search.localised |= not scenario.settings.odometry_drift
        self._mapped = plan = scenario.given_plan
        if plan:
            search.observe_map(plan.cells, plan.resolution_m, plan.origin_m)

    def run(self, on_step: Callable[[], object] = lambda: None) -> Estimate:
        """`on_step` is called after each planning step."""
        while True:
            if self.driving.seen:
                plan = self.driving.seen.plan()
                plan = with_loose_things(self._mapped, plan) if self._mapped else plan
                self._search.observe_map(plan.cells, plan.resolution_m, plan.origin_m, self._search.localised)
            waypoint_m = self._search.next_waypoint(self.world.robot.believed_m)
            on_step()
            if waypoint_m is None:
                return self._search.estimate()
            self.go_to(waypoint_m)

    def go_to(self, waypoint_m: Point) -> None:
        search, began_s = self._search, self.world.t_s
        self.driving.go_to(waypoint_m, search.steps[-1].estimate if search.steps else None)
        while search.elapsed_s < search.settings.time_budget_s:
            self._step()
            if self.driving.outcome and self.world.t_s >= began_s + SHORTEST_LEG_S:
                if self.driving.outcome.blocked_radius_m:
                    search.avoid(waypoint_m, self.driving.outcome.blocked_radius_m)
                return

    def _step(self) -> None:
        world, search = self.world, self._search
        self.driving.step()
        if counts := world.step(CONTROL_PERIOD_S, world.robot.position_m):
            if self._settings.anemometer:
                search.observe_wind(world.t_s, world.measure_wind_m_s())
            for sensor, position_m in enumerate(world.sensor_positions_m(world.robot.believed_m)):
                search.observe(world.t_s, position_m, PPM_OF_COUNTS[counts[sensor]], sensor)


def run_mission(search: Search, scenario: Scenario, on_step: Callable[[], object] = lambda: None) -> Estimate:
    return Mission(search, scenario).run(on_step)
