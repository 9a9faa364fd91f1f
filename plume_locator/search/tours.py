"""How much a tour of several legs is worth, per second that it takes.

`looks` says what each place on it is worth. A tour is a row:
a place anywhere on the site, reached by the shortest way, and then the offsets of further straight legs.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.posterior import Posterior
from plume_locator.search.arena import Arena
from plume_locator.search.choice import Choice
from plume_locator.search.lines import clear_share
from plume_locator.search.looks import Hypotheses, expose, hypotheses, staleness_after
from plume_locator.search.settings import SearchSettings
from plume_locator.search.ways import SHORTEST_LEG_M, Ways
from swarm_fcm.compiled import compiled

LEGS = 3
NESTS, CUCKOO_ITERATIONS = 24, 10
# The further legs are this long, in shares of the typical distance between the hypotheses and the estimate.
LEG_SHARE, LEG_RANGE_M = 1.6, (2.25, 9.5)
LONGEST_LEG_M = 3.0  # to one waypoint, or the robot would drive on through gas that it meets
SETTLING_S_M = 1.35  # for each metre of a leg, added to each tour so that the shortest is not always best
TURN_RAD_S = 1.2
LATE_DISCOUNT = 0.5  # of the end of a tour, which a later plan may well replace
BEYOND_M = 0.2  # a stop that is aimed past a wall ends up beside it
WEIGHED = 384  # hypotheses
STRIDE_M, LONGEST_LOOK_S = 0.25, 3.0
OUT_OF_REACH_M, OUT_OF_REACH_WEIGHT = 0.25, 1.3  # a leak that the robot cannot pass over takes more passes


class TourValue:
    def __init__(
        self, posterior: Posterior, arena: Arena, robot_m: NDArray, heading: NDArray, settings: SearchSettings
    ) -> None:
        self._arena, self._robot_m = arena, robot_m
        self.ways = ways = Ways(arena, robot_m, settings.robot_radius_m)
        typical_m = np.median(np.linalg.norm(posterior.sources_m - posterior.position_m, axis=1))
        shrink = min(arena.site.scale, 1)
        self._leg_m = float(np.clip(LEG_SHARE * typical_m, shrink * LEG_RANGE_M[0], LEG_RANGE_M[1]))
        self._low_m, self._cell_m = np.append(ways.floor.low_m, 0), ways.floor.cell_m
        self._start = np.append(self._on_lattice(robot_m), math.atan2(heading[1], heading[0]))
        self._sources_m = sources_m = posterior.sources_m[:WEIGHED]
        stops = ways.end_near(sources_m)
        self._known = hypotheses(sources_m, stops, ways.floor, shrink, arena.flying)
        short_m = np.linalg.norm(stops * self._cell_m - self._known.places_m[:2].T, axis=1)
        weights = 1 + OUT_OF_REACH_WEIGHT * (short_m / OUT_OF_REACH_M).clip(max=1)
        self._weights = (weights * arena.teammates.share(sources_m)).astype(np.float32)
        places_m, durations_s = _measured(posterior, arena)
        self._staleness = staleness_after(self._known, places_m - self._low_m, durations_s)
        turn_s_rad = heading[:2].any() * (0.3 if arena.flying else 1) / TURN_RAD_S
        self._pace = np.array(
            [self._cell_m, shrink * STRIDE_M, settings.speed_m_s, turn_s_rad, SETTLING_S_M * self._leg_m]
        )

    def worth_testing_m(self, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """Hypotheses: half as likely as they are, and half by what is left to learn of them."""
        left = self._weights * (self._known.looks[:, 2] @ (1 + self._staleness) ** -2).astype(float)
        return rng.choice(self._sources_m, count, p=(1 / len(left) + left / left.sum()) / 2)

    def choice(self, regions_m: NDArray, last_tour_m: NDArray | None, rng: np.random.Generator) -> Choice:
        arena, robot_m = self._arena, self._robot_m
        leg_m = np.array([self._leg_m] * 2 + [0.5 * arena.flying])
        low_m, high_m = np.tile(-leg_m, LEGS), np.tile(leg_m, LEGS)
        low_m[:3], high_m[:3] = arena.reachable([arena.low_m, arena.high_m], robot_m)
        low_m[:2], high_m[:2] = low_m[:2] - BEYOND_M, high_m[:2] + BEYOND_M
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
        ways, tours = self.ways, self._on_lattice(tours_m.reshape(len(tours_m), -1, 3).cumsum(axis=1))
        floor = ways.open, ways.gaps_m, ways.ends, ways.nearest_stop, ways.previous
        return _values(tours, self._start, floor, self._known, self._weights, self._staleness, self._pace)

    def _on_lattice(self, places_m: NDArray) -> NDArray[np.float64]:
        """x and y count in its points, and z stays in metres."""
        return (places_m - self._low_m) / (self._cell_m, self._cell_m, 1)


def _measured(posterior: Posterior, arena: Arena) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Where the team has measured or is about to, and for how long. A robot's sensors count as one."""
    robots = [signal.health.robot for signal in posterior.signals]
    parts = [
        (s.position_m, s.duration_s.clip(max=LONGEST_LOOK_S) / robots.count(s.health.robot))
        for s in posterior.signals
    ]
    places_m, durations_s = zip(*parts, arena.teammates.claimed(), strict=True)
    return np.vstack(places_m), np.concatenate(durations_s)


@compiled
def _values(
    tours: NDArray,
    start: NDArray,
    floor: tuple,
    known: Hypotheses,
    weights: NDArray,
    staleness: NDArray,
    pace: NDArray,
) -> NDArray:
    values, corners = np.empty(len(tours)), np.empty((floor[0].shape[0] + floor[0].shape[1] + 16, 3))
    for row in range(len(tours)):
        count = _trace(tours[row], start, floor, corners)
        first = corners[count - len(tours[row])]
        first_m = math.hypot(
            pace[0] * math.hypot(first[0] - start[0], first[1] - start[1]), first[2] - start[2]
        )
        values[row] = _value(corners[:count], start[3], known, weights, staleness.copy(), pace)
        values[row] *= min(first_m / SHORTEST_LEG_M, 1.0) ** 2
    return values


@compiled
def _trace(tour: NDArray, start: NDArray, floor: tuple, corners: NDArray) -> int:
    """Fills in the corners of the way that the robot would take, and returns how many there are."""
    is_open, gaps_m, ends, nearest_stop, previous = floor
    rows, columns = is_open.shape
    count = 0
    for stop in range(len(tour)):
        i, j = min(max(round(tour[stop, 0]), 0), rows - 1), min(max(round(tour[stop, 1]), 0), columns - 1)
        x, y, z = ends[i, j, 0], ends[i, j, 1], tour[stop, 2]
        if stop:
            from_x, from_y, from_z = corners[count - 1, 0], corners[count - 1, 1], corners[count - 1, 2]
            share = clear_share(is_open, gaps_m, from_x, from_y, x, y)
            x, y, z = (
                from_x + share * (x - from_x),
                from_y + share * (y - from_y),
                from_z + share * (z - from_z),
            )
        corners[count, 0], corners[count, 1], corners[count, 2] = x, y, z
        count += 1
        if stop:
            continue
        cell = nearest_stop[i, j]
        while count < len(corners) - len(tour) - 1 and previous[cell] >= 0:
            if clear_share(is_open, gaps_m, x, y, start[0], start[1]) == 1:
                break
            for _ in range(6):
                cell = previous[cell] if previous[cell] >= 0 else cell
            x, y = cell // columns, cell % columns
            corners[count, 0], corners[count, 1], corners[count, 2] = x, y, z
            count += 1
        corners[count] = start[:3]
        count += 1
        corners[:count] = corners[:count][::-1].copy()
    return count


@compiled
def _value(
    corners: NDArray,
    heading_rad: float,
    known: Hypotheses,
    weights: NDArray,
    staleness: NDArray,
    pace: NDArray,
) -> float:
    lattice_m, stride_m, speed_m_s, turn_s_rad, settling_s = pace
    look_s = stride_m / speed_m_s
    total, timed_total, t_s, due_s = 0.0, 0.0, 0.0, look_s / 2
    for k in range(1, len(corners)):
        x_m, y_m, z_m = corners[k - 1, 0] * lattice_m, corners[k - 1, 1] * lattice_m, corners[k - 1, 2]
        dx, dy, dz = corners[k, 0] * lattice_m - x_m, corners[k, 1] * lattice_m - y_m, corners[k, 2] - z_m
        leg_s = math.sqrt(dx * dx + dy * dy + dz * dz) / speed_m_s
        if leg_s > 1e-6:
            turn_rad, heading_rad = math.atan2(dy, dx) - heading_rad, math.atan2(dy, dx)
            t_s += turn_s_rad * max(abs((turn_rad + math.pi) % math.tau - math.pi) - 0.3, 0.0)
        while due_s < leg_s:
            share = due_s / leg_s
            worth = expose(
                known, weights, staleness, x_m + dx * share, y_m + dy * share, z_m + dz * share, look_s
            )
            total, timed_total = total + worth, timed_total + worth * (t_s + due_s)
            due_s += look_s
        t_s, due_s = t_s + leg_s, due_s - leg_s
    t_s += settling_s
    return (total - LATE_DISCOUNT * timed_total / t_s) / t_s
