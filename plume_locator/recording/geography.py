"""Between degrees and metres east and north, on a site small enough to be flat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_EARTH_RADIUS_M = 6_371_000.0


class Origin(NamedTuple):
    """Where x and y are zero."""

    latitude: float
    longitude: float

    def metres(self, longitude_latitude: NDArray[np.float64]) -> NDArray[np.float64]:
        offsets = _wrapped(longitude_latitude - (self.longitude, self.latitude))
        return np.radians(offsets) * _EARTH_RADIUS_M * self._shortening()

    def longitudes_latitudes(self, points_m: NDArray[np.float64]) -> NDArray[np.float64]:
        offsets = np.degrees(points_m / _EARTH_RADIUS_M / self._shortening())
        return _wrapped(np.add(offsets, (self.longitude, self.latitude)))

    def degrees(self, position_m: Sequence[float]) -> dict[str, float]:
        longitude, latitude = self.longitudes_latitudes(np.array(position_m[:2])).tolist()
        return {"latitude": latitude, "longitude": longitude}

    def _shortening(self) -> NDArray[np.float64]:
        return np.array([np.cos(np.radians(self.latitude)), 1.0])


def _wrapped(degrees: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return np.mod(np.add(degrees, 180), 360) - 180
