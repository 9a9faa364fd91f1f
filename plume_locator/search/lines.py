"""Straight lines over the floor's lattice. Places count in its points."""

import math

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

PASSING_GAP_M, SLACK_M = 0.1, 0.012  # round the body
EDGING_POINTS, EDGING_STEPS = 1.6, 16  # how far, and how finely, a leg's end may leave the lattice


@compiled
def _between(field: NDArray, x: float, y: float) -> float:
    """Interpolated, which is exact for the gap to a flat wall."""
    i, j = max(min(int(x), field.shape[0] - 2), 0), max(min(int(y), field.shape[1] - 2), 0)
    k, m = min(i + 1, field.shape[0] - 1), min(j + 1, field.shape[1] - 1)
    low = field[i, j] + (x - i) * (field[k, j] - field[i, j])
    high = field[i, m] + (x - i) * (field[k, m] - field[i, m])
    return low + (y - j) * (high - low)


@compiled
def open_share(is_open: NDArray, x: float, y: float, to_x: float, to_y: float) -> float:
    """How much of the line stays on open points."""
    steps = 1 + int(1.5 * max(abs(to_x - x), abs(to_y - y)))
    for step in range(1, steps + 1):
        i, j = round(x + (to_x - x) * step / steps), round(y + (to_y - y) * step / steps)
        if not (0 <= i < is_open.shape[0] and 0 <= j < is_open.shape[1] and is_open[i, j]):
            return (step - 1) / steps
    return 1.0


@compiled
def clear_share(is_open: NDArray, gaps_m: NDArray, x: float, y: float, to_x: float, to_y: float) -> float:
    """How much of the line can be driven. It may be tight only as its ends are, as along a wall."""
    first_m = min(_between(gaps_m, x, y), PASSING_GAP_M) - SLACK_M
    last_m = min(_between(gaps_m, to_x, to_y), PASSING_GAP_M) - SLACK_M
    steps, most = 1 + int(1.5 * max(abs(to_x - x), abs(to_y - y))), open_share(is_open, x, y, to_x, to_y)
    for step in range(1, round(most * steps) + 1):
        share = step / steps
        gap_m = _between(gaps_m, x + (to_x - x) * share, y + (to_y - y) * share)
        if gap_m < first_m + share * (last_m - first_m):
            return (step - 1) / steps
    return most


@compiled
def edged_towards(nearest_stop: NDArray, gaps_m: NDArray, least_m: float) -> NDArray:
    """[x, y, axis]: from each point's nearest stop, on towards the point while there is room."""
    rows, columns = gaps_m.shape
    ends = np.empty((rows, columns, 2))
    for i in range(rows):
        for j in range(columns):
            x, y = float(nearest_stop[i, j] // columns), float(nearest_stop[i, j] % columns)
            length = math.hypot(i - x, j - y)
            stride = min(length, EDGING_POINTS) / max(length, 1.0) / EDGING_STEPS
            step_x, step_y = (i - x) * stride, (j - y) * stride
            for _ in range(EDGING_STEPS * (length > 0)):
                if _between(gaps_m, x + step_x, y + step_y) < least_m:
                    break
                x, y = x + step_x, y + step_y
            ends[i, j, 0], ends[i, j, 1] = x, y
    return ends
