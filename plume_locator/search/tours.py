"""How much a tour of several legs is worth, per second that it takes.

A place is worth a look where the source may be near and the sensors have not yet lingered. A tour is a row:
a place anywhere on the site, reached by the shortest way, and then the offsets of further straight legs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.posterior import Posterior
from plume_locator.search.arena import Arena
from plume_locator.search.choice import Choice
from plume_locator.search.settings import SearchSettings
from plume_locator.search.ways import SHORTEST_LEG_M, Ways, clear_share
from swarm_fcm.compiled import compiled

LEGS = 3
NESTS, CUCKOO_ITERATIONS = 24, 10
# The further legs are this long, in shares of the typical distance between the hypotheses and the estimate.
LEG_SHARE, LEG_RANGE_M = 1.6, (2.25, 9.5)
LONGEST_LEG_M = 2.5  # to one waypoint, or the robot would drive on through gas that it meets
STALE_REACH = 0.8  # of the reach
OUT_OF_REACH_M = 0.8  # a source further than this from any stop pulls the robot nowhere
SETTLING_S_M = 1.35  # for each metre of a leg, added to each tour so that the shortest is not always best
TURN_RAD_S = 1.2
LATE_DISCOUNT = 0.5  # of the end of a tour, which a later plan may well replace
MOST_LOOKS = 160


class Look(NamedTuple):
    reach_m: float  # it tells of the source this far round
    stale_s: float  # this long in one place quarters the worth of another
    worth: float


#: Only a close pass shows a weak leak. One from further off shows whether the room holds gas.
LOOKS = Look(0.3, 4.3, 1.0), Look(1.1, 9.0, 2.5)


class TourValue:
    def __init__(
        self, posterior: Posterior, arena: Arena, robot_m: NDArray, heading: NDArray, settings: SearchSettings
    ) -> None:
        self._arena, self._robot_m = arena, robot_m
        self.ways = ways = Ways(arena, robot_m, settings.robot_radius_m)
        typical_m = np.median(np.linalg.norm(posterior.sources_m - posterior.position_m, axis=1))
        shrink = min(arena.site.scale, 1)
        self._leg_m = float(np.clip(LEG_SHARE * typical_m, shrink * LEG_RANGE_M[0], LEG_RANGE_M[1]))
        self._low_m = np.append(ways.floor.low_m, arena.bounds[0, 2])
        self._units_m = np.array([ways.floor.cell_m, ways.floor.cell_m, 1.0])
        self._start = np.append((robot_m - self._low_m) / self._units_m, math.atan2(heading[1], heading[0]))
        # A source on a wall or on furniture is best tested from the nearest place that the robot fits.
        looks_m = posterior.sources_m.copy()
        stops_m = ways.stop_near_m(looks_m)
        shifts_m = np.linalg.norm(stops_m - looks_m[:, :2], axis=1)
        shifted = (ways.floor.cell_m < shifts_m) & (shifts_m < OUT_OF_REACH_M)
        looks_m[shifted, :2] = stops_m[shifted]
        turn_s_rad = heading[:2].any() * (0.3 if arena.flying else 1) / TURN_RAD_S
        pace = settings.speed_m_s, turn_s_rad, SETTLING_S_M * self._leg_m
        self._shares = arena.teammates.share(posterior.sources_m)
        self._grids = [
            self._grids_for(look._replace(reach_m=shrink * look.reach_m), posterior, looks_m, pace)
            for look in LOOKS
        ]

    def _grids_for(
        self, look: Look, posterior: Posterior, looks_m: NDArray, pace: tuple[float, ...]
    ) -> tuple[NDArray, NDArray, NDArray]:
        """The promise and the staleness of each place, and the constants of `_value`."""
        cell_m = look.reach_m / 2
        cells_m = np.array([cell_m, cell_m, min(cell_m, 0.25) if self._arena.flying else np.inf])
        shape = ((self._arena.bounds[1] - self._low_m) // cells_m + 2).astype(int)
        promise, staleness = np.zeros((2, *shape), np.float32)
        _spread(promise, (looks_m - self._low_m) / cells_m, look.worth * self._shares, 2.0)
        claimed_m, claimed_s = self._arena.teammates.claimed()
        _spread(staleness, (claimed_m - self._low_m) / cells_m, claimed_s / look.stale_s, 2 * STALE_REACH)
        robots = [signal.health.robot for signal in posterior.signals]
        for signal in posterior.signals:
            dwells = np.minimum(signal.duration_s / look.stale_s, 1) / robots.count(signal.health.robot)
            _spread(staleness, (signal.position_m - self._low_m) / cells_m, dwells, 2 * STALE_REACH)
        constants = np.array([self.ways.floor.cell_m, look.reach_m, cells_m[2], look.stale_s, *pace])
        return promise, staleness, constants

    def choice(self, regions_m: NDArray, last_tour_m: NDArray | None, rng: np.random.Generator) -> Choice:
        arena, robot_m = self._arena, self._robot_m
        leg_m = np.array([self._leg_m] * 2 + [0.5 * arena.flying])
        low_m, high_m = np.tile(-leg_m, LEGS), np.tile(leg_m, LEGS)
        low_m[:3], high_m[:3] = arena.reachable([arena.low_m, arena.high_m], robot_m)
        # Nests tour the regions in various orders, and a few first look round where the robot is.
        stops_m = regions_m[rng.integers(len(regions_m), size=(NESTS, LEGS))]
        stops_m[-NESTS // 4 :, 0] = robot_m + leg_m / 2 * rng.standard_normal((NESTS // 4, 3))
        stops_m = arena.reachable(stops_m + leg_m / 4 * rng.standard_normal(stops_m.shape), robot_m)
        nests_m = np.diff(stops_m, axis=1, prepend=0).reshape(NESTS, -1)
        if last_tour_m is not None:  # as it was, and with its first stop behind it
            nests_m[0] = last_tour_m
            nests_m[1] = np.r_[last_tour_m[:3] + last_tour_m[3:6], last_tour_m[6:], -last_tour_m[-3:]]
        step_m = np.tile(leg_m, LEGS) / 8
        return Choice(
            lambda tours_m: -self.per_second(tours_m), low_m, high_m, nests_m, step_m, CUCKOO_ITERATIONS
        )

    def first_waypoint(self, tour_m: NDArray) -> NDArray[np.float64]:
        longest_m = min(1.125 * self._leg_m, LONGEST_LEG_M)
        return np.append(self.ways.first_leg(tour_m[:3], longest_m), tour_m[2])

    def per_second(self, tours_m: NDArray) -> NDArray[np.float64]:
        """For rows of x, y and z of the first stop, and then of each further leg."""
        tours = tours_m.reshape(len(tours_m), -1, 3).copy()
        tours[:, 0] -= self._low_m
        ways = self.ways.open, self.ways.nearest_stop, self.ways.previous
        return np.sum([_values(tours / self._units_m, self._start, *ways, *each) for each in self._grids], 0)


@compiled
def _bell(squared_widths: float) -> float:
    """Much like a Gaussian, but it ends."""
    return max(1 - squared_widths / 6, 0.0) ** 3


@compiled
def _spread(grid: NDArray, points: NDArray, weights: NDArray, width: float) -> None:
    """Add a bell round each point. Lengths count in cells."""
    reach, per_width2 = int(2.2 * width), 1 / width**2
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for k in range(max(round(z) - reach, 0), min(round(z) + reach + 1, grid.shape[2])):
            for i in range(max(round(x) - reach, 0), min(round(x) + reach + 1, grid.shape[0])):
                for j in range(max(round(y) - reach, 0), min(round(y) + reach + 1, grid.shape[1])):
                    grid[i, j, k] += weights[n] * _bell(
                        ((i - x) ** 2 + (j - y) ** 2 + 2 * (k - z) ** 2) * per_width2
                    )


@compiled
def _values(
    tours: NDArray,
    start: NDArray,
    is_open: NDArray,
    nearest_stop: NDArray,
    previous: NDArray,
    promise: NDArray,
    staleness: NDArray,
    constants: NDArray,
) -> NDArray:
    """x and y count in points of the lattice, and z in metres."""
    values, corners = np.empty(len(tours)), np.empty((is_open.shape[0] + is_open.shape[1] + 16, 3))
    for row in range(len(tours)):
        count = _trace(tours[row], start, is_open, nearest_stop, previous, corners)
        first_m = constants[0] * math.hypot(
            corners[count - len(tours[row]), 0] - start[0], corners[count - len(tours[row]), 1] - start[1]
        )
        values[row] = _value(corners[:count], start[3], promise, staleness, constants)
        values[row] *= min(math.hypot(first_m, tours[row, 0, 2] - start[2]) / SHORTEST_LEG_M, 1.0) ** 2
    return values


@compiled
def _trace(
    tour: NDArray,
    start: NDArray,
    is_open: NDArray,
    nearest_stop: NDArray,
    previous: NDArray,
    corners: NDArray,
) -> int:
    """Fills in the corners of the way that the robot would take, and returns how many there are."""
    rows, columns = is_open.shape
    cell = nearest_stop[min(max(round(tour[0, 0]), 0), rows - 1), min(max(round(tour[0, 1]), 0), columns - 1)]
    corners[0, 0], corners[0, 1], corners[0, 2] = cell // columns, cell % columns, tour[0, 2]
    count = 1
    while count < len(corners) - len(tour) - 1 and previous[cell] >= 0:
        if clear_share(is_open, corners[count - 1, 0], corners[count - 1, 1], start[0], start[1]) == 1:
            break
        for _ in range(6):
            cell = previous[cell] if previous[cell] >= 0 else cell
        corners[count, 0], corners[count, 1], corners[count, 2] = cell // columns, cell % columns, tour[0, 2]
        count += 1
    corners[count] = start[:3]
    count += 1
    corners[:count] = corners[:count][::-1].copy()
    for leg in range(1, len(tour)):
        x, y = corners[count - 1, 0], corners[count - 1, 1]
        share = clear_share(is_open, x, y, x + tour[leg, 0], y + tour[leg, 1])
        for axis in range(3):
            corners[count, axis] = corners[count - 1, axis] + share * tour[leg, axis]
        count += 1
    return count


@compiled
def _value(
    corners: NDArray, heading_rad: float, promise: NDArray, staleness: NDArray, constants: NDArray
) -> float:
    lattice_m, reach_m, layer_m, stale_s, speed_m_s, turn_s_rad, settling_s = constants
    look_s, per_width2 = 0.7 * reach_m / speed_m_s, 1 / (STALE_REACH * reach_m) ** 2
    looks, count = np.empty((3, MOST_LOOKS), np.float32), 0
    total, timed_total, t_s, due_s = 0.0, 0.0, 0.0, look_s / 2
    for k in range(1, len(corners)):
        x_m, y_m, z_m = corners[k - 1, 0] * lattice_m, corners[k - 1, 1] * lattice_m, corners[k - 1, 2]
        dx, dy, dz = corners[k, 0] * lattice_m - x_m, corners[k, 1] * lattice_m - y_m, corners[k, 2] - z_m
        leg_s = math.sqrt(dx * dx + dy * dy + dz * dz) / speed_m_s
        if leg_s > 1e-6:
            turn_rad, heading_rad = math.atan2(dy, dx) - heading_rad, math.atan2(dy, dx)
            t_s += turn_s_rad * max(abs((turn_rad + math.pi) % math.tau - math.pi) - 0.3, 0.0)
        while due_s < leg_s:
            x, y, z = x_m + dx * due_s / leg_s, y_m + dy * due_s / leg_s, z_m + dz * due_s / leg_s
            i = min(max(round(2 * x / reach_m), 0), promise.shape[0] - 1)
            j = min(max(round(2 * y / reach_m), 0), promise.shape[1] - 1)
            layer = round(z / layer_m)
            if 0 <= layer < promise.shape[2] and promise[i, j, layer] > 0 and count < MOST_LOOKS:
                own = 0.0
                for n in range(count):
                    squared = (looks[0, n] - x) ** 2 + (looks[1, n] - y) ** 2 + 2 * (looks[2, n] - z) ** 2
                    own += _bell(squared * per_width2)
                worth = promise[i, j, layer] / (1 + staleness[i, j, layer] + own * look_s / stale_s) ** 2
                total, timed_total = total + worth, timed_total + worth * (t_s + due_s)
                looks[0, count], looks[1, count], looks[2, count] = x, y, z
                count += 1
            due_s += look_s
        t_s, due_s = t_s + leg_s, due_s - leg_s
    t_s += settling_s
    return (total - LATE_DISCOUNT * timed_total / t_s) / t_s
