"""One run, as a worker makes it."""

import os
import random
import time
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from plume_common.errors import InputError, naming
from plume_locator.bench.digests import code_digest
from plume_locator.bench.isolation import NO_FORKING, Failure, isolated
from plume_locator.bench.rows import Row, one_line
from plume_locator.bench.scenes import NamedScene
from plume_locator.bench.scoring import with_answer, with_contacts
from plume_locator.bench.study import Contender, Run
from plume_locator.core.conventions import Point
from plume_locator.search.search import Search
from plume_locator.search.warm_up import warm_up
from plume_locator.sim.mission import Mission, run_mission
from plume_locator.sim.scenario import Scenario
from plume_locator.sim.settings import SimSettings


class _TimedSearch(Search):
    def __init__(self, scenario: Scenario, **settings: Any) -> None:
        super().__init__(scenario.bounds, scenario.sensor_heights_m, **settings)
        self.steps_ms: list[float] = []

    def next_waypoint(self, *arguments: Any, **keywords: Any) -> Point | None:
        started_s = time.process_time()
        waypoint_m = super().next_waypoint(*arguments, **keywords)
        self.steps_ms.append(1e3 * (time.process_time() - started_s))
        return waypoint_m


def perform(run: Run) -> Row:
    """What the strategy does wrong makes a failed row. What is wrong with the set-up raises `InputError`."""
    if code_digest() != run.code_digest:
        raise InputError("a worker has another version of plume_locator; install this one, and restart it")
    with NO_FORKING:
        _load_kernels()
    leaks = run.world.leaks * (run.world.world != "clean_air")
    row = Row(*run.key, leaks=leaks, anemometer=run.world.anemometer)
    outcome = isolated(lambda: _attempt(run, row), run.bench.timeout_s)
    return replace(row, failure=one_line(outcome.cause)) if isinstance(outcome, Failure) else outcome


@cache
def _load_kernels() -> None:
    """Once for each worker, or every fork would load them again."""
    warm_up()
    scenario = NamedScene("", size_m=(6, 5)).scenario(0, SimSettings(scan_hz=5))
    run_mission(Search(scenario.bounds, time_budget_s=30), scenario)


def _attempt(run: Run, row: Row) -> Row | Failure:
    with suppress(OSError):  # a cluster's worker may lack it
        os.chdir(run.folder)
    if Contender.loaded(run.contender.name) != run.contender:
        raise InputError(f"strategy {row.strategy} was edited, or a worker has another version; start afresh")
    with threadpool_limits(1):
        with naming(run.scene.name):
            scenario = run.scene.scenario(row.seed, run.world)
        scenario = replace(scenario, sensor_heights_m=run.bench.sensor_heights or scenario.sensor_heights_m)
        try:
            return _search(run, scenario, row)
        except InputError as error:  # from here on, it is the strategy's
            return Failure.of(error)


def _search(run: Run, scenario: Scenario, row: Row) -> Row:
    # For a plug-in that does not use its `rng`.
    random.seed(row.seed)
    np.random.seed(row.seed)  # noqa: NPY002
    search = _TimedSearch(scenario, **asdict(run.search))
    mission = Mission(search, scenario)
    answer = mission.run()
    estimates = [*(step.estimate for step in list(search.steps)[:-1]), answer]
    row = with_answer(row, estimates, scenario.leaks_m if row.leaks else [])
    return replace(
        with_contacts(row, mission.world, scenario),
        time_s=round(float(search.elapsed_s), 1),
        steps=len(search.steps_ms),
        cpu_step_median_ms=round(float(np.median(search.steps_ms)), 1),
        cpu_step_longest_ms=round(max(search.steps_ms), 1),
        cpu_s=round(time.process_time(), 2),
    )
