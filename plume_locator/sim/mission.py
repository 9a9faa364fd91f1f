"""A whole search in the simulated world, through the follower, without ROS."""

from collections.abc import Callable

from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.mission.progress import PlanOffer
from plume_locator.mission.robot_state import SHORTEST_LEG_S
from plume_locator.search.search import Search
from plume_locator.sim.driving import CONTROL_PERIOD_S, take_controls
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.sensors import PPM_OF_COUNTS
from plume_locator.sim.world import World


class Mission:
    """Carries the search's sensors through the world. The search sees only odometry and readings."""

    def __init__(self, search: Search, scenario: Scenario) -> None:
        self.world = World(scenario)
        self.drivings = [
            take_controls(each, scenario, search.settings.speed_m_s, search.site.area)
            for each in self.world.robots
        ]
        self._search, self._settings = search, scenario.settings
        self._began_s: dict[int, float] = {}  # of each leg that is under way
        self._waypoints_m: dict[int, Point] = {}
        self._done: set[int] = set()
        search.localised |= not scenario.settings.odometry_drift or scenario.settings.robots > 1
        self._mapped = plan = scenario.given_plan
        if plan:
            search.observe_map(plan.cells, plan.resolution_m, plan.origin_m)
        for robot, body in enumerate(self.world.robots):
            search.observe_robot(body.believed_m, robot)

    def run(
        self, on_step: Callable[[], object] = lambda: None, on_tick: Callable[[], object] = lambda: None
    ) -> Estimate:
        """`on_step` is called after each planning step, and `on_tick` after each control period."""
        while not self._search.is_over:
            if due := self._due():
                self._plan(due[0])
                on_step()
            else:
                self._step()
                on_tick()
        return self._search.estimate()

    def _due(self) -> list[int]:
        """The robots that need a waypoint. Once no time is left, any will do to end the search."""
        if self._search.elapsed_s >= self._search.settings.time_budget_s:
            return [0]
        busy = self._done | self._began_s.keys()
        return [
            robot for robot, payload in enumerate(self.world.payloads) if payload.is_on and robot not in busy
        ]

    def _plan(self, robot: int) -> None:
        search = self._search
        if seen := [driving.seen.plan() for driving in self.drivings if driving.seen]:
            plan = PlanOffer(self._mapped, tuple(seen)).plan()
            search.observe_map(plan.cells, plan.resolution_m, plan.origin_m, search.localised)
        waypoint_m = search.next_waypoint(self.world.robots[robot].believed_m, robot)
        if waypoint_m is None:
            self._done.add(robot)
        else:
            self._began_s[robot], self._waypoints_m[robot] = self.world.t_s, waypoint_m
            self.drivings[robot].go_to(waypoint_m, search.steps[-1].estimate)

    def _step(self) -> None:
        world = self.world
        believed_m = [body.believed_m for body in world.robots]
        for robot, driving in enumerate(self.drivings):
            driving.step(believed_m[:robot] + believed_m[robot + 1 :], world.payloads[robot].is_on)
        for robot, counts in enumerate(world.step(CONTROL_PERIOD_S, *(b.position_m for b in world.robots))):
            if counts:
                self._observe(robot, counts)
        for robot, began_s in list(self._began_s.items()):
            outcome = self.drivings[robot].outcome
            if outcome and world.t_s >= began_s + SHORTEST_LEG_S:
                del self._began_s[robot]
                if outcome.blocked_radius_m:
                    self._search.avoid(self._waypoints_m[robot], outcome.blocked_radius_m)

    def _observe(self, robot: int, counts: list[int]) -> None:
        world, search, payload = self.world, self._search, self.world.payloads[robot]
        t_s = world.t_s + payload.clock_offset_s
        if self._settings.anemometer:
            search.observe_wind(t_s, world.measure_wind_m_s(robot), robot)
        for sensor, position_m in enumerate(payload.sensor_positions_m(world.robots[robot].believed_m)):
            search.observe(t_s, position_m, PPM_OF_COUNTS[counts[sensor]], sensor, robot=robot)


def run_mission(search: Search, scenario: Scenario, on_step: Callable[[], object] = lambda: None) -> Estimate:
    return Mission(search, scenario).run(on_step)
