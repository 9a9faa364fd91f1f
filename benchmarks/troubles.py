"""The table of docs/verdicts.md: whole simulated searches, each with one trouble and a few mild ones."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from plume_locator import Search
from plume_locator.search.settings import STRATEGIES
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import random_scenario
from plume_locator.sim.settings import TROUBLES, SimSettings

FIRST_SEED = 30_000  # tuning used lower seeds
LEAK_SHARE, BUILDING_SHARE = 0.7, 0.25
FAR_OFF_M = 1.0
UNFINDABLE = ("saturated", "zero", "source_stops")
COLUMNS = (
    "Trouble",
    "Runs",
    "False `found`",
    "False `no_gas`",
    "Leaks found",
    "`no_gas`",
    "Inside the radius",
)


class Outcome(NamedTuple):
    trouble: str
    seed: int
    site: str
    leaks: bool
    status: str
    error_m: float
    radius_m: float
    elapsed_s: float
    gas_seen: bool
    notes: tuple[str, ...]

    @property
    def is_false_found(self):
        """With drifting odometry, the radius may rightly be the larger."""
        allowed_m = max(FAR_OFF_M, self.radius_m * (self.trouble == "wheel_slip"))
        return self.status == "found" and (not self.leaks or self.error_m > allowed_m)

    @property
    def is_false_no_gas(self):
        return self.status == "no_gas" and (self.leaks or self.trouble in ("build_up", "saturated", "zero"))


def run(troubles, strategy, seed):
    trouble, rng = troubles[seed % len(troubles)], np.random.default_rng([seed, 1])
    leaks = bool(rng.random() < LEAK_SHARE)
    site = "building" if rng.random() < BUILDING_SHARE else "room"
    settings = SimSettings(
        site=site,
        world="normal" if leaks else "clean_air",
        troubles=("mild", trouble),
        odometry_drift=trouble == "wheel_slip",
        anemometer=strategy == "surge_cast",
    )
    scenario = random_scenario(seed, settings)
    search = Search(scenario.bounds, scenario.sensor_heights_m, strategy, seed)
    estimate = run_mission(search, scenario)
    error_m = math.dist(estimate.position, scenario.source_m)
    answer = estimate.status, error_m, estimate.radius95, search.elapsed_s, estimate.gas_seen, estimate.notes
    return Outcome(trouble, seed, site, leaks, *answer)


def row(name, outcomes):
    def share(chosen, holds):
        return f"{sum(map(holds, chosen))} of {len(chosen)}" if chosen else ""

    findable = [each for each in outcomes if each.leaks and each.trouble not in UNFINDABLE]
    cells = (
        name,
        len(outcomes),
        sum(each.is_false_found for each in outcomes),
        sum(each.is_false_no_gas for each in outcomes),
        share(findable, lambda each: each.status == "found" and not each.is_false_found),
        share([each for each in outcomes if not each.leaks], lambda each: each.status == "no_gas"),
        share([e for e in outcomes if e.leaks and e.gas_seen], lambda each: each.error_m <= each.radius_m),
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troubles", nargs="*", metavar="TROUBLE", help=f"All, or of: {', '.join(TROUBLES)}.")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    parser.add_argument("--each", action="store_true", help="Print every run, and not only the false ones.")
    arguments = parser.parse_args()
    troubles = arguments.troubles or TROUBLES
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    with threadpool_limits(1), ProcessPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(partial(run, troubles, arguments.strategy), seeds))
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for trouble in troubles:
        print(row(f"`{trouble}`", [each for each in outcomes if each.trouble == trouble]))
    for site in ("room", "building"):
        print(row(f"All, in a {site}", [each for each in outcomes if each.site == site]))
    print(row("**All**", outcomes))
    for each in sorted(outcomes):
        if arguments.each or each.is_false_found or each.is_false_no_gas:
            print(*(f"{value:.2f}" if isinstance(value, float) else value for value in each))


if __name__ == "__main__":
    main()
