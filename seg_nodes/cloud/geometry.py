"""Normals and curvatures at every point of a cloud, in the caller's order and units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seg_nodes.cloud.local_fits import fit_quadrics, plane_normals
from seg_nodes.cloud.neighbours import nearest_neighbours
from seg_nodes.cloud.sampling import Distinct, distinct_points, inverse


@dataclass(frozen=True)
class Geometry:
    """NaN at invalid points. A normal points to the convex side, so `k1 >= abs(k2)`."""

    normals: np.ndarray
    k1: np.ndarray
    k2: np.ndarray

    @property
    def gaussian(self) -> np.ndarray:
        return self.k1 * self.k2

    @property
    def mean(self) -> np.ndarray:
        return (self.k1 + self.k2) / 2


def estimate_normals(points: ArrayLike) -> np.ndarray:
    """Unit normals of either sign, by PCA over the best of 10, 20 and 30 neighbours. NaN where invalid."""
    cloud = distinct_points(points)
    order, neighbours = nearest_neighbours(cloud.points)
    return _for_caller(plane_normals(cloud.points.take(order, axis=0), neighbours), order, cloud)


def estimate_geometry(points: ArrayLike) -> Geometry:
    """Normals and principal curvatures, from a quadric over 30 neighbours."""
    cloud = distinct_points(points)
    order, neighbours = nearest_neighbours(cloud.points)
    fits = fit_quadrics(cloud.points.take(order, axis=0), neighbours)
    curvatures = _for_caller(fits.curvatures / cloud.scale, order, cloud)
    return Geometry(_for_caller(fits.normals, order, cloud), curvatures[..., 0], curvatures[..., 1])


def _for_caller(values: np.ndarray, order: np.ndarray, cloud: Distinct) -> np.ndarray:
    result = values.take(inverse(order)[cloud.rows], axis=0)
    result[cloud.rows < 0] = np.nan
    return result
