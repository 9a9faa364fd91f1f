"""What the baselines share: they name one goal after another, and are led there round the walls."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.estimation.detection import gas_is_certain
from plume_locator.estimation.signal import Signal
from plume_locator.search.strategies.navigator import Navigator
from plume_locator.search.ways import Ways

DISCOVERY_LANE_M = 2.5
SWEEP_LEG_M = 1.5  # the sweep is interrupted this often to check for gas
FLYING_HEIGHT_SHARES = (0.4, 0.2, 0.6)  # of the room's height, lane by lane
MAX_SKIPPED = 200
MOST_LEGS_TO_GOAL = 40
WIND_AVERAGED = 20  # intervals of readings
WIND_OVERDUE_S = 10.0


class Routed(Navigator):
    """A strategy written as a generator of goals."""

    #: Whether the default stopping rule ends it, besides the end of its route.
    stops_when_sure = True
    robot_m: NDArray[np.float64]
    _ways: Ways | None = None  # from `robot_m`; None where there are no walls

    @abstractmethod
    def route(self) -> Iterator[NDArray[np.float64]]:
        """Yield goals. `self.robot_m` and `self.history` are up to date at each resumption."""

    def plan(self, robot_m: NDArray[np.float64]) -> NDArray[np.float64] | None:
        if self.stops_when_sure and self.is_sure():
            return None
        self.robot_m, self._ways = robot_m, None if self.arena.site.is_open else self.ways(robot_m)
        for _, waypoint_m in zip(range(MAX_SKIPPED), self._waypoints, strict=False):
            if self._ways or self.arena.allows(waypoint_m[None])[0]:
                return waypoint_m
        return None

    @cached_property
    def _waypoints(self) -> Iterator[NDArray[np.float64]]:
        for goal_m in self.route():
            for _ in range(MOST_LEGS_TO_GOAL):
                end_m = self.nearest_stop_m(goal_m)
                waypoint_m = self.towards(self.robot_m, end_m, self._ways) if self._ways else end_m
                yield waypoint_m
                if math.dist(waypoint_m, end_m) < self.arena.site.floor.cell_m:
                    break

    def nearest_stop_m(self, goal_m: NDArray) -> NDArray[np.float64]:
        """Where the robot ends up if it is sent there."""
        goal_m = self.arena.reachable(goal_m, self.robot_m)
        if ways := self._ways:
            goal_m[:2] = ways.stop_near_m(goal_m)
        return goal_m

    def short_of_walls(self, from_m: NDArray, to_m: NDArray) -> NDArray[np.float64]:
        """Where the straight line ends or is stopped, so that a short move does not lead to the next room."""
        if not (ways := self._ways):
            return to_m
        line_m = np.linspace(from_m, to_m, 2 + int(math.dist(from_m, to_m) / ways.floor.cell_m))
        is_free = ways.floor.clearance_m.flat[ways.floor.nearest(line_m)] > self.settings.robot_radius_m
        return line_m[np.cumprod(is_free[1:]).sum()]

    def walking_m(self, goal_m: NDArray) -> float:
        """About how far it is to the goal, round the walls."""
        straight_m = math.dist(self.robot_m, self.nearest_stop_m(goal_m))
        if not (ways := self._ways):
            return straight_m
        return max(straight_m, ways.floor.cell_m * (len(ways.cells_towards(goal_m)) - 1))

    def own_signals(self) -> list[Signal]:
        """This robot's. A team's strategies see everyone's."""
        return [signal for signal in self.signals() if signal.health.robot == self.robot]

    def wind_m_s(self) -> NDArray[np.float64]:
        """At the robot, over the last seconds. Until an anemometer is overdue, none is a calm."""
        every_m_s = [each.wind_m_s[np.isfinite(each.wind_m_s[:, 0])] for each in self.own_signals()]
        if any(map(len, every_m_s)):
            return np.vstack([each_m_s[-WIND_AVERAGED:] for each_m_s in every_m_s]).mean(axis=0)
        if self.history.elapsed_s > WIND_OVERDUE_S and self.history.readings().wind_m_s is None:
            raise InputError(f"{type(self).__name__} got no wind; give it an anemometer or use the default")
        return np.zeros(2)

    def gas_seen(self) -> bool:
        return bool(self.history.count) and (self.settings.assume_plume or gas_is_certain(self.signals()))

    def discover(self) -> Iterator[NDArray[np.float64]]:
        """Sweep, on ever shifted lanes, until gas is seen."""
        while True:
            for goal_m in self.sweep(DISCOVERY_LANE_M, shift=self.rng.random()):
                if self.gas_seen():
                    return
                yield goal_m

    def sweep(self, lane_m: float, shift: float = 0.5) -> Iterator[NDArray[np.float64]]:
        """Lanes would cross the walls, so among walls their stops are taken nearest first."""
        goals_m = list(self._lanes(lane_m, shift))
        while goals_m:
            yield goals_m.pop(int(np.argmin(list(map(self.walking_m, goals_m)))) if self._ways else 0)

    def _lanes(self, lane_m: float, shift: float) -> Iterator[NDArray[np.float64]]:
        """Lanes along the longer side, from the nearest corner."""
        low_m, high_m = self.arena.low_m, self.arena.high_m
        nearer_high = self.robot_m > (low_m + high_m) / 2
        start_m, end_m = np.where(nearer_high, high_m, low_m), np.where(nearer_high, low_m, high_m)
        along = int(np.argmax((high_m - low_m)[:2]))
        across = 1 - along
        lanes = math.ceil((high_m - low_m)[across] / lane_m)
        stops_m = np.linspace(
            start_m[along], end_m[along], 1 + math.ceil((high_m - low_m)[along] / SWEEP_LEG_M)
        )
        for lane in range(lanes):
            waypoint_m = start_m + (end_m - start_m) * (lane + shift) / lanes
            height_share = FLYING_HEIGHT_SHARES[lane % len(FLYING_HEIGHT_SHARES)]
            waypoint_m[2] = low_m[2] + height_share * (high_m - low_m)[2]
            for waypoint_m[along] in stops_m[:: -1 if lane % 2 else 1]:
                yield waypoint_m.copy()
