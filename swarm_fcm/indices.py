"""Validity indices: how well a set of centres partitions the points."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from swarm_fcm.cmeans import PointSet


@dataclass(frozen=True)
class Validity:
    """Means over the points, by weight. Lower is better, except for the partition coefficient."""

    partition_coefficient: float  # sum of u^2: from 1/c to 1
    partition_entropy: float  # -sum of u ln u: from 0 to ln c
    xie_beni: float  # compactness over the least squared distance between centres; infinite if there is none
    compactness: float  # sum of u^m d^2


def validity(data: PointSet, centres: ArrayLike, m: float = 2.0) -> Validity:
    memberships = data.memberships(centres, m)
    shares = data.weights / data.weights.sum()
    coefficient = entropy = 0.0
    for column in memberships.T:
        coefficient += float(np.square(column) @ shares)
        entropy -= float((column * np.log(np.maximum(column, 1e-30))) @ shares)
    compactness = float(data.objective(centres, m) / data.weights.sum())
    separation = least_squared_gap(centres)
    xie_beni = compactness / separation if 0 < separation < math.inf else math.inf
    return Validity(coefficient, entropy, xie_beni, compactness)


def least_squared_gap(centres: ArrayLike) -> float:
    rows = np.asarray(centres, np.float64)
    gaps = (np.square(rows[:k] - rows[k]).sum(axis=1).min() for k in range(1, len(rows)))
    return float(min(gaps, default=math.inf))
