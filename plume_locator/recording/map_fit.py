"""How a recording lies on a map that came in a file of its own."""

import numpy as np

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.core.estimate import as_point
from plume_locator.core.floor_plan import FREE, OCCUPIED, UNKNOWN, FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import bounds_around

PLACE_M = 0.1  # each place counts once, however long the robot stood there
MOST_UNMAPPED_SHARE = 0.5
MOST_WALLED_SHARE = 0.25  # odometry drifts, and a flyer passes over furniture
SHORTEST_PATH_PLACES = 40  # fewer are fixed sensors, which often hang on walls
REACH_M, CEILING_M = 10.0, 2.5


def check_fit(plan: FloorPlan, readings: Readings) -> None:
    """Refuses a map that seems to be in another frame."""
    positions_m = readings.position_m[:, :2]
    positions_m = positions_m[np.unique(np.floor(positions_m / PLACE_M), axis=0, return_index=True)[1]]
    at = np.floor((positions_m - plan.origin_m) / plan.resolution_m)[:, ::-1]
    on_plan = ((at >= 0) & (at < plan.cells.shape)).all(axis=1)
    states = np.full(len(at), UNKNOWN)
    states[on_plan] = plan.cells[tuple(at[on_plan].astype(int).T)]
    cure = "give readings in the map's frame, or correct the map's origin"
    if (unmapped := np.mean(states == UNKNOWN)) > MOST_UNMAPPED_SHARE:
        spans = "x {:.1f} to {:.1f}, y {:.1f} to {:.1f} m".format
        read = spans(*np.ravel([positions_m.min(axis=0), positions_m.max(axis=0)], order="F"))
        mapped = spans(*np.ravel([plan.origin_m, plan.high_m], order="F"))
        raise InputError(
            f"{100 * unmapped:.0f} % of the readings' places ({read}) are not on the known part of the map "
            f"({mapped}); {cure}"
        )
    if len(states) >= SHORTEST_PATH_PLACES and (walled := np.mean(states == OCCUPIED)) > MOST_WALLED_SHARE:
        raise InputError(f"{100 * walled:.0f} % of the readings' path runs through the map's walls; {cure}")


def bounds_on(plan: FloorPlan, readings: Readings) -> Bounds:
    """Gas also comes from rooms that were not visited, though hardly from the far end of a campus."""
    around_m = bounds_around(readings.position_m)
    low_m, high_m = readings.position_m[:, :2].min(axis=0), readings.position_m[:, :2].max(axis=0)
    near = plan.cropped(low_m - REACH_M, high_m + REACH_M)
    if len(free := np.argwhere(near.cells == FREE)[:, ::-1]):
        around_m[0, :2] = np.minimum(low_m, near.origin_m + near.resolution_m * free.min(axis=0))
        around_m[1, :2] = np.maximum(high_m, near.origin_m + near.resolution_m * (free.max(axis=0) + 1))
    around_m[1, 2] = max(around_m[1, 2], around_m[0, 2] + CEILING_M)
    return as_point(around_m[0]), as_point(around_m[1])
