"""Rebuilds the learnt estimator's weights from nothing. It needs PyTorch and no data."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from training.episodes import Episode, read_episodes
from training.examples import batches
from training.gathering import gather

SHIPPED = Path(__file__).parents[1] / "plume_locator/estimation/weights.npz"
ROUNDS, BUILDINGS_PER_ROUND, STEPS_PER_ROUND = 24, 10, 3000
RATE, COOLING_SHARE = 7e-4, 0.3


def main() -> None:
    from training import fitting  # the workers need not load PyTorch

    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="Each searches, and then fits.")
    parser.add_argument("--buildings", type=int, default=BUILDINGS_PER_ROUND, help="In each round.")
    parser.add_argument("--steps", type=int, default=STEPS_PER_ROUND, help="In each round.")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    weights = fitting.first_weights(rng)
    fitter = fitting.Fitter(weights)
    share_left = np.linspace(1, 0, arguments.rounds * arguments.steps, endpoint=False)
    rates = RATE * np.minimum(share_left / COOLING_SHARE, 1).reshape(arguments.rounds, -1)
    with TemporaryDirectory() as name, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        latest, folder = Path(name, "weights.npz"), Path(name, "searches")
        folder.mkdir()
        episodes: list[Episode] = []
        for done, round_rates in enumerate(rates):
            print(f"Round {done + 1} of {len(rates)}", flush=True)
            fitting.write_weights(latest, weights)
            numbers = range(done * arguments.buildings, (done + 1) * arguments.buildings)
            list(pool.map(partial(gather, weights_path=latest, folder=folder), numbers))
            episodes += [each for number in numbers for each in read_episodes(folder / f"{number}.pickle")]
            weights = fitter.fit(batches(episodes, fitting.BATCH, rng), round_rates)
    fitting.write_weights(arguments.out, weights)


if __name__ == "__main__":
    main()
