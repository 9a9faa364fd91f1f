"""Drives one leg: from where the robot is to one waypoint."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.walking import NARROWEST_GAP_M
from plume_locator.motion.obstacles import Obstacles, Points
from plume_locator.motion.route import SAFE_GAP_M, find_route
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, Command, Pose, steer

ARRIVAL_M = 0.15
#: A blocked waypoint is still approached if the robot can get this near.
NEAR_ENOUGH_M = 0.7
BLOCKED_RADIUS_M = 0.4

_EXACT_M = 0.04
_LOOK_AHEAD_M = 0.35
_CHECK_PERIOD_S = 0.4
_REPLAN_PERIOD_S = 4.0
_PATIENCE_S = 2.0  # for whatever is in the way to move
_STUCK_S = 6.0


@dataclass(frozen=True)
class Outcome:
    """How a leg ended."""

    #: How far round the waypoint the robot cannot go. Zero on arrival, or if only a teammate is in the way.
    blocked_radius_m: float = 0.0
    reason: str = ""

    @classmethod
    def short_by(cls, shortfall_m: float) -> "Outcome":
        """The robot got as near as it can."""
        return (
            cls(min(shortfall_m, NEAR_ENOUGH_M), "something stands there")
            if shortfall_m > ARRIVAL_M
            else cls()
        )


class CannotDrive(Exception):
    """The robot can go nowhere for now, so giving up the waypoint would not help. The message says why."""


class Pilot(Protocol):
    #: The waypoint is given up after this many bumper, cliff or wheel-drop events.
    most_bumps: int

    def step(self, dt_s: float, pose: Pose, obstacles: Obstacles) -> Command | Outcome:
        """The next command, or the end of the leg."""

    def interrupt(self) -> None:
        """The robot is being stopped or backed off. `step` may be called again later."""


class RoutePilot:
    """Follows a route, and finds another when something turns up on it."""

    most_bumps = 4

    def __init__(self, goal_m: tuple[float, float], settings: FollowerSettings) -> None:
        self._goal_m = np.array(goal_m)
        self._settings = settings
        self._route_m: Points = np.empty((0, 2))
        self._planned_gaps_m = np.empty(0)
        self._t_s = self._moved_at_s = 0.0
        self._planned_at_s = self._checked_at_s = -math.inf
        self._moved_to_m = (math.inf, math.inf)
        self._deadline_s: float | None = None

    def interrupt(self) -> None:
        self._planned_at_s = self._checked_at_s = -math.inf
        self._moved_at_s = self._t_s

    def step(self, dt_s: float, pose: Pose, obstacles: Obstacles) -> Command | Outcome:
        self._t_s += dt_s
        here_m = pose[:2]
        if math.dist(here_m, self._moved_to_m) > ARRIVAL_M:
            self._moved_to_m, self._moved_at_s = here_m, self._t_s
        if self._t_s - self._checked_at_s >= _CHECK_PERIOD_S:
            self._check_route(here_m, obstacles)
        still_for_s = self._t_s - self._moved_at_s

        shortfall_m = math.dist(self._route_m[-1], self._goal_m)
        if shortfall_m > NEAR_ENOUGH_M + obstacles.robot_radius_m:
            self._planned_at_s = -math.inf
            return Outcome(BLOCKED_RADIUS_M, "no way leads there") if still_for_s > _PATIENCE_S else STOP
        if self._has_arrived(here_m, obstacles):
            return Outcome.short_by(shortfall_m)
        half_turn_s = math.pi / self._settings.turn_rad_s
        if still_for_s > _STUCK_S + half_turn_s or self._t_s > (self._deadline_s or math.inf):
            return Outcome(BLOCKED_RADIUS_M, "the robot makes no headway")
        return steer(pose, self._target_m(here_m), self._settings.speed_m_s, self._settings.turn_rad_s)

    def _has_arrived(self, here_m: tuple[float, float], obstacles: Obstacles) -> bool:
        """A waypoint beside a wall is there to take the sensors that near."""
        distance_m, gap_m = math.dist(here_m, self._route_m[-1]), self._planned_gaps_m[-1]
        if not _EXACT_M < distance_m <= ARRIVAL_M or gap_m >= SAFE_GAP_M:
            return distance_m <= ARRIVAL_M
        return bool(obstacles.clearance_m(np.array([here_m]))[0] <= max(gap_m, NARROWEST_GAP_M) + _EXACT_M)

    def _check_route(self, here_m: tuple[float, float], obstacles: Obstacles) -> None:
        self._checked_at_s = self._t_s
        if self._t_s - self._planned_at_s < _REPLAN_PERIOD_S:
            wanted_m = np.minimum(self._planned_gaps_m, 2 * SAFE_GAP_M) - 0.03
            if (obstacles.clearance_m(self._route_m) >= wanted_m).all():
                return
        self._route_m = route_or_wait(obstacles, np.array(here_m), self._goal_m)
        self._planned_at_s = self._t_s
        self._planned_gaps_m = obstacles.clearance_m(self._route_m)
        if self._deadline_s is None:
            length_m = max(np.hypot(*np.diff(self._route_m, axis=0).T).sum(), math.dist(here_m, self._goal_m))
            self._deadline_s = leg_timeout_s(length_m, self._settings.speed_m_s)

    def _target_m(self, here_m: tuple[float, float]) -> tuple[float, float]:
        """Drop what lies behind, and return the point to head for."""
        distances_m = np.hypot(*(self._route_m - here_m).T)
        passed = int(distances_m.argmin())
        self._route_m, self._planned_gaps_m = self._route_m[passed:], self._planned_gaps_m[passed:]
        # Looking far ahead cuts corners, so look less far where it is tight.
        look_ahead_m = _LOOK_AHEAD_M * (1.0 if self._planned_gaps_m[:5].min() >= SAFE_GAP_M else 0.5)
        beyond = np.flatnonzero(distances_m[passed:] >= look_ahead_m)
        x, y = self._route_m[beyond[0] if len(beyond) else -1].tolist()
        return x, y


def route_or_wait(obstacles: Obstacles, start_m: NDArray, goal_m: NDArray) -> Points:
    route_m = find_route(obstacles, start_m, goal_m)
    if route_m is None and obstacles.source_m:
        # The estimate may be all that closes the way, and it cannot improve while the robot waits.
        obstacles.source_m = None
        route_m = find_route(obstacles, start_m, goal_m)
    if route_m is None:
        obstacles.forget_bumps()  # they mark wide arcs, and may be all that closes the way
        raise CannotDrive("the robot is boxed in; clear a way, or widen the bounds")
    return route_m


def leg_timeout_s(length_m: float, speed_m_s: float) -> float:
    """Generous: it allows for turns, detours and slow stretches."""
    return 20.0 + 3 * length_m / speed_m_s
