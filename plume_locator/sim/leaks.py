"""Where a leak and the robot's start may lie in a scene."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from plume_common.errors import InputError
from plume_locator.core.conventions import Point
from plume_locator.core.site import Site
from plume_locator.sim.scene import Scene

MIN_START_DISTANCE_M = 3.5
ROBOT_CLEARANCE_M, START_CLEARANCE_M = 0.27, 0.4
WITHIN_REACH_M = 0.6  # of a place where the robot's centre can be
MOUNTED_SHARE, MOUNTED_GAP_M = 0.5, 0.15
_TRIES = 4000


class Places:
    """Half of all leaks sit on a wall or on furniture. The robot can get near each."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._floor = floor = Site(scene.bounds, scene.plan).floor
        pieces, _ = ndimage.label((floor.clearance_m >= ROBOT_CLEARANCE_M) & ~floor.unknown, np.ones((3, 3)))
        reached = pieces == 1 + np.argmax(np.bincount(pieces.ravel(), minlength=2)[1:])
        self._near = np.flatnonzero(floor.cell_m * ndimage.distance_transform_edt(~reached) <= WITHIN_REACH_M)
        self._starts_m = floor.place_m(np.flatnonzero(reached & (floor.clearance_m >= START_CLEARANCE_M)))
        if not len(self._starts_m):
            raise InputError(
                "the scene has no floor that a robot fits on; check that its lengths are in metres"
            )

    def leaks_m(self, height_m: float, rng: np.random.Generator) -> NDArray[np.float64]:
        """Many, all mounted or all in the open."""
        scene, floor = self._scene, self._floor
        places_m = (
            floor.place_m(rng.choice(self._near, _TRIES)) + rng.uniform(-0.5, 0.5, (_TRIES, 2)) * floor.cell_m
        )
        height_m = min(scene.bounds[0][2] + height_m, scene.bounds[1][2] - scene.cell_m / 2)
        points_m = np.column_stack([places_m, np.full(_TRIES, height_m)])
        sides_m = MOUNTED_GAP_M * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1)])
        mounted = ~scene.is_free(points_m[:, None] + sides_m).all(axis=1)
        in_the_open = ~mounted & self.is_in_the_open(places_m)
        merit = scene.is_free(points_m) * (1 + (mounted if rng.random() < MOUNTED_SHARE else in_the_open))
        return points_m[merit == merit.max()]

    def is_in_the_open(self, places_m: NDArray) -> NDArray[np.bool_]:
        return self._floor.clearance_m.ravel()[self._floor.nearest(places_m)] > 2 * MOUNTED_GAP_M

    def start_m(self, source_m: Point, rng: np.random.Generator) -> NDArray[np.float64]:
        distances_m = np.linalg.norm(self._starts_m - source_m[:2], axis=1)
        return rng.choice(self._starts_m[distances_m >= min(MIN_START_DISTANCE_M, distances_m.max())])


places_in = lru_cache(maxsize=1)(Places)  # searches come in runs that share a scene
