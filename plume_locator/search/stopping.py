"""When a search has learnt enough. A few stray puffs can look like a source, but not for long."""

import math

import numpy as np

from plume_locator.estimation.clearing import hidden_leak
from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.search.settings import SearchSettings

# Lengths are at room scale. The goals ease towards the radius of `found` as time goes on.
GOAL_SPREAD_M, FLYING_GOAL_SPREAD_M, LEARNT_GOAL_M = 0.235, 0.2, 0.52
# In the open, a little more time still buys a much more exact place. Among walls it seldom does.
OPEN_EASING_S, WALLED_EASING_S = 800.0, 300.0  # of all robots together
OPEN_CONFIRMATIONS, WALLED_CONFIRMATIONS = 3, 1  # steps in a row that must meet the goal
CLEARED_CHANCE = 0.04  # of one more leak
STEADY_M, STEADY_S = 0.5, 30.0  # a fitted plume must also have stayed put
VISIT_M, VISIT_WEIGHT = 0.25, 7.0  # and a flyer, which can, must have gone there a few times


class Stopping:
    def __init__(self, flying: bool, settings: SearchSettings) -> None:
        self.confirmations = 0
        self._flying, self._budget_s, self._find_all = flying, settings.time_budget_s, settings.find_all
        self._recent: list[tuple[float, np.ndarray]] = []

    def is_sure(self, posterior: Posterior, elapsed_s: float) -> bool:
        """Call once per planning step."""
        self.confirmations = 0 if self.sought(posterior, elapsed_s) else self.confirmations + 1
        self._recent = [step for step in self._recent if elapsed_s - step[0] <= STEADY_S]
        self._recent.append((elapsed_s, posterior.position_m))
        if self.confirmations < (OPEN_CONFIRMATIONS if posterior.site.is_open else WALLED_CONFIRMATIONS):
            return False
        return not isinstance(posterior, PlumePosterior) or (
            self._stayed_put(posterior) and self._visited(posterior)
        )

    def sought(self, posterior: Posterior, elapsed_s: float) -> list[Posterior]:
        """The leaks that are not yet known well enough, or not yet ruled out."""
        # Gas from outside the area does not say that there is no leak in it.
        find_all = self._find_all or (posterior.gas_seen and posterior.area_share <= CLEARED_CHANCE)
        leaks = [posterior, *posterior.others] if find_all else [posterior]
        leaks = [leak for leak in leaks if leak.area_share > CLEARED_CHANCE or not leak.gas_seen]
        sought = [leak for leak in leaks if not self._is_precise(leak, elapsed_s)]
        if find_all and (posterior.another or not sought):
            hidden = hidden_leak(posterior)
            sought += [hidden] if hidden.chance * hidden.area_share > CLEARED_CHANCE else []
        return sought

    def _is_precise(self, leak: Posterior, elapsed_s: float) -> bool:
        robot_s = elapsed_s * len({signal.health.robot for signal in leak.signals})
        goal_m, eased = LEARNT_GOAL_M, robot_s / (OPEN_EASING_S if leak.site.is_open else WALLED_EASING_S)
        if isinstance(leak, PlumePosterior):
            goal_m = FLYING_GOAL_SPREAD_M if self._flying else GOAL_SPREAD_M
            eased = (elapsed_s / self._budget_s) ** 2
        return (
            leak.spread_m <= (goal_m + (leak.found_radius_m - goal_m) * eased) * leak.scale and leak.is_found
        )

    def _stayed_put(self, posterior: Posterior) -> bool:
        moved_m = max(math.dist(position_m, posterior.position_m) for _, position_m in self._recent)
        return moved_m <= STEADY_M * posterior.scale

    def _visited(self, posterior: PlumePosterior) -> bool:
        distances_m = np.linalg.norm(posterior.evidence.position_m - posterior.position_m, axis=1)
        return (
            not self._flying
            or posterior.evidence.weight @ (distances_m < VISIT_M * posterior.scale) >= VISIT_WEIGHT
        )
