"""The source behind a finished recording."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.inference import infer
from plume_locator.estimation.signal import MIN_SERIES_LENGTH

MARGIN_SHARE = 0.15  # of the sensors' span: the source may lie this far outside it


def locate(readings: Readings, bounds: ArrayLike | None = None, plan: FloorPlan | None = None) -> Estimate:
    """`bounds` are two corners of where the source may be; by default, around the readings."""
    if len(readings) < MIN_SERIES_LENGTH:
        raise InputError(f"{len(readings)} readings cannot locate a source; give {MIN_SERIES_LENGTH} or more")
    columns = (readings.position_m, readings.value, readings.t_s)
    if not all(np.isfinite(column).all() for column in columns if column is not None):
        raise InputError("a time, position or value is not a finite number; leave such readings out")
    site = Site(bounds_around(readings.position_m) if bounds is None else bounds, plan)
    return infer(readings, site, thorough=True).estimate(settled=True)


def bounds_around(positions_m: NDArray) -> NDArray[np.float64]:
    low_m, high_m = positions_m.min(axis=0), positions_m.max(axis=0)
    span_m = float(np.max(high_m - low_m))
    if span_m < 1e-6:
        raise InputError("every reading has the same position; a source needs readings from several places")
    margin_m = MARGIN_SHARE * span_m
    headroom_m = min(margin_m, max(high_m[2] - min(low_m[2], 0.0), 0.5)) / 2
    # z = 0 is the floor, unless heights are counted from somewhere else.
    floor_m = 0.0 if 0 <= low_m[2] <= span_m else low_m[2] - headroom_m
    ceiling_m = max(high_m[2] + headroom_m, floor_m + 2.5 * (low_m[2] - floor_m))  # room above a level flight
    return np.array([[*(low_m[:2] - margin_m), floor_m], [*(high_m[:2] + margin_m), ceiling_m]])
