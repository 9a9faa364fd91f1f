"""Turns waypoints into velocity commands, and has the last word on safety: the Kobuki's driver has none."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from plume_locator.core.mapping import LidarScan
from plume_locator.motion import route
from plume_locator.motion.hazards import ARCS_RAD, StallCheck, Switch
from plume_locator.motion.obstacles import Obstacles
from plume_locator.motion.pilot import BLOCKED_RADIUS_M, CannotDrive, Outcome, Pilot, RoutePilot
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, Command, Pose
from plume_locator.search.roster import distances_to_leg_m

State = Literal["idle", "driving", "arrived", "unreachable", "waiting", "halted"]

#: The robot is never closer to anything than it rolls in this time. The driver's own timeout is 0.7 s.
_HEADWAY_S = 0.8
_SLOW_GAP_M, _STOP_GAP_M = 0.06, 0.02
_CREEP_M_S = 0.05
_ACCELERATION_M_S2, _BRAKING_M_S2 = 0.5, 0.8
_SURE_BRAKING_M_S2 = 0.3  # half of what a Kobuki with its acceleration limiter manages
_LONGEST_STEP_S = 0.25

GENTLE_M_S = 0.1
#: A gap round the body, and how fast the robot may pass with no more.
_PASSING = (_SLOW_GAP_M, math.inf), (0.04, 2 * GENTLE_M_S), (_STOP_GAP_M, GENTLE_M_S)
_BACK_OFF_M, _LONGEST_BACK_OFF_S = 0.12, 3.5
_LIFTED_S = 1.0  # a wheel that drops for less has only crossed a cable or a sill
_OUTSIDE_TOLERANCE_M = 0.1
_RETRY_S = 1.0
_TEAMMATE_UNMAPPED_M = 0.2  # round its body, or a map would keep it as a wall
_TEAMMATE_TO_BLAME_M = 0.8  # from body to body
_HELD_UP = Outcome(reason="another robot is in the way")  # which is no reason to avoid the place

#: Keeping off a wrong estimate stops the search from correcting it, so with a scan we wait for a firm one.
_KEEP_OUT_RADIUS95_M, _KEEP_OUT_WITH_SCAN_RADIUS95_M = 1.0, 0.25
#: The robot goes gently over new floor where the source may stand: without a scan, at first all of it.
_LEAST_DOUBT_M = 0.6
#: A scan shows most sources, so then it does so only round an estimate this good.
_GENTLE_WITH_SCAN_RADIUS95_M = 0.6


class Follower:
    def __init__(
        self,
        settings: FollowerSettings,
        new_pilot: Callable[[tuple[float, float], FollowerSettings], Pilot] = RoutePilot,
    ) -> None:
        route.warm_up()
        self.obstacles = Obstacles(settings.robot_radius_m)
        self.state: State = "idle"
        self.detail = ""
        self.outcome: Outcome | None = None
        self._settings = settings
        self._new_pilot = new_pilot
        self._pilot: Pilot | None = None
        self._waypoint_m: tuple[float, float] | None = None
        self._t_s = 0.0  # our own clock, which never goes back
        self._stamp_s: float | None = None
        self._pose: Pose | None = None
        self._command: Command = STOP
        self._switches: set[Switch] = set()
        self._dropped_for_s = self._back_off_left_s = self._retry_at_s = 0.0
        self._back_off_from: Pose | None = None
        self._touches: list[tuple[Switch, Pose]] = []
        self._bumps = 0
        self._halt_reason = self._retry_reason = ""
        self._stall_check = StallCheck()
        self._has_scan = False
        self._gentle_zone_m: tuple[float, float, float] | None = None

    def go_to(self, waypoint_m: tuple[float, float] | None) -> None:
        """Start a leg, or with None give up the present one."""
        if self._pilot is not None:
            self._pilot.interrupt()
        self._pilot = None if waypoint_m is None else self._new_pilot(waypoint_m, self._settings)
        self.outcome, self._bumps, self._waypoint_m = None, 0, waypoint_m

    def expect_source(self, position_m: tuple[float, float], radius95_m: float) -> None:
        """Keep off the estimated source, which may be too low or too thin for a scan to show."""
        size_m = self._settings.source_radius_m
        firm = radius95_m <= (_KEEP_OUT_WITH_SCAN_RADIUS95_M if self._has_scan else _KEEP_OUT_RADIUS95_M)
        self.obstacles.source_m = (*position_m, size_m) if firm else None
        known = radius95_m <= _GENTLE_WITH_SCAN_RADIUS95_M if self._has_scan else math.isfinite(radius95_m)
        reach_m = max(radius95_m, _LEAST_DOUBT_M) + size_m + self._settings.robot_radius_m
        self._gentle_zone_m = (*position_m, reach_m) if known and size_m else None

    def add_scan(self, robot_m: tuple[float, float], scan: LidarScan) -> LidarScan:
        """`robot_m` is where the robot was when it scanned. Returns what shows the site, and not a robot."""
        scan = scan.without([robot_m], self._settings.robot_radius_m)  # its own mast, say
        self.obstacles.add_scan(self._t_s, scan)
        self._has_scan = True
        return scan.without(self.obstacles.teammates_m, self._settings.robot_radius_m + _TEAMMATE_UNMAPPED_M)

    def set_switch(self, switch: Switch, active: bool) -> None:
        """A bumper, cliff sensor or wheel-drop switch changed. If it became active, send `STOP` at once."""
        if not active:
            self._switches.discard(switch)
        elif switch not in self._switches:
            self._switches.add(switch)
            self._interrupt()
            if self._pose is not None and self.state not in ("idle", "waiting", "halted"):
                self._touches.append((switch, self._pose))
            self._bumps += self._back_off_left_s < _LONGEST_BACK_OFF_S  # two switches at once are one bump
            self._back_off_left_s, self._back_off_from = _LONGEST_BACK_OFF_S, self._pose

    def carry_on(self) -> None:
        """Someone has asked for the search to start or resume, so whatever halted it has been seen to."""
        self._halt_reason = ""
        self._stall_check = StallCheck()
        self._back_off_left_s = _LONGEST_BACK_OFF_S if self._switches or self._touches else 0.0
        self._dropped_for_s = 0.0

    def wait(self, reason: str) -> Command:
        """Stand still until the next `step`."""
        self._interrupt()
        self.state, self.detail = ("halted", self._halt_reason) if self._halt_reason else ("waiting", reason)
        return STOP

    def step(self, stamp_s: float, pose: Pose, may_move: bool = True) -> Command:
        """The command for a new pose."""
        dt_s = 0.0 if self._stamp_s is None else min(max(stamp_s - self._stamp_s, 0.0), _LONGEST_STEP_S)
        self._t_s += dt_s
        self._stamp_s, self._pose = stamp_s, pose
        problem = self._problem(dt_s, pose)
        if problem:
            return self.wait(problem)
        may_move &= self.obstacles.has_bounds
        if not may_move:
            self._interrupt()
            command = STOP
        elif self._back_off_left_s > 0:
            command = self._back_off(dt_s, pose)
        else:
            try:
                command = self._drive(dt_s, pose)
            except CannotDrive as reason:
                self._retry_at_s, self._retry_reason = self._t_s + _RETRY_S, str(reason)
                return self.wait(self._retry_reason)
        self._command = command
        if self.outcome is not None:
            self.state = "unreachable" if self.outcome.reason else "arrived"
        else:
            self.state = "driving" if may_move and self._pilot is not None else "idle"
        self.detail = self.outcome.reason if self.outcome else ""
        return command

    def _interrupt(self) -> None:
        self._command = STOP
        if self._pilot is not None:
            self._pilot.interrupt()

    def _problem(self, dt_s: float, pose: Pose) -> str:
        dropped = any(kind == "wheel_drop" for kind, _ in self._switches)
        self._dropped_for_s = self._dropped_for_s + dt_s if dropped else 0.0
        if self._dropped_for_s > _LIFTED_S:
            self._halt_reason = (
                "the robot was lifted or a wheel hangs free; put it back where it was, then resume"
            )
        elif self._stall_check.stalled(dt_s, pose, self._command):
            self._halt_reason = "odometry does not follow the commands; check motors and driver, then resume"
        if self._halt_reason or dropped:
            return self._halt_reason or "a wheel has dropped"
        if self.obstacles.has_bounds and self.obstacles.depth_m(np.array(pose[:2])) < -_OUTSIDE_TOLERANCE_M:
            return "the robot is outside the bounds; drive it inside, or correct the locator's bounds"
        if self.obstacles.area.keep_out and self.obstacles.area.keep_out_gap_m(pose) < 0:
            return "the robot is in a keep-out area; drive it out, or stop the search"
        if self._switches and self._back_off_left_s <= 0:
            kind, side = min(self._switches)
            return f"the {side} {kind} sensor is still active after backing off; free the robot"
        return self._retry_reason if self._t_s < self._retry_at_s else ""

    def _back_off(self, dt_s: float, pose: Pose) -> Command:
        x, y, yaw = self._back_off_from = self._back_off_from or pose
        retreat_m = (x - pose[0]) * math.cos(yaw) + (y - pose[1]) * math.sin(yaw)
        self._back_off_left_s = self._back_off_left_s - dt_s if retreat_m < _BACK_OFF_M else 0.0
        if self._pilot is not None and self._bumps >= self._pilot.most_bumps:
            self._pilot, self.outcome = None, Outcome(BLOCKED_RADIUS_M, "the robot keeps bumping into things")
        behind_m = self.obstacles.free_run_m((pose[0], pose[1], pose[2] + math.pi), _STOP_GAP_M)
        # Getting off the switch comes first, and the robot has just come from there.
        speed_m_s = max(behind_m / _HEADWAY_S, _CREEP_M_S if self._switches else 0.0)
        next_m = np.subtract(pose[:2], _SLOW_GAP_M * np.array([math.cos(pose[2]), math.sin(pose[2])]))
        if self.obstacles.area.keep_out_gap_m(next_m) < self._settings.robot_radius_m:
            return STOP
        return -min(speed_m_s, GENTLE_M_S, self._settings.speed_m_s), 0.0

    def _drive(self, dt_s: float, pose: Pose) -> Command:
        # Marked only now: the robot rolls on a little after a touch, and the mark would bar its way back.
        while self._touches:
            (kind, side), touch_pose = self._touches.pop()
            self.obstacles.add_touch(touch_pose, *ARCS_RAD[side], is_cliff=kind != "bumper")
        wanted = STOP if self._pilot is None else self._ask(self._pilot, dt_s, pose)
        if isinstance(wanted, Outcome):
            self._pilot, self.outcome, wanted = None, wanted, STOP
        linear_m_s, angular_rad_s = wanted
        if self._gentle_zone_m is not None:
            outside_m = math.dist(pose[:2], self._gentle_zone_m[:2]) - self._gentle_zone_m[2]
            gentle_m_s = max(GENTLE_M_S, outside_m / _HEADWAY_S)
            if linear_m_s > gentle_m_s and not self.obstacles.has_swept(pose, linear_m_s * _HEADWAY_S):
                linear_m_s = gentle_m_s
        self.obstacles.add_visit(pose)
        # Ramps keep the mast from swaying. Only the safety limit may brake harder.
        last_m_s = max(self._command[0], 0.0)
        linear_m_s = min(
            max(linear_m_s, last_m_s - _BRAKING_M_S2 * dt_s), last_m_s + _ACCELERATION_M_S2 * dt_s
        )
        return min(linear_m_s, self._safe_speed_m_s(pose)) if linear_m_s else 0.0, angular_rad_s

    def _ask(self, pilot: Pilot, dt_s: float, pose: Pose) -> Command | Outcome:
        try:
            wanted = pilot.step(dt_s, pose, self.obstacles)
        except CannotDrive:
            if self._is_by_teammate(pose):
                return _HELD_UP
            raise
        is_blocked = isinstance(wanted, Outcome) and wanted.blocked_radius_m
        return _HELD_UP if is_blocked and self._is_by_teammate(pose) else wanted

    def _is_by_teammate(self, pose: Pose) -> bool:
        reach_m = 2 * self._settings.robot_radius_m + _TEAMMATE_TO_BLAME_M
        leg_m = np.array([pose[:2], self._waypoint_m or pose[:2]])
        return bool(np.any(distances_to_leg_m(self.obstacles.teammates_m, leg_m) < reach_m))

    def _safe_speed_m_s(self, pose: Pose) -> float:
        speed_m_s = 0.0
        for gap_m, most_m_s in _PASSING:
            if speed_m_s < most_m_s:
                run_m = self.obstacles.free_run_m(pose, gap_m)
                stoppable_m_s = min(run_m / _HEADWAY_S, math.sqrt(2 * _SURE_BRAKING_M_S2 * run_m))
                speed_m_s = max(speed_m_s, min(stoppable_m_s, most_m_s))
        return speed_m_s
