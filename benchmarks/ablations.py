"""The default strategy without its parts, for `plume-locator bench --strategy benchmarks.ablations:NAME`."""

import numpy as np

from plume_locator.search.strategies.informative import REGIONS, Informative


class WithoutFcm(Informative):
    """Nests start anywhere."""

    def find_regions(self, sources_m):
        return self.rng.uniform(self.arena.low_m, self.arena.high_m, (REGIONS, 3))


class WithoutCuckoo(Informative):
    """The best of the nests as they start."""

    def choose(self, choice):
        return super().choose(choice._replace(iterations=0))


class WithNeither(Informative):
    """The best of as many random candidates as cuckoo search would try."""

    def choose(self, choice):
        count = round(len(choice.nests_m) * (1 + 1.25 * choice.iterations))
        candidates_m = self.rng.uniform(choice.low_m, choice.high_m, (count, len(choice.low_m)))
        return candidates_m[np.argmin(choice.cost(candidates_m))]
