"""Simulated searches to learn from, each planned with the weights so far."""

from dataclasses import replace
from typing import Any

import numpy as np

from plume_locator import Search
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.site import Site
from plume_locator.estimation.inference import infer
from plume_locator.estimation.leaks import learnt_posterior
from plume_locator.estimation.network import Weights
from plume_locator.estimation.posterior import Posterior
from plume_locator.estimation.signal import Signal
from plume_locator.search.strategies.informative import Informative
from plume_locator.sim.mission import run_mission
from plume_locator.sim.scenario import Scenario, log_uniform
from training.episodes import Episode, compact

BUDGET_S = 600.0


def search_in(scenario: Scenario, weights: Weights, rng: np.random.Generator) -> Episode:
    class Learner(Informative):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.estimator.infer = self._infer

        def _infer(
            self, signals: list[Signal], site: Site, thorough: bool, find_all: bool = False
        ) -> Posterior:
            if any(signal.kind != "moving" for signal in signals):
                return infer(signals, site, thorough)
            return learnt_posterior(signals, site, weights, 1, find_all)

    speed_m_s = 0.3 if rng.random() < 0.75 else log_uniform(rng, 0.15, 0.7)
    heights_m, seed = scenario.sensor_heights_m, scenario.seed
    search = Search(scenario.bounds, heights_m, Learner, seed, time_budget_s=BUDGET_S, speed_m_s=speed_m_s)
    plans: list[FloorPlan | None] = []
    run_mission(search, scenario, lambda: plans.append(search.site.coarse_plan))
    steps = [(step, plan) for step, plan in zip(search.steps, plans, strict=True) if len(step.regions)]
    bare = {plan: plan and replace(plan) for plan in plans}  # without what they have cached
    return Episode(
        site=scenario.settings.site,
        bounds=np.array(scenario.bounds),
        source_m=np.array(scenario.source_m),
        readings=compact(search.readings()),
        step_t_s=np.array([step.t_s for step, _ in steps]),
        plans=[bare[plan] for _, plan in steps],
        regions_m=np.array([step.regions for step, _ in steps]),
    )
