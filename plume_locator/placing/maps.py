"""Brings an occupancy grid into the search frame."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import affine_transform

from plume_common.errors import InputError
from plume_locator.core.conventions import Bounds
from plume_locator.core.floor_plan import FINE_M, OCCUPIED, UNKNOWN, FloorPlan
from plume_locator.core.mapping import MOST_CELLS
from plume_locator.core.site import PLAN_MARGIN_M
from plume_locator.placing.geometry import Transform, from_pose

#: A localiser never holds still. A map that has moved less than this stays where it is.
SAME_PLACE_M = FINE_M / 2


class FramedPlan(NamedTuple):
    """A nav_msgs/OccupancyGrid. `plan` has its low corner at (0, 0) of `origin`."""

    frame: str
    origin: Transform
    plan: FloorPlan

    @classmethod
    def from_message(cls, message: Any) -> "FramedPlan":
        """Whether rclpy's or from a bag."""
        info = message.info
        origin = from_pose(info.origin)
        if not origin.is_valid:
            origin = Transform(origin.position)  # its orientation was left empty
        if len(message.data) != info.width * info.height or not origin.is_valid:
            raise InputError("its size or origin is wrong")
        # A mapper may begin with a map of no cells.
        cells = np.reshape(message.data, (info.height, info.width)) if len(message.data) else [[UNKNOWN]]
        resolution_m = float(f"{info.resolution:.7g}")  # undoes the message's single precision
        plan = FloorPlan.checked(np.clip(cells, UNKNOWN, OCCUPIED), resolution_m, (0, 0))
        return cls(message.header.frame_id.lstrip("/"), origin, plan)

    def placed(self, placing: Transform, bounds: Bounds | None) -> FloorPlan | None:
        """The part round the bounds, or None if nothing there is known.

        `placing` takes points from the grid's frame to the search frame.
        """
        pose = placing @ self.origin
        axes, shift_m = floor_axes(pose), np.array(pose.position[:2])
        if not (pose.is_valid and abs(np.linalg.det(axes)) > 0.9):
            raise InputError("it does not lie flat on the floor")
        low_m, high_m = _box_m(_corners_m(0, self.plan.high_m) @ axes + shift_m)
        if bounds:
            low_m = np.maximum(low_m, np.subtract(bounds[0][:2], PLAN_MARGIN_M))
            high_m = np.minimum(high_m, np.add(bounds[1][:2], PLAN_MARGIN_M))
        if np.any(low_m >= high_m):
            return None
        part = self.plan.cropped(*_box_m((_corners_m(low_m, high_m) - shift_m) @ np.linalg.inv(axes)))
        if np.all(part.cells == UNKNOWN):
            return None
        shift_m += part.origin_m @ axes
        if np.abs(axes - np.eye(2)).max() * np.max(high_m - low_m) < SAME_PLACE_M / 2:
            return FloorPlan(part.cells, part.resolution_m, (float(shift_m[0]), float(shift_m[1])))
        return _turned(part, axes, shift_m, low_m, high_m)


def floor_axes(frame: Transform) -> NDArray[np.float64]:
    """`vectors @` this turns them from a frame's x-y plane into the floor's. The frame may be upside down."""
    return np.array([frame.rotate((1, 0, 0))[:2], frame.rotate((0, 1, 0))[:2]])


def filled_in(plan: FloorPlan, earlier: FloorPlan | None) -> FloorPlan:
    """With what only the earlier plan knows, if the two have the same cells."""
    if earlier is None or plan.layout != earlier.layout:
        return plan
    cells = np.where(plan.cells == UNKNOWN, earlier.cells, plan.cells)
    return FloorPlan(cells, plan.resolution_m, plan.origin_m)


def _turned(plan: FloorPlan, axes: NDArray, corner_m: NDArray, low_m: NDArray, high_m: NDArray) -> FloorPlan:
    """Over this box, for a plan whose low corner lies at `corner_m`."""
    cell_m = max(FINE_M, math.sqrt(np.prod(high_m - low_m) / MOST_CELLS))
    shape = np.ceil((high_m - low_m) / cell_m).astype(int)
    back = np.linalg.inv(axes) / plan.resolution_m
    first = (low_m + cell_m / 2 - corner_m) @ back - 0.5
    cells = affine_transform(
        plan.cells.T, cell_m * back.T, first, tuple(shape), order=0, mode="grid-constant", cval=UNKNOWN
    )
    # A thin wall could slip between the new cells' centres.
    walls_m = plan.resolution_m * (np.argwhere(plan.cells.T == OCCUPIED) + 0.5) @ axes + corner_m
    walls = np.floor((walls_m - low_m) / cell_m).astype(int)
    cells[tuple(walls[((walls >= 0) & (walls < shape)).all(axis=1)].T)] = OCCUPIED
    return FloorPlan(cells.T.copy(), cell_m, (float(low_m[0]), float(low_m[1])))


def _corners_m(low_m: NDArray | float, high_m: NDArray) -> NDArray[np.float64]:
    return np.where(list(itertools.product((False, True), repeat=2)), high_m, low_m)


def _box_m(points_m: NDArray) -> tuple[NDArray, NDArray]:
    return points_m.min(axis=0), points_m.max(axis=0)
