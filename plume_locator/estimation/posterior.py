"""The posterior over where the source is: from a fitted plume, or from the learnt estimator."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.estimate import Estimate, as_point, round_covariance
from plume_locator.core.site import Site
from plume_locator.estimation.detection import gas_is_certain
from plume_locator.estimation.evidence import gather_evidence
from plume_locator.estimation.models import PLUME_ERROR_M, PlumeModel, fit_best
from plume_locator.estimation.monte_carlo import Particles
from plume_locator.estimation.signal import Signal
from plume_locator.estimation.verdict import about_source

SHARPENING = 0.6  # the posterior is cautious, so its position leans towards the hypotheses that fit best
# The model is not the world. These widen the radius until it holds the source 95 % of the time.
RADIUS_FACTOR = 1.1
EXTRAPOLATION_ERROR = 0.7  # per metre between the estimate and the nearest reading
WALLS_ERROR_SHARE = 0.3  # of the site's size: walls lead gas where no straight plume goes


class Posterior:
    """Equally weighted hypotheses about the source."""

    scale = 1.0  # of the lengths that count as near and far
    found_radius_m = 0.8  # at room scale
    listed_share = 0.88  # a further leak is listed once it is this likely to be near its place
    chance = 1.0  # that there is such a source
    rivals_m: Sequence[NDArray] = ()  # where the other leaks are
    #: Of the further leaks that the readings show.
    others: tuple["Posterior", ...] = ()
    #: Of one more than those, where that can be told.
    another: "Posterior | None" = None

    def __init__(
        self, signals: list[Signal], site: Site, sources_m: NDArray, lean: NDArray | float = 1.0
    ) -> None:
        self.signals, self.site, self.sources_m = signals, site, sources_m
        self.gas_seen = gas_is_certain(signals)
        self.position_m = _geometric_median(sources_m, lean * np.ones(len(sources_m)))
        self.position_m[2] = self.position_m[2].clip(*site.bounds[:, 2])
        #: Holds 95 % of the hypotheses. More readings can shrink this, unlike the model's error.
        self.spread_m = float(np.quantile(np.linalg.norm(sources_m - self.position_m, axis=1), 0.95))

    def estimate(self, settled: bool, position_m: NDArray | None = None) -> Estimate:
        """About its own position, or another's. `verdict.conclude` completes it."""
        position_m = self.position_m if position_m is None else position_m
        factor, model_error_m = self._widening()
        offsets_m = factor * (self.sources_m - self.position_m) + (self.position_m - position_m)
        radius_m = math.hypot(np.quantile(np.linalg.norm(offsets_m, axis=1), 0.95), model_error_m)
        covariance = offsets_m.T @ offsets_m / len(offsets_m) + round_covariance(model_error_m)
        estimate = Estimate(
            as_point(position_m), radius_m, "searching", covariance, self.gas_seen, samples_m=self.sources_m
        )
        if not settled:
            return estimate
        return about_source(estimate, self.signals, self.site, self.scale, self.found_radius_m, self.rivals_m)

    @cached_property
    def area_share(self) -> float:
        """Of the hypotheses, those in the area that is searched."""
        return float(self.site.area.contains(self.sources_m).mean())

    @cached_property
    def is_found(self) -> bool:
        return self.estimate(settled=True).status == "found"

    def _widening(self) -> tuple[float, float]:
        """A factor on the spread, and an error to add, for what the model gets wrong."""
        return 1.0, 0.0


class PlumePosterior(Posterior):
    found_radius_m, listed_share = 0.6, 0.8
    #: Of each cell's gas, how much is this leak's. None where that cannot be told from the others'.
    own_shares: NDArray | float | None = 1.0

    def __init__(
        self,
        signals: list[Signal],
        site: Site,
        thorough: bool,
        fit: tuple[PlumeModel, Particles] | None = None,
    ) -> None:
        """`fit` is for one of several leaks that were fitted together."""
        self.scale, timed = site.scale, any(signal.t_s is not None for signal in signals)
        self.evidence = fit[0].evidence if fit else gather_evidence(signals, self.scale, timed)
        self.model, self.particles = fit or fit_best(self.evidence, site, thorough)
        sources_m, misfit = (
            site.bounds[0] + self.particles.hypotheses[:, :3] * self.scale,
            self.particles.misfit,
        )
        super().__init__(signals, site, sources_m, np.exp(-SHARPENING * (misfit - misfit.min())))

    def log_readings(self, points_m: NDArray, floors: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """The logarithm of what each chosen hypothesis expects a sensor to read at each point."""
        return self.model.log_readings(self.particles.take(rows), points_m, floors)

    def _widening(self) -> tuple[float, float]:
        unvisited_m = np.linalg.norm(self.evidence.position_m - self.position_m, axis=1).min()
        model_error_m = math.hypot(PLUME_ERROR_M * self.scale, EXTRAPOLATION_ERROR * unvisited_m)
        if not self.site.is_open:
            model_error_m = math.hypot(
                model_error_m, WALLS_ERROR_SHARE * np.ptp(self.site.bounds, axis=0).max()
            )
        return RADIUS_FACTOR, max(model_error_m, self.model.least_error_m * self.scale)


def _geometric_median(points_m: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """The point of least expected error; unlike the mean it stays in the stronger of two modes."""
    centre_m = np.average(points_m, axis=0, weights=weights)
    for _ in range(10):
        pull = weights / (np.linalg.norm(points_m - centre_m, axis=1) + 1e-3)
        centre_m = pull @ points_m / pull.sum()
    return centre_m
