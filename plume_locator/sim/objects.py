"""Boxes and drums that stand on the floor. Each leak sits on the side of one."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from plume_locator.core.area import Area
from plume_locator.core.conventions import Point
from plume_locator.sim.scenario import Scenario

LEAST_GAP_M = 0.5  # between two objects
NEIGHBOUR_GAP_M = 0.7  # the first that does not leak stands this near one that does, or nearer
WIDTHS_M, HEIGHTS_M = (0.25, 0.6), (0.3, 1.1)
_WAY_PAST_M = 0.6  # left free to walls and round the start
_OUTLINE_STEP_M = 0.02
_TRIES = 300


class Thing(NamedTuple):
    outline_m: NDArray[np.float64]  # convex, and anticlockwise
    height_m: float

    def gap_m(self, places_m: NDArray) -> NDArray[np.float64]:
        """On the floor plan. Negative inside it."""
        return self._footprint.keep_out_gap_m(places_m)

    @property
    def rim_m(self) -> NDArray[np.float64]:
        return self._footprint.keep_out_points_m(_OUTLINE_STEP_M)

    @property
    def _footprint(self) -> Area:
        return Area(keep_out=(tuple(map(tuple, self.outline_m.tolist())),))


def ring_m(radius_m: float, corners: int = 20) -> NDArray[np.float64]:
    return radius_m * np.exp(1j * math.tau * np.arange(corners) / corners).view(float).reshape(-1, 2)


def draw_objects(scenario: Scenario, wall_gap_m: Callable[[NDArray], float]) -> list[Thing]:
    """Those that leak come first. A small site may not hold all the rest."""
    if not scenario.settings.objects:
        return []
    rng, (low_m, high_m) = scenario.random("objects"), np.array(scenario.bounds)[:, :2]

    def room_m(thing: Thing) -> float:
        centre_m = thing.outline_m.mean(axis=0)
        if scenario.scene and not scenario.scene.is_free(np.append(centre_m, scenario.bounds[0][2] + 0.15)):
            return -math.inf
        return wall_gap_m(centre_m) - float(cdist([centre_m], thing.outline_m).max())

    things = []
    for leak_m in scenario.leaks_m:
        tried = [_leaking_at(leak_m, scenario.bounds[0][2], rng) for _ in range(12)]
        things.append(max(tried, key=lambda thing: min(room_m(thing), 0.0)))
    for attempt in range(_TRIES * scenario.settings.objects):
        if len(things) >= scenario.settings.objects:
            break
        is_neighbour = len(things) == len(scenario.leaks) and attempt < _TRIES
        beside = things[0 if is_neighbour else rng.integers(len(things))]
        centre_m = rng.uniform(low_m, high_m)
        if is_neighbour or rng.random() < 0.6:
            centre_m = beside.outline_m.mean(axis=0) + rng.uniform(-1.5, 1.5, 2)
        thing = Thing(centre_m + _shape_m(rng), rng.uniform(*HEIGHTS_M))
        is_inside = np.all((low_m <= thing.outline_m) & (thing.outline_m <= high_m))
        if is_inside and min(room_m(thing), float(thing.gap_m(np.array(scenario.start_m)))) >= _WAY_PAST_M:
            rim_m = thing.rim_m
            gaps_m = [other.gap_m(rim_m).min() for other in things]
            if min(gaps_m) >= LEAST_GAP_M and (not is_neighbour or gaps_m[0] <= NEIGHBOUR_GAP_M):
                things.append(thing)
    return things


def _shape_m(rng: np.random.Generator) -> NDArray[np.float64]:
    width_m, depth_m = rng.uniform(*WIDTHS_M, 2)
    if rng.random() < 0.4:
        return ring_m(width_m / 2)
    corners = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
    turned = (width_m * corners.real + 1j * depth_m * corners.imag) * np.exp(1j * math.tau * rng.random())
    return turned.view(float).reshape(-1, 2)


def _leaking_at(leak_m: Point, floor_m: float, rng: np.random.Generator) -> Thing:
    shape_m = _shape_m(rng)
    side, along = rng.integers(len(shape_m)), rng.random()
    on_side_m = along * shape_m[side] + (1 - along) * shape_m[side - 1]
    return Thing(shape_m - on_side_m + leak_m[:2], max(rng.uniform(*HEIGHTS_M), leak_m[2] - floor_m + 0.05))
