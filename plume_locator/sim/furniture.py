"""Solid things in the simulated room: walls, furniture and the source, with a lidar and bumpers to find them.

Only a scene's own walls and furniture disturb the plume.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.floor_plan import FINE_M, FREE, FloorPlan
from plume_locator.motion.hazards import ARCS_RAD, Side
from plume_locator.motion.steering import Pose, wrap_angle
from plume_locator.sim.objects import Thing, draw_objects
from plume_locator.sim.robot import GroundRobot
from plume_locator.sim.scenario import Scenario
from swarm_fcm.compiled import compiled

BODY_RADIUS_M = 0.178
#: Between centres. A robot stops at its last step before a body, so up to 3 cm short of it.
TOUCHING_M = 2 * BODY_RADIUS_M + 0.03
SOURCE_RADIUS_M = 0.12  # a humidifier on a stand
#: The walls stand back from the bounds, so that nothing but the follower keeps the robot inside.
WALL_GAP_M = 0.5
BEAM_ANGLES_RAD = np.linspace(-math.pi, math.pi, 360, endpoint=False)
SCAN_LIMITS_M = (0.15, 8.0)
_SCAN_NOISE_M = 0.01
_FURNITURE_GAP_M = 0.6  # left free round the start and the source
_STAND_GAP_M = 0.25
_BUMPER_TRAVEL_M = 0.005
_UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


class Room:
    """Closed outlines of straight edges, and upright cylinders: x, y and radius. Objects' edges come last."""

    def __init__(
        self,
        outlines_m: Sequence[NDArray],
        cylinders_m: Sequence[tuple[float, float, float]],
        objects: Sequence[Thing] = (),
    ) -> None:
        self.objects, outlines_m = objects, [*outlines_m, *(thing.outline_m for thing in objects)]
        edges_m = [
            np.hstack([outline_m, np.roll(outline_m, -1, axis=0) - outline_m]) for outline_m in outlines_m
        ]
        # An outline of two points is one edge. Each is x, y, and its span in x and y.
        self.edges_m = np.vstack([edges[: 1 if len(edges) == 2 else None] for edges in edges_m]).astype(float)
        self.cylinders_m = np.array(cylinders_m, dtype=float).reshape(-1, 3)

    def nearest(self, place_m: tuple[float, float]) -> tuple[float, float]:
        """The vector from a place to the nearest surface."""
        return _nearest(float(place_m[0]), float(place_m[1]), self.edges_m, self.cylinders_m)

    def ranges_m(
        self, pose: Pose, bodies_m: Sequence[tuple[float, float, float]] = ()
    ) -> NDArray[np.float64]:
        """How far each beam goes. `bodies_m` are further cylinders."""
        cylinders_m = np.vstack([self.cylinders_m, bodies_m]) if bodies_m else self.cylinders_m
        return _ranges(float(pose[0]), float(pose[1]), pose[2] + BEAM_ANGLES_RAD, self.edges_m, cylinders_m)


@compiled
def _nearest(x: float, y: float, edges: NDArray, cylinders: NDArray) -> tuple[float, float]:
    best = 1e9, 0.0
    for i in range(len(edges) + len(cylinders)):
        if i < len(edges):
            east, north, span_east, span_north = edges[i, 0] - x, edges[i, 1] - y, edges[i, 2], edges[i, 3]
            along = min(max(-(east * span_east + north * span_north) / (span_east**2 + span_north**2), 0), 1)
            east, north = east + along * span_east, north + along * span_north
        else:
            east, north = cylinders[i - len(edges), 0] - x, cylinders[i - len(edges), 1] - y
            share = 1 - cylinders[i - len(edges), 2] / math.hypot(east, north)
            east, north = east * share, north * share
        if east**2 + north**2 < best[0] ** 2 + best[1] ** 2:
            best = east, north
    return best


@compiled
def _ranges(x: float, y: float, bearings_rad: NDArray, edges: NDArray, cylinders: NDArray) -> NDArray:
    cos, sin, ranges = np.cos(bearings_rad), np.sin(bearings_rad), np.full(len(bearings_rad), np.inf)
    for i in range(len(edges)):
        east, north, span_east, span_north = edges[i, 0] - x, edges[i, 1] - y, edges[i, 2], edges[i, 3]
        for beam in range(len(ranges)):
            per_crossing = 1 / (cos[beam] * span_north - sin[beam] * span_east)
            distance = (east * span_north - north * span_east) * per_crossing
            on_edge = abs((east * sin[beam] - north * cos[beam]) * per_crossing - 0.5) <= 0.5
            ranges[beam] = distance if on_edge & (distance > 0) & (distance < ranges[beam]) else ranges[beam]
    for i in range(len(cylinders)):
        east, north = cylinders[i, 0] - x, cylinders[i, 1] - y
        for beam in range(len(ranges)):
            inside = cylinders[i, 2] ** 2 - (north * cos[beam] - east * sin[beam]) ** 2
            distance = east * cos[beam] + north * sin[beam] - math.sqrt(max(inside, 0))
            ranges[beam] = (
                distance if (inside > 0) & (distance > 0) & (distance < ranges[beam]) else ranges[beam]
            )
    return ranges


def plan_edges(plan: FloorPlan) -> list[NDArray[np.float64]]:
    """The two ends of each straight stretch where free floor meets anything else."""
    plan = plan.resampled(max(plan.resolution_m, FINE_M))
    edges = []
    for order, free in ((1, plan.cells.T == FREE), (-1, plan.cells == FREE)):
        faces = np.diff(np.pad(free, 1), axis=0)
        edges.append(np.argwhere(np.diff(faces, axis=1))[:, ::order].reshape(-1, 2, 2))
    return list(plan.origin_m + plan.resolution_m * np.concatenate(edges))


def box(
    centre_m: tuple[float, float], size_m: tuple[float, float], yaw_rad: float = 0.0
) -> NDArray[np.float64]:
    """The four corners."""
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return (_UNIT_SQUARE * size_m) @ np.array([[cos, sin], [-sin, cos]]) + centre_m


def furnish(scenario: Scenario, pieces: int) -> Room:
    """Cabinets, tables on thin legs and round bins, at random places. They may touch and form dead ends."""
    rng = scenario.random("furniture")
    low_m, high_m = np.array(scenario.bounds)[:, :2]
    scene = scenario.scene
    outlines_m = (
        plan_edges(scene.plan) if scene else [box((low_m + high_m) / 2, high_m - low_m + 2 * WALL_GAP_M)]
    )
    walls = Room(outlines_m, [])
    objects = draw_objects(scenario, lambda place_m: math.hypot(*walls.nearest(tuple(place_m))))
    # A leak on a wall, on furniture or on an object has no stand of its own.
    cylinders_m = [
        (x, y, SOURCE_RADIUS_M)
        for x, y, _ in scenario.leaks_m * scenario.settings.solid_source
        if math.hypot(*Room(outlines_m, [], objects).nearest((x, y))) > _STAND_GAP_M
        and (scene is None or scene.is_free(np.array([x, y, 0.15])))
    ]
    for _ in range(100 * pieces):  # a small room may not hold them all
        x, y = low_m + rng.random(2) * (high_m - low_m)
        size_m, kind = (rng.uniform(0.6, 2.0), rng.uniform(0.4, 0.9)), rng.choice(["cabinet", "table", "bin"])
        reach_m = size_m[1] / 2 if kind == "bin" else math.hypot(*size_m) / 2
        nearest_m = min(math.dist((x, y), place_m[:2]) for place_m in (scenario.start_m, *scenario.leaks_m))
        nearest_m = min([nearest_m, *(float(thing.gap_m(np.array([x, y]))) for thing in objects)])
        if pieces == 0:
            break
        if scene:  # which has its large furniture; these must leave a way past
            kind, reach_m = "bin", size_m[1] / 4
            nearest_m = min(nearest_m, math.hypot(*Room(outlines_m, cylinders_m).nearest((x, y))) - 0.1)
        if nearest_m < reach_m + _FURNITURE_GAP_M:
            continue
        pieces -= 1
        corners_m = box((x, y), size_m, rng.uniform(0, math.pi))
        if kind == "cabinet":
            outlines_m.append(corners_m)
        else:
            cylinders_m += [(x, y, reach_m)] if kind == "bin" else [(a, b, 0.025) for a, b in corners_m]
    return Room(outlines_m, cylinders_m, objects)


class SolidRobot(GroundRobot):
    """A ground robot that cannot pass through things, with a lidar at its centre and three bumpers."""

    def __init__(self, scenario: Scenario, room: Room) -> None:
        super().__init__(scenario)
        self.room = room
        self.teammates: list[SolidRobot] = []
        self._rng = scenario.random("lidar")
        self._free_travel_m = 0.0
        self.bumper: Side | None = None
        #: Where the robot was and how fast it went, each time it ran into something.
        self.contacts: list[tuple[Pose, float]] = []
        self._touching = False

    def drive(self, linear_m_s: float, angular_rad_s: float, dt_s: float) -> None:
        pose, odometry = self.pose, self.odometry
        super().drive(linear_m_s, angular_rad_s, dt_s)
        self._free_travel_m -= abs(self.linear_m_s) * dt_s
        touchable = [self._to_surface_m(other) for other in self.teammates]
        touchable = [way_m for way_m in touchable if math.hypot(*way_m) < BODY_RADIUS_M + _BUMPER_TRAVEL_M]
        if self._free_travel_m > _BUMPER_TRAVEL_M and not (touchable or self._touching):
            return
        to_room_m = self.room.nearest(self.pose[:2])
        self._free_travel_m = math.hypot(*to_room_m) - BODY_RADIUS_M
        east_m, north_m = min([to_room_m, *touchable], key=lambda way_m: math.hypot(*way_m))
        gap_m = math.hypot(east_m, north_m) - BODY_RADIUS_M
        if gap_m < 0:
            if not self._touching:
                self.contacts.append((pose, abs(self.linear_m_s)))
            self.pose, self.odometry = (*pose[:2], self.pose[2]), (*odometry[:2], self.odometry[2])
            self.linear_m_s = 0.0
        self._touching = gap_m < (_BUMPER_TRAVEL_M if self._touching else 0)
        bearing_rad = wrap_angle(math.atan2(north_m, east_m) - self.pose[2])
        self.bumper = _bumper_at(bearing_rad) if self._touching else None

    def scan(self) -> NDArray[np.float64]:
        """Ranges along `BEAM_ANGLES_RAD`, infinite where nothing is in reach."""
        bodies_m = [(*other.pose[:2], BODY_RADIUS_M) for other in self.teammates]
        ranges_m = self.room.ranges_m(self.pose, bodies_m) + self._rng.normal(
            0, _SCAN_NOISE_M, len(BEAM_ANGLES_RAD)
        )
        return np.where(ranges_m < SCAN_LIMITS_M[1], ranges_m, np.inf)

    def _to_surface_m(self, other: "SolidRobot") -> tuple[float, float]:
        east_m, north_m = other.pose[0] - self.pose[0], other.pose[1] - self.pose[1]
        share = 1 - BODY_RADIUS_M / math.hypot(east_m, north_m)
        return east_m * share, north_m * share


def _bumper_at(bearing_rad: float) -> Side | None:
    if abs(bearing_rad) > math.pi / 2:
        return None  # the back has none
    if abs(bearing_rad) <= ARCS_RAD["centre"][1]:
        return "centre"
    return "left" if bearing_rad > 0 else "right"
