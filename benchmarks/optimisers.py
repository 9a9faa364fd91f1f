"""The optimisers' results on the papers' test functions, or their speed against niapy and mealpy."""

import argparse
import time
from functools import partial

import numpy as np
from optimiser_functions import HALF_WIDTHS, rastrigin, sphere

from swarm_fcm import OPTIMISERS, minimise

DIMENSIONS = POPULATION = 30
EVALUATIONS = 30_000
SEEDS = range(100, 111)  # nothing was tuned on these


def ours(method, function, seed=0, shift=None):
    high = np.full(DIMENSIONS, HALF_WIDTHS[function])
    objective = function if shift is None else lambda x: function(x - shift * high)
    return minimise(
        objective, -high, high, method, population=POPULATION, max_evaluations=EVALUATIONS, seed=seed
    )


def report_results():
    shifts = {seed: np.random.default_rng([seed, 1]).uniform(-0.6, 0.6, DIMENSIONS) for seed in SEEDS}
    for title, shift_for in (("Plain", {}), ("Shifted", shifts)):
        print(f"\n| {title} |", " | ".join(OPTIMISERS), "|\n" + "|---" * (len(OPTIMISERS) + 1) + "|")
        for function in HALF_WIDTHS:
            costs = [[ours(name, function, s, shift_for.get(s)).cost for s in SEEDS] for name in OPTIMISERS]
            cells = (f"{c:.0f}" if 10 <= c < 1e5 else f"{c:.2g}" for c in np.median(costs, axis=1))
            print(f"| {function.__name__} |", " | ".join(cells), "|", flush=True)


def niapy_run(name, function):
    from niapy.algorithms import basic
    from niapy.problems import Problem
    from niapy.task import Task

    class Wrapped(Problem):
        def _evaluate(self, x):
            return function(x)

    task = Task(Wrapped(DIMENSIONS, -HALF_WIDTHS[function], HALF_WIDTHS[function]), max_evals=3000)
    getattr(basic, name)(population_size=POPULATION, seed=0).run(task)
    return task.evals


def mealpy_run(name, function):
    import mealpy

    module, kind = name.split(".")
    high = [HALF_WIDTHS[function]] * DIMENSIONS
    bounds = mealpy.FloatVar(lb=np.negative(high), ub=high)
    model = getattr(getattr(mealpy, module), kind)(epoch=50, pop_size=POPULATION)
    model.solve({"obj_func": function, "bounds": bounds, "minmax": "min", "log_to": None}, seed=0)
    return model.nfe_counter


def thousands_a_second(run):
    """The best of three runs, by processor time. `run` returns its evaluations."""
    rates = []
    for _ in range(3):
        began = time.process_time()
        rates.append(run() / (time.process_time() - began) / 1000)
    return max(rates)


def report_speed():
    runs = {name: lambda function, name=name: ours(name, function).evaluations for name in OPTIMISERS}
    for name in ("CuckooSearch", "ParticleSwarmAlgorithm", "GreyWolfOptimizer"):
        runs[f"niapy {name}"] = partial(niapy_run, name)
    for name in ("CSA.OriginalCSA", "PSO.OriginalPSO", "GWO.OriginalGWO", "ALO.DevALO"):
        runs[f"mealpy {name}"] = partial(mealpy_run, name)
    print("| Thousands of evaluations a second | Sphere | Rastrigin |\n|---|---|---|")
    for name, run in runs.items():
        rates = (thousands_a_second(partial(run, function)) for function in (sphere, rastrigin))
        print(f"| {name} |", " | ".join(f"{rate:.0f}" for rate in rates), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=("results", "speed"))
    report_results() if parser.parse_args().report == "results" else report_speed()
