"""How much of a site a sensor has come near enough to smell a leak."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, distance_transform_edt, generate_binary_structure, label

from plume_locator.core.site import Site

OPEN_REACH_M = 4.0  # in the open, a plume carries
INDOOR_REACH_M = 3.0  # on foot: a room can keep its gas to itself
PASSAGE_M = 0.12  # of clearance, for air to count as joined
ROOM_CLEARANCE_M = 0.4  # an enclosed space with less is the inside of furniture


def covered_share(position_m: NDArray, site: Site, least_reach_m: float = 0.0) -> float:
    """Of the floor, including what is unknown but may be open, and rooms that are shut off."""
    floor = site.floor
    visited = np.zeros(floor.unknown.shape, bool)
    visited.flat[floor.nearest(position_m)] = True
    if site.is_open:
        distances_m = distance_transform_edt(~visited) * floor.cell_m
        return float(np.mean(distances_m <= max(OPEN_REACH_M, least_reach_m)))
    is_free = (floor.clearance_m >= PASSAGE_M) | visited
    reached = visited
    for step in range(round(max(INDOOR_REACH_M, least_reach_m) / floor.cell_m)):
        # Four and eight neighbours in turn make a nearly round front.
        reached = binary_dilation(reached, generate_binary_structure(2, 1 + step % 2), mask=is_free)
    spaces = label(is_free, np.ones((3, 3)))[0]
    roomy = is_free & ~floor.unknown & (floor.clearance_m >= ROOM_CLEARANCE_M)
    counts = np.isin(spaces, np.unique(spaces[visited | roomy]))
    return float(reached[counts].mean())
