"""The readings of a running search, with all its robots on one clock."""

import math
from dataclasses import dataclass, replace

import numpy as np

from plume_locator.core.conventions import Point
from plume_locator.core.intervals import INTERVAL_S
from plume_locator.core.readings import Readings, joined
from plume_locator.core.robot_history import CLOCK_RESET_S, ROWS_PER_SENSOR, RobotHistory

LIVE_TURNS = 8  # robots whose readings alternate this often in a row are sending them as they come


@dataclass
class _Member:
    history: RobotHistory
    joined_s: float = math.inf  # the team's elapsed time at its first reading
    shift_s: float = 0.0  # from its clock to the team's
    heard_s: float = 0.0  # the team's elapsed time at its last reading
    turn_began_s: float = 0.0  # its own elapsed time when it last followed another robot's reading
    short_turns: int = 0

    @property
    def elapsed_s(self) -> float:
        return self.joined_s + self.history.elapsed_s


class History:
    """A caller may send each robot's readings as they come, or one robot's whole leg after another's."""

    def __init__(self, rows_per_sensor: int | None = ROWS_PER_SENSOR) -> None:
        """With `rows_per_sensor` None, nothing is ever forgotten."""
        self._rows_per_sensor = rows_per_sensor
        self.count = 0
        self.latest_t_s = 0.0
        self.elapsed_s = 0.0  # reading time since the first reading; it never runs backwards
        self._members: dict[int, _Member] = {}
        self._first_t_s = self._steady_t_s = 0.0
        self._last_robot = 0

    def positions_m(self, robot: int) -> dict[int, Point]:
        """Where each of its sensors last read."""
        return self._member(robot).history.last_position_m

    def shift_s(self, robot: int) -> float:
        """What is added to this robot's stamps."""
        return self._member(robot).shift_s

    def spans_s(self) -> dict[int, tuple[float, float]]:
        """The first and the latest stamp of each robot that has sent readings, on its own clock."""
        histories = {robot: member.history for robot, member in self._members.items()}
        return {robot: (own.first_t_s, own.latest_t_s) for robot, own in histories.items() if own.count}

    def expect(self, robot: int) -> None:
        """It sets off now, even if its first readings come only after another robot's leg."""
        member = self._member(robot)
        member.joined_s = min(member.joined_s, self.elapsed_s)

    def add_wind(self, t_s: float, u_m_s: float, v_m_s: float, robot: int = 0) -> None:
        self._member(robot).history.add_wind(t_s, u_m_s, v_m_s)

    def add(
        self, t_s: float, position_m: Point, value: float, sensor: int, saturated: bool, robot: int = 0
    ) -> None:
        member = self._member(robot)
        own = member.history
        if not own.count:
            self._join(member, t_s)
        elif robot != self._last_robot:
            self._keep_up(member)
        own.add(t_s, position_m, value, sensor, saturated)
        if member.elapsed_s >= self.elapsed_s:
            self.elapsed_s = member.elapsed_s
            self.latest_t_s, self._steady_t_s = (
                own.latest_t_s + member.shift_s,
                own.steady_t_s + member.shift_s,
            )
        member.heard_s, self._last_robot = self.elapsed_s, robot
        self.count += 1

    def readings(self) -> Readings:
        self._member(0)  # so that there are columns even without readings
        parts = {robot: member.history.readings() for robot, member in self._members.items()}
        readings = joined(parts, {robot: member.shift_s for robot, member in self._members.items()})
        assert readings.wind_m_s is not None
        return readings if np.isfinite(readings.wind_m_s).any() else replace(readings, wind_m_s=None)

    def _member(self, robot: int) -> _Member:
        if robot not in self._members:
            self._members[robot] = _Member(RobotHistory(self._rows_per_sensor))
        return self._members[robot]

    def _join(self, member: _Member, t_s: float) -> None:
        """A stamp from within the search counts as on the team's clock, until `_keep_up` knows better."""
        if not self.count:
            self._first_t_s = self._steady_t_s = t_s
        behind_s = self.elapsed_s - min(member.joined_s, self.elapsed_s)
        if self._first_t_s <= t_s <= self._steady_t_s:
            behind_s = max(behind_s, self._steady_t_s - t_s)
        member.joined_s = max(self.elapsed_s - behind_s, 0.0)
        member.shift_s = _shift_s(self._steady_t_s - behind_s - t_s)

    def _keep_up(self, member: _Member) -> None:
        """A robot that sends its readings as they come is at the team's present, whatever its clock says."""
        own, others_s = member.history, self.elapsed_s - member.heard_s
        if max(own.elapsed_s - member.turn_began_s, others_s) >= CLOCK_RESET_S:
            member.short_turns = 0
        elif others_s:
            member.short_turns += 1
        member.turn_began_s = own.elapsed_s
        if member.short_turns >= LIVE_TURNS:
            if member.heard_s - member.elapsed_s > CLOCK_RESET_S:
                member.joined_s = member.heard_s - own.elapsed_s
            member.shift_s += _shift_s(self._steady_t_s - others_s - own.steady_t_s - member.shift_s)


def _shift_s(offset_s: float) -> float:
    """Whole intervals, so that averaged readings stay one to an interval. Mere delays are left alone."""
    return INTERVAL_S * round(offset_s / INTERVAL_S) if abs(offset_s) > CLOCK_RESET_S else 0.0
