"""Compiling ahead of the first request."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from swarm_fcm.cmeans import PointSet
from swarm_fcm.seeding import optimised_centres


def warm_up(dtypes: Iterable[DTypeLike] = (np.float32, np.float64)) -> None:
    """Compile the kernels for points of these types, or load them from the cache."""
    for dtype in dtypes:
        data = PointSet(np.eye(2).astype(dtype))
        centres = data.fit(optimised_centres(data, 2, "cuckoo", seed=0, iterations=1)).centres
        data.memberships(centres)
        data.labels(centres)
