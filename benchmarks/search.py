"""The tables of docs/benchmarks/search.md: whole searches in simulated rooms.

python benchmarks/search.py targets yardsticks worlds ablation speed
"""

import argparse
import math
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from plume_locator import Search
from plume_locator.search.strategies.informative import CUCKOO_ITERATIONS, NESTS, REGIONS, Informative
from plume_locator.search.warm_up import warm_up
from plume_locator.sim.mission import Mission, run_mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import WORLDS, SimSettings

FIRST_SEED = 20_000  # tuning used lower seeds
BUDGET_S = 600.0
NEAR_M = 0.5
PLATFORMS = ("mast", "flying")
HEADER = (
    "| Case | Seeds | Found within 0.5 m | Found, over 1 m off | Uncertain | No gas | Median error (m) "
    "| Median stop (s) | Median within 0.5 m (s) | Inside radius when found |\n" + "|---" * 10 + "|"
)


class WithoutFcm(Informative):
    """Nests start anywhere in the room."""

    def find_regions(self, sources_m: NDArray) -> NDArray:
        return self.rng.uniform(self.arena.low_m, self.arena.high_m, (REGIONS, 3))


class WithoutCuckoo(Informative):
    """Go to the best of the regions' centres."""

    def choose_target(self, cost: Callable, robot_m: NDArray) -> NDArray:
        return self.regions[np.argmin(cost(self.regions))]


class WithNeither(Informative):
    """The best of as many random points as cuckoo search would try."""

    def choose_target(self, cost: Callable, robot_m: NDArray) -> NDArray:
        count = round(NESTS * (1 + 1.25 * CUCKOO_ITERATIONS))
        targets_m = self.rng.uniform(self.arena.low_m, self.arena.high_m, (count, 3))
        return targets_m[np.argmin(cost(targets_m))]


@dataclass(frozen=True)
class Outcome:
    status: str
    error_m: float
    radius_m: float
    stop_s: float
    near_s: float  # when the estimate first came within 0.5 m


def run(strategy: str | type, settings: SimSettings, seed: int) -> Outcome:
    scenario = random_scenario(seed, settings)
    search = Search(scenario.bounds, scenario.sensor_heights_m, strategy, seed)
    estimate = run_mission(search, scenario)
    near = (s.t_s for s in search.steps if math.dist(s.estimate.position, scenario.source_m) <= NEAR_M)
    error_m = math.dist(estimate.position, scenario.source_m)
    return Outcome(estimate.status, error_m, estimate.radius95, search.elapsed_s, next(near, BUDGET_S))


def row(name: str, outcomes: list[Outcome]) -> str:
    status, error_m, radius_m, stop_s, near_s = map(
        np.array, zip(*(vars(o).values() for o in outcomes), strict=True)
    )
    found = status == "found"
    shares = [found & (error_m <= NEAR_M), found & (error_m > 1), status == "uncertain", status == "no_gas"]
    cells = [name, len(outcomes), *(f"{100 * share.mean():.3g} %" for share in shares)]
    cells += [f"{np.median(error_m):.3f}", f"{np.median(stop_s):.0f}", f"{np.median(near_s):.0f}"]
    cells.append(f"{100 * np.mean((error_m <= radius_m)[found]):.0f} %" if found.any() else "")
    return "| " + " | ".join(map(str, cells)) + " |"


def cases(table: str) -> list[tuple[str, str | type, SimSettings, int]]:
    """Name, strategy, world and number of seeds."""
    exact = {platform: SimSettings(platform=platform, odometry_drift=False) for platform in PLATFORMS}
    mast = exact["mast"]
    if table == "targets":
        return [(f"{name}, {p}", name, exact[p], 200) for name in ("posterior", "paper") for p in PLATFORMS]
    if table == "yardsticks":
        return [
            *((f"raster, {p}", "raster", exact[p], 60) for p in PLATFORMS),
            *((f"surge_cast, {p}", "surge_cast", replace(exact[p], anemometer=True), 60) for p in PLATFORMS),
            ("posterior with wind, mast", "posterior", replace(mast, anemometer=True), 60),
            ("posterior with odometry drift, mast", "posterior", replace(mast, odometry_drift=True), 60),
        ]
    if table == "worlds":
        return [
            (f"{w}, {p}", "posterior", replace(exact[p], world=w), 25) for w in WORLDS[1:] for p in PLATFORMS
        ]
    return [(kind.__name__, kind, mast, 60) for kind in (Informative, WithoutFcm, WithoutCuckoo, WithNeither)]


def speed() -> None:
    warm_up()
    for platform in PLATFORMS:
        planning_ms, simulated_s, simulating_s = [], 0.0, 0.0
        for seed in range(FIRST_SEED, FIRST_SEED + 8):
            scenario = random_scenario(seed, SimSettings(platform=platform))
            search = Search(scenario.bounds, scenario.sensor_heights_m, seed=seed)
            mission = Mission(search, scenario)
            while True:
                started_s = time.perf_counter()
                waypoint_m = search.next_waypoint(mission.world.robot.believed_m)
                planned_s = time.perf_counter()
                planning_ms.append(1e3 * (planned_s - started_s))
                if waypoint_m is None:
                    break
                mission.go_to(waypoint_m)
                simulating_s += time.perf_counter() - planned_s
            simulated_s += mission.world.t_s
        median_ms, worst_ms = np.quantile(planning_ms, [0.5, 0.99])
        whole_s = simulating_s + sum(planning_ms) / 1e3
        print(
            f"{platform}: step {median_ms:.0f} ms median, {worst_ms:.0f} ms at the 99th percentile; "
            f"world {simulated_s / simulating_s:.0f}x real time, {simulated_s / whole_s:.0f}x with planning"
        )
    for minutes in (10, 60):
        print(f"step after {minutes} min of readings: {step_after_ms(60 * minutes):.0f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def step_after_ms(duration_s: float) -> float:
    """After wandering the room at random for that long."""
    scenario = random_scenario(FIRST_SEED, SimSettings(odometry_drift=False))
    search = Search(scenario.bounds, time_budget_s=1e5)
    mission, rng, steps_ms = Mission(search, scenario), np.random.default_rng(0), []
    while mission.world.t_s < duration_s:
        mission.go_to((*rng.uniform(*scenario.bounds)[:2], 0.0))
    for _ in range(9):
        mission.go_to(mission.world.robot.believed_m)
        started_s = time.perf_counter()
        if search.next_waypoint(mission.world.robot.believed_m) is None:
            break
        steps_ms.append(1e3 * (time.perf_counter() - started_s))
    return float(np.median(steps_ms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=("targets", "yardsticks", "worlds", "ablation", "speed"))
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seeds", type=int, help="instead of each table's own number")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    for table in arguments.tables:
        if table == "speed":
            speed()
            continue
        print(f"\n{HEADER}")
        with ProcessPoolExecutor(arguments.jobs) as pool:
            for name, strategy, settings, count in cases(table):
                seeds = range(arguments.first_seed, arguments.first_seed + (arguments.seeds or count))
                print(row(name, list(pool.map(partial(run, strategy, settings), seeds))), flush=True)


if __name__ == "__main__":
    main()
