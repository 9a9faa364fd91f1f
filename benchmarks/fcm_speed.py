"""Fuzzy c-means against the peers that are installed, from array to fitted model, on the same data."""

import argparse
import time
from contextlib import suppress
from unittest import mock

import numpy as np

from swarm_fcm import FuzzyCMeans, warm_up

ITERATIONS = 50


# Each returns the iterations it ran.
def ours(points, clusters, m):
    model = FuzzyCMeans(clusters, m=m, max_iter=ITERATIONS, tol=0.0, init="random", random_state=0)
    return model.fit(points).n_iter_


def scikit_fuzzy(points, clusters, m):
    from skfuzzy import cmeans

    return cmeans(points.T, clusters, m, 0.0, ITERATIONS, seed=0)[5]


def tribble_clustering(points, clusters, m):
    from tribbleclustering.cfcm import fuzzy_c_means

    result = fuzzy_c_means(points, clusters, m, max_iter=ITERATIONS, random_state=0)
    return result[2] if isinstance(result, tuple) else result.n_iter_


def fuzzy_c_means(points, clusters, m):
    from fcmeans import FCM

    with mock.patch.object(FCM, "_update_u", autospec=True, side_effect=FCM._update_u) as update:
        FCM(n_clusters=clusters, m=m, max_iter=ITERATIONS, error=1e-9, random_state=0).fit(points)
    return update.call_count


def milliseconds(run, points, clusters, m, clock):
    """The best of up to 20 runs in a second, scaled to the full iterations if the peer stopped early."""
    run(points[:100], clusters, m)
    times, deadline = [], clock() + 1
    while len(times) < 20 and clock() < deadline:
        began = clock()
        iterations = run(points, clusters, m)
        times.append((clock() - began) * ITERATIONS / iterations)
    return 1000 * min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=(150_000, 7, 8), metavar=("N", "D", "C"))
    parser.add_argument("--m", type=float, default=2.0)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--wall", action="store_true", help="elapsed time, for several threads")
    arguments = parser.parse_args()
    clock = time.perf_counter if arguments.wall else time.process_time
    count, features, clusters = arguments.shape
    rng = np.random.default_rng(100)
    centres = rng.normal(0, 2, (3 * clusters, features))
    points = centres[rng.integers(len(centres), size=count)] + rng.normal(size=(count, features))
    warm_up()
    print("| Library | float64, ms | float32, ms |\n|---|---|---|")
    for run in [ours] if arguments.no_peers else [ours, scikit_fuzzy, tribble_clustering, fuzzy_c_means]:
        with suppress(ImportError):
            times = [milliseconds(run, points.astype(t), clusters, arguments.m, clock) for t in ("f8", "f4")]
            print(f"| {run.__name__} | {times[0]:.2f} | {times[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
