"""Finds readings that no gas could have caused.

A metal-oxide sensor recovers slowly. So a sudden fall ends a run of readings that was too high, or begins
one that is too low. In a survey, where readings stand alone, the neighbouring places are the witnesses.
"""

import math

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

FASTEST_RECOVERY_S = 1.5
SUDDEN_SIGMAS = 7.0
LONGEST_HIGH_S, LONGEST_LOW_S = 5.0, 60.0
SUPPLY_FACTOR = 1.35  # the most that a sagging supply changes a reading by
WILD_FACTOR = 10.0  # over every other reading
MOST_LONE_READINGS, NEIGHBOURS = 5, 8
NEIGHBOUR_SHARE = 0.04  # of a reading's gas: real gas shows at least this much next to it
LONE_SIGMAS = 9.0
SLOPE_STEPS, SLOPE_SHARE, MOST_SLOPES_NEEDED = 3, 0.3, 8
GOOD, HIGH, LOW, SAGGED = range(4)


@compiled
def sudden_runs(t_s: NDArray, value: NDArray, clean: float, noise: float) -> tuple[NDArray, NDArray]:
    """GOOD, HIGH, LOW or SAGGED for each reading, and the values with the supply's sags made good."""
    count = len(value)
    marks, mended = np.zeros(count, np.int8), value.copy()
    good = 0  # the latest reading that is not marked
    at = 1
    while at < count:
        # Averaging can spread an edge over two steps.
        top = good
        if good == at - 1 and good > 0 and marks[good - 1] == GOOD and value[good - 1] > value[good]:
            top = good if _is_sudden(t_s, mended, good, at, clean, noise) else good - 1
        if marks[top] != GOOD or not _is_sudden(t_s, mended, top, at, clean, noise):
            good, at = at, at + 1
            continue
        if at + 1 < count and value[at] - value[at + 1] > max(0.2 * (value[at] - clean), 3 * noise):
            bottom = at + 1
        else:
            bottom = at
        first = _start_of_high_run(t_s, value, marks, top, bottom, clean, noise)
        end = _end_of_low_run(t_s, value, top, bottom, clean)
        is_slight = value[top] < SUPPLY_FACTOR * value[bottom]
        lowest = min(clean, value[first - 1]) if first > 0 else clean
        fell_through = value[bottom] < lowest / SUPPLY_FACTOR - SUDDEN_SIGMAS * noise
        if first >= 0 and not fell_through and (end < 0 or not is_slight or top - first < end - bottom):
            run = marks[first:bottom]
            run[run != HIGH] = SAGGED if is_slight and top - first > 1 else HIGH
            good, at = bottom, bottom + 1
        elif end >= 0 and is_slight and end - bottom > 2:
            marks[top + 1 : end] = SAGGED
            before = value[max(top - 2, 0) : top + 1].mean() / value[bottom : bottom + 3].mean()
            after = value[min(end + 1, count - 1) : end + 4].mean() / value[end - 3 : end].mean()
            mended[bottom:end] *= max(min(before, after, SUPPLY_FACTOR), 1.0)
            good, at = end, end + 1
        elif t_s[end] - t_s[top] < (LONGEST_LOW_S if fell_through else LONGEST_HIGH_S * (end >= 0)):
            end = count if end < 0 else min(end + 1, count)  # the reading that comes back may be half way
            marks[top + 1 : end] = LOW
            good, at = top, end
        else:
            marks[top] = SAGGED if is_slight else GOOD
            good, at = bottom, bottom + 1
    return marks, mended


@compiled
def follows_bursts(t_s: NDArray, value: NDArray, clean: float, noise: float) -> bool:
    """Whether the sensor is a fast one. Its sudden falls are slopes, where those of glitches are cliffs."""
    falls = slopes = steps = 0
    for at in range(1, len(value)):
        if value[at - 1] > clean + SUDDEN_SIGMAS * noise and _is_sudden(t_s, value, at - 1, at, clean, 0.0):
            steps += 1
        elif steps:
            if value[at - 1 - steps] - value[at - 1] > 3 * SUDDEN_SIGMAS * noise:
                falls += 1
                slopes += steps >= SLOPE_STEPS
            steps = 0
    return slopes + (steps >= SLOPE_STEPS) > min(SLOPE_SHARE * falls, MOST_SLOPES_NEEDED)


@compiled
def _is_sudden(t_s: NDArray, value: NDArray, top: int, at: int, clean: float, noise: float) -> bool:
    beyond_noise = value[top] - value[at] - SUDDEN_SIGMAS * noise
    if beyond_noise <= 0:
        return False
    return beyond_noise > -math.expm1((t_s[top] - t_s[at]) / FASTEST_RECOVERY_S) * (value[top] - clean)


@compiled
def _start_of_high_run(
    t_s: NDArray, value: NDArray, marks: NDArray, top: int, bottom: int, clean: float, noise: float
) -> int:
    """The first reading of the run that ends at `top`, or -1 if it lasted too long to be a glitch."""
    # Gas may have been fading meanwhile.
    usual = value[bottom] + min(0.5 * (value[top] - value[bottom]), abs(value[bottom] - clean) + 4 * noise)
    lasted_s = 0.0
    for first in range(top, 0, -1):
        if value[first - 1] <= usual and marks[first - 1] != LOW:
            return first
        lasted_s += (t_s[first] - t_s[first - 1]) * (value[first] != value[first - 1])
        if lasted_s > LONGEST_HIGH_S:
            return -1
    return 0


@compiled
def _end_of_low_run(t_s: NDArray, value: NDArray, top: int, bottom: int, clean: float) -> int:
    """The first reading that is back, or -1 if none comes soon, or it comes back no faster than gas would."""
    half_way = (value[top] + value[bottom]) / 2
    back = min(half_way, (clean + value[bottom]) / 2) if value[bottom] < clean / SUPPLY_FACTOR else half_way
    for end in range(bottom + 1, len(value)):
        if t_s[end] - t_s[top] > LONGEST_LOW_S:
            break
        if value[end] > back:
            step = value[min(end + 1, len(value) - 1)] - value[max(end - 2, bottom)]
            return end if step > back - value[bottom] or value[bottom] < clean / SUPPLY_FACTOR else -1
    return -1


def lone_readings(position_m: NDArray, value: NDArray, is_survey: bool) -> NDArray[np.int64]:
    """The rows of the few highest readings, if nothing else bears them out."""
    if len(value) < 4 * MOST_LONE_READINGS:
        return np.zeros(0, np.int64)
    lower, usual = np.quantile(value, (0.16, 0.5))
    excess = value - usual
    highest = np.argpartition(excess, -MOST_LONE_READINGS - 1)[-MOST_LONE_READINGS - 1 :]
    highest = highest[np.argsort(-excess[highest])]
    least = max(LONE_SIGMAS * (usual - lower), (SUPPLY_FACTOR - 1) * abs(usual))
    lone = 0
    for rank, row in enumerate(highest[:-1]):
        if excess[row] <= least:
            break
        if excess[row] > WILD_FACTOR**2 * excess[highest[rank + 1]]:
            lone = rank + 1
        elif is_survey and lone == rank:
            distances_m = np.linalg.norm(position_m - position_m[row], axis=1)
            distances_m[highest[: rank + 1]] = np.inf
            neighbours = np.argpartition(distances_m, NEIGHBOURS)[:NEIGHBOURS]
            lone += excess[neighbours].max() < NEIGHBOUR_SHARE * excess[row]
        elif excess[row] > WILD_FACTOR * excess[highest[rank + 1]] and not is_survey:
            lone = rank + 1
    return highest[:lone]
