"""The table of docs/benchmarks/measured_gas.md on how many leaks the fitted plume reports, in simulation.

PYTHONPATH=test python benchmarks/several_leaks.py
"""

import argparse
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from fixed_site import Leak, fence
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from plume_locator.board.mq3 import CLEAN_AIR_PPM
from plume_locator.core.readings import Readings
from plume_locator.core.source import Source
from plume_locator.estimation.sources import Facts
from plume_locator.estimation.watcher import Watcher
from plume_locator.search.locate import locate
from plume_locator.sim.plume import Plume
from plume_locator.sim.scenario import Scenario, log_uniform, random_scenario
from plume_locator.sim.sensors import PPM_OF_COUNTS, MoxSensors
from plume_locator.sim.settings import SimSettings
from plume_locator.sim.world import WIND_NOISE_M_S

FENCE_REACH_M, FENCE_GAP_M = 30.0, 20.0
ROOM_S, DWELL_S, MEAN_S = 600, 4, 120
METHANE = Facts("methane", "ppm")
Answer = tuple[Sequence[Source], bool, bool]  # with whether gas is unexplained, and whether it is `found`
Case = tuple[Readings, list[Leak]]  # a rate of NaN is not known


def fenced(seed: int, count: int, staggered: bool = False) -> Case:
    """Eight sensors on a ring of 80 m. Staggered leaks run for 6 hours each, and start 3 hours apart."""
    rng, leaks = np.random.default_rng(seed), []
    while len(leaks) < count:
        place_m = (*rng.uniform(-FENCE_REACH_M, FENCE_REACH_M, 2), 2.0)
        is_apart = all(math.dist(place_m, leak.position_m) > FENCE_GAP_M for leak in leaks)
        if is_apart and math.hypot(*place_m[:2]) < FENCE_REACH_M:
            start_h = 1 + 3 * len(leaks) * staggered
            leaks.append(Leak(start_h, start_h + 6, place_m, log_uniform(rng, 1000, 2000)))
    return fence(leaks[-1].end_h + 2, *leaks, seed=seed), leaks


def in_room(seed: int, count: int) -> Case:
    """Sixteen metal-oxide sensors on a grid, among the simulator's filaments."""
    scenario = random_scenario(seed, SimSettings(leaks=count))
    places_m, plume = _grid_m(scenario, 4), Plume(scenario)
    sensors = MoxSensors(replace(scenario, sensor_heights_m=tuple(places_m[:, 2])))
    counts, winds_m_s = [], []
    for _ in range(ROOM_S):
        plume.advance(1.0)
        counts += sensors.read(plume.ppm_at(places_m), 1.0)
        winds_m_s.append(plume.wind_m_s(places_m[5]))
    wind_m_s = np.repeat(scenario.random("vane").normal(winds_m_s, WIND_NOISE_M_S), len(places_m), axis=0)
    t_s, sensor = np.divmod(np.arange(len(counts)), len(places_m))
    value = np.take(PPM_OF_COUNTS, counts)
    return Readings(places_m[sensor], value, 1.0 * t_s, sensor, wind_m_s), _leaks(scenario)


def surveyed(seed: int, count: int, averaged: bool = True) -> Case:
    """A grid of 15 x 15 places without times or wind: each a long mean, or else a short stay in turn."""
    scenario = random_scenario(seed, SimSettings(leaks=count))
    places_m, plume = _grid_m(scenario, 15), Plume(scenario)
    ppm = np.zeros(len(places_m))
    for second in range(MEAN_S if averaged else DWELL_S * len(places_m)):
        plume.advance(1.0)
        rows = slice(None) if averaged else [second // DWELL_S]
        ppm[rows] += plume.ppm_at(places_m[rows]) / (MEAN_S if averaged else DWELL_S)
    value = (ppm + CLEAN_AIR_PPM) * scenario.random("noise").normal(1, 0.02, len(ppm))
    return Readings(places_m, value), _leaks(scenario)


def _grid_m(scenario: Scenario, side: int) -> NDArray[np.float64]:
    shares = np.mgrid[0.03 : 0.97 : side * 1j, 0.03 : 0.97 : side * 1j].reshape(2, -1).T
    return np.column_stack([shares * scenario.bounds[1][:2], np.full(len(shares), 0.6)])


def _leaks(scenario: Scenario) -> list[Leak]:
    return [Leak(0, math.inf, place_m, math.nan) for place_m in scenario.leaks_m]


def located(readings: Readings) -> list[Answer]:
    estimate = locate(readings, facts=METHANE)
    return [(estimate.sources, estimate.unexplained_gas, estimate.status == "found")]


def watched(readings: Readings) -> list[Answer]:
    watcher = Watcher(facts=METHANE)
    events = [*watcher.observe(readings), *watcher.flush(), *filter(None, [watcher.ongoing()])]
    return [(event.sources, event.unexplained_gas, event.status == "found") for event in events]


def print_row(name: str, cases: list[Case], solve: Callable[[Readings], list[Answer]], near_m: float) -> None:
    """Within an answer, a leak counts for one source only. Distances are in x and y."""
    counts, errors_m, inside, ratios = np.zeros(6, int), [], [], []
    for readings, leaks in cases:
        answers, placed, has_phantom, is_false, is_outside = solve(readings), set(), False, False, False
        for sources, _, is_found in (answer for answer in answers if answer[0]):
            off_m = np.array([[math.dist(s.position[:2], k.position_m[:2]) for k in leaks] for s in sources])
            pairs = dict(zip(*linear_sum_assignment(off_m), strict=True))
            is_false |= is_found and off_m[0].min() > near_m
            is_outside |= off_m[0].min() > sources[0].radius95
            for row, source in enumerate(sources):
                error_m = off_m[row, pairs[row]] if row in pairs else math.inf
                has_phantom |= row > 0 and error_m > max(near_m, source.radius95)
                if error_m <= near_m:
                    placed.add(pairs[row])
                if len(sources) > 1 and row in pairs:
                    errors_m.append(error_m)
                    inside.append(error_m <= source.radius95)
                    ratios.append((source.rate_g_h or math.nan) / leaks[pairs[row]].rate_g_h)
        has_gas, is_unexplained = (any(answer[part] for answer in answers) for part in (0, 1))
        counts += has_gas, len(placed) == len(leaks), is_unexplained, has_phantom, is_false, is_outside
    cells = [name, len(cases[0][1]), *counts]
    if errors_m:
        rates = f"{np.sum(np.abs(np.log2(ratios)) < 1)} of {np.isfinite(ratios).sum()}"
        cells += [f"{np.median(errors_m):.2f} m", f"{sum(inside)} of {len(inside)}"]
        cells += [rates] * bool(np.isfinite(ratios).any())
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


#: How each is made and answered, how near counts as placed, and the numbers of leaks.
SITES = {
    "fence": (fenced, located, 5.0, (1, 2, 3)),
    "watch": (partial(fenced, staggered=True), watched, 5.0, (1, 2)),
    "room": (in_room, located, 1.0, (1, 2)),
    "means": (surveyed, located, 1.0, (1, 2)),
    "stays": (partial(surveyed, averaged=False), located, 1.0, (1, 2)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    parser.add_argument("--seeds", nargs=2, type=int, default=(1000, 1030), metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    runs = "Gas seen | All placed | Unexplained gas | Phantom | False `found` | No leak in the first radius"
    print(f"| Site | Leaks | {runs} | Median error | Inside the radius | Rates within 2x |")
    print("|---" * 11 + "|")
    for site in arguments.sites:
        make, solve, near_m, leak_counts = SITES[site]
        for count in leak_counts:
            print_row(site, [make(seed, count) for seed in range(*arguments.seeds)], solve, near_m)
