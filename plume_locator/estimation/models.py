"""The source models, and the choice among them. A new one needs a class and a line in `fit_best`."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.site import Site
from plume_locator.estimation import plume_kernels as kernels
from plume_locator.estimation.evidence import MAX_LEARNT_GAINS, Evidence
from plume_locator.estimation.monte_carlo import Particles, SourceModel, sample_posterior
from plume_locator.estimation.prior import Prior, likely_places

QUICK_EFFORT, THOROUGH_EFFORT = (176, 6), (384, 8)  # particles and sweeps: to plan by, and to report
WEAKEST_PLUME_FLOORS = 50.0  # until gas is seen, look for a plume this far above the floor
CLOUD_HANDICAP_NATS = 3.0  # still air is rare, and stray puffs can look like a cloud
SLACK_AIR_SIGMAS = 0.6  # a plume that is this much wider than usual may be a cloud
MIN_FLOOR_SHARE = 0.005  # of the strongest cell; the model is not trusted further down
PLUME_ERROR_M, CLOUD_ERROR_M = 0.08, 0.3  # at room scale; a cloud may have sunk or drifted off its source
HEADING_SPREAD_RAD = 0.25  # an anemometer may be turned, or stand in a different draught
GAIN_SPREAD = 0.28

# Kinds of air, as (centre, spread) of the columns that differ from an ordinary room's (0, 1).
Air = dict[int, tuple[float, float]]
ROOM: Air = {}
SWIRL = {kernels.DIFFUSION: (3.3, 1.0)}  # averaged over every direction that the air took
DUCT = {
    kernels.DIFFUSION: (-1.8, 1.2),
    kernels.MEANDER: (-2.2, 1.3),
}  # thin and straight, as in a wind tunnel
CLOUD = {
    kernels.DIFFUSION: (4.0, 1.0),
    kernels.CORE: (3.0, 2.5),
    kernels.REACH: (-3.3, 0.7),
}  # round, in still air


class Model(SourceModel, Protocol):
    """Its hypotheses count lengths at room scale, from the site's lower corner."""

    least_error_m: float

    def log_readings(self, particles: Particles, points_m: NDArray, floors: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each particle expects a sensor to read at each point of the site."""


def fit_best(evidence: Evidence, site: Site, thorough: bool) -> tuple[Model, Particles]:
    """A plume in the usual air or, where that fits far better, a rival."""
    air = _usual_air(evidence)
    usual = Plume(evidence, site, air)
    nats, particles = sample_posterior(usual, *(THOROUGH_EFFORT if thorough else QUICK_EFFORT), _rng())
    fits: list[tuple[float, Model, Particles]] = [(nats, usual, particles)]
    rivals: list[tuple[Model, float]] = []
    if air is DUCT or (air is ROOM and particles.hypotheses[:, kernels.DIFFUSION].mean() > SLACK_AIR_SIGMAS):
        rivals.append((Plume(evidence, site, CLOUD), CLOUD_HANDICAP_NATS))
    for rival, handicap_nats in rivals:
        nats, particles = sample_posterior(rival, *QUICK_EFFORT, _rng())
        fits.append((nats - handicap_nats, rival, particles))
    return max(fits, key=lambda fit: fit[0])[1:]


class Plume:
    """A steady plume or, in slack air, a round cloud."""

    def __init__(self, evidence: Evidence, site: Site, air: Air) -> None:
        self.evidence, self._site = evidence, site
        self.least_error_m = CLOUD_ERROR_M if air is CLOUD else PLUME_ERROR_M
        weakest = WEAKEST_PLUME_FLOORS * np.median(evidence.floor)
        self._unit = max(evidence.excess.max(), weakest / 100) if evidence.gas_suspected else weakest
        self._cells = self._cell_table(evidence)
        log_gains = _likely_log_gains(evidence)
        self._gain_edges = np.searchsorted(evidence.sensor, np.arange(len(log_gains) + 1) + 1)
        centre = np.r_[np.zeros(kernels.GAINS), log_gains]
        spread = np.r_[np.ones(kernels.GAINS), np.hypot(GAIN_SPREAD, log_gains)]
        spread[kernels.HEADING] = math.inf if evidence.wind_m_s is None else HEADING_SPREAD_RAD
        for column, centre_and_spread in air.items():
            centre[column], spread[column] = centre_and_spread
        places = likely_places(evidence, self._to_model(site.bounds[1]), self._cells[kernels.Z])
        self.prior = Prior(*places, centre, spread, np.arange(len(centre)) == kernels.HEADING)

    def misfits(self, hypotheses: NDArray) -> tuple[NDArray, NDArray]:
        table = kernels.misfits(hypotheses, self._cells, self._gain_edges, self.evidence.gas_suspected)
        return table[:, 0], table[:, 1:]

    def log_readings(self, particles: Particles, points_m: NDArray, floors: NDArray) -> NDArray[np.float32]:
        cells = np.empty((kernels.CELL_ROWS, len(points_m)), np.float32)
        cells[:3] = self._to_model(points_m).T
        cells[kernels.WIND_COS : kernels.FLOOR] = self._usual_wind()[:, None]
        cells[kernels.FLOOR] = np.maximum(floors / self._unit, MIN_FLOOR_SHARE)
        return kernels.log_readings(particles.hypotheses, particles.levels, cells)

    def _to_model(self, points_m: NDArray) -> NDArray[np.float64]:
        return (points_m - self._site.bounds[0]) / self._site.scale

    def _usual_wind(self) -> NDArray[np.float64]:
        if self.evidence.wind_m_s is None:
            return np.array([1.0, 0.0, 1.0])
        u_m_s, v_m_s = self.evidence.weight @ self.evidence.wind_m_s
        heading_rad = math.atan2(v_m_s, u_m_s)
        return np.array([math.cos(heading_rad), math.sin(heading_rad), 1.0])

    def _cell_table(self, evidence: Evidence) -> NDArray[np.float32]:
        cells = np.empty((kernels.CELL_ROWS, len(evidence.excess)), np.float32)
        cells[:3] = self._to_model(evidence.position_m).T
        cells[kernels.WIND_COS : kernels.FLOOR] = [[1.0], [0.0], [1.0]]
        if evidence.wind_m_s is not None:
            u_m_s, v_m_s = evidence.wind_m_s.T
            heading_rad, speed_m_s = np.arctan2(v_m_s, u_m_s), np.hypot(u_m_s, v_m_s)
            dilution = 2 / (1 + speed_m_s / max(np.median(speed_m_s), 1e-9))
            cells[kernels.WIND_COS : kernels.FLOOR] = np.cos(heading_rad), np.sin(heading_rad), dilution
        cells[kernels.FLOOR] = np.maximum(evidence.floor / self._unit, MIN_FLOOR_SHARE)
        cells[kernels.SEEN] = cells[kernels.FLOOR] + evidence.gas_suspected * evidence.excess / self._unit
        cells[kernels.CEILING] = np.where(evidence.saturated, cells[kernels.SEEN], 1e30)
        cells[kernels.WEIGHT] = evidence.weight
        return cells


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)  # so that the readings alone decide the result


def _usual_air(evidence: Evidence) -> Air:
    """For readings that were taken in this way."""
    kinds = {signal.kind for signal in evidence.signals}
    if kinds == {"survey"}:
        return DUCT
    return SWIRL if kinds == {"fixed"} and evidence.wind_m_s is None else ROOM


def _likely_log_gains(evidence: Evidence) -> NDArray[np.float64]:
    """Of each sensor after the first, if they are few enough to learn."""
    if len(evidence.signals) > MAX_LEARNT_GAINS:
        return np.zeros(0)
    background = np.array([signal.background for signal in evidence.signals])
    if np.any(background <= [3 * signal.noise for signal in evidence.signals]):
        return np.zeros(len(background) - 1)
    # An uncalibrated sensor scales its background as it scales the gas, and an offset scales neither.
    # Half the ratio, with as much again in spread, allows for both.
    return np.log(background[1:] / background[0]) / 2
