"""Metal-oxide sensors on a 10-bit ADC: slow, unequal, drifting and noisy."""

import math
from collections.abc import Iterable

import numpy as np

from plume_locator.board import mq3
from plume_locator.sim.scenario import Scenario, log_uniform

FULL_SCALE_COUNTS = 1023
SATURATING_COUNTS = 200  # where the "saturating" world's amplifier tops out: about 15 times clean air
DRIFT_TIME_S = 300.0
PPM_OF_COUNTS = mq3.ppm_from_resistance(mq3.resistance_from_counts(range(FULL_SCALE_COUNTS + 1))).tolist()


class MoxSensors:
    def __init__(self, scenario: Scenario) -> None:
        rng = scenario.random("sensors")
        # Sensors differ in what follows the gas with a first-order lag: concentration, or conductance.
        lag_exponent = float(rng.choice([1.0, -1 / mq3.CURVE_EXPONENT]))
        top_counts = SATURATING_COUNTS if scenario.settings.world == "saturating" else FULL_SCALE_COUNTS
        count = len(scenario.sensor_heights_m or [None])
        self._sensors = [
            _MoxSensor(stream, lag_exponent, top_counts, scenario.lag_factor) for stream in rng.spawn(count)
        ]

    def expose(self, ppm: Iterable[float], dt_s: float) -> None:
        """Hold each sensor in its concentration for `dt_s`."""
        for sensor, level in zip(self._sensors, ppm, strict=True):
            sensor.expose(float(level), dt_s)

    def counts(self) -> list[int]:
        return [sensor.counts() for sensor in self._sensors]

    def read(self, ppm: Iterable[float], dt_s: float) -> list[int]:
        """`expose`, then `counts`."""
        self.expose(ppm, dt_s)
        return self.counts()


class _MoxSensor:
    def __init__(
        self, rng: np.random.Generator, lag_exponent: float, top_counts: int, lag_factor: float
    ) -> None:
        self._rng = rng
        self._lag_exponent = lag_exponent
        self._top_counts = top_counts
        self._rise_s = lag_factor * rng.uniform(1, 5)
        self._recovery_s = lag_factor * rng.uniform(5, 20)
        self._gain = log_uniform(rng, 0.7, 1.4)
        self._clean_air_resistance = mq3.TYPICAL_CLEAN_AIR_RESISTANCE * log_uniform(rng, 0.7, 1.4)
        self._drift_size = rng.uniform(0.03, 0.2)
        self._drift = rng.standard_normal()
        self._noise_counts = rng.uniform(0.3, 1.2)
        self._noise_share = rng.uniform(0.0, 0.02)
        self._state = 1.0

    def expose(self, ppm: float, dt_s: float) -> None:
        kept = math.exp(-dt_s / DRIFT_TIME_S)
        self._drift = kept * self._drift + math.sqrt(1 - kept**2) * self._rng.standard_normal()
        target = (1 + self._gain * ppm / mq3.CLEAN_AIR_PPM) ** self._lag_exponent
        lag_s = self._rise_s if target > self._state else self._recovery_s
        self._state += (target - self._state) * -math.expm1(-dt_s / lag_s)

    def counts(self) -> int:
        normal = self._rng.standard_normal
        times_clean_air = self._state ** (1 / self._lag_exponent) + math.expm1(self._drift_size * self._drift)
        sensed_ppm = mq3.CLEAN_AIR_PPM * times_clean_air * math.exp(self._noise_share * normal())
        resistance = self._clean_air_resistance * (sensed_ppm / mq3.CLEAN_AIR_PPM) ** (1 / mq3.CURVE_EXPONENT)
        counts = FULL_SCALE_COUNTS / (1 + resistance) + self._noise_counts * normal()
        return min(max(round(float(counts)), 0), self._top_counts)
