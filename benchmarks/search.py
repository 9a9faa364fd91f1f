"""The tables of docs/benchmarks/search.md: whole simulated searches, through the follower."""

import argparse
import math
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from plume_locator import Search
from plume_locator.search.strategies.informative import REGIONS, Informative
from plume_locator.search.warm_up import warm_up
from plume_locator.sim.building import draw_building
from plume_locator.sim.mission import Mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import WORLDS, SimSettings

FIRST_SEED = 21_000  # tuning used lower seeds
RAMMING_M_S, SOURCE_TOUCH_M = 0.12, 0.35
COLUMNS = (
    "Case",
    "Runs",
    "Found within 0.5 m",
    "Within 1 m",
    "Found further off",
    "No gas",
    "Median error (m)",
    "Median time (s)",
    "Inside the radius",
    "Inside it on the way",
    "Any contact",
    "Source hit fast",
)


class WithoutFcm(Informative):
    """Nests start anywhere."""

    def find_regions(self, sources_m):
        return self.rng.uniform(self.arena.low_m, self.arena.high_m, (REGIONS, 3))


class WithoutCuckoo(Informative):
    """The best of the nests as they start."""

    def choose(self, choice):
        return super().choose(choice._replace(iterations=0))


class WithNeither(Informative):
    """The best of as many random candidates as cuckoo search would try."""

    def choose(self, choice):
        count = round(len(choice.nests_m) * (1 + 1.25 * choice.iterations))
        candidates_m = self.rng.uniform(choice.low_m, choice.high_m, (count, len(choice.low_m)))
        return candidates_m[np.argmin(choice.cost(candidates_m))]


class Case(NamedTuple):
    settings: SimSettings
    runs: int
    strategy: str | type = "informative"
    heights_m: tuple[float, ...] = ()


ROOM = SimSettings(odometry_drift=False)
BUILDING = replace(ROOM, site="building")
SOLID = {"solid_source": True, "scan_hz": 5}
CASES = {
    "building": Case(replace(BUILDING, **SOLID), 200),
    "building-point-source": Case(BUILDING, 100),
    "building-lidar": Case(replace(BUILDING, give_map=False, **SOLID), 100),
    "building-drift": Case(replace(BUILDING, give_map=False, odometry_drift=True, **SOLID), 40),
    "building-blind": Case(replace(BUILDING, give_map=False), 40),
    "building-wind": Case(replace(BUILDING, anemometer=True), 100),
    "building-flyer": Case(replace(BUILDING, platform="flying"), 40),
    "building-one-sensor": Case(BUILDING, 40, heights_m=(0.5,)),
    "building-three-sensors": Case(BUILDING, 40, heights_m=(0.2, 0.6, 1.1)),
    "building-no-fcm": Case(BUILDING, 100, WithoutFcm),
    "building-no-cuckoo": Case(BUILDING, 100, WithoutCuckoo),
    "building-neither": Case(BUILDING, 100, WithNeither),
    "hall": Case(replace(ROOM, site="hall"), 60),
    "room": Case(ROOM, 200),
    "room-flyer": Case(replace(ROOM, platform="flying"), 200),
    "room-furnished": Case(replace(ROOM, furniture=6, **SOLID), 60),
    "room-bumpers": Case(replace(ROOM, furniture=6, solid_source=True), 60),
    "room-paper": Case(ROOM, 60, "paper"),
    "room-raster": Case(ROOM, 60, "raster"),
    "room-surge-cast": Case(replace(ROOM, anemometer=True), 60, "surge_cast"),
    **{f"room-{world}": Case(replace(ROOM, world=world), 25) for world in WORLDS[1:]},
}


def run(case, scenes, first_seed, index):
    settings, seed = case.settings, first_seed + index
    if scenes and settings.site == "building":
        settings = replace(settings, scene=str(scenes[index % len(scenes)]))
    scenario = random_scenario(seed, settings)
    scenario = replace(scenario, sensor_heights_m=case.heights_m or scenario.sensor_heights_m)
    search = Search(scenario.bounds, scenario.sensor_heights_m, case.strategy, seed)
    mission = Mission(search, scenario)
    estimate, source_m = mission.run(), scenario.source_m
    error_m, found = math.dist(estimate.position, source_m), estimate.status == "found"
    held = [math.dist(step.estimate.position, source_m) <= step.estimate.radius95 for step in search.steps]
    contacts = getattr(mission.world.robot, "contacts", [])
    fast = [pose for pose, speed_m_s in contacts if speed_m_s > RAMMING_M_S]
    return (
        found and error_m <= 0.5,
        found and error_m <= 1,
        found and error_m > 1,
        estimate.status == "no_gas",
        error_m,
        search.elapsed_s,
        held[-1],
        np.mean(held),
        bool(contacts),
        settings.solid_source and any(math.dist(pose[:2], source_m[:2]) < SOURCE_TOUCH_M for pose in fast),
    )


def row(name, outcomes):
    shares = [f"{100 * share:.3g} %" for share in np.mean(outcomes, axis=0)]
    error_m, time_s = np.median(outcomes, axis=0)[4:6]
    cells = [name, str(len(outcomes)), *shares[:4], f"{error_m:.3f}", f"{time_s:.0f}", *shares[6:]]
    return f"| {' | '.join(cells)} |"


def speed():
    warm_up()
    for name, size_m, count in (("room", None, 5), ("150 m²", (15, 10), 5), ("2,000 m²", (50, 40), 1)):
        steps_ms = []
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            scenario = random_scenario(
                seed, ROOM, size_m and draw_building(np.random.default_rng(seed), size_m)
            )
            search = Search(scenario.bounds)
            mission = Mission(search, scenario)
            while True:
                started_s = time.process_time()
                waypoint_m = search.next_waypoint(mission.world.robot.believed_m)
                steps_ms.append(1e3 * (time.process_time() - started_s))
                if waypoint_m is None:
                    break
                mission.go_to(waypoint_m)
        print(f"{name}: a step takes {np.median(steps_ms):.0f} ms (median), {max(steps_ms):.0f} ms (longest)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"All, or of: {', '.join(CASES)}, speed.")
    parser.add_argument("--scenes", type=Path, help="A folder of .npz buildings, in place of drawn ones.")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--runs", type=int, help="In place of each case's own number.")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--faultless", action="store_true", help="Leave out the sensors' mild troubles.")
    arguments = parser.parse_args()
    scenes = sorted(arguments.scenes.glob("*.npz")) if arguments.scenes else []
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    with threadpool_limits(1), ProcessPoolExecutor(arguments.jobs) as pool:
        for name in arguments.cases or [*CASES, "speed"]:
            if name == "speed":
                speed()
                continue
            case = CASES[name]
            if arguments.faultless:
                case = case._replace(settings=replace(case.settings, troubles=("none",)))
            one = partial(run, case, scenes, arguments.first_seed)
            print(row(name, list(pool.map(one, range(arguments.runs or case.runs)))), flush=True)


if __name__ == "__main__":
    main()
