"""A base with what most strategies need: clean signals, a way round walls, and a time to stop."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.history import History
from plume_locator.estimation.signal import Signal
from plume_locator.search.arena import Arena
from plume_locator.search.settings import SearchSettings
from plume_locator.search.stopping import Stopping
from plume_locator.search.strategies.base import Strategy
from plume_locator.search.ways import Ways

LONGEST_LEG_M = 1.5


class Navigator(Strategy):
    def __init__(self, arena: Arena, history: History, settings: SearchSettings) -> None:
        super().__init__(arena, history, settings)
        self._stopping = arena.teammates.shared(Stopping(arena.flying, settings))

    def is_sure(self) -> bool:
        """The default strategy's stopping rule. Call it once in each `plan`."""
        posterior = self.estimator.posterior(thorough=self._stopping.confirmations > 0)
        if posterior is None or not self.arena.teammates.has_news():
            return False
        if not (posterior.site.is_open or self._stopping.sought(posterior, self.history.elapsed_s)):
            posterior = self.estimator.posterior(thorough=True) or posterior  # this step may be the last
        return self._stopping.is_sure(posterior, self.history.elapsed_s)

    def signals(self) -> list[Signal]:
        """One for each sensor, whose `excess` is the gas without glitches, background or lag."""
        every = self.estimator.case().sensed.signals if self.history.count else []
        return [signal for signal in every if len(signal.excess)]

    def towards(self, robot_m: NDArray, goal_m: ArrayLike, ways: Ways | None = None) -> NDArray[np.float64]:
        """A waypoint on the way to the reachable place that is nearest to the goal."""
        goal_m = self.arena.reachable(goal_m, robot_m)
        return np.append((ways or self.ways(robot_m)).first_leg(goal_m, LONGEST_LEG_M), goal_m[2])

    def ways(self, robot_m: NDArray) -> Ways:
        return Ways(self.arena, robot_m, self.settings.robot_radius_m)
