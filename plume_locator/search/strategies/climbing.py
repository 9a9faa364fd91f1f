"""What the yardsticks share: they sweep until they smell gas, and take the highest reading for the source."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.search.strategies.base import Strategy

DISCOVERY_LANE_M = 2.5
SWEEP_LEG_M = 1.5  # the sweep is interrupted this often to check for gas
FLYING_HEIGHT_SHARES = (0.4, 0.2, 0.6)  # of the room's height, lane by lane
MAX_SKIPPED = 200


class Climbing(Strategy):
    """A strategy written as a generator of waypoints."""

    _route: Iterator[NDArray[np.float64]] | None = None
    robot_m: NDArray[np.float64]

    @abstractmethod
    def route(self) -> Iterator[NDArray[np.float64]]:
        """Yield waypoints. `self.robot_m` and `self.history` are up to date at each resumption."""

    def plan(self, robot_m: NDArray[np.float64]) -> NDArray[np.float64] | None:
        self.robot_m = robot_m
        self._route = self._route or self.route()
        for _, target_m in zip(range(MAX_SKIPPED), self._route, strict=False):
            waypoint_m = self.arena.reachable(target_m, robot_m)
            if self.arena.allows(waypoint_m[None])[0]:
                return waypoint_m
        return None

    def estimate(self, settled: bool) -> Estimate:
        if not self.gas_seen():
            return self.estimator.anywhere(settled)
        return self.estimator.at_highest(self.readings(), settled)

    def readings(self) -> Readings:
        """In a survey that is only just begun, the true peak stands as alone as a glitch does."""
        return self.history.readings() if self.settings.assume_plume else self.estimator.sound_readings()

    def gas_seen(self) -> bool:
        return bool(self.history.count) and (self.settings.assume_plume or self.estimator.gas_seen())

    def discover(self) -> Iterator[NDArray[np.float64]]:
        """Sweep, on ever shifted lanes, until gas is seen."""
        while True:
            for waypoint_m in self.sweep(DISCOVERY_LANE_M, shift=self.rng.random()):
                if self.gas_seen():
                    return
                yield waypoint_m

    def sweep(self, lane_m: float, shift: float = 0.5) -> Iterator[NDArray[np.float64]]:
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
