"""Pictures of recorded searches as they stood at some step, each with where the source really was."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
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
from training.replays import LURE_WIDTHS_M, lure

_CENTRES = np.argwhere(np.ones((SIDE, SIDE))).reshape(SIDE, SIDE, 2) + 0.5
PLAN_CELL_M = 0.1
REPLAYS_PER_SEARCH = 5.0  # in a batch
SHUFFLED = 1500  # examples, so that a batch seldom holds two of one search
Recorded = dict[str, NDArray]


class Example(NamedTuple):
    picture: NDArray[np.float32]
    target: NDArray[np.float32]  # the share of the source in each [x, y, height]; none if it is outside
    log_lure: NDArray[np.float32]  # [x, y]; zero but for a replay
    log_lure_outside: float  # NaN where the lure reaches outside the picture


def read_searches(paths: Sequence[Path]) -> list[Recorded]:
    """A replay takes its site and its steps from the search whose path it follows."""
    load = cache(lambda path: dict(np.load(path)))
    return [
        {
            name: values
            for name, values in load(path.with_name(f"{path.name.split('.')[0]}.npz")).items()
            if name not in Readings.__dataclass_fields__
        }
        | load(path)
        for path in paths
    ]


def batches(searches: Sequence[Recorded], size: int, rng: np.random.Generator) -> Iterator[list[NDArray]]:
    """The columns of `Example`."""
    # Every step counts alike. Drawing a search first would favour the short, easy ones and breed confidence.
    steps = [(search, step) for search in searches for step in range(len(search["step_t_s"]))]
    weights = np.concatenate([_step_weights(search) for search in searches])
    is_replay = np.array(["lure_m" in search for search, _ in steps])
    weights[is_replay] *= (
        REPLAYS_PER_SEARCH * max(weights[~is_replay].sum(), 1) / max(weights[is_replay].sum(), 1)
    )
    running = np.cumsum(weights) / weights.sum()
    waiting: list[Example] = []
    while True:
        while len(waiting) < SHUFFLED + size:
            waiting += _examples(*steps[np.searchsorted(running[:-1], rng.random())], rng)
        chosen = [waiting.pop(rng.integers(len(waiting))) for _ in range(size)]
        yield [np.stack(column) for column in zip(*chosen, strict=True)]


def _step_weights(search: Recorded) -> NDArray[np.float64]:
    """They depend on nothing that the source could change, or the network would learn that too."""
    t_s, step_t_s = search["t_s"], search["step_t_s"]
    weights = 1.0 * ((t_s[0] + 4 < step_t_s) & (step_t_s < t_s[-1] + 1))
    if "lure_m" in search:  # before the robot gets there, little happens
        arrival = np.argmax(
            np.linalg.norm(search["position_m"][:, :2] - search["lure_m"][:2], axis=1) < max(LURE_WIDTHS_M)
        )
        weights[step_t_s < t_s[arrival]] *= 0.15
    return weights


def _examples(search: Recorded, step: int, rng: np.random.Generator) -> list[Example]:
    rows = search["t_s"] <= search["step_t_s"][step] + 1e-3
    if rng.random() < 0.06:  # a slow sensor
        rows &= search["t_s"] % 1 < 0.25
    if rows.sum() < 2:
        return []
    columns = {name: search[name][rows] for name in Readings.__dataclass_fields__ if name in search}
    readings = Readings(
        **{name: v.astype(float) if v.dtype == np.float32 else v for name, v in columns.items()}
    )
    plan, bounds, is_replay = None, search["bounds"], "lure_m" in search
    # The source, and then places to look at closely, which must tell nothing of it that the readings do not.
    foci_m = (
        [search["lure_m"], readings.position_m[np.argmax(readings.value)]]
        if is_replay
        else search["regions_m"][step]
    )
    marks_m = np.vstack([search["source_m"], foci_m])
    if "plans" in search and rng.random() > 0.02:
        origin_m = search["plan_origin_m"] + rng.normal(0, 0.05, 2) * (
            rng.random() < 0.3
        )  # poor localisation
        plan = FloorPlan.of(
            *(lambda cells: (cells > 0, cells < 0))(search["plans"][min(step, len(search["plans"]) - 1)]),
            PLAN_CELL_M,
            origin_m,
        )
    if plan and rng.random() < 0.1:
        readings, plan, marks_m = _askew(readings, plan, marks_m, rng.uniform(0, 90))
        bounds = np.array([(*plan.origin_m, bounds[0, 2]), (*plan.high_m, bounds[1, 2])])
    elif plan and rng.random() < 0.3:  # bounds are typed by hand
        bounds = bounds + rng.uniform(0, 0.5, (2, 3)) * [(-1, -1, 0), (1, 1, 0)]
    site, signals = Site(bounds, plan), sensor_signals(readings)
    if any(signal.kind != "moving" or not len(signal.excess) for signal in signals):
        return []
    # The sensors' gains are known less well than the simulator has them.
    gas_map = GasMap([replace(s, background=s.background * rng.lognormal(0, 0.12)) for s in signals], site)
    examples = []
    for level, cell_m in enumerate([*cell_sizes_m(site), cell_sizes_m(site)[-1]]):
        centre_m = (
            marks_m[rng.integers(1, len(marks_m))] + rng.normal(0, 2 * cell_m, 3)
            if level
            else bounds.mean(axis=0) + rng.uniform(-1, 1, 3) * cell_m
        )
        window, symmetry = Window.round(centre_m, cell_m), int(rng.integers(8))
        target = _target(marks_m[0] - (*window.low_m, bounds[0, 2]), cell_m)
        log_lure, outside = np.zeros((SIDE, SIDE), np.float32), 0.0
        if is_replay:
            width_m = float(search["lure_width_m"])
            log_lure += np.log(lure(window.low_m + cell_m * _CENTRES, marks_m[1], width_m, cell_m))
            if level and np.abs(marks_m[1] - centre_m)[:2].max() > SIDE * cell_m / 2 - 3.3 * width_m:
                outside = math.nan
        if target.any() or not math.isnan(outside):
            target, log_lure = (turned_grid(grid, symmetry) for grid in (target, log_lure))
            examples.append(Example(turned(gas_map.picture(window), symmetry), target, log_lure, outside))
    return examples


def _target(offset_m: NDArray, cell_m: float) -> NDArray[np.float32]:
    """Shared between neighbouring cells only near their border, so that it blurs the answer little."""
    place = offset_m / (cell_m, cell_m, HEIGHT_STEP_M)
    inside = 0 <= place[0] < SIDE and 0 <= place[1] < SIDE
    x, y, z = (
        np.diff((np.r_[-np.inf, 1:count, np.inf] - at).clip(-0.3, 0.3)) / 0.6
        for at, count in zip(place, (SIDE, SIDE, HEIGHTS), strict=True)
    )
    return (inside * x[:, None, None] * y[:, None] * z).astype(np.float32)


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
    plan = FloorPlan(cells, PLAN_CELL_M, tuple(-PLAN_CELL_M / 2 * np.array(cells.shape[::-1])))
    wind_m_s = None if readings.wind_m_s is None else readings.wind_m_s @ turn[:2, :2]
    readings = replace(readings, position_m=(readings.position_m - centre_m) @ turn, wind_m_s=wind_m_s)
    return readings, plan, (marks_m - centre_m) @ turn
