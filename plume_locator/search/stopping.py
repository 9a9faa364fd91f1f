"""When a search has learnt enough. A few stray puffs can look like a source, but not for long."""

import math

import numpy as np

from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.estimation.verdict import FOUND_RADIUS_M

# Lengths are at room scale. Both goals ease towards FOUND_RADIUS_M as time goes on.
GOAL_SPREAD_M, FLYING_GOAL_SPREAD_M = 0.235, 0.2
LEARNT_GOAL_M, EASING_S = 0.52, 250.0
CONFIRMATIONS = 3  # steps in a row that must meet it
STEADY_M, STEADY_S = 0.5, 30.0  # a fitted plume must also have stayed put
VISIT_M, VISIT_WEIGHT = 0.25, 7.0  # and a flyer, which can, must have gone there a few times


class Stopping:
    def __init__(self, flying: bool, budget_s: float) -> None:
        self.confirmations = 0
        self._flying = flying
        self._budget_s = budget_s
        self._recent: list[tuple[float, np.ndarray]] = []

    def is_sure(self, posterior: Posterior, elapsed_s: float) -> bool:
        """Call once per planning step."""
        plume = posterior if isinstance(posterior, PlumePosterior) else None
        goal_m, eased = LEARNT_GOAL_M, min(elapsed_s / EASING_S, 1)
        if plume:
            goal_m = FLYING_GOAL_SPREAD_M if self._flying else GOAL_SPREAD_M
            eased = (elapsed_s / self._budget_s) ** 2
        precise = posterior.spread_m <= (goal_m + (FOUND_RADIUS_M - goal_m) * eased) * posterior.scale
        precise = precise and posterior.estimate(settled=True).status == "found"
        self.confirmations = self.confirmations + 1 if precise else 0
        self._recent = [step for step in self._recent if elapsed_s - step[0] <= STEADY_S]
        self._recent.append((elapsed_s, posterior.position_m))
        if self.confirmations < CONFIRMATIONS:
            return False
        return not plume or (self._stayed_put(plume) and self._visited(plume))

    def _stayed_put(self, posterior: Posterior) -> bool:
        moved_m = max(math.dist(position_m, posterior.position_m) for _, position_m in self._recent)
        return moved_m <= STEADY_M * posterior.scale

    def _visited(self, posterior: PlumePosterior) -> bool:
        distances_m = np.linalg.norm(posterior.evidence.position_m - posterior.position_m, axis=1)
        return (
            not self._flying
            or posterior.evidence.weight @ (distances_m < VISIT_M * posterior.scale) >= VISIT_WEIGHT
        )
