"""Tells gas from clean air at one fixed sensor, from its past alone."""

import math
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

import numpy as np

from plume_locator.estimation.noise import reading_noise
from plume_locator.estimation.settings import WatchSettings

WINDOW_S, FEWEST_READINGS, MOST_READINGS = 1200.0, 12, 120
LEVEL_QUANTILE = 0.2  # low enough to fall between puffs, high enough to pass over a dropout
NOISE_SIGMAS, DRIFT_FACTOR = 8.0, 4.0
REMEMBERED_WINDOWS = 72  # a day
# Clean air may move by one threshold in this time. In a dip or under gas it creeps, and upwards only so far,
# or a steady leak would come to pass for clean air.
DRIFT_S, CREEP_S, MOST_CREEP_THRESHOLDS = 900.0, 7200.0, 2.0
SETTLING_S = 3600.0  # a watch may begin in gas, or with a sensor that is warming up
PEER_FACTOR = 10.0  # a new sensor that reads this many times what the others do is in gas
PEER_LOW_SHARE = 0.7  # so is one that varies more than they do, unless it also dips this far below them
GASSY_HITS = 3  # a stretch with this much gas teaches nothing about clean air
EARLY_DOUBT = 1.5  # the first estimate of the noise may be this much too low
MOST_AVERAGED = 16


class Peers(NamedTuple):
    """Between what a quiet sensor has read so far."""

    lowest: float
    highest: float


@dataclass
class Baseline:
    position_m: list[float]
    first_s: float
    last_s: float
    averaged: float = 1.0  # how many of its own readings make one here
    step_s: float = 0.0  # its usual interval
    clean: float = math.nan  # what it would read in clean air
    last_clean: float = math.nan  # when it last met no gas
    wander: float = 0.0  # what noise and drift can add to that
    values: list[float] = field(default_factory=list)  # the latest
    times_s: list[float] = field(default_factory=list)
    review_s: float = -math.inf  # when `wander` is next learnt
    hits: int = 0  # readings of gas since it last was
    noises: list[float] = field(default_factory=list)  # one for each past window
    levels: list[float] = field(default_factory=list)

    @property
    def is_ready(self) -> bool:
        return bool(self.noises)

    @property
    def is_settling(self) -> bool:
        return self.last_s - self.first_s < SETTLING_S

    def wants_peers(self, t_s: float) -> bool:
        return (
            t_s >= self.review_s
            and len(self.values) >= FEWEST_READINGS - 1
            and (self.is_settling or not self.is_ready)
        )

    def threshold(self, settings: WatchSettings) -> float:
        return max(self.wander, settings.least_rise_share * abs(self.last_clean), settings.least_rise)

    def is_dead(self, value: float) -> bool:
        """A sensor that has a background and reads none has lost its power or its wire."""
        return value <= 0 and self.last_clean > 2 * self.wander and not self.is_settling

    def meets_gas(self, t_s: float, value: float, settings: WatchSettings, peers: Peers | None) -> bool:
        """Takes the next reading. `peers` are needed only where it `wants_peers`."""
        elapsed_s, self.last_s = t_s - self.last_s, t_s
        self.values.append(value)
        self.times_s.append(t_s)
        while len(self.values) > FEWEST_READINGS and (
            len(self.values) > MOST_READINGS or self.times_s[0] < t_s - WINDOW_S
        ):
            del self.values[0], self.times_s[0]
        if len(self.values) < FEWEST_READINGS:
            self.step_s = elapsed_s
            return False
        level = sorted(self.values)[int(LEVEL_QUANTILE * len(self.values))]
        if t_s >= self.review_s:
            self._review(level, peers if peers and min(self.values) > PEER_LOW_SHARE * peers.lowest else None)
        self._follow(level, value, elapsed_s, self.threshold(settings))
        in_gas = value > self.clean + self.threshold(settings)
        self.hits += in_gas
        if not in_gas:
            self.last_clean = self.clean
        return in_gas

    def _follow(self, level: float, value: float, elapsed_s: float, threshold: float) -> None:
        is_drift = abs(value - self.clean) <= threshold
        most = threshold * min(elapsed_s / (DRIFT_S if is_drift else CREEP_S), MOST_CREEP_THRESHOLDS)
        highest = min(self.clean + most, self.last_clean + MOST_CREEP_THRESHOLDS * threshold)
        lowest = (
            -math.inf if self.is_settling else min(max(self.clean - most, value - threshold / 2), self.clean)
        )
        self.clean = min(max(level, lowest), max(highest, self.clean))

    def _review(self, level: float, peers: Peers | None) -> None:
        """Learn the sensor's noise and drift, from stretches without gas.

        One that starts in gas would take it for background and noise, but for its peers.
        """
        if not self.is_ready:
            self.clean = self.last_clean = min(level, PEER_FACTOR * peers.highest) if peers else level
        self.step_s = float(np.median(np.diff(self.times_s)))
        self.review_s = self.last_s + min(WINDOW_S, (self.last_s - self.first_s) / 2)
        hits, self.hits = self.hits, 0
        if hits >= GASSY_HITS:
            return
        values = np.array(self.values)
        # Few readings may happen to agree, and slow noise shows only in how far they reach down.
        noise = max(reading_noise(values, max(self.step_s, 1.0)), (np.median(values) - values.min()) / 3)
        # Averaging removes noise but not the slow wander that comes with it.
        noise *= math.sqrt(min(self.averaged, MOST_AVERAGED))
        noise = min(noise, (peers.highest - peers.lowest) / 2) if peers else noise
        self.noises = [*self.noises[1 - REMEMBERED_WINDOWS :], float(noise)]
        self.levels = [*self.levels[1 - REMEMBERED_WINDOWS :], level]
        drift = median(np.abs(np.diff(self.levels)).tolist()) if len(self.levels) > 3 else 0.0
        doubt = 1 if peers else 1 + EARLY_DOUBT / len(self.noises)
        self.wander = max(doubt * NOISE_SIGMAS * median(self.noises), DRIFT_FACTOR * drift)
