"""A small depth camera on the simulated robot's mast."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.motion.steering import Pose
from plume_locator.placing.geometry import Transform
from plume_locator.sim.furniture import Room
from plume_locator.sim.objects import Thing, ring_m
from plume_locator.sim.scenario import ROOM_HEIGHT_M, Scenario
from swarm_fcm.compiled import compiled

WIDTH, HEIGHT, FOCAL_PIXELS = 160, 120, 110.0  # 72 by 57 degrees
CENTRE_PIXELS = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
PERIOD_S = 2.0
RANGE_M = (0.3, 4.5)
_NOISE_PER_M = 0.0015  # times the square of the depth, as a Kinect's
_HALF_PITCH_RAD = math.radians(20) / 2
_CYLINDER_HEIGHT_M = 0.7  # of bins and table legs

#: The optical frame on the base: 1 m up, and looking ahead and down.
MOUNT = Transform(
    (0.0, 0.0, 1.0), (0.0, math.sin(_HALF_PITCH_RAD), 0.0, math.cos(_HALF_PITCH_RAD))
) @ Transform(rotation=(-0.5, 0.5, -0.5, 0.5))
#: [row, column]: the point that each pixel sees at a depth of 1.
RAYS = np.insert((np.indices((WIDTH, HEIGHT)).T - CENTRE_PIXELS) / FOCAL_PIXELS, 2, 1.0, axis=2)


class DepthCamera:
    """Walls and cabinets reach the ceiling."""

    def __init__(self, room: Room, scenario: Scenario) -> None:
        self._rng = scenario.random("camera")
        round_ones = [
            Thing(np.add(ring_m(r_m, 12), (x_m, y_m)), _CYLINDER_HEIGHT_M)
            for x_m, y_m, r_m in room.cylinders_m
        ]
        things = [*room.objects, *round_ones]
        walls_m = room.edges_m[: len(room.edges_m) - sum(len(thing.outline_m) for thing in room.objects)]
        edges_m = [walls_m, *(Room([thing.outline_m], []).edges_m for thing in things)]
        self._edges_m, self._ends = np.vstack(edges_m), np.cumsum([len(each) for each in edges_m])
        self._heights_m = np.array([ROOM_HEIGHT_M, *(thing.height_m for thing in things)])

    def depth_m(self, pose: Pose) -> NDArray[np.float32]:
        """[row, column], along the optical axis. NaN out of range."""
        camera = Transform.planar(*pose) @ MOUNT
        rays = RAYS.reshape(-1, 3) @ np.array([camera.rotate(axis) for axis in np.eye(3).tolist()])
        depth_m = _cast(np.array(camera.position), rays, self._edges_m, self._ends, self._heights_m)
        depth_m[(depth_m < RANGE_M[0]) | (depth_m > RANGE_M[1])] = np.nan
        depth_m += _NOISE_PER_M * depth_m**2 * self._rng.standard_normal(len(depth_m))
        return depth_m.reshape(HEIGHT, WIDTH).astype(np.float32)


@compiled
def _cast(origin: NDArray, rays: NDArray, edges: NDArray, ends: NDArray, heights: NDArray) -> NDArray:
    """`ends` split the edges into the walls, and then the outline of each thing that has a top."""
    depths = np.empty(len(rays))
    for n in range(len(rays)):
        x, y, z = rays[n, 0], rays[n, 1], rays[n, 2]
        depth, first = -origin[2] / z if z < 0 else 1e9, 0
        for thing in range(len(ends)):
            to_top = (heights[thing] - origin[2]) / z if z < 0 else -1.0
            meets_top = thing > 0 and to_top > 0
            for i in range(first, ends[thing]):
                east, north = edges[i, 0] - origin[0], edges[i, 1] - origin[1]
                meets_top &= edges[i, 2] * (to_top * y - north) >= edges[i, 3] * (to_top * x - east)
                crossing = x * edges[i, 3] - y * edges[i, 2]
                if abs(crossing) > 1e-12 and 0 <= (east * y - north * x) / crossing <= 1:
                    to_side = (east * edges[i, 3] - north * edges[i, 2]) / crossing
                    if 0 < to_side < depth and origin[2] + to_side * z <= heights[thing]:
                        depth = to_side
            depth, first = min(depth, to_top) if meets_top else depth, ends[thing]
        depths[n] = depth
    return depths
