"""Pictures of recorded searches as they stood at some step, each with where the source really was."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from plume_locator.core.floor_plan import UNKNOWN, FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.gas_map import SIDE, GasMap, Window, cell_sizes_m, turned, turned_grid
from plume_locator.estimation.network import HEIGHT_STEP_M, HEIGHTS
from training.episodes import Episode, Lure, in_full, with_things
from training.replays import LURE_WIDTHS_M

_CENTRES = np.argwhere(np.ones((SIDE, SIDE))).reshape(SIDE, SIDE, 2) + 0.5
SHARES = {"search": 0.09, "roam": 0.66, "replay": 0.25}  # of a batch
VIEWS = 2
SHUFFLED = 4000  # examples, so that a batch seldom holds two of one search


class Example(NamedTuple):
    picture: NDArray[np.float32]
    target: NDArray[np.float32]  # the share of the source in each [x, y, height]; none if it is outside
    log_lure: NDArray[np.float32]  # [x, y]; zero but for a replay
    log_lure_outside: float  # NaN where the lure reaches outside the picture


def batches(episodes: Sequence[Episode], size: int, rng: np.random.Generator) -> Iterator[list[NDArray]]:
    """The columns of `Example`."""
    # Every step counts alike. Drawing a search first would favour the short, easy ones and breed confidence.
    steps = [np.cumsum(_step_weights(episode)) for episode in episodes]
    weights = np.array([running[-1] if len(running) else 0.0 for running in steps])
    kinds = np.array([episode.kind for episode in episodes])
    for kind, share in SHARES.items():
        weights[kinds == kind] *= share / max(weights[kinds == kind].sum(), 1)
    running = np.cumsum(weights)

    def pick(running: NDArray) -> int:
        return int(np.searchsorted(running, running[-1] * rng.random(), side="right"))

    # Drawing a picture costs nearly as much as learning from it, so each is shown in more than one view.
    waiting: list[tuple[Example, int]] = []
    while True:
        while len(waiting) < SHUFFLED + size:
            number = pick(running)
            for example in _examples(episodes[number], pick(steps[number]), rng):
                waiting += [(example, symmetry) for symmetry in rng.permutation(8)[:VIEWS]]
        columns = [np.empty((size, *np.shape(part)), np.float32) for part in waiting[0][0]]
        for row in range(size):
            (picture, target, log_lure, outside), symmetry = waiting.pop(rng.integers(len(waiting)))
            columns[0][row], columns[3][row] = turned(picture, symmetry), outside
            columns[1][row], columns[2][row] = turned_grid(target, symmetry), turned_grid(log_lure, symmetry)
        yield columns


def _step_weights(episode: Episode) -> NDArray[np.float64]:
    """They depend on nothing that the source could change, or the network would learn that too."""
    t_s, step_t_s = episode.readings.t_s, episode.step_t_s
    if t_s is None or not len(t_s):
        return np.zeros(0)
    weights = 1.0 * ((t_s[0] + 4 < step_t_s) & (step_t_s < t_s[-1] + 1))
    if episode.lure:  # before the robot gets there, little happens
        offsets_m = episode.readings.position_m[::8, :2] - episode.lure.centre_m[:2]
        weights[step_t_s < t_s[8 * np.argmax(np.hypot(*offsets_m.T) < max(LURE_WIDTHS_M))]] *= 0.15
    return weights


def _examples(episode: Episode, step: int, rng: np.random.Generator) -> list[Example]:
    readings, bounds, lure = _readings_until(episode, step, rng), episode.bounds, episode.lure
    if len(readings) < 2:
        return []
    # The source, and then places to look at closely, which must tell nothing of it that the readings do not.
    if lure:
        marks_m = np.vstack([episode.source_m, lure.centre_m, readings.position_m[np.argmax(readings.value)]])
    else:
        assert episode.regions_m is not None
        marks_m = np.vstack([episode.source_m, episode.regions_m[step]])
    plan = _plan_at(episode, step, rng)
    if plan and rng.random() < 0.1:
        readings, plan, marks_m = _askew(readings, plan, marks_m, rng.uniform(0, 90))
        bounds = np.array([(*plan.origin_m, bounds[0, 2]), (*plan.high_m, bounds[1, 2])])
    elif plan and rng.random() < 0.3:  # bounds are typed by hand
        bounds = bounds + rng.uniform(0, 0.5, (2, 3)) * [(-1, -1, 0), (1, 1, 0)]
    site, signals = Site(bounds, plan), sensor_signals(readings)
    if any(signal.kind != "moving" or not len(signal.excess) for signal in signals):
        return []
    # The sensors' gains are known less well than the simulator has them.
    gas_map = GasMap(signals, site, gain_errors=rng.lognormal(0, 0.12, len(signals)))
    examples, cells_m = [], cell_sizes_m(site)
    for level, cell_m in enumerate([*cells_m, cells_m[-1]]):
        centre_m = (
            marks_m[rng.integers(1, len(marks_m))] + rng.normal(0, 2 * cell_m, 3)
            if level
            else bounds.mean(axis=0) + rng.uniform(-1, 1, 3) * cell_m
        )
        window = Window.round(centre_m, cell_m)
        target = _target(marks_m[0] - (*window.low_m, bounds[0, 2]), cell_m)
        log_lure, outside = np.zeros((SIDE, SIDE), np.float32), 0.0
        if lure:
            log_lure += np.log(Lure(marks_m[1], lure.width_m).odds(window.low_m + cell_m * _CENTRES, cell_m))
            if level and np.abs(marks_m[1] - centre_m)[:2].max() > SIDE * cell_m / 2 - 3.3 * lure.width_m:
                outside = math.nan
        if target.any() or not math.isnan(outside):
            examples.append(Example(gas_map.picture(window), target, log_lure, outside))
    return examples


def _readings_until(episode: Episode, step: int, rng: np.random.Generator) -> Readings:
    t_s = episode.readings.t_s
    assert t_s is not None
    rows = t_s <= episode.step_t_s[step] + 1e-3
    if rng.random() < 0.06:  # a slow sensor
        rows &= t_s % 1 < 0.25
    return in_full(episode.readings.select(rows))


def _plan_at(episode: Episode, step: int, rng: np.random.Generator) -> FloorPlan | None:
    plan = episode.plans[step]
    if plan is None or rng.random() < 0.02:
        return None
    plan = with_things(plan, episode.things, episode.step_t_s[step])
    misplaced_m = rng.normal(0, 0.05, 2) * (rng.random() < 0.3)  # by poor localisation
    return replace(plan, origin_m=tuple(plan.origin_m + misplaced_m))


def _target(offset_m: NDArray, cell_m: float) -> NDArray[np.float32]:
    """Shared between neighbouring cells only near their border, so that it blurs the answer little."""
    place = offset_m / (cell_m, cell_m, HEIGHT_STEP_M)
    inside = 0 <= place[0] < SIDE and 0 <= place[1] < SIDE
    x, y, z = (
        np.diff((_edges(count) - at).clip(-0.3, 0.3)) / 0.6
        for at, count in zip(place, (SIDE, SIDE, HEIGHTS), strict=True)
    )
    return (inside * x[:, None, None] * y[:, None] * z).astype(np.float32)


@cache
def _edges(count: int) -> NDArray[np.float64]:
    return np.r_[-np.inf, 1:count, np.inf]


def _askew(
    readings: Readings, plan: FloorPlan, marks_m: NDArray, degrees: float
) -> tuple[Readings, FloorPlan, NDArray]:
    """A map's walls seldom follow its axes."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn, centre_m = (
        np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]),
        [*(plan.high_m + plan.origin_m) / 2, 0],
    )
    cells = ndimage.rotate(plan.cells, -degrees, order=0, cval=UNKNOWN)
    plan = FloorPlan(cells, plan.resolution_m, tuple(-plan.resolution_m / 2 * np.array(cells.shape[::-1])))
    wind_m_s = None if readings.wind_m_s is None else readings.wind_m_s @ turn[:2, :2]
    readings = replace(readings, position_m=(readings.position_m - centre_m) @ turn, wind_m_s=wind_m_s)
    return readings, plan, (marks_m - centre_m) @ turn
