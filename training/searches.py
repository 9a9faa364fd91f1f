"""Simulated searches to learn from, each planned with the weights so far."""

from pathlib import Path
from typing import Any

import numpy as np

from plume_locator import Search
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.inference import infer
from plume_locator.estimation.network import read_weights
from plume_locator.estimation.posterior import LearntPosterior, Posterior
from plume_locator.search.strategies.informative import Informative
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import Scenario, log_uniform
from training.worlds import building, draw_world

SEARCHES_PER_BATCH = 10  # which share a building
BUDGET_S = 600.0


def run_batch(number: int, weights_path: Path, folder: Path) -> None:
    scene, rng = building(number)
    weights = read_weights(weights_path)

    class Learner(Informative):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.estimator.infer = self._infer

        def _infer(self, readings: Readings, site: Site, thorough: bool) -> Posterior:
            signals = sensor_signals(readings)
            if any(signal.kind != "moving" for signal in signals):
                return infer(readings, site, thorough)
            return LearntPosterior(signals, site, weights, views=1)

    for index in range(number * SEARCHES_PER_BATCH, (number + 1) * SEARCHES_PER_BATCH):
        scenario = draw_world(scene, rng)
        speed_m_s = 0.3 if rng.random() < 0.75 else log_uniform(rng, 0.15, 0.7)
        search = Search(
            scenario.bounds,
            scenario.sensor_heights_m,
            Learner,
            index,
            time_budget_s=BUDGET_S,
            speed_m_s=speed_m_s,
        )
        _record(search, scenario, folder / f"{index}.npz")


def _record(search: Search, scenario: Scenario, path: Path) -> None:
    plans = []
    estimate = run_mission(search, scenario, lambda: plans.append(search.arena.site.coarse_plan))
    steps = [(step, plan) for step, plan in zip(search.steps, plans, strict=True) if len(step.regions)]
    if not steps:
        return
    arrays: dict[str, Any] = {
        name: values.astype(np.float32) if values.dtype == float else values
        for name, values in search.readings().columns().items()
    }
    if last := plans[-1]:
        kept = [last] if scenario.given_plan else [plan for _, plan in steps if plan]
        arrays |= {"plans": np.stack([plan.cells for plan in kept]), "plan_origin_m": np.array(last.origin_m)}
    np.savez_compressed(
        path,
        bounds=scenario.bounds,
        source_m=scenario.source_m,
        step_t_s=[step.t_s for step, _ in steps],
        regions_m=[step.regions for step, _ in steps],
        outcome=[*estimate.position, estimate.radius95, estimate.status == "found"],
        site=scenario.settings.site,
        **arrays,
    )
