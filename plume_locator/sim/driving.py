"""Takes a simulated robot to its waypoints: the ground robot through the real follower, without ROS."""

import math
from collections.abc import Sequence

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.core.mapping import LidarScan, SeenMap
from plume_locator.core.site import Site
from plume_locator.motion.follower import Follower
from plume_locator.motion.hazards import EVENT_SIDES
from plume_locator.motion.pilot import Outcome
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, Command
from plume_locator.sim.furniture import BEAM_ANGLES_RAD, SCAN_LIMITS_M, SolidRobot
from plume_locator.sim.robot import TOP_SPEED_M_S, Flyer
from plume_locator.sim.scenario import Scenario

FLYER_ARRIVES_M = 0.1
CONTROL_PERIOD_S = 0.1
STEPS_PER_SCAN, STEPS_PER_MAPPED_SCAN = 2, 6


class Driving:
    """Each command takes effect one control period late, as it does on the running graph."""

    def __init__(
        self, follower: Follower, robot: SolidRobot, has_lidar: bool, minds_source: bool = True
    ) -> None:
        self.follower, self.robot = follower, robot
        self._has_lidar, self._minds_source = has_lidar, minds_source
        #: Also gets the scans.
        self.seen: SeenMap | None = None
        self._steps = 0
        self._command: Command = STOP

    @property
    def t_s(self) -> float:
        return self._steps * CONTROL_PERIOD_S

    @property
    def outcome(self) -> Outcome | None:
        return self.follower.outcome

    def go_to(self, waypoint_m: Point, estimate: Estimate | None) -> None:
        if estimate and self._minds_source:
            self.follower.expect_source(estimate.position[:2], estimate.radius95)
        self.follower.go_to(waypoint_m[:2])

    def step(self, teammates_m: Sequence[Point] = (), may_move: bool = True) -> None:
        follower, robot, pose = self.follower, self.robot, self.robot.odometry
        if teammates_m:
            follower.obstacles.set_teammates([place_m[:2] for place_m in teammates_m])
        if self._has_lidar and self._steps % STEPS_PER_SCAN == 0:
            scan = LidarScan(pose[:2], pose[2] + BEAM_ANGLES_RAD, robot.scan(), SCAN_LIMITS_M)
            of_site = follower.add_scan(pose[:2], scan)
            if self.seen and self._steps % STEPS_PER_MAPPED_SCAN == 0:
                self.seen.add_scan(of_site)
        command = follower.step(self.t_s, pose, may_move)
        for side in EVENT_SIDES["bumper"]:
            follower.set_switch(("bumper", side), side == robot.bumper)
        robot.drive(*self._command, CONTROL_PERIOD_S)
        self._command = command
        self._steps += 1


class Flying:
    seen = None

    def __init__(self, flyer: Flyer, speed_m_s: float) -> None:
        self._flyer, self._speed_m_s, self._waypoint_m = flyer, speed_m_s, flyer.position_m

    @property
    def outcome(self) -> Outcome | None:
        return Outcome() if math.dist(self._flyer.position_m, self._waypoint_m) <= FLYER_ARRIVES_M else None

    def go_to(self, waypoint_m: Point, estimate: Estimate | None) -> None:
        self._waypoint_m = waypoint_m

    def step(self, teammates_m: Sequence[Point] = (), may_move: bool = True) -> None:
        target_m = self._waypoint_m if may_move else self._flyer.position_m
        self._flyer.fly_towards(target_m, self._speed_m_s, CONTROL_PERIOD_S)


def take_controls(
    robot: SolidRobot | Flyer, scenario: Scenario, speed_m_s: float, area: Area = WHOLE_SITE
) -> Driving | Flying:
    if isinstance(robot, Flyer):
        return Flying(robot, speed_m_s)
    follower = Follower(FollowerSettings(speed_m_s=min(max(speed_m_s, 0.05), TOP_SPEED_M_S)))
    site = Site(scenario.bounds, scenario.given_plan, area=area)
    follower.obstacles.set_site(site)
    driving = Driving(follower, robot, scenario.settings.scan_hz > 0, scenario.settings.solid_source)
    if scenario.settings.scan_hz:
        driving.seen = SeenMap(site)
    return driving
