"""The cheapest ways over a grid."""

import heapq

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

NARROWEST_GAP_M = 0.05  # round the body, in a doorway that leaves no more
ESCAPE_M = 0.6  # a robot that finds itself too near something may cross this much tight floor to get away


def is_escape(gaps_m: NDArray, from_robot_m: NDArray, robots_gap_m: float) -> NDArray[np.bool_]:
    """Which places the robot may cross, however tight, because it is no better off where it is."""
    return (from_robot_m < ESCAPE_M) & (gaps_m >= robots_gap_m - 0.01)


@compiled
def walk(entry_cost: NDArray, start: int) -> tuple[NDArray, NDArray]:
    """By flat index: the cost of reaching each cell, and the cell before it. An infinite cost bars a cell."""
    rows, columns = entry_cost.shape
    costs, previous = np.full(rows * columns, np.inf), np.full(rows * columns, -1)
    costs[start] = 0.0
    waiting = [(0.0, start)]
    while waiting:
        cost, cell = heapq.heappop(waiting)
        if cost > costs[cell]:
            continue
        row, column = divmod(cell, columns)
        for i in range(max(row - 1, 0), min(row + 2, rows)):
            for j in range(max(column - 1, 0), min(column + 2, columns)):
                if entry_cost[i, j] < 1e30:
                    total = cost + entry_cost[i, j] * (1.0 if i == row or j == column else 2**0.5)
                    if total < costs[i * columns + j]:
                        costs[i * columns + j], previous[i * columns + j] = total, cell
                        heapq.heappush(waiting, (total, i * columns + j))
    return costs, previous


def path_to(cell: int, previous: NDArray) -> list[int]:
    """From the start of a walk."""
    path = [cell]
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return path[::-1]
