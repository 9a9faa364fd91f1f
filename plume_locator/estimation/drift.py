"""How far odometry may have moved a place from where it really is."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.signal import Signal

HEADING_RAD_S = math.radians(100) / 60  # per share of distance: a Kobuki errs by 1 % and 1° a minute
WANDER_M = 1.0  # wheels slip anew in each such length
SIGMAS_FOR_95 = 2.0


def drift_radius_m(place_m: NDArray, signals: list[Signal], drift_share: float) -> float:
    """Holds 95 % of the errors, for a robot that started at its first reading and ended near `place_m`."""
    moving = [signal for signal in signals if signal.kind == "moving" and len(signal.excess)]
    if not moving:
        return 0.0
    path = max(moving, key=lambda signal: signal.duration_s.sum())
    to_place_m = place_m[:2] - path.position_m[:, :2]
    # A turn of the heading swings all that follows about the spot where it happened.
    swing_m = HEADING_RAD_S * np.linalg.norm(path.duration_s @ to_place_m)
    driven_m = np.linalg.norm(np.diff(to_place_m, axis=0), axis=1).sum()
    error_m = math.hypot(np.linalg.norm(to_place_m[0]), swing_m, math.sqrt(WANDER_M * driven_m))
    return SIGMAS_FOR_95 * drift_share * error_m
