"""Splits the search among a team: each robot gets one fuzzy cluster of the posterior."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from swarm_fcm import PointSet, density_centres

CLUSTERED = 176  # hypotheses; density seeding is quadratic
LEAST_SHARE = 0.15  # a robot that passes through another's region may as well look


def region_shares(sources_m: NDArray, robots_m: NDArray) -> NDArray[np.float64]:
    """[robot, hypothesis]: 1 in the robot's own region, and less the further into another's."""
    low_m, span_m = sources_m[:, :2].min(axis=0), max(float(np.ptp(sources_m[:, :2], axis=0).max()), 1e-6)
    points = (sources_m[:, :2] - low_m) / span_m
    few = PointSet(points[-CLUSTERED:])
    centres = few.fit(density_centres(few, len(robots_m)), max_iter=100).centres
    # Squares, so that robots do not cross each other's way.
    costs_m2 = np.sum((robots_m[:, None, :2] - (low_m + span_m * centres)) ** 2, axis=2)
    memberships = PointSet(points).memberships(centres[linear_sum_assignment(costs_m2)[1]]).T
    return LEAST_SHARE + (1 - LEAST_SHARE) * memberships / memberships.max(axis=0)
