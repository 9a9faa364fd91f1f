"""What a strategy is."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate
from plume_locator.core.history import History
from plume_locator.estimation.estimator import Estimator
from plume_locator.search.arena import Arena
from plume_locator.search.settings import SearchSettings
from swarm_fcm import PointSet, density_centres, random_centres


class Strategy(ABC):
    """Chooses one robot's waypoints. `Search` enforces the bounds, the budget and the gaps between robots.

    In a team each robot has its own, and they share the history and the estimator.
    """

    #: If so, `simulate` and `bench` give it an anemometer.
    needs_wind = False

    def __init__(self, arena: Arena, history: History, settings: SearchSettings) -> None:
        self.arena = arena
        self.history = history
        self.settings = settings
        self.robot = arena.teammates.robot
        estimator = Estimator(history, arena.site, settings.drift_share, settings.find_all)
        estimator.localised = arena.flying
        self.estimator = arena.teammates.shared(estimator)
        self.rng = np.random.default_rng(settings.seed)
        self.regions: NDArray[np.float64] = np.zeros((0, 3))

    @abstractmethod
    def plan(self, robot_m: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """The next waypoint, or None once this robot is done."""

    def estimate(self, settled: bool) -> Estimate:
        """Override this only to score a method that has an answer of its own."""
        return self.estimator.estimate(settled)

    def cluster(self, data: PointSet, count: int, m: float) -> NDArray[np.float64]:
        """Fuzzy c-means centres of points scaled to the unit cube."""
        if self.settings.seeding == "density":
            start = density_centres(data, count, ra=0.5, rb=0.6)
        else:
            start = random_centres(data, count, self.rng)
        return data.fit(start, m=m, max_iter=100).centres
