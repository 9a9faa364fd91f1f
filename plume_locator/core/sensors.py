"""Works out which sensor each reading is from, where a recording does not say."""

import numpy as np
from numpy.typing import NDArray

FEWEST_READINGS_PER_SENSOR = 4
_ALTERNATING_SHARE = 0.45  # of consecutive readings


def infer_sensors(position_m: NDArray[np.float64], t_s: NDArray[np.float64]) -> NDArray[np.int64] | None:
    """Readings that keep alternating between the same spots, or heights, come from several sensors.

    Their numbers, from 0 in order of position; None if there is one sensor. Rows may come in any order.
    """
    if len(t_s) < 2 * FEWEST_READINGS_PER_SENSOR:
        return None
    x, y, z = (_ranks(axis) for axis in position_m.T)
    ground = _ranks(x * len(y) + y)
    spot = _ranks(ground * len(z) + z)
    order = np.argsort(t_s, kind="stable")
    # A lift also alternates between heights, but is never at two at once.
    at_once = (np.diff(t_s[order]) == 0) & (np.diff(ground[order]) == 0)
    for sensor, counts_as_change in ((spot, True), (z, at_once)):
        count = sensor.max() + 1
        changes = (np.diff(sensor[order]) != 0) & counts_as_change
        if 1 < count <= len(t_s) / FEWEST_READINGS_PER_SENSOR and changes.mean() > _ALTERNATING_SHARE:
            first_s, last_s = np.full(count, np.inf), np.full(count, -np.inf)
            np.minimum.at(first_s, sensor, t_s)
            np.maximum.at(last_s, sensor, t_s)
            if np.median(last_s - first_s) > np.ptp(t_s) / 2:
                return sensor
    return None


def _ranks(values: NDArray) -> NDArray[np.int64]:
    return np.unique(values, return_inverse=True)[1]
