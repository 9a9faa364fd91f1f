"""Draws a furnished building from a seed, or raises one on a floor plan, and ventilates it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FINE_M, FREE, OCCUPIED, FloorPlan
from plume_locator.core.walking import path_to, walk
from plume_locator.sim.draught import solve_draught
from plume_locator.sim.leaks import ROBOT_CLEARANCE_M
from plume_locator.sim.scene import Scene

CELL_M = 0.2
LEVELS, DOOR_LEVELS = 13, 10
NARROWEST_ROOM, CELLS_PER_PIECE = 9, (70, 260)
FLOW_M3_S = (0.18, 2.0)  # from mild ventilation to open windows, for each 100 m²
WARM_SPOTS_SHARE = 0.4
MOST_COLUMNS = 40_000  # a larger plan gets larger cells
SMALLEST_BUILDING_M2, LARGEST_MAP_M2 = 10.0, 25_000
OUTDOOR_RIM_SHARE = 0.2  # air that takes up more of a grid's sides has no walls round it


def draw_building(rng: np.random.Generator, size_m: tuple[float, float] | None = None) -> Scene:
    """Two to seven rooms, or more if it is given a larger size."""
    size_m = size_m or tuple(rng.permutation([rng.uniform(8, 16), rng.uniform(6, 11)]))
    air = np.pad(np.ones((*np.rint(np.divide(size_m, CELL_M)).astype(int), LEVELS), bool), 1)
    doorways = np.zeros(air.shape[:2], bool)
    rooms = [np.array([[1, 1], np.subtract(air.shape[:2], 1)])]
    for _ in range(math.ceil(rng.uniform(0.5, 6) * max(1, np.prod(size_m) / 150))):
        rooms.sort(key=lambda room: np.ptp(room, axis=0).prod() * rng.uniform(0.5, 1))
        rooms += _divide(rooms.pop(), air, doorways, rng)
    cells_per_piece = rng.uniform(*CELLS_PER_PIECE)
    for room in rooms:
        for _ in range(round(np.ptp(room, axis=0).prod() / cells_per_piece)):
            _add_furniture(room, air, doorways, rng)
    return _ventilated(air, np.array([-CELL_M] * 3), CELL_M, rng)


def building_on(plan: FloorPlan, rng: np.random.Generator) -> Scene:
    """Everything that is not free on the plan reaches the ceiling."""
    plan = _walkable_part(plan)
    size_m = plan.high_m - plan.origin_m
    cell_m = max(CELL_M, math.sqrt(size_m.prod() / MOST_COLUMNS))
    occupied, unknown = plan.shares(plan.origin_m, cell_m, np.ceil(size_m / cell_m).astype(int))
    floor = _with_doors_open((occupied < 1e-3) & (unknown < 0.5), cell_m, plan)
    air = np.pad(np.repeat(floor[:, :, None], max(round(LEVELS * CELL_M / cell_m), 4), axis=2), 1)
    scene = _ventilated(air, np.array([*plan.origin_m, 0]) - cell_m, cell_m, rng)
    return replace(scene, plan=plan)


def aired_anew(scene: Scene, rng: np.random.Generator) -> Scene:
    """A drawn building with other openings, and so another draught."""
    return _ventilated(scene.free[::2, ::2, ::2], scene.origin_m, 2 * scene.cell_m, rng)


def indoors(air: NDArray, cell_m: float) -> NDArray[np.bool_]:
    """The largest connected piece of a 2D or 3D grid, unless that is the open air round a building."""
    pieces, _ = ndimage.label(air)
    sizes = np.bincount(pieces.ravel(), minlength=2)
    sizes[0] = 0
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]]).ravel()
    outdoors = np.bincount(rim, minlength=len(sizes)) > OUTDOOR_RIM_SHARE * len(rim)
    enclosed = air & (pieces == np.argmax(sizes * ~outdoors))
    if np.atleast_3d(enclosed).any(axis=2).sum() * cell_m**2 >= SMALLEST_BUILDING_M2:
        return enclosed
    return air & (pieces == np.argmax(sizes))


def _walkable_part(plan: FloorPlan) -> FloorPlan:
    """Without the rooms that are shut, the outdoors, and the rays that a lidar cast through windows."""
    free = plan.cells == FREE
    if not free.any():
        raise InputError("the map has no free cells; check its thresholds and `negate`")
    fine = _around(plan, free).resampled(max(plan.resolution_m, FINE_M))
    if (area_m2 := np.prod(fine.high_m - fine.origin_m)) > LARGEST_MAP_M2:
        raise InputError(f"the map's free space spans {area_m2:,.0f} m²; crop it to {LARGEST_MAP_M2:,} m²")
    # A scan leaves specks and streaks of unknown floor between its beams.
    free = ndimage.binary_closing(fine.cells == FREE, np.ones((3, 3))) | (fine.cells == FREE)
    free &= fine.cells != OCCUPIED
    fits = ndimage.distance_transform_edt(free) * fine.resolution_m >= ROBOT_CLEARANCE_M
    if not (reached := indoors(fits, fine.resolution_m)).any():
        raise InputError("the map has no floor that a robot fits on; check its resolution and thresholds")
    corners = math.ceil(2 * ROBOT_CLEARANCE_M / fine.resolution_m)
    floor = ndimage.binary_dilation(reached, iterations=corners, mask=free)
    return _around(FloorPlan.of(fine.cells == OCCUPIED, ~floor, fine.resolution_m, fine.origin_m), floor)


def _around(plan: FloorPlan, cells: NDArray) -> FloorPlan:
    """Those cells, with the walls round them."""
    ends = np.array([np.flatnonzero(cells.any(axis=axis))[[0, -1]] for axis in (0, 1)]).T
    low_m, high_m = plan.origin_m + plan.resolution_m * (ends + 0.5)
    return plan.cropped(low_m - 2 * CELL_M, high_m + 2 * CELL_M)


def _with_doors_open(floor: NDArray, cell_m: float, plan: FloorPlan) -> NDArray[np.bool_]:
    """Cells that keep every wall may close a door too. Each room so cut off gets the robot's way in."""
    clearance_m = ndimage.distance_transform_edt(np.pad(plan.cells.T == FREE, 1))[1:-1, 1:-1]
    clearance_m *= plan.resolution_m
    cost = np.where(clearance_m >= ROBOT_CLEARANCE_M, 1 + (cell_m / (clearance_m + 1e-9)) ** 4, np.inf)
    costs, previous = walk(np.ascontiguousarray(cost), int(np.argmax(clearance_m)))
    roomy = np.flatnonzero(np.isfinite(costs))

    def cells_at(places: ArrayLike) -> NDArray[np.int64]:
        return ((np.array(np.divmod(places, cost.shape[1])) + 0.5) * plan.resolution_m / cell_m).astype(int)

    rooms, _ = ndimage.label(floor)
    roomy = roomy[np.argsort(-clearance_m.ravel()[roomy], kind="stable")]
    labels, middles = np.unique(rooms[tuple(cells_at(roomy))], return_index=True)
    opened = floor.copy()
    for middle in roomy[middles[labels > 0]]:
        x, y = cells_at(path_to(int(middle), previous))
        opened[x, y] = opened[x[:-1], y[1:]] = True  # air passes through faces, not corners
    return indoors(opened, cell_m)


def _divide(room: NDArray, air: NDArray, doorways: NDArray, rng: np.random.Generator) -> list[NDArray]:
    """By a wall with a door or two in it."""
    axis = int(np.argmax(np.ptp(room, axis=0) * rng.uniform(0.6, 1, 2)))
    air, doorways = (air.swapaxes(0, 1), doorways.T) if axis else (air, doorways)
    (first, end), (left, right) = room[:, axis], room[:, 1 - axis]
    places = [
        at
        for at in range(first + NARROWEST_ROOM - 2, end - NARROWEST_ROOM)
        if not doorways[at, left:right].any()
    ]
    if not places:
        return [room]
    at = rng.choice(places)
    air[at, left:right] = False
    for _ in range(1 + (rng.random() < 0.2)):
        width = min(rng.integers(4, 7) if rng.random() < 0.85 else rng.integers(7, 14), right - left)
        door = rng.integers(left, right - width + 1)
        air[at, door : door + width, 1 : 1 + DOOR_LEVELS] = True
        doorways[max(at - 4, 0) : at + 5, door - 1 : door + width + 1] = True
    near, far = room.copy(), room.copy()
    near[1, axis], far[0, axis] = at, at + 1
    return [near, far]


def _add_furniture(room: NDArray, air: NDArray, doorways: NDArray, rng: np.random.Generator) -> None:
    """Often against a wall, and never so that it shuts the robot out of somewhere."""
    size = np.minimum(rng.permutation([rng.integers(2, 6), rng.integers(2, 10)]), np.ptp(room, axis=0))
    x, y = rng.integers(room[0] - 4, room[1] - size + 5).clip(room[0], room[1] - size)
    footprint = np.s_[x : x + size[0], y : y + size[1]]
    floor = air[:, :, 1].copy()
    floor[footprint] = False
    if not doorways[footprint].any() and ndimage.label(ndimage.minimum_filter(floor, 3))[1] == 1:
        air[(*footprint, slice(1, 1 + rng.choice([2, 3, 4, 4, 4, 5, 9, LEVELS])))] = False


def _ventilated(air: NDArray, origin_m: NDArray, cell_m: float, rng: np.random.Generator) -> Scene:
    pieces, _ = ndimage.label(air)
    aired = pieces == 1 + np.argmax(np.bincount(pieces.ravel(), minlength=2)[1:])
    area_m2 = aired.any(axis=2).sum() * cell_m**2
    if area_m2 < 4:
        raise InputError("the map's largest room is under 4 m²; check its resolution and thresholds")
    systems = math.ceil(area_m2 / 200)
    inlets = systems + (rng.random() < 0.15)
    openings = _openings(aired, cell_m, inlets + systems + (rng.random() < 0.6), rng)
    inlet = np.any(openings[:inlets], axis=0)
    outlet = np.any(openings[inlets:], axis=0) & ~inlet
    inlet &= outlet.any()  # tall furniture may have covered every way out
    lift = np.zeros(air.shape, np.float32)
    for _ in range(rng.integers(1, 6) * (rng.random() < WARM_SPOTS_SHARE)):
        x, y = rng.integers(air.shape[:2])
        lift[x : x + 3, y : y + 3, : air.shape[2] // 2] = rng.uniform(-0.01, 0.03)
    lower = np.moveaxis(solve_draught(aired, inlet, outlet, lift), 0, -1)
    flow_m3_s = math.exp(rng.uniform(*np.log(FLOW_M3_S))) * systems
    lower *= min(flow_m3_s / (max(inlet.sum(), 1) * cell_m**2), 2.5)
    # Halved cells let the flow slow down towards a wall, as it must if gas is not to pile up there.
    wind_m_s = _halved(lower)
    for axis in range(3):
        upper = _halved(np.roll(lower[..., axis], -1, axis))
        share = np.expand_dims(
            np.resize(np.array([0.25, 0.75], np.float32), upper.shape[axis]),
            [a for a in range(3) if a != axis],
        )
        wind_m_s[..., axis] += share * (upper - wind_m_s[..., axis])
    return Scene.of(origin_m, cell_m / 2, _halved(air), _halved(outlet), wind_m_s)


def _openings(air: NDArray, cell_m: float, count: int, rng: np.random.Generator) -> list[NDArray]:
    """Outer doors, windows and ceiling vents, well apart: each a patch of the solid cells round the air."""
    floor = air.any(axis=2)
    outside = ~ndimage.binary_fill_holes(floor)
    indoors = np.pad(np.ones(np.subtract(floor.shape, 2), bool), 1)
    facade = (
        outside & ndimage.binary_dilation(floor) & ~(indoors & ndimage.binary_closing(floor, np.ones((5, 5))))
    )
    skin = ndimage.binary_dilation(air) & ~air
    top, half = air.shape[2] - 1, max(round(0.4 / cell_m), 1)
    openings, places = [], np.full((1, 2), -1e6)
    for _ in range(count):
        in_ceiling = rng.random() < 0.22 or not facade.any()
        tries = rng.choice(np.argwhere(air[:, :, top - 1] if in_ceiling else facade), 3)
        x, y = place = tries[np.argmax(np.linalg.norm(tries[:, None] - places, axis=2).min(axis=1))]
        places = np.vstack([places, place])
        low, high = (
            (top, top + 1)
            if in_ceiling
            else np.rint(top * rng.choice([(0.05, 0.8), (0.35, 0.75), (0.35, 0.75)]))
        )
        patch = np.s_[
            max(x - half + in_ceiling, 0) : x + half,
            max(y - half + in_ceiling, 0) : y + half,
            int(low) : int(high),
        ]
        openings.append(np.zeros_like(air))
        openings[-1][patch] = (skin if in_ceiling else skin & facade[:, :, None])[patch]
    return openings


def _halved(cells: NDArray) -> NDArray:
    return cells.repeat(2, 0).repeat(2, 1).repeat(2, 2)
