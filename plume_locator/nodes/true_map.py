"""All that is solid in a simulated site, as a floor plan for viewers."""

import numpy as np
from PIL import Image, ImageDraw

from plume_locator.core.floor_plan import FINE_M, FloorPlan
from plume_locator.sim.furniture import Room
from plume_locator.sim.scenario import Scenario

_MOST_CELLS_ALONG = 2000


def true_plan(room: Room, scenario: Scenario) -> FloorPlan:
    ends_m = np.stack([room.edges_m[:, :2], room.edges_m[:, :2] + room.edges_m[:, 2:]], axis=1)
    size_m = np.ptp(ends_m, axis=(0, 1))
    cell_m = max(FINE_M, size_m.max() / _MOST_CELLS_ALONG)
    low_m, shape = ends_m.min(axis=(0, 1)) - 1.5 * cell_m, np.ceil(size_m / cell_m).astype(int) + 3
    picture = Image.new("1", tuple(shape.tolist()))
    pen = ImageDraw.Draw(picture)
    for edge in ((ends_m - low_m) // cell_m).reshape(-1, 4).tolist():
        pen.line(edge, fill=1)
    for *centre_m, radius_m in room.cylinders_m:
        pen.ellipse(((centre_m - low_m + [[-radius_m], [radius_m]]) // cell_m).ravel().tolist(), fill=1)
    occupied = np.asarray(picture)
    if scenario.scene:  # whose edges are only the outlines of its walls and furniture
        occupied = occupied | (scenario.scene.plan.shares(low_m, cell_m, shape)[0].T > 0.5)
    return FloorPlan.of(occupied, False, cell_m, low_m)
