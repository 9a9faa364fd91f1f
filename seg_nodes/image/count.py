"""Seeds fuzzy c-means one centre at a time, and picks the number of clusters."""

import math

import numpy as np

from swarm_fcm import PointSet, minimise

CLUSTER_PRICE = 0.2

_MAX_POINTS = 4096
_CANDIDATES = 16
_LOOSE_TOLERANCE = 3e-3
_NEGLIGIBLE_SHARE = 1e-3  # of the whole variance
_WOLVES = 10
_WOLF_ITERATIONS = 100


class CentreLadder:
    """Centres for 1, 2, 3... clusters, each set grown from the one before, and only when it is asked for.

    `noise` is the variance that is not worth explaining with more clusters. One more cluster must cut the
    unexplained variance by about the share `price`.
    """

    def __init__(self, data: PointSet, m: float, noise: float = 0.0, price: float = CLUSTER_PRICE) -> None:
        self._data, self._m, self._price = data.thinned(_MAX_POINTS), m, price
        self._floor = noise + _NEGLIGIBLE_SHARE * self._data.spread**2 + 1e-12
        self._rungs: list[tuple[np.ndarray, np.ndarray]] = []
        self._add(self._data.mean[None])

    def centres(self, count: int) -> np.ndarray:
        """`count` centres, or fewer if those already sit on every point."""
        return self._rung(count)[0]

    def index(self, count: int) -> float:
        """The validity index: lower is better."""
        unexplained = self._rung(count)[1].sum() / self._data.weights.sum()
        return math.log(unexplained + self._floor) + self._price * count

    def best_count(self, fewest: int, most: int) -> int:
        best = fewest
        for count in range(fewest + 1, most + 1):
            if math.log(self._floor) + self._price * count >= self.index(best):
                break  # not even a perfect fit would pay for this many
            best = min(best, count, key=self.index)
        return best

    def hunted_count(self, fewest: int, most: int, rng: np.random.Generator) -> int:
        """The best count that ADAM-GWO finds."""

        def costs(wolves: np.ndarray) -> np.ndarray:
            counts, which = np.unique(np.rint(wolves[:, 0]), return_inverse=True)
            return np.array([self.index(int(count)) for count in counts])[which]

        low, high = [fewest - 0.49], [most + 0.49]
        found = minimise(
            costs, low, high, "adam_gwo", population=_WOLVES, iterations=_WOLF_ITERATIONS, seed=rng
        )
        return round(found.best[0])

    def _rung(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        while len(self._rungs) < min(count, len(self._data)) and self._rungs[-1][1].any():
            self._grow()
        return self._rungs[min(count, len(self._rungs)) - 1]

    def _grow(self) -> None:
        """Try a new centre at points spread evenly over the remaining error, and fit from the best."""
        centres, errors = self._rungs[-1]
        running = np.cumsum(errors)
        rows = np.searchsorted(running, (np.arange(_CANDIDATES) + 0.5) / _CANDIDATES * running[-1])
        kept = np.broadcast_to(centres, (_CANDIDATES, *centres.shape))
        trials = np.concatenate([kept, self._data.points[rows, None]], axis=1)
        start = trials[self._data.objective(trials, self._m).argmin()]
        self._add(self._data.fit(start, self._m, tol=_LOOSE_TOLERANCE).centres)

    def _add(self, centres: np.ndarray) -> None:
        self._rungs.append((centres, self._data.weights * self._data.nearest(centres)[1] ** 2))
