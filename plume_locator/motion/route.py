"""Finds a way round obstacles: the straight line if it is clear, else the cheapest path over a grid."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.area import Area
from plume_locator.core.walking import ESCAPE_M, NARROWEST_GAP_M, is_escape, path_to, walk
from plume_locator.motion.obstacles import Obstacles, Points

SAFE_GAP_M = 0.1
CLOSEST_GOAL_GAP_M = 0.025  # a waypoint may be this near a wall, to smell a leak on it
_SCAN_SCATTER_M = 0.02
_COMFORTABLE_GAP_M = 0.3
_STEP_M = 0.08
_DETOUR_REACH_M = 5.0
_MOST_CELLS = 40_000
#: Of two places equally near a blocked goal, take the one on our side.
_TRAVEL_WEIGHT = 0.05


def warm_up() -> None:
    """Compiling must not hold up a robot that is under way."""
    walk(np.ones((2, 2)), 0)
    Area(((0, 0), (1, 0), (0, 1))).contains((0, 0))
    Obstacles(0.1).clearance_m(np.zeros((2, 2)))
    Obstacles(0.1).free_run_m((0, 0, 0), 0.0)


def find_route(obstacles: Obstacles, start_m: NDArray, goal_m: NDArray) -> Points | None:
    """Closely spaced points from the start to the goal, or to the nearest place to it that can be reached.

    None if the robot is boxed in.
    """
    if obstacles.depth_m(goal_m) < obstacles.robot_radius_m + CLOSEST_GOAL_GAP_M:
        margin_m = obstacles.robot_radius_m + SAFE_GAP_M + 1e-6
        goal_m = np.clip(goal_m, obstacles.low_m + margin_m, obstacles.high_m - margin_m)
    line_m = np.linspace(start_m, goal_m, 2 + int(math.dist(start_m, goal_m) / _STEP_M))
    gaps_m = obstacles.clearance_m(line_m)
    goal_fits, least_m = gaps_m[-1] >= CLOSEST_GOAL_GAP_M, min(gaps_m[0], gaps_m[-1], 2 * SAFE_GAP_M)
    if goal_fits and gaps_m.min() >= max(least_m - _SCAN_SCATTER_M, min(least_m, CLOSEST_GOAL_GAP_M) - 1e-9):
        return line_m

    cells_m, shape = _grid(obstacles, start_m, goal_m)
    cell_gaps_m = obstacles.clearance_m(cells_m)
    from_start_m, to_goal_m = np.hypot(*(cells_m - start_m).T), np.hypot(*(cells_m - goal_m).T)
    safe = cell_gaps_m >= SAFE_GAP_M
    open_cells = (cell_gaps_m >= NARROWEST_GAP_M) | is_escape(cell_gaps_m, from_start_m, gaps_m[0])
    tightness = np.maximum(1 - cell_gaps_m / _COMFORTABLE_GAP_M, 0)
    cost_per_m = np.where(open_cells, 1 + 3 * tightness**2 + 10 * ~safe, np.inf)
    cell_m = math.dist(cells_m[0], cells_m[1])
    first = int(from_start_m.argmin())
    costs, previous = walk(cost_per_m.reshape(shape) * cell_m, first)

    scores = np.where(safe, to_goal_m + _TRAVEL_WEIGHT * costs, np.inf)
    beside_goal = np.where(to_goal_m <= cell_m + 1.5 * max(SAFE_GAP_M - gaps_m[-1], 0), scores, np.inf)
    reaches_goal = goal_fits and np.isfinite(beside_goal).any()
    if not reaches_goal and not (from_start_m[np.isfinite(scores)] > ESCAPE_M).any():
        return None
    route_m = cells_m[path_to(int((beside_goal if reaches_goal else scores).argmin()), previous)]
    return np.vstack([route_m, goal_m]) if reaches_goal else route_m


def _grid(obstacles: Obstacles, start_m: NDArray, goal_m: NDArray) -> tuple[Points, tuple[int, int]]:
    """Square cells over the part of the bounds where a detour could lie, with one centred on the start."""
    low_m = np.maximum(np.minimum(start_m, goal_m) - _DETOUR_REACH_M, obstacles.low_m)
    high_m = np.minimum(np.maximum(start_m, goal_m) + _DETOUR_REACH_M, obstacles.high_m)
    cell_m = max(_STEP_M, math.sqrt(np.prod(high_m - low_m) / _MOST_CELLS))
    xs_m, ys_m = (
        at + cell_m * np.arange(min((low - at) // cell_m, -1), max((high - at) // cell_m, 0) + 2)
        for at, low, high in zip(start_m, low_m, high_m, strict=True)
    )
    return np.stack(np.meshgrid(xs_m, ys_m, indexing="ij"), axis=-1).reshape(-1, 2), (len(xs_m), len(ys_m))
