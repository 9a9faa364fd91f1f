"""Routes across an open site that find a trail of gas, and then meet it ever nearer to its source.

A route is a row: the x, y and z of each of its corners.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.estimation.plume_kernels import f32
from plume_locator.estimation.trails import (
    LURES,
    MISS_WEIGHT,
    SECONDS,
    SPEED_X,
    SPEED_Y,
    STRETCH_COLUMNS,
    TALL_M2,
    Trails,
    meet,
    noticed,
)
from plume_locator.search.arena import Arena
from plume_locator.search.choice import Choice
from plume_locator.search.settings import SearchSettings
from plume_locator.search.tours import TURN_RAD_S
from plume_locator.search.ways import Ways
from swarm_fcm.compiled import compiled

CORNERS, STRETCHES = 7, 48
TRAILS = 384
DRAFTS, NESTS, CUCKOO_ITERATIONS, STEP_SHARE = 64, 8, 40, 0.015
FOLLOWING_M = 30.0  # the length of a route once the trail is met
SWEEP_SHARE = 1.2  # and until then, of the way round the area
LONGEST_LEG_M, REACHED_M = 3.5, 1.0
# The work that a trail leaves to do is the root of the distance from its source to its nearest meeting.
UNMET_WORK = 6.0
BEARING_WORK = 1.2  # more, over the number of meetings: any further one shows which way the trail runs
CLEAR_PEAK = 8.0  # a fainter one would not be told from drift
CLOSED_SLOWING = 3.0  # a stretch that cannot be driven stands for a detour


class RouteValue:
    def __init__(
        self,
        trails: Trails,
        arena: Arena,
        robot_m: NDArray,
        heading: NDArray,
        settings: SearchSettings,
        remaining_s: float,
    ) -> None:
        self._trails, self._arena, self._robot_m = trails, arena, robot_m
        self._ways = Ways(arena, robot_m, settings.robot_radius_m)
        rows = arena.teammates.own(trails.sources_m, TRAILS)
        self._table = np.ascontiguousarray(trails.table[:, rows])
        self._work = _work_left(trails.chances[:, rows], trails.distances_m[:, rows])
        sweep_m = SWEEP_SHARE * 2 * np.sum(arena.high_m[:2] - arena.low_m[:2])
        length_m = sweep_m * min(FOLLOWING_M / sweep_m, 1) ** trails.met_share
        self._length_m = min(length_m, max(remaining_s * settings.speed_m_s, FOLLOWING_M / 2))
        heights_m = np.zeros(1) if arena.sensor_heights_m is None else arena.sensor_heights_m
        turn_m_rad = (heading[:2].any() and not arena.flying) * settings.speed_m_s / TURN_RAD_S
        self._start = np.append(robot_m, math.atan2(heading[1], heading[0]))
        self._constants = np.array(
            [self._length_m, settings.speed_m_s, turn_m_rad, heights_m.mean(), heights_m.var()]
        )

    def choice(self, regions_m: NDArray, last_route_m: NDArray | None, rng: np.random.Generator) -> Choice:
        arena = self._arena
        drafts_m = self._drafts_m(regions_m, rng)
        nests_m = drafts_m[np.argsort(-self.worth(drafts_m))[:NESTS]]
        if last_route_m is not None:
            nests_m[NESTS // 2 :] = self.onward(last_route_m)
        low_m, high_m = np.tile(arena.reachable([arena.low_m, arena.high_m], self._robot_m), CORNERS)
        step_m = np.minimum(STEP_SHARE * self._length_m, (high_m - low_m) / 8)
        return Choice(
            lambda routes_m: -self.worth(routes_m), low_m, high_m, nests_m, step_m, CUCKOO_ITERATIONS
        )

    def onward(self, route_m: NDArray) -> NDArray[np.float64]:
        """With the corners that the robot has reached put last."""
        away_m = np.linalg.norm(self._ways.stop_near_m(route_m.reshape(-1, 3)) - self._robot_m[:2], axis=1)
        return np.roll(route_m, -3 * np.argmax(away_m >= min(REACHED_M, away_m.max())))

    def first_waypoint(self, route_m: NDArray) -> NDArray[np.float64]:
        here_m, height_m = self._robot_m[:2], self._robot_m[2]
        end_m = self._ways.first_leg(route_m[:3], LONGEST_LEG_M)
        share = min(math.dist(here_m, end_m) / (math.dist(here_m, route_m[:2]) + 1e-9), 1)
        return np.append(end_m, height_m + share * (route_m[2] - height_m))

    def worth(self, routes_m: NDArray) -> NDArray[np.float64]:
        """The work that each is expected to save, and the sooner the better."""
        floor = self._ways.floor
        lattice = self._ways.open, np.append(floor.low_m, floor.cell_m)
        corners_m = np.ascontiguousarray(routes_m).reshape(len(routes_m), -1, 3)
        return _worths(corners_m, self._start, self._table, self._work, *lattice, self._constants)

    def _drafts_m(self, regions_m: NDArray, rng: np.random.Generator) -> NDArray[np.float64]:
        """Rings round the area or round a meeting, and zigzags towards the regions. Places are x + iy."""
        trails, arena, robot = self._trails, self._arena, self._robot_m[:2] @ [1, 1j]
        each, order = (DRAFTS // 2, 1), np.arange(1, CORNERS + 1)
        hands, goals = rng.choice([-1, 1], each), rng.choice(regions_m[:, :2] @ [1, 1j], each)
        hubs = np.full(each, (arena.low_m + arena.high_m)[:2] @ [0.5, 0.5j])
        if len(trails.meetings):
            met = rng.choice(trails.meetings[:LURES, :2] @ [1, 1j], each)
            upwind = met + rng.random(each) ** 2 * (goals - met)
            hubs = np.where(rng.random(each) < trails.met_share, upwind, hubs)
        turns_rad = hands * (rng.uniform(-1.5, 0.5, each) + order * math.tau / (CORNERS - 1))
        radii_m = self._length_m / math.tau * rng.uniform(0.4, 1.0, each)
        rings = hubs + radii_m * np.exp(1j * (np.angle(robot - hubs) + turns_rad))
        sways_m = hands * (-1) ** order * rng.uniform(0, 0.12, each) * self._length_m
        straight = robot + (goals - robot) * order / rng.uniform(2, CORNERS, each)
        places = np.vstack([rings, straight + 1j * sways_m * np.exp(1j * np.angle(goals - robot))])
        corners_m = np.dstack([places.real, places.imag, rng.choice(trails.sources_m[:, 2], places.shape)])
        return arena.reachable(corners_m, self._robot_m).reshape(DRAFTS, -1)


def _work_left(chances: NDArray, distances_m: NDArray) -> NDArray[np.float32]:
    """For each trail, from [meeting, trail]."""
    work = np.full(chances.shape[1], UNMET_WORK)
    for chance, distance_m in zip(chances, distances_m, strict=True):
        work -= chance * (work - np.sqrt(distance_m)).clip(min=0)
    return (work + BEARING_WORK * chances.max(axis=0, initial=0) / chances.sum(axis=0).clip(min=1)).astype(
        f32
    )


@compiled
def _worths(
    routes_m: NDArray,
    start: NDArray,
    table: NDArray,
    work: NDArray,
    is_open: NDArray,
    lattice: NDArray,
    constants: NDArray,
) -> NDArray:
    """`lattice` is the x and y of the first point of `is_open`, and its spacing."""
    length_m, speed_m_s, turn_m_rad, above_m, tall_m2 = constants
    worths, stretch = np.zeros(len(routes_m)), np.empty(STRETCH_COLUMNS, f32)
    rows = np.empty((4, len(work)), f32)
    left, crossings, peaks, distances_m = rows[0], rows[1], rows[2], rows[3]
    stretch[TALL_M2] = tall_m2
    for row in range(len(routes_m)):
        left[:] = work
        x_m, y_m, z_m, heading_rad = start
        gone_m = 0.0
        for corner_m in routes_m[row]:
            dx, dy, dz = corner_m[0] - x_m, corner_m[1] - y_m, corner_m[2] - z_m
            leg_m = math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-9
            turn_rad, heading_rad = math.atan2(dy, dx) - heading_rad, math.atan2(dy, dx)
            gone_m += turn_m_rad * abs((turn_rad + math.pi) % math.tau - math.pi)
            parts = math.ceil(leg_m * STRETCHES / length_m)
            stretch[SPEED_X], stretch[SPEED_Y] = speed_m_s * dx / leg_m, speed_m_s * dy / leg_m
            stretch[SECONDS] = leg_m / parts / speed_m_s
            for part in range(parts):
                share = (part + 0.5) / parts
                stretch[0], stretch[1] = x_m + share * dx, y_m + share * dy
                stretch[2] = z_m + share * dz + above_m
                i = min(max(round((stretch[0] - lattice[0]) / lattice[2]), 0), is_open.shape[0] - 1)
                j = min(max(round((stretch[1] - lattice[1]) / lattice[2]), 0), is_open.shape[1] - 1)
                gone_m += leg_m / parts * (1 if is_open[i, j] else CLOSED_SLOWING)
                if is_open[i, j] and gone_m < length_m:
                    meet(table, stretch, crossings, peaks, distances_m)
                    soonness = 1 - (gone_m - leg_m / parts / 2) / length_m
                    worths[row] += soonness * _save(left, crossings, peaks, distances_m)
            x_m, y_m, z_m = corner_m
    return worths / len(work)


@compiled
def _save(work: NDArray, crossings: NDArray, peaks: NDArray, distances_m: NDArray) -> f32:
    """Takes from each trail's work what one stretch is expected to save, and returns the sum."""
    total = f32(0)
    for i in range(len(work)):
        expected = f32(MISS_WEIGHT) * crossings[i] * noticed(peaks[i], f32(CLEAR_PEAK))
        saved = expected / (f32(1) + f32(0.7) * expected) * max(work[i] - math.sqrt(distances_m[i]), f32(0))
        work[i] -= saved
        total += saved
    return total
