"""What a pass tells of each hypothesis: more the nearer it comes, and less the more often it is made."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.site import Floor
from plume_locator.search.lines import open_share
from swarm_fcm.compiled import compiled

f32 = np.float32
SIGHT_POINTS = 3  # of the lattice, to a side of a square that is in sight of a hypothesis or not
AIR_CLEARANCE_CELLS = 0.75  # so that no line slips through a thin wall
HEIGHT_WEIGHT = 2.0  # a plume is flatter than it is wide


class Look(NamedTuple):
    reach_m: float  # it tells of a source this far round
    stale_s: float  # this long right beside one quarters the worth of more
    worth: float


#: Only a close pass shows a weak leak. One from further off shows whether the room holds gas.
LOOKS = Look(0.22, 3.0, 1.4), Look(1.0, 10.0, 1.0)


class Hypotheses(NamedTuple):
    places_m: NDArray[np.float32]  # [axis, hypothesis], from the lattice's first point
    in_sight: NDArray[np.uint8]  # [x, y, hypothesis], by squares
    looks: NDArray[np.float32]  # a `Look` in each row
    square_m: float
    height_weight: float


def hypotheses(sources_m: NDArray, stops: NDArray, floor: Floor, scale: float, flying: bool) -> Hypotheses:
    """`stops` are where the robot gets nearest to each, in points of the lattice; it is seen from there."""
    looks = np.array([look._replace(reach_m=scale * look.reach_m) for look in LOOKS], f32)
    is_air = floor.clearance_m > AIR_CLEARANCE_CELLS * floor.cell_m
    in_sight = _in_sight(stops, is_air, math.sqrt(6) * looks[:, 0].max() / floor.cell_m)
    places_m = np.ascontiguousarray((sources_m - (*floor.low_m, 0)).T, f32)
    return Hypotheses(places_m, in_sight, looks, SIGHT_POINTS * floor.cell_m, HEIGHT_WEIGHT * flying)


@compiled
def _in_sight(stops: NDArray, is_air: NDArray, reach: float) -> NDArray:
    rows, columns = is_air.shape[0] // SIGHT_POINTS + 2, is_air.shape[1] // SIGHT_POINTS + 2
    seen = np.zeros((rows, columns, len(stops)), np.uint8)
    squares = int(reach / SIGHT_POINTS) + 1
    for n in range(len(stops)):
        x, y = stops[n, 0], stops[n, 1]
        row, column = round(x / SIGHT_POINTS), round(y / SIGHT_POINTS)
        for i in range(max(row - squares, 0), min(row + squares + 1, rows)):
            for j in range(max(column - squares, 0), min(column + squares + 1, columns)):
                if (i - row) ** 2 + (j - column) ** 2 <= squares**2:
                    to_x = min(i * SIGHT_POINTS, is_air.shape[0] - 1)
                    to_y = min(j * SIGHT_POINTS, is_air.shape[1] - 1)
                    share = open_share(is_air, x, y, to_x, to_y)
                    seen[i, j, n] = (1 - share) * math.hypot(to_x - x, to_y - y) < 1.2  # or at a wall
    return seen


@compiled
def expose(
    known: Hypotheses, weights: NDArray, staleness: NDArray, x_m: float, y_m: float, z_m: float, for_s: float
) -> float:
    """The worth of measuring there for so long. `staleness` is [look, hypothesis], and grows by it."""
    i = min(max(round(x_m / known.square_m), 0), known.in_sight.shape[0] - 1)
    j = min(max(round(y_m / known.square_m), 0), known.in_sight.shape[1] - 1)
    xs, ys, zs, in_sight = known.places_m[0], known.places_m[1], known.places_m[2], known.in_sight[i, j]
    x, y, z, by_height, worth = f32(x_m), f32(y_m), f32(z_m), f32(known.height_weight), 0.0
    for look in range(len(staleness)):
        per_m2, stales = f32(1 / (6 * known.looks[look, 0] ** 2)), staleness[look]
        step, total = f32(for_s / known.looks[look, 1]), f32(0)
        for n in range(len(xs)):
            squared_m2 = (xs[n] - x) ** 2 + (ys[n] - y) ** 2 + by_height * (zs[n] - z) ** 2
            bell = max(f32(1) - squared_m2 * per_m2, f32(0))  # cubed, it is much like a Gaussian
            bell = bell * bell * bell * f32(in_sight[n])
            before = stales[n]
            stales[n] = before + step * bell
            total += weights[n] * bell / ((f32(1) + before) * (f32(1) + stales[n]))
        worth += total * known.looks[look, 2] * for_s
    return worth


@compiled
def staleness_after(known: Hypotheses, places_m: NDArray, durations_s: NDArray) -> NDArray:
    staleness = np.zeros((len(known.looks), known.places_m.shape[1]), f32)
    weights = np.zeros(staleness.shape[1], f32)
    for n in range(len(places_m)):
        expose(known, weights, staleness, places_m[n, 0], places_m[n, 1], places_m[n, 2], durations_s[n])
    return staleness
