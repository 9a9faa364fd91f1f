"""Notices a robot that gets nowhere, so that standing still does not pass for searching."""

import math
import time

from plume_locator.core.conventions import Point

MOVED_M = 0.2  # more than backing off from a bump
RETRY_S = 5.0
_UNDERFOOT_M = 0.5  # a robot need not move for a waypoint this near
_SETTING_OFF_S = 10.0
_MOST_FRUITLESS_LEGS = 10


class Headway:
    def __init__(self, robot_m: Point, budget_s: float) -> None:
        self.has_moved = False
        self._place_m = robot_m
        self._allowance_s = min(_SETTING_OFF_S, budget_s / 4)
        self._should_move = False
        self._overdue_s = 0.0
        self._fruitless_legs = self._waits_here = 0
        self._wait_reason, self._retry_at_s = "", -math.inf

    @property
    def problem(self) -> str:
        """Why readings should not use up the budget now, if they should not."""
        if self._waits_here > 1:
            return f"trying again: {self._wait_reason}"
        late = self._should_move and not self.has_moved and self._overdue_s > self._allowance_s
        return (
            "the robot has not set off; see that its way is clear and that it gets waypoints" if late else ""
        )

    @property
    def reason_to_rest(self) -> str:
        """Some faults show only when the follower tries to drive. It then gets a try every few seconds."""
        return self._wait_reason if self._waits_here > 1 and time.monotonic() < self._retry_at_s else ""

    def add_position(self, robot_m: Point, dt_s: float) -> None:
        self._overdue_s += dt_s * self._should_move
        if math.dist(robot_m, self._place_m) > MOVED_M:
            self.has_moved, self._place_m, self._waits_here = True, robot_m, 0

    def add_wait(self, reason: str) -> None:
        """The follower has broken off the leg."""
        self._waits_here += 1
        self._wait_reason, self._retry_at_s = reason, time.monotonic() + RETRY_S

    def begin_leg(self, waypoint_m: Point) -> None:
        self._should_move = math.dist(self._place_m, waypoint_m) > _UNDERFOOT_M

    def end_leg(self) -> bool:
        """Returns whether it is time to ask for help."""
        self._waits_here = 0
        if self.has_moved or not self._should_move:
            return False
        self._fruitless_legs += 1
        return self._fruitless_legs % _MOST_FRUITLESS_LEGS == 0
