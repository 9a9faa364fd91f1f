"""How much of a site a sensor has come near enough to smell a leak."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, distance_transform_edt, generate_binary_structure, label

from plume_locator.core.site import Site
from plume_locator.estimation.signal import Signal

OPEN_REACH_M = 4.0  # in the open, a plume carries
INDOOR_REACH_M = 3.0  # on foot: a room can keep its gas to itself
PASSAGE_M = 0.12  # of clearance, for air to count as joined
ROOM_CLEARANCE_M = 0.4  # an enclosed space with less is the inside of furniture
ARRAY_REACH_SHARE = 0.6  # of their span: fixed sensors wait for the wind to bring the gas


def array_reach_m(position_m: NDArray) -> float:
    return ARRAY_REACH_SHARE * float(np.linalg.norm(np.ptp(position_m[:, :2], axis=0)))


def coverage_by(signals: list[Signal], site: Site, whole_site: bool = False) -> tuple[NDArray, NDArray]:
    """`coverage` by these sensors. With `whole_site`, floor outside the area counts too."""
    position_m = np.vstack([signal.position_m for signal in signals])
    is_array = len(signals) > 1 and all(signal.kind == "fixed" for signal in signals)
    return (_site_coverage if whole_site else coverage)(
        position_m, site, array_reach_m(position_m) * is_array
    )


def coverage(position_m: NDArray, site: Site, least_reach_m: float = 0.0) -> tuple[NDArray, NDArray]:
    """Which points of `site.floor` a sensor came near, and which count as the area's floor.

    That includes what is unknown but may be open, and rooms that are shut off or kept out of.
    """
    reached, counts = _site_coverage(position_m, site, least_reach_m)
    if not site.area.polygon:
        return reached, counts
    is_inside = site.area_depth_m >= 0
    return reached, counts & is_inside if (counts & is_inside).any() else is_inside


def _site_coverage(position_m: NDArray, site: Site, least_reach_m: float) -> tuple[NDArray, NDArray]:
    floor = site.floor
    visited = np.zeros(floor.unknown.shape, bool)
    visited.flat[floor.nearest(position_m)] = True
    if site.is_open:
        distances_m = distance_transform_edt(~visited) * floor.cell_m
        return distances_m <= max(OPEN_REACH_M, least_reach_m), np.ones_like(visited)
    is_free = (floor.clearance_m >= PASSAGE_M) | visited
    reached = visited
    for step in range(round(max(INDOOR_REACH_M, least_reach_m) / floor.cell_m)):
        # Four and eight neighbours in turn make a nearly round front.
        reached = binary_dilation(reached, generate_binary_structure(2, 1 + step % 2), mask=is_free)
    spaces = label(is_free, np.ones((3, 3)))[0]
    roomy = is_free & ~floor.unknown & (floor.clearance_m >= ROOM_CLEARANCE_M)
    return reached, np.isin(spaces, np.unique(spaces[visited | roomy]))
