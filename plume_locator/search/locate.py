"""The source behind a finished recording."""

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site, bounds_around
from plume_locator.estimation.inference import infer
from plume_locator.estimation.signal import MIN_SERIES_LENGTH


def locate(readings: Readings, bounds: ArrayLike | None = None, plan: FloorPlan | None = None) -> Estimate:
    """`bounds` are two corners of where the source may be; by default, around the readings."""
    if len(readings) < MIN_SERIES_LENGTH:
        raise InputError(f"{len(readings)} readings cannot locate a source; give {MIN_SERIES_LENGTH} or more")
    columns = (readings.position_m, readings.value, readings.t_s)
    if not all(np.isfinite(column).all() for column in columns if column is not None):
        raise InputError("a time, position or value is not a finite number; leave such readings out")
    site = Site(bounds_around(readings.position_m) if bounds is None else bounds, plan)
    return infer(readings, site, thorough=True).estimate(settled=True)
