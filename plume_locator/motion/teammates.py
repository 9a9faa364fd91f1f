"""The other robots of a team, as their shared poses show them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_LEEWAY_M = 0.06  # they move on while their poses travel
_SEEN_WITHIN_M = 0.2  # of a body: what a scan shows there is that robot
_RIM = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)


def outlines_m(teammates_m: NDArray, radius_m: float) -> NDArray[np.float64]:
    """(n, 2): points round each, if it is the size of this robot."""
    return (teammates_m[:, None] + (radius_m + _LEEWAY_M) * _RIM).reshape(-1, 2)


def without_teammates(
    teammates_m: NDArray, radius_m: float, origin_m: ArrayLike, bearings_rad: NDArray, ranges_m: NDArray
) -> NDArray[np.float64]:
    """With NaN for the beams that hit one, or a map would keep it as a wall."""
    for east_m, north_m in teammates_m - origin_m:
        with np.errstate(invalid="ignore"):
            off_m = np.hypot(
                ranges_m * np.cos(bearings_rad) - east_m, ranges_m * np.sin(bearings_rad) - north_m
            )
        ranges_m = np.where(off_m < radius_m + _SEEN_WITHIN_M, np.nan, ranges_m)
    return ranges_m
