"""Solid things in the simulated room: walls, furniture and the source, with a lidar and bumpers to find them.

They stop the robot but do not disturb the plume.
"""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.motion.hazards import ARCS_RAD, Side
from plume_locator.motion.steering import Pose, wrap_angle
from plume_locator.sim.robot import GroundRobot
from plume_locator.sim.scenario import Scenario

BODY_RADIUS_M = 0.178
SOURCE_RADIUS_M = 0.12  # a humidifier on a stand
#: The walls stand back from the bounds, so that nothing but the follower keeps the robot inside.
WALL_GAP_M = 0.5
BEAM_ANGLES_RAD = np.linspace(-math.pi, math.pi, 360, endpoint=False)
SCAN_LIMITS_M = (0.15, 8.0)
_SCAN_NOISE_M = 0.01
_FURNITURE_GAP_M = 0.6  # left free round the start and the source
_BUMPER_TRAVEL_M = 0.005
_UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


class Room:
    """Straight edges, as (n, 2 ends, 2), and upright cylinders, as (n, 3): x, y and radius."""

    def __init__(self, outlines_m: list[NDArray], cylinders_m: list[tuple[float, float, float]]) -> None:
        edges_m = [np.stack([outline_m, np.roll(outline_m, -1, axis=0)], axis=1) for outline_m in outlines_m]
        self._starts_m, ends_m = np.concatenate(edges_m).transpose(1, 0, 2)
        self._spans_m = ends_m - self._starts_m
        self._centres_m, self._radii_m = np.hsplit(np.reshape(cylinders_m, (-1, 3)), [2])

    def nearest(self, place_m: tuple[float, float]) -> NDArray[np.float64]:
        """The vector from a place to the nearest surface."""
        offsets_m = self._starts_m - place_m
        along = np.clip(-(offsets_m * self._spans_m).sum(axis=1) / (self._spans_m**2).sum(axis=1), 0, 1)
        to_centres_m = self._centres_m - place_m
        to_cylinders_m = to_centres_m * (1 - self._radii_m / np.hypot(*to_centres_m.T)[:, None])
        vectors_m = np.vstack([offsets_m + along[:, None] * self._spans_m, to_cylinders_m])
        return vectors_m[np.hypot(*vectors_m.T).argmin()]

    def ranges_m(self, pose: Pose) -> NDArray[np.float64]:
        """How far each beam goes."""
        cos, sin = np.cos(pose[2] + BEAM_ANGLES_RAD), np.sin(pose[2] + BEAM_ANGLES_RAD)
        (east, north), (span_east, span_north) = (
            (self._starts_m - pose[:2]).T[..., None],
            self._spans_m.T[..., None],
        )
        centre_east, centre_north = (self._centres_m - pose[:2]).T[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = cos * span_north - sin * span_east
            to_edges_m = (east * span_north - north * span_east) / crossing
            to_edges_m[np.abs((east * sin - north * cos) / crossing - 0.5) > 0.5] = np.inf
            aside_m = centre_north * cos - centre_east * sin
            to_cylinders_m = centre_east * cos + centre_north * sin - np.sqrt(self._radii_m**2 - aside_m**2)
        distances_m = np.vstack([to_edges_m, to_cylinders_m])
        return np.where(distances_m > 0, distances_m, np.inf).min(axis=0)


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
    outlines_m = [box((low_m + high_m) / 2, high_m - low_m + 2 * WALL_GAP_M)]
    cylinders_m = [(*scenario.source_m[:2], SOURCE_RADIUS_M)] * scenario.settings.solid_source
    for _ in range(100 * pieces):  # a small room may not hold them all
        x, y = low_m + rng.random(2) * (high_m - low_m)
        size_m, kind = (rng.uniform(0.6, 2.0), rng.uniform(0.4, 0.9)), rng.choice(["cabinet", "table", "bin"])
        reach_m = size_m[1] / 2 if kind == "bin" else math.hypot(*size_m) / 2
        nearest_m = min(math.dist((x, y), place_m[:2]) for place_m in (scenario.start_m, scenario.source_m))
        if pieces == 0 or nearest_m < reach_m + _FURNITURE_GAP_M:
            continue
        pieces -= 1
        corners_m = box((x, y), size_m, rng.uniform(0, math.pi))
        if kind == "cabinet":
            outlines_m.append(corners_m)
        else:
            cylinders_m += [(x, y, reach_m)] if kind == "bin" else [(a, b, 0.025) for a, b in corners_m]
    return Room(outlines_m, cylinders_m)


class SolidRobot(GroundRobot):
    """A ground robot that cannot pass through things, with a lidar at its centre and three bumpers."""

    def __init__(self, scenario: Scenario, room: Room) -> None:
        super().__init__(scenario)
        self._room = room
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
        if self._free_travel_m > _BUMPER_TRAVEL_M:
            return
        east_m, north_m = self._room.nearest(self.pose[:2])
        self._free_travel_m = gap_m = math.hypot(east_m, north_m) - BODY_RADIUS_M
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
        ranges_m = self._room.ranges_m(self.pose) + self._rng.normal(0, _SCAN_NOISE_M, len(BEAM_ANGLES_RAD))
        return np.where(ranges_m < SCAN_LIMITS_M[1], ranges_m, np.inf)


def _bumper_at(bearing_rad: float) -> Side | None:
    if abs(bearing_rad) > math.pi / 2:
        return None  # the back has none
    if abs(bearing_rad) <= ARCS_RAD["centre"][1]:
        return "centre"
    return "left" if bearing_rad > 0 else "right"
