"""The tables of docs/benchmarks/measured_gas.md: the estimator and the paper's protocol on public recordings.

    python benchmarks/measured_gas.py --data DIR

DIR holds SET/RUN/samples.csv[.gz] and, for scoring only, SET/RUN/truth.json with "source_xyz_m".
"""

import argparse
import json
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plume_locator.core.readings import Readings
from plume_locator.recording.load import load_recording
from plume_locator.search.locate import locate
from plume_locator.search.settings import SearchSettings
from plume_locator.search.warm_up import warm_up
from plume_locator.sim.survey import Survey

SCORED_AXES = {"outdoor_methane": 2, "office_mox": 3, "wind_tunnel": 2}
SEEDS = range(20)
TUNNEL_ROWS = 380


def runs(folder: Path) -> Iterator[tuple[str, Readings, tuple[float, ...]]]:
    for samples in sorted(folder.glob("*/samples.csv*")):
        source_m = json.loads(samples.with_name("truth.json").read_text())["source_xyz_m"]
        yield (
            samples.parent.name,
            load_recording(samples).readings,
            tuple(source_m[: SCORED_AXES[folder.name]]),
        )


def locate_table(data: Path) -> None:
    print("| Run | Highest reading (m) | Error (m) | Radius (m) | Inside radius | Found | Time (s) |")
    print("|---" * 7 + "|")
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
    ]


def print_scores(name: str, scores: list) -> None:
    highest_m, error_m, radius_m, inside, found, took_s = np.mean(scores, axis=0)
    shares = f"{100 * inside:.0f} % | {100 * found:.0f} %"
    print(
        f"| {name} | {highest_m:.2f} | {error_m:.2f} | {radius_m:.2f} | {shares} | {took_s:.2f} |", flush=True
    )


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
    folder = parser.parse_args().data
    warm_up()
    locate_table(folder)
    survey_table(folder)
