"""Which of several leaks to look for next."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from plume_locator.estimation.posterior import Posterior

PATIENCE_S, BESIDE_M = 70.0, 1.2  # this long beside a leak halves the wish to know it better
HALVING_M = 5.0  # and so does this distance, or the robot would turn back at every step
COMPARED = 32  # hypotheses


def most_urgent(leaks: list[Posterior], robot_m: NDArray) -> Posterior:
    def urgency(leak: Posterior) -> float:
        places_m = leak.sources_m[-COMPARED:, :2]
        beside_s = max(
            np.mean((cdist(places_m, s.position_m[:, :2]) < BESIDE_M) @ s.duration_s.clip(max=3))
            for s in leak.signals
        )
        away_m = np.quantile(np.linalg.norm(places_m - robot_m[:2], axis=1), 0.2)
        return leak.chance / (1 + (beside_s / PATIENCE_S) ** 2) / (1 + away_m / HALVING_M)

    return max(leaks, key=urgency) if len(leaks) > 1 else leaks[0]
