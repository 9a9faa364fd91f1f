"""Choosing the number of clusters and the fuzziness."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from plume_common.errors import InputError
from swarm_fcm.checks import Seed, whole_number
from swarm_fcm.cmeans import Fit, PointSet
from swarm_fcm.indices import Validity, validity
from swarm_fcm.seeding import seed_centres


@dataclass(frozen=True)
class Trial:
    """One clustering, its indices, and the time taken to seed and fit it."""

    n_clusters: int
    m: float
    fit: Fit
    validity: Validity
    seconds: float


def sweep(
    data: PointSet,
    counts: Iterable[int] = range(2, 17),
    fuzziness: Iterable[float] = (1.6, 1.8, 2.0, 2.2, 2.4, 2.6),
    init: str = "k-means++",
    seed: Seed = 0,
    n_init: int = 1,
) -> list[Trial]:
    """For every count and every m, the best of `n_init` fits. The default grid is the plume paper's."""
    rng = np.random.default_rng(seed)
    starts, fuzziness = range(whole_number("n_init", n_init, 1)), tuple(fuzziness)
    trials = []
    for count in counts:
        for m in fuzziness:
            began = time.perf_counter()
            fits = [data.fit(seed_centres(data, count, init, m, rng), m) for _ in starts]
            fit = min(fits, key=lambda fit: fit.objective)
            seconds = time.perf_counter() - began
            trials.append(Trial(count, m, fit, validity(data, fit.centres, m), seconds))
    return trials


def choose_count(
    data: PointSet, counts: Iterable[int] = range(2, 11), m: float = 2.0, seed: Seed = 0
) -> Trial:
    """The trial with the least Xie-Beni index."""
    trials = sweep(data, counts, (m,), seed=seed, n_init=3)
    if not trials:
        raise InputError("counts is empty; pass at least one number of clusters")
    return min(trials, key=lambda trial: trial.validity.xie_beni)
