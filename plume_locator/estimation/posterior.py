"""The posterior over the source: where it is, how strong, and how the air spreads its gas."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate, Status, as_point, round_covariance
from plume_locator.core.readings import Readings
from plume_locator.estimation import plume_model as model
from plume_locator.estimation.evidence import Evidence, gas_is_certain, gather_evidence
from plume_locator.estimation.monte_carlo import Likelihood, Particles, sample_posterior
from plume_locator.estimation.prior import CLOUD, DUCT, ROOM, Air, prior_for, usual_air
from swarm_fcm.compiled import compiled

QUICK_EFFORT, THOROUGH_EFFORT = (176, 6), (384, 8)  # particles and sweeps: to plan by, and to report
ROOM_SIZE_M = (4.0, 15.0)  # the model's lengths suit sites of this size, and are scaled for others
WEAKEST_PLUME_FLOORS = 50.0  # until gas is seen, look for a plume this far above the floor
CLOUD_HANDICAP_NATS = 3.0  # still air is rare, and stray puffs can look like a cloud
SLACK_AIR_SIGMAS = 0.6  # a plume that is this much wider than usual may be a cloud
MIN_FLOOR_SHARE = 0.005  # of the strongest cell; the model is not trusted further down
SHARPENING = 0.6  # the posterior is cautious, so its position leans towards the hypotheses that fit best
# The model is not the world. These widen the radius until it holds the source 95 % of the time.
RADIUS_FACTOR = 1.1
PLUME_ERROR_M, CLOUD_ERROR_M = 0.08, 0.3  # at room scale; a cloud may have sunk or drifted off its source
EXTRAPOLATION_ERROR = 0.7  # per metre between the estimate and the nearest reading
FOUND_RADIUS_M = 0.6  # at room scale


def site_scale(bounds: NDArray) -> float:
    size_m = float(np.max(bounds[1, :2] - bounds[0, :2]))
    return size_m / float(np.clip(size_m, *ROOM_SIZE_M))


class Posterior:
    """Equally weighted hypotheses about the source. The lower bound of z is taken for the floor."""

    def __init__(self, readings: Readings, bounds: NDArray, thorough: bool) -> None:
        self.thorough = thorough
        self.bounds = bounds
        self.scale = site_scale(bounds)
        self.evidence = evidence = gather_evidence(readings, self.scale)
        self.gas_seen = gas_is_certain(evidence.signals)
        weakest = WEAKEST_PLUME_FLOORS * np.median(evidence.floor)
        self._unit = max(evidence.excess.max(), weakest / 100) if evidence.gas_suspected else weakest
        self._particles, self._least_error_m = self._fit()
        self.sources_m = bounds[0] + self._particles.hypotheses[:, : model.HEADING] * self.scale
        misfit = self._particles.misfit
        self.position_m = _geometric_median(self.sources_m, np.exp(-SHARPENING * (misfit - misfit.min())))
        self.position_m[2] = self.position_m[2].clip(*bounds[:, 2])
        #: Holds 95 % of the hypotheses. More readings can shrink this, unlike the model's error.
        self.spread_m = float(np.quantile(np.linalg.norm(self.sources_m - self.position_m, axis=1), 0.95))

    def estimate(self, settled: bool) -> Estimate:
        unvisited_m = np.linalg.norm(self.evidence.position_m - self.position_m, axis=1).min()
        model_error_m = math.hypot(PLUME_ERROR_M * self.scale, EXTRAPOLATION_ERROR * unvisited_m)
        model_error_m = max(model_error_m, self._least_error_m * self.scale)
        radius_m = math.hypot(RADIUS_FACTOR * self.spread_m, model_error_m)
        offsets_m = RADIUS_FACTOR * (self.sources_m - self.position_m)
        covariance = offsets_m.T @ offsets_m / len(offsets_m) + round_covariance(model_error_m)
        status = self._verdict(radius_m) if settled else "searching"
        return Estimate(as_point(self.position_m), radius_m, status, covariance)

    def log_readings(self, points_m: NDArray, floors: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each chosen hypothesis expects a sensor to read at each point."""
        cells = np.empty((model.CELL_ROWS, len(points_m)), np.float32)
        cells[:3] = self._to_model(points_m).T
        cells[model.WIND_COS : model.FLOOR] = self._usual_wind()[:, None]
        cells[model.FLOOR] = np.maximum(floors / self._unit, MIN_FLOOR_SHARE)
        return _log_readings(self._particles.hypotheses[rows], self._particles.levels[rows], cells)

    def _fit(self) -> tuple[Particles, float]:
        """As a plume or, where that fits far better, as a cloud; with that model's least error."""
        cells, air = self._cell_table(self.evidence), usual_air(self.evidence)
        plume_nats, plume = self._sample(cells, air, THOROUGH_EFFORT if self.thorough else QUICK_EFFORT)
        if air is DUCT or (air is ROOM and plume.hypotheses[:, model.DIFFUSION].mean() > SLACK_AIR_SIGMAS):
            cloud_nats, cloud = self._sample(cells, CLOUD, QUICK_EFFORT)
            if cloud_nats > plume_nats + CLOUD_HANDICAP_NATS:
                return cloud, CLOUD_ERROR_M
        return plume, PLUME_ERROR_M

    def _sample(self, cells: NDArray, air: Air, effort: tuple[int, int]) -> tuple[float, Particles]:
        prior = prior_for(self.evidence, self._to_model(self.bounds[1]), cells[model.Z], air)
        gain_edges = np.searchsorted(self.evidence.sensor, np.arange(len(prior.centre) - model.GAINS + 1) + 1)
        likelihood = Likelihood(cells, gain_edges, self.evidence.gas_suspected)
        return sample_posterior(prior, likelihood, *effort, np.random.default_rng(0))

    def _verdict(self, radius_m: float) -> Status:
        if not self.gas_seen:
            return "no_gas"
        inside = np.all((self.bounds[0] <= self.position_m) & (self.position_m <= self.bounds[1]))
        return "found" if inside and radius_m <= FOUND_RADIUS_M * self.scale else "uncertain"

    def _to_model(self, points_m: NDArray) -> NDArray[np.float64]:
        return (points_m - self.bounds[0]) / self.scale

    def _usual_wind(self) -> NDArray[np.float64]:
        if self.evidence.wind_m_s is None:
            return np.array([1.0, 0.0, 1.0])
        u_m_s, v_m_s = self.evidence.weight @ self.evidence.wind_m_s
        heading_rad = math.atan2(v_m_s, u_m_s)
        return np.array([math.cos(heading_rad), math.sin(heading_rad), 1.0])

    def _cell_table(self, evidence: Evidence) -> NDArray[np.float32]:
        cells = np.empty((model.CELL_ROWS, len(evidence.excess)), np.float32)
        cells[:3] = self._to_model(evidence.position_m).T
        cells[model.WIND_COS : model.FLOOR] = [[1.0], [0.0], [1.0]]
        if evidence.wind_m_s is not None:
            u_m_s, v_m_s = evidence.wind_m_s.T
            heading_rad, speed_m_s = np.arctan2(v_m_s, u_m_s), np.hypot(u_m_s, v_m_s)
            dilution = 2 / (1 + speed_m_s / max(np.median(speed_m_s), 1e-9))
            cells[model.WIND_COS : model.FLOOR] = np.cos(heading_rad), np.sin(heading_rad), dilution
        cells[model.FLOOR] = np.maximum(evidence.floor / self._unit, MIN_FLOOR_SHARE)
        cells[model.SEEN] = cells[model.FLOOR] + evidence.gas_suspected * evidence.excess / self._unit
        cells[model.CEILING] = np.where(evidence.saturated, cells[model.SEEN], 1e30)
        cells[model.WEIGHT] = evidence.weight
        return cells


def _geometric_median(points_m: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """The point of least expected error; unlike the mean it stays in the stronger of two modes."""
    centre_m = np.average(points_m, axis=0, weights=weights)
    for _ in range(10):
        pull = weights / (np.linalg.norm(points_m - centre_m, axis=1) + 1e-3)
        centre_m = pull @ points_m / pull.sum()
    return centre_m


@compiled
def _log_readings(hypotheses: NDArray, levels: NDArray, cells: NDArray) -> NDArray:
    result = np.empty((len(hypotheses), cells.shape[1]), np.float32)
    for row in range(len(hypotheses)):
        out, strength, pool = result[row], np.float32(levels[row, 0]), np.float32(levels[row, 1])
        model.unit_plume(hypotheses[row], cells, out)
        for i in range(len(out)):
            out[i] = model.fast_log(strength * out[i] + pool + cells[model.FLOOR, i])
    return result
