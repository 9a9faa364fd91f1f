"""The posterior over the source: where it is, how strong, and how the air spreads its gas."""

import math

import numpy as np
from numpy.typing import NDArray

from plume_locator.search import plume_model as model
from plume_locator.search.estimate import Estimate, Status, as_point
from plume_locator.search.evidence import MAX_LEARNT_GAINS, Evidence, gather_evidence
from plume_locator.search.readings import Readings
from plume_locator.search.sampler import Problem, sample_posterior
from swarm_fcm.compiled import compiled

ROOM_SIZE_M = (4.0, 15.0)  # the model's lengths suit sites of this size, and are scaled for others
OVERHANG_SHARE = 0.03  # of the site's size: how far the prior reaches past the bounds
HEADING_SPREAD_RAD = 0.25  # an anemometer may be turned, or stand in a different draught
GAIN_SPREAD = 0.3
WEAKEST_PLUME_FLOORS = 30.0  # until gas is seen, look for a plume this far above the floor
CLEAN_WEIGHT = 0.3
MIN_FLOOR_SHARE = 0.003  # of the strongest cell; the model is not trusted further down
RADIUS_FACTOR = 1.0
RADIUS_FLOOR_M = 0.08  # the model's own error, at room scale
FOUND_RADIUS_M = 0.6  # at room scale


def site_scale(bounds: NDArray) -> float:
    size_m = float(np.max(bounds[1, :2] - bounds[0, :2]))
    return size_m / float(np.clip(size_m, *ROOM_SIZE_M))


class Posterior:
    """Equally weighted hypotheses about the source. The lower bound of z is taken for the floor."""

    def __init__(self, readings: Readings, bounds: NDArray, particles: int = 256, sweeps: int = 5) -> None:
        self.bounds = bounds
        self.scale = site_scale(bounds)
        self.evidence = evidence = gather_evidence(readings, self.scale)
        self.gas_seen = evidence.gas_seen
        self._unit = evidence.excess.max() if self.gas_seen else WEAKEST_PLUME_FLOORS * np.median(evidence.floor)
        cells = self._cell_table(evidence)
        box_m, overhang_m = _position_prior(self._to_model(bounds), float(cells[model.Z].max()) if self.gas_seen else math.inf)
        heading_spread_rad = math.inf if evidence.wind_m_s is None else HEADING_SPREAD_RAD
        problem = Problem(cells, _gain_groups(evidence), self.gas_seen, box_m, overhang_m, heading_spread_rad)
        self._particles = sample_posterior(problem, particles, sweeps, np.random.default_rng(0))
        self.sources_m = bounds[0] + self._particles.hypotheses[:, : model.HEADING] * self.scale

    def estimate(self, settled: bool) -> Estimate:
        position_m = _geometric_median(self.sources_m)
        offsets_m = RADIUS_FACTOR * (self.sources_m - position_m)
        floor_m = RADIUS_FLOOR_M * self.scale
        radius_m = math.hypot(np.quantile(np.linalg.norm(offsets_m, axis=1), 0.95), floor_m)
        covariance = offsets_m.T @ offsets_m / len(offsets_m) + Estimate.round(position_m, floor_m, "found").covariance
        status = self._verdict(position_m, radius_m) if settled else "searching"
        return Estimate(as_point(position_m), radius_m, status, covariance)

    def log_readings(self, points_m: NDArray, floors: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each chosen hypothesis expects a sensor to read at each point."""
        cells = np.empty((model.CELL_ROWS, len(points_m)), np.float32)
        cells[:3] = self._to_model(points_m).T
        cells[model.WIND_COS : model.FLOOR] = self._usual_wind()[:, None]
        cells[model.FLOOR] = np.maximum(floors / self._unit, MIN_FLOOR_SHARE)
        return _log_readings(self._particles.hypotheses[rows], self._particles.levels[rows], cells)

    def _verdict(self, position_m: NDArray, radius_m: float) -> Status:
        if not self.gas_seen:
            return "no_gas"
        inside = np.all((self.bounds[0] <= position_m) & (position_m <= self.bounds[1]))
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
        cells[model.SEEN] = cells[model.FLOOR] + self.gas_seen * evidence.excess / self._unit
        cells[model.CEILING] = np.where(evidence.saturated, cells[model.SEEN], 1e30)
        cells[model.WEIGHT] = evidence.weight * (1.0 if self.gas_seen else CLEAN_WEIGHT)
        return cells


def _position_prior(box_m: NDArray, top_reading_m: float) -> tuple[NDArray, NDArray]:
    """Sources stand on the floor or on furniture, so the prior thins out above the sensors and near the ceiling."""
    overhang_m = np.full((2, 3), OVERHANG_SHARE * box_m[1, :2].max())
    ceiling_m = box_m[1, 2]
    box_m[1, 2] = np.clip(top_reading_m + 0.1, 0.4 * ceiling_m, 0.7 * ceiling_m)
    overhang_m[:, 2] = 1e-3, 0.3 * (ceiling_m - box_m[1, 2])
    return box_m, overhang_m


def _gain_groups(evidence: Evidence) -> NDArray[np.float64]:
    """A gain prior for each sensor but the first. Among many sensors, unequal gains are just noise."""
    count = len(evidence.signals)
    if count > MAX_LEARNT_GAINS:
        return np.zeros((0, 4))
    background = np.array([signal.background for signal in evidence.signals])
    noise = np.array([signal.noise for signal in evidence.signals])
    # An uncalibrated sensor scales its background as it scales the gas; an offset scales neither.
    half_log_ratio = np.log(background / background[0]) / 2 if np.all(background > 3 * noise) else 0 * noise
    edges = np.searchsorted(evidence.sensor, np.arange(count + 1))
    return np.column_stack([edges[:-1], edges[1:], half_log_ratio, np.hypot(GAIN_SPREAD, half_log_ratio)])[1:]


def _geometric_median(points_m: NDArray) -> NDArray[np.float64]:
    """The point of least expected error; unlike the mean it stays in the stronger of two modes."""
    centre_m = points_m.mean(axis=0)
    for _ in range(10):
        pull = 1 / (np.linalg.norm(points_m - centre_m, axis=1) + 1e-9)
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
