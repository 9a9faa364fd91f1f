"""The posterior over the source: where it is, how strong, and how the air spreads its gas."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate, Status, as_point, round_covariance
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.estimation.evidence import gas_is_certain, gather_evidence
from plume_locator.estimation.models import PLUME_ERROR_M, fit_best

SHARPENING = 0.6  # the posterior is cautious, so its position leans towards the hypotheses that fit best
# The model is not the world. These widen the radius until it holds the source 95 % of the time.
RADIUS_FACTOR = 1.1
EXTRAPOLATION_ERROR = 0.7  # per metre between the estimate and the nearest reading
FOUND_RADIUS_M = 0.6  # at room scale


class Posterior:
    """Equally weighted hypotheses about the source."""

    def __init__(self, readings: Readings, site: Site, thorough: bool) -> None:
        self.thorough, self.site, self.scale = thorough, site, site.scale
        self.evidence = gather_evidence(readings, self.scale)
        self.gas_seen = gas_is_certain(self.evidence.signals)
        self._model, self._particles = fit_best(self.evidence, site, thorough)
        self.sources_m = site.bounds[0] + self._particles.hypotheses[:, :3] * self.scale
        misfit = self._particles.misfit
        self.position_m = _geometric_median(self.sources_m, np.exp(-SHARPENING * (misfit - misfit.min())))
        self.position_m[2] = self.position_m[2].clip(*site.bounds[:, 2])
        #: Holds 95 % of the hypotheses. More readings can shrink this, unlike the model's error.
        self.spread_m = float(np.quantile(np.linalg.norm(self.sources_m - self.position_m, axis=1), 0.95))

    def estimate(self, settled: bool) -> Estimate:
        unvisited_m = np.linalg.norm(self.evidence.position_m - self.position_m, axis=1).min()
        model_error_m = math.hypot(PLUME_ERROR_M * self.scale, EXTRAPOLATION_ERROR * unvisited_m)
        model_error_m = max(model_error_m, self._model.least_error_m * self.scale)
        radius_m = math.hypot(RADIUS_FACTOR * self.spread_m, model_error_m)
        offsets_m = RADIUS_FACTOR * (self.sources_m - self.position_m)
        covariance = offsets_m.T @ offsets_m / len(offsets_m) + round_covariance(model_error_m)
        status = self._verdict(radius_m) if settled else "searching"
        return Estimate(as_point(self.position_m), radius_m, status, covariance)

    def log_readings(self, points_m: NDArray, floors: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each chosen hypothesis expects a sensor to read at each point."""
        return self._model.log_readings(self._particles.take(rows), points_m, floors)

    def _verdict(self, radius_m: float) -> Status:
        if not self.gas_seen:
            return "no_gas"
        firm = self.site.contains(self.position_m) and radius_m <= FOUND_RADIUS_M * self.scale
        return "found" if firm else "uncertain"


def _geometric_median(points_m: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """The point of least expected error; unlike the mean it stays in the stronger of two modes."""
    centre_m = np.average(points_m, axis=0, weights=weights)
    for _ in range(10):
        pull = weights / (np.linalg.norm(points_m - centre_m, axis=1) + 1e-3)
        centre_m = pull @ points_m / pull.sum()
    return centre_m
