"""How much a straight leg is expected to teach about the source, per second that it takes."""

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.posterior import Posterior
from plume_locator.search.settings import SearchSettings
from plume_locator.search.signal import FLOOR_SIGMAS
from plume_locator.sensing.lag import TYPICAL_RECOVERY_S

HYPOTHESES = 128
POINTS_PER_LEG = 6
MAX_SENSORS_WEIGHED = 3
LOOK_S = 2.5  # travel time that is worth one reading with unit variance in its logarithm
STOPPING_S = 1.5
TURN_RAD_S = 1.2
NUISANCE_SHARE = 0.3  # worth of learning the plume's shape, which pays off only later


class LegValue:
    """Treats the logarithms of the readings along a leg and the source position as jointly Gaussian."""

    def __init__(
        self,
        posterior: Posterior,
        robot_m: NDArray,
        heading: NDArray,
        sensor_offsets_m: NDArray,
        settings: SearchSettings,
        rng: np.random.Generator,
    ) -> None:
        self._posterior = posterior
        self._robot_m = robot_m
        self._heading = heading / (np.linalg.norm(heading) + 1e-9)
        chosen = np.linspace(0, len(sensor_offsets_m) - 1, min(len(sensor_offsets_m), MAX_SENSORS_WEIGHED))
        self._offsets_m = sensor_offsets_m[chosen.round().astype(int)]
        self._speed_m_s = settings.speed_m_s
        self._rows = rng.permutation(len(posterior.sources_m))[:HYPOTHESES]
        sources_m = posterior.sources_m[self._rows]
        self._position_basis = np.linalg.qr(sources_m - sources_m.mean(axis=0))[0].astype(np.float32)
        signals = [signal for signal in posterior.evidence.signals if len(signal.floor)]
        self._quiet_floor = FLOOR_SIGMAS * np.median([signal.noise for signal in signals])
        self._lagging_floor = max(np.median([signal.floor[-1] for signal in signals]) - self._quiet_floor, 0)

    def nats_per_s(self, ends_m: NDArray) -> NDArray[np.float64]:
        legs_m = ends_m - self._robot_m
        lengths_m = np.linalg.norm(legs_m, axis=1) + 1e-9
        travel_s = lengths_m / self._speed_m_s
        turn_s = np.arccos((legs_m @ self._heading / lengths_m).clip(-1, 1)) / TURN_RAD_S
        spread = self._reading_spread(legs_m, travel_s)
        covariance = spread @ spread.transpose(0, 2, 1) + np.eye(spread.shape[1])
        by_position = spread @ self._position_basis
        everything = np.linalg.slogdet(covariance)[1] / 2
        nuisance = np.linalg.slogdet(covariance - by_position @ by_position.transpose(0, 2, 1))[1] / 2
        return (everything - (1 - NUISANCE_SHARE) * nuisance) / (travel_s + turn_s + STOPPING_S)

    def _reading_spread(self, legs_m: NDArray, travel_s: NDArray) -> NDArray[np.float64]:
        """(legs, readings, hypotheses): deviations from the mean reading, in units of the noise."""
        shares = (np.arange(POINTS_PER_LEG) + 0.5) / POINTS_PER_LEG
        points_m = self._robot_m + legs_m[:, None, None] * shares[:, None, None] + self._offsets_m
        # A sensor that is still recovering cannot see weak gas.
        floors = self._quiet_floor + self._lagging_floor * np.exp(-np.outer(travel_s, shares) / TYPICAL_RECOVERY_S)
        logs = self._posterior.log_readings(
            points_m.reshape(-1, 3), np.repeat(floors, len(self._offsets_m)), self._rows
        )
        deviations = (logs - logs.mean(axis=0)).T.reshape(len(legs_m), -1, len(self._rows))
        looks = travel_s / (POINTS_PER_LEG * LOOK_S)
        return deviations * np.sqrt(looks / len(self._rows))[:, None, None]
