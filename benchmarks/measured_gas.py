"""The tables of docs/benchmarks/measured_gas.md: locate, watch and the paper's protocol on public recordings.

    python benchmarks/measured_gas.py --data DIR

DIR holds SET/RUN/samples.csv[.gz] and, for scoring only, SET/RUN/truth.json with "source_xyz_m" or
"source_xy_m"; and methane_days/ with samples.csv.gz, equipment.csv and truth.csv.
"""

import argparse
import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from plume_locator.core.readings import Readings
from plume_locator.estimation import evidence, fixed_sensors, models
from plume_locator.estimation.sources import Facts
from plume_locator.estimation.watcher import Watcher, fixed_readings
from plume_locator.recording.candidates import load_candidates
from plume_locator.recording.load import load_recording
from plume_locator.search.locate import locate
from plume_locator.search.settings import SearchSettings
from plume_locator.search.warm_up import warm_up
from plume_locator.sim.survey import Survey

SCORED_AXES = {"outdoor_methane": 2, "office_mox": 3, "drone": 2, "wind_tunnel": 2}
SEEDS = range(20)
TUNNEL_ROWS = 380
#: The constants that were chosen by each set's errors, and their alternatives.
TUNED = {
    "outdoor_methane": {
        (evidence, "CALM_GUSTS"): (0.0, 1.5, 3.0),
        (fixed_sensors, "TRAVEL_S"): (0.0, 6.0),
        (fixed_sensors, "LINGERING_SHARE"): (0.0, 0.5),
        (models, "AVERAGED_SHAPES"): (models.SHAPES, (2.0, 4.0)),
    },
    "office_mox": {(fixed_sensors, "GAIN_SHRINKAGE"): (0.2, 1.0, 100.0), (models, "STEADY_S"): (60.0, 1e9)},
    "drone": {(models, "PEAK_WEIGHT"): (0.0, 1.0, 4.0, 16.0)},
}


def runs(folder: Path) -> Iterator[tuple[str, Readings, tuple[float, ...]]]:
    for samples in sorted(folder.glob("*/samples.csv*")):
        truth = json.loads(samples.with_name("truth.json").read_text())
        source_m = truth.get("source_xyz_m") or truth["source_xy_m"]
        yield (
            samples.parent.name,
            load_recording(samples).readings,
            tuple(source_m[: SCORED_AXES[folder.name]]),
        )


def locate_table(data: Path) -> None:
    print("| Run | Highest reading (m) | Error (m) | Radius (m) | Inside | Found | Time (s) | Further gas |")
    print("|---" * 8 + "|")
    for name in SCORED_AXES:
        by_source = defaultdict(list)
        for run, readings, source_m in runs(data / name):
            draws = [readings]
            if name == "wind_tunnel":
                rows = (
                    np.random.default_rng(seed).choice(len(readings), TUNNEL_ROWS, False) for seed in SEEDS
                )
                draws = [readings.select(chosen) for chosen in rows]
            scores = [score(draw, source_m) for draw in draws]
            by_source[source_m] += scores
            print_scores(run, scores)
        print_scores(f"**{name}**, mean", [scores for group in by_source.values() for scores in group])
        print_scores(f"**{name}**, mean of sources", [np.mean(group, axis=0) for group in by_source.values()])


def score(readings: Readings, source_m: tuple[float, ...]) -> list[float]:
    started_s = time.perf_counter()
    estimate = locate(readings)
    took_s = time.perf_counter() - started_s
    highest_m = math.dist(readings.position_m[np.argmax(readings.value), : len(source_m)], source_m)
    error_m = math.dist(estimate.position[: len(source_m)], source_m)
    return [
        highest_m,
        error_m,
        estimate.radius95,
        error_m <= estimate.radius95,
        estimate.status == "found",
        took_s,
        len(estimate.sources) > 1 or estimate.unexplained_gas,
    ]


def print_scores(name: str, scores: list) -> None:
    highest_m, error_m, radius_m, inside, found, took_s, further = np.mean(scores, axis=0)
    shares = f"{100 * inside:.0f} % | {100 * found:.0f} %"
    lengths = f"{highest_m:.2f} | {error_m:.2f} | {radius_m:.2f}"
    print(f"| {name} | {lengths} | {shares} | {took_s:.2f} | {100 * further:.0f} % |", flush=True)


def held_out_table(data: Path) -> None:
    """Each run is scored with the constants that do best on the others."""
    print("\n| Set | Leaving one run out (m) | Best constants (m) | Worst constants (m) |")
    print("|---" * 4 + "|")
    for name, grid in TUNED.items():
        recordings, rows = list(runs(data / name)), []
        for values in product(*grid.values()):
            with ExitStack() as patches:
                for (module, constant), value in zip(grid, values, strict=True):
                    patches.enter_context(patch.object(module, constant, value))
                rows.append([score(readings, source_m)[1] for _, readings, source_m in recordings])
        errors_m = np.array(rows)
        chosen = np.argmin(errors_m.sum(axis=1, keepdims=True) - errors_m, axis=0)
        held_out_m, means_m = errors_m[chosen, np.arange(len(chosen))].mean(), errors_m.mean(axis=1)
        print(f"| {name} | {held_out_m:.2f} | {means_m.min():.2f} | {means_m.max():.2f} |", flush=True)


def watch_table(folder: Path) -> None:
    """Each event against the logged release that it overlaps most."""
    readings = fixed_readings(load_recording(folder / "samples.csv.gz").readings)
    equipment = load_candidates(folder / "equipment.csv")
    releases = np.loadtxt(folder / "truth.csv", delimiter=",", skiprows=1)
    watcher, started_s = Watcher(facts=Facts("methane", "ppm", equipment)), time.perf_counter()
    events = [*watcher.observe(readings), *watcher.flush(), *filter(None, [watcher.ongoing()])]
    print(f"\n{len(events)} events for {len(releases)} releases, in {time.perf_counter() - started_s:.1f} s")
    print(f"{sum(bool(event.further) or event.unexplained_gas for event in events)} with further gas\n")
    print(
        "| Event (h) | Likeliest | Release (h) | Nearest | Error (m) | Radius (m) | Rate over the true one |"
    )
    print("|---" * 7 + "|")
    for event in events:
        source, (name, chance) = event.source, next(iter(event.source.candidates.items() or [("", 0)]))
        cells = [f"{event.start_s / 3600:.1f}-{event.last_gas_s / 3600:.1f}", f"{name} {100 * chance:.0f} %"]
        overlaps_s = np.minimum(releases[:, 1], event.last_gas_s) - np.maximum(releases[:, 0], event.start_s)
        if overlaps_s.max() > 0:
            start_s, end_s, *source_m, rate_g_h = releases[overlaps_s.argmax()]
            cells += [
                f"{start_s / 3600:.1f}-{end_s / 3600:.1f}",
                min(equipment, key=lambda one: math.dist(one.low_m[:2], source_m)).name,
                f"{math.dist(source.position[:2], source_m):.1f}",
                f"{source.radius95:.0f}",
                f"{source.rate_g_h / rate_g_h:.2f}" if source.rate_g_h else "none",
            ]
        print(f"| {' | '.join(cells)} |")


def survey_table(data: Path) -> None:
    print("\n| Seeding | Median from the source (m) | Mean squared offset (m²) | Median waypoints |")
    print("|---" * 4 + "|")
    surveys = [(Survey(readings), source_m) for _, readings, source_m in runs(data / "wind_tunnel")]
    for seeding in ("density", "random"):
        results = []
        for survey, source_m in surveys:
            for seed in SEEDS:
                search = survey.new_search(SearchSettings(strategy="paper", seed=seed, seeding=seeding))
                estimate = survey.run(search)
                error_m = math.dist(estimate.position[:2], source_m)
                results.append((error_m, survey.squared_offset_m2(estimate), len(search.steps) - 1))
        error_m, squared_m2, waypoints = np.transpose(results)
        print(
            f"| {seeding} | {np.median(error_m):.3f} | {squared_m2.mean():.3f} | {np.median(waypoints):.0f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    tables = {
        "locate": locate_table,
        "held-out": held_out_table,
        "watch": lambda data: watch_table(data / "methane_days"),
        "survey": survey_table,
    }
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    arguments = parser.parse_args()
    warm_up()
    for table in arguments.tables:
        tables[table](arguments.data)
