"""Anemometers state direction in four ways; the search takes a vector that points downwind."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_locator.core.conventions import WIND_CONVENTIONS


def downwind_vector(speed_m_s: ArrayLike, direction_rad: ArrayLike, convention: str) -> NDArray[np.float64]:
    """(u, v) along the last axis.

    "downwind" and "upwind" count anticlockwise from +x, to where the air goes or from where it comes.
    "compass_to" and "compass_from" (as in weather reports) count clockwise from north, which is +y.
    """
    if convention not in WIND_CONVENTIONS:
        raise InputError(f"wind convention is {convention!r}; set it to one of {', '.join(WIND_CONVENTIONS)}")
    angle_rad = np.asarray(direction_rad, dtype=float)
    if convention.startswith("compass"):
        angle_rad = np.pi / 2 - angle_rad
    if convention in ("upwind", "compass_from"):
        angle_rad = angle_rad + np.pi
    return np.stack([speed_m_s * np.cos(angle_rad), speed_m_s * np.sin(angle_rad)], axis=-1)
