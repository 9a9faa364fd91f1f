"""A source's plume in several kinds of air, which the readings weigh. A new kind needs a line in `AIRS`."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from plume_locator.core.site import Site
from plume_locator.estimation import plume_kernels as kernels
from plume_locator.estimation.evidence import Evidence
from plume_locator.estimation.fixed_sensors import FEWEST_POOLED
from plume_locator.estimation.monte_carlo import Particles, sample_posterior
from plume_locator.estimation.prior import Prior, likely_places

QUICK_EFFORT, THOROUGH_EFFORT = (176, 6), (384, 8)  # particles and sweeps: to plan by, and to report
DOUBT_BUDGET = 40_000  # particles times cells for each air, so that a search's last step stays quick
WEAKEST_PLUME_FLOORS = 50.0  # until gas is seen, look for a plume this far above the floor
SLACK_AIR_SIGMAS = 0.6  # a plume that is this much wider than usual may be a cloud
PINNED_M = 0.5  # at room scale: readings that hold a moving sensor's source this close leave the air no say
MIN_FLOOR_SHARE = 0.005  # of the strongest cell; the model is not trusted further down
PLUME_ERROR_M, CLOUD_ERROR_M = 0.08, 0.3  # at room scale; a cloud may have sunk or drifted off its source
SPACING_ERROR_SHARE = 0.45  # a source that seems to lie beside one fixed sensor may lie well behind it
SPAN_ERROR_SHARE = 0.3  # where the air has no course, gas may pool far from its source
GAIN_SPREAD = 0.28
STEADY_S = 60.0  # a draught that nobody measures is ever less likely to have held its course for longer
# In a moment's reading, gaps in a plume are common and bursts outside it rare. Over the many readings of one
# wind the gaps average out, and a stray burst is bound to come.
SHAPES, AVERAGED_SHAPES = (0.88, 12.0), (2.0, 4.0)
# A moving sensor crosses the strongest gas in a moment, and drift or damp can fake the weak gas elsewhere.
PEAK_WEIGHT = 4.0


class AirKind(NamedTuple):
    columns: dict[int, tuple[float, float]]  # centre and spread of those that differ from a room's (0, 1)
    prior: float
    holds_course: bool = False


ROOM = AirKind({}, 0.2, holds_course=True)
DUCT = AirKind({kernels.DIFFUSION: (-1.8, 1.2), kernels.MEANDER: (-2.2, 1.3)}, 0.6, holds_course=True)  # thin
SWIRL = AirKind({kernels.DIFFUSION: (3.3, 1.0)}, 0.19)  # averaged over every direction that the air took
# Round, in still air. That is rare, and stray puffs can look like it.
CLOUD = AirKind({kernels.DIFFUSION: (4.0, 1.0), kernels.CORE: (3.0, 2.5), kernels.REACH: (-3.3, 0.7)}, 0.01)
AIRS = (ROOM, DUCT, SWIRL, CLOUD)


class Fit(NamedTuple):
    nats: float  # the log probability of this air and the readings
    model: "PlumeModel"
    particles: Particles


def fit_best(evidence: Evidence, site: Site, thorough: bool) -> tuple["PlumeModel", Particles]:
    """The likeliest air's model, and particles from every air in proportion to its probability.

    A search cannot wait for them all at each step. It goes by a room's draught or else a cloud, and weighs
    the rest only for a last answer that those leave in doubt.
    """
    if evidence.gas_suspected and not any(signal.kind == "moving" for signal in evidence.signals):
        effort = THOROUGH_EFFORT if thorough else QUICK_EFFORT
        return _mixed(evidence, [_fit(evidence, site, air, effort) for air in AIRS])
    model, particles = fit_draught(evidence, site, thorough)
    sources_m = particles.hypotheses[:, :3]
    spread_m = np.quantile(np.linalg.norm(sources_m - np.median(sources_m, axis=0), axis=1), 0.95)
    if not (thorough and evidence.gas_suspected and spread_m > PINNED_M and evidence.excess.any()):
        return model, particles
    peaked = evidence.weight * (1 + PEAK_WEIGHT * (evidence.excess / evidence.excess.max()) ** 2)
    weighed = replace(evidence, weight=peaked)
    effort = min(max(DOUBT_BUDGET // len(peaked), 64), THOROUGH_EFFORT[0]), QUICK_EFFORT[1]
    model, particles = _mixed(evidence, [_fit(weighed, site, air, effort) for air in AIRS])
    model.least_error_m = spread_m  # trusting the peak moves the answer, but makes it no surer
    return model, particles


def fit_draught(evidence: Evidence, site: Site, thorough: bool) -> tuple["PlumeModel", Particles]:
    """A room's draught, or else a cloud."""
    fits = [_fit(evidence, site, ROOM, THOROUGH_EFFORT if thorough else QUICK_EFFORT)]
    if fits[0].particles.hypotheses[:, kernels.DIFFUSION].mean() > SLACK_AIR_SIGMAS:
        fits.append(_fit(evidence, site, CLOUD, QUICK_EFFORT))
    return max(fits, key=lambda fit: fit.nats)[1:]


def _fit(evidence: Evidence, site: Site, air: AirKind, effort: tuple[int, int]) -> Fit:
    model = PlumeModel(evidence, site, air)
    nats, particles = sample_posterior(model, *effort, fixed_rng())
    return Fit(nats + math.log(air.prior), model, particles)


def _mixed(evidence: Evidence, fits: list[Fit]) -> tuple["PlumeModel", Particles]:
    """One fit for each of AIRS. They differ only in their priors, so any model serves all the particles."""
    nats = np.array([fit.nats for fit in fits])
    if evidence.wind_m_s is None:
        span_s = max(np.ptp(s.t_s) if s.t_s is not None and len(s.t_s) else 0.0 for s in evidence.signals)
        nats -= math.log1p(span_s / STEADY_S) * np.array([air.holds_course for air in AIRS])
    best, odds = fits[nats.argmax()], np.exp(nats - nats.max())
    counts = np.rint(odds / odds.sum() * len(best.particles.misfit)).astype(int)
    parts = [
        fit.particles.take(
            fixed_rng().choice(len(fit.particles.misfit), count, count > len(fit.particles.misfit))
        )
        for fit, count in zip(fits, counts, strict=True)
    ]
    return best.model, Particles(*map(np.concatenate, zip(*parts, strict=True)))


class PlumeModel:
    """A steady plume or, in slack air, a round cloud. Lengths are at room scale, from the low corner."""

    def __init__(self, evidence: Evidence, site: Site, air: AirKind) -> None:
        self.evidence, self._site = evidence, site
        self.least_error_m = CLOUD_ERROR_M if air is CLOUD else PLUME_ERROR_M
        if evidence.is_fixed:
            self.least_error_m = max(self.least_error_m, _array_error_m(evidence, air) / site.scale)
        self.follows_wind = air is not CLOUD and evidence.wind_m_s is not None
        weakest = WEAKEST_PLUME_FLOORS * np.median(evidence.floor)
        self._unit = max(evidence.excess.max(), weakest / 100) if evidence.gas_suspected else weakest
        self.cells = self._cell_table(evidence)
        self.shapes = AVERAGED_SHAPES if evidence.is_fixed and evidence.wind_m_s is not None else SHAPES
        log_gains = _likely_log_gains(evidence)
        self.gain_edges = np.searchsorted(evidence.sensor, np.arange(len(log_gains) + 1) + 1)
        centre = np.r_[np.zeros(kernels.GAINS), log_gains]
        spread = np.r_[np.ones(kernels.GAINS), np.hypot(GAIN_SPREAD, log_gains)]
        turn_rad = (0.0, math.inf) if evidence.wind_m_s is None else site.wind_turn_rad
        centre[kernels.HEADING], spread[kernels.HEADING] = turn_rad
        for column, centre_and_spread in air.columns.items():
            centre[column], spread[column] = centre_and_spread
        places = likely_places(evidence, self._to_model(site.bounds[1]), self.cells[kernels.Z])
        is_angle = np.arange(len(centre)) == kernels.HEADING
        self.prior = Prior(*places, centre, spread, is_angle, np.array([kernels.X]))

    def misfits(self, hypotheses: NDArray) -> tuple[NDArray, NDArray]:
        table = kernels.misfits(
            hypotheses, self.cells, self.gain_edges, self.evidence.gas_suspected, self.shapes
        )
        return table[:, 0], table[:, 1:]

    def log_readings(self, particles: Particles, points_m: NDArray, floors: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each particle expects a sensor to read at each point of the site."""
        cells = np.empty((kernels.CELL_ROWS, len(points_m)), np.float32)
        cells[:3] = self._to_model(points_m).T
        cells[kernels.WIND_COS : kernels.FLOOR] = self._usual_wind()[:, None]
        cells[kernels.FLOOR] = np.maximum(floors / self._unit, MIN_FLOOR_SHARE)
        return kernels.log_readings(particles.hypotheses, particles.levels, cells)

    def flows_m3_s(self, particles: Particles) -> NDArray[np.float64]:
        """What each particle's source gives off, as concentration times volume. Only if it `follows_wind`."""
        assert self.evidence.wind_m_s is not None
        speed_m_s = np.median(np.hypot(*self.evidence.wind_m_s.T))
        sections_m2 = kernels.cross_sections(particles.hypotheses) * self._site.scale**2
        # The strength is as the first sensor reads it, and no sensor is known to be better than another.
        log_gains = particles.hypotheses[:, kernels.GAINS :]
        gain = np.exp(log_gains.sum(axis=1) / (log_gains.shape[1] + 1))
        return particles.levels[:, 0] * self._unit * gain * sections_m2 * speed_m_s

    def _to_model(self, points_m: NDArray) -> NDArray[np.float64]:
        return (points_m - self._site.bounds[0]) / self._site.scale

    def _usual_wind(self) -> NDArray[np.float64]:
        if self.evidence.wind_m_s is None:
            return np.array([1.0, 0.0, 1.0, 0.0])
        u_m_s, v_m_s = self.evidence.weight @ self.evidence.wind_m_s
        heading_rad = math.atan2(v_m_s, u_m_s)
        return np.array([math.cos(heading_rad), math.sin(heading_rad), 1.0, 0.0])

    def _cell_table(self, evidence: Evidence) -> NDArray[np.float32]:
        cells = np.empty((kernels.CELL_ROWS, len(evidence.excess)), np.float32)
        cells[:3] = self._to_model(evidence.position_m).T
        cells[kernels.WIND_COS : kernels.FLOOR] = [[1.0], [0.0], [1.0], [0.0]]
        if evidence.wind_m_s is not None:
            u_m_s, v_m_s = evidence.wind_m_s.T
            heading_rad, speed_m_s = np.arctan2(v_m_s, u_m_s), np.hypot(u_m_s, v_m_s)
            dilution = 2 / (1 + speed_m_s / max(np.median(speed_m_s), 1e-9))
            cells[kernels.WIND_COS : kernels.VEERING] = np.cos(heading_rad), np.sin(heading_rad), dilution
            cells[kernels.VEERING] = evidence.veering_rad2
        cells[kernels.FLOOR] = np.maximum(evidence.floor / self._unit, MIN_FLOOR_SHARE)
        cells[kernels.SEEN] = cells[kernels.FLOOR] + evidence.gas_suspected * evidence.excess / self._unit
        cells[kernels.CEILING] = np.where(evidence.saturated, cells[kernels.SEEN], 1e30)
        cells[kernels.WEIGHT] = evidence.weight
        return cells


def fixed_rng() -> np.random.Generator:
    return np.random.default_rng(0)  # so that the readings alone decide the result


def _array_error_m(evidence: Evidence, air: AirKind) -> float:
    """What fixed sensors cannot see, however well a model fits them."""
    places_m = np.unique([signal.position_m[0] for signal in evidence.signals], axis=0)
    if len(places_m) < 2:
        return 0.0
    spacing_m = np.median(KDTree(places_m).query(places_m, 2)[0][:, 1])
    span_m = np.linalg.norm(np.ptp(places_m, axis=0))
    is_aimless = evidence.wind_m_s is None and not air.holds_course
    return float(max(SPACING_ERROR_SHARE * spacing_m, SPAN_ERROR_SHARE * span_m * is_aimless))


def _likely_log_gains(evidence: Evidence) -> NDArray[np.float64]:
    """Of each sensor after the first, if they are few enough to learn."""
    if len(evidence.signals) >= FEWEST_POOLED:
        return np.zeros(0)
    background = np.array([signal.background for signal in evidence.signals])
    if np.any(background <= [3 * signal.noise for signal in evidence.signals]):
        return np.zeros(len(background) - 1)
    # An uncalibrated sensor scales its background as it scales the gas, and an offset scales neither.
    # Half the ratio, with as much again in spread, allows for both.
    return np.log(background[1:] / background[0]) / 2
