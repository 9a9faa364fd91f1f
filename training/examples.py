"""Pictures of recorded searches as they stood at some step, each with where the leaks really were."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from plume_locator.core.floor_plan import FREE, UNKNOWN, FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.gas_map import SIDE, GasMap, Window, cell_sizes_m, marked, turned, turned_grid
from plume_locator.estimation.network import HEIGHT_STEP_M, HEIGHTS
from training.episodes import Episode, Lure, in_full, with_things
from training.replays import LURE_WIDTHS_M
from training.worlds import LEAK_COUNTS

SHARES = {"search": 0.08, "roam": 0.44, "replay": 0.16, "round": 0.32}  # of the steps that are shown
VIEWS = 3
SHUFFLED = 4000  # examples, so that a batch seldom holds two of one search
HALF_SEEN_SHARE = 0.1
SEVERAL_UNKNOWN_SHARE = 0.35  # are shown with none known; most searches have one leak
MOST_LEAKS = max(LEAK_COUNTS)
KNOWN_ERRORS_M = (0.06, 0.12, 0.25, 0.45)
VISITED_M, UNVISITED_SHARE = 0.9, 0.05  # a leak that the robot has not been near is seldom known
_CORNERS = np.argwhere(np.ones((2, 2, 2)))


class Example(NamedTuple):
    picture: NDArray[np.float32]
    leaks: NDArray[np.float64]  # [leak, axis] in cells; NaN for one that is known, outside or not there
    log_lure: NDArray[np.float32]  # [x, y]; zero but for a replay
    log_lure_outside: float  # NaN where the lure reaches outside the picture


def batches(episodes: Sequence[Episode], size: int, rng: np.random.Generator) -> Iterator[list[NDArray]]:
    """The columns of `Example`, with `_spread_over_cells` of the leaks in their place."""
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
            (picture, leaks, log_lure, outside), symmetry = waiting.pop(rng.integers(len(waiting)))
            columns[0][row], columns[3][row] = turned(picture, symmetry), outside
            columns[1][row], columns[2][row] = (
                _turned_places(leaks, symmetry),
                turned_grid(log_lure, symmetry),
            )
        yield [columns[0], *_spread_over_cells(columns[1]), *columns[2:]]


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
    leaks_m = np.vstack([episode.source_m, *([] if episode.further_m is None else episode.further_m)])
    # Places to look at closely. They must tell nothing of the leaks that the readings do not.
    regions_m = [lure.centre_m] if lure else [] if episode.regions_m is None else episode.regions_m[step]
    marks_m = np.vstack([leaks_m, *regions_m])
    plan = _plan_at(episode, step, rng)
    if plan and episode.kind != "search" and rng.random() < HALF_SEEN_SHARE:
        plan = _half_seen(plan, readings.position_m, rng.uniform(2, 6))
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
    leaks_m, regions_m = np.split(marks_m, [len(leaks_m)])
    lure = lure and Lure(regions_m[0], lure.width_m)
    questions = [(leaks_m[:0], leaks_m)] if len(leaks_m) == 1 or rng.random() < SEVERAL_UNKNOWN_SHARE else []
    if episode.kind == "round":
        for count in range(1, min(len(leaks_m) + 1, MOST_LEAKS)):
            questions += _with_known(count, leaks_m, readings.position_m, rng)
    examples = []
    for known_m, sought_m in questions:
        gaps_m = cdist(readings.position_m[:, :2], known_m[:, :2]).min(axis=1, initial=np.inf)
        highest_m = readings.position_m[np.argmax(readings.value * (gaps_m > rng.uniform(1, 3)))]
        for window in _windows(site, np.vstack([regions_m, highest_m]), rng):
            picture = marked(gas_map.picture(window), window, known_m)
            examples.append(_example(picture, window, sought_m - (0, 0, bounds[0, 2]), lure, site))
    return [each for each in examples if not np.isnan([*each.leaks[:, 0], each.log_lure_outside]).all()]


def _with_known(
    count: int, leaks_m: NDArray, path_m: NDArray, rng: np.random.Generator
) -> list[tuple[NDArray, NDArray]]:
    """Some leaks as an estimate might have them, and the rest. Beforehand, there are more half the time."""
    known_m, sought_m = np.split(rng.permutation(leaks_m), [count])
    known_m = known_m + rng.normal(0, rng.choice(KNOWN_ERRORS_M), known_m.shape)
    is_visited = cdist(known_m[:, :2], path_m[::4, :2]).min(axis=1).max() < VISITED_M
    kept = 1.0 if is_visited else UNVISITED_SHARE
    if not len(sought_m):
        kept *= sum(share for leaks, share in LEAK_COUNTS.items() if leaks > count) / LEAK_COUNTS[count]
    return [(known_m, sought_m)] if rng.random() < kept else []


def _windows(site: Site, regions_m: NDArray, rng: np.random.Generator) -> Iterator[Window]:
    whole_m, *closer_m = cells_m = cell_sizes_m(site)
    yield Window.round(site.bounds.mean(axis=0) + rng.uniform(-1, 1, 3) * whole_m, whole_m)
    for cell_m in [*closer_m, cells_m[-1]]:
        yield Window.round(rng.choice(regions_m) + rng.normal(0, 2 * cell_m, 3), cell_m)


def _example(picture: NDArray, window: Window, leaks_m: NDArray, lure: Lure | None, site: Site) -> Example:
    leaks, side_m = np.full((MOST_LEAKS, 3), np.nan), SIDE * window.cell_m
    places = (leaks_m - (*window.low_m, 0)) / (window.cell_m, window.cell_m, HEIGHT_STEP_M)
    inside = places[((places[:, :2] >= 0) & (places[:, :2] < SIDE)).all(axis=1)]
    leaks[: len(inside)] = inside
    log_lure, outside = np.zeros((SIDE, SIDE), np.float32), 0.0
    if lure:
        log_lure += np.log(lure.odds(window.centres_m, window.cell_m))
        is_whole = side_m > np.ptp(site.bounds, axis=0)[:2].max()
        off_centre_m = np.abs(lure.centre_m[:2] - window.low_m - side_m / 2).max()
        if not is_whole and off_centre_m > side_m / 2 - 3.3 * lure.width_m:
            outside = math.nan
    return Example(picture, leaks, log_lure, outside)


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


def _half_seen(plan: FloorPlan, path_m: NDArray, reach_m: float) -> FloorPlan:
    """Roughly as a lidar would have drawn it by now."""
    columns, rows = ((path_m[::8, :2] - plan.origin_m) / plan.resolution_m).astype(int).T
    seen = np.zeros(plan.cells.shape, bool)
    seen.flat[np.ravel_multi_index((rows, columns), seen.shape, mode="clip")] = True
    seen = ndimage.binary_dilation(
        seen, iterations=round(reach_m / plan.resolution_m), mask=plan.cells == FREE
    )
    return replace(plan, cells=np.where(ndimage.binary_dilation(seen), plan.cells, np.int8(UNKNOWN)))


def _turned_places(places: NDArray, symmetry: int) -> NDArray[np.float64]:
    flipped = np.where([symmetry & 1, symmetry & 2, 0], SIDE - places, places)
    return flipped[:, [1, 0, 2]] if symmetry & 4 else flipped


def _spread_over_cells(places: NDArray) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The flat indices of the eight cells round each place, and its share in each.

    It is shared only near a border, so that the answer is blurred little.
    """
    border = np.rint(np.nan_to_num(places))[..., None, :]
    upper = ((places[..., None, :] - border) / 0.6 + 0.5).clip(0, 1)
    shares = np.nan_to_num(np.where(_CORNERS, upper, 1 - upper).prod(axis=-1))
    cells = np.moveaxis(border.astype(int) - 1 + _CORNERS, -1, 0)
    return np.ravel_multi_index(tuple(cells), (SIDE, SIDE, HEIGHTS), mode="clip"), shares.astype(np.float32)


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
