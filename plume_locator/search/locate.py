"""The source behind a finished recording."""

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site, bounds_around
from plume_locator.estimation.answer import Case, answer
from plume_locator.estimation.detection import sense
from plume_locator.estimation.inference import infer
from plume_locator.estimation.signal import MIN_SERIES_LENGTH
from plume_locator.estimation.sources import NO_FACTS, Facts


def locate(
    readings: Readings,
    bounds: ArrayLike | None = None,
    plan: FloorPlan | None = None,
    drift_share: float = 0.0,
    facts: Facts = NO_FACTS,
    area: Area = WHOLE_SITE,
) -> Estimate:
    """`bounds` are two corners of where the source may be; by default, around the readings.

    `drift_share` is as in `SearchSettings`, for positions that come from odometry. `facts` give the
    source a rate, and the candidates their probabilities. The status and the cleared share are about `area`.
    """
    if len(readings) < MIN_SERIES_LENGTH:
        raise InputError(f"{len(readings)} readings cannot locate a source; give {MIN_SERIES_LENGTH} or more")
    columns = (readings.position_m, readings.value, readings.t_s)
    if not all(np.isfinite(column).all() for column in columns if column is not None):
        raise InputError("a time, position or value is not a finite number; leave such readings out")
    site = Site(bounds_around(readings.position_m) if bounds is None else bounds, plan, area=area)
    if area.polygon and site.area_depth_m.max() < 0:
        raise InputError("the area that was searched lies outside the bounds; widen them")
    sensed = sense(readings)
    posterior = infer(sensed.signals, site, thorough=True)
    if bounds is None:  # nobody asked for the margin to be searched
        margin_m = (readings.position_m.min(axis=0) - site.bounds[0]) * (0.9, 0.9, 0)
        site = Site([site.bounds[0] + margin_m, site.bounds[1] - margin_m], plan, area=area)
    return answer(Case(readings, sensed, site, drift_share, facts), posterior, settled=True)
