"""What goes wrong with real MQ-3s, their wiring and the air round them. Each has its own random stream."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from plume_locator.board import mq3
from plume_locator.core.conventions import Point
from plume_locator.sim.scenario import Scenario, log_uniform
from plume_locator.sim.sensors import FULL_SCALE_COUNTS

#: How often each is part of "mild".
MILD_CHANCES = {
    "whiff": 0.15,
    "humidity": 0.25,
    "warm_up": 0.15,
    "spikes": 0.25,
    "bad_runs": 0.15,
    "supply_dips": 0.15,
    "motor_load": 0.1,
    "dropouts": 0.15,
    "silences": 0.15,
}
ONSET_S = (20.0, 150.0)  # of what happens once, so that most searches meet it
DRIVING_M_S = 0.1


class Trouble:
    """Changes the gas that the sensors meet, or the counts that they give."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator, mild: bool) -> None:
        self.scenario, self.rng, self.mild = scenario, rng, mild
        self.sensors = len(scenario.sensor_heights_m or [None])
        self.victim = int(rng.integers(self.sensors))
        self.onset_s = rng.uniform(*ONSET_S)
        self.draw()

    def draw(self) -> None:
        """Choose its size and place."""

    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        return ppm

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int] | None:
        """None if the line is lost."""
        return counts

    def victim_reads(self, counts: list[int], value: float) -> list[int]:
        return [_on_adc(value) if sensor == self.victim else count for sensor, count in enumerate(counts)]


class Episodes:
    """Comes back at random."""

    def __init__(self, rng: np.random.Generator, mean_gap_s: float, lasts_s: tuple[float, float]) -> None:
        self._rng, self._mean_gap_s, self._lasts_s = rng, mean_gap_s, lasts_s
        self._start_s, self._end_s = rng.uniform(0.1, 1) * mean_gap_s, -math.inf

    def is_on(self, t_s: float) -> bool:
        """Each episode holds at least one reading."""
        if t_s >= self._start_s:
            self._end_s = t_s + self._rng.uniform(*self._lasts_s)
            self._start_s = self._end_s + self._rng.exponential(self._mean_gap_s)
        return t_s <= self._end_s


class Whiff(Trouble):
    """Somebody passes with hand sanitiser."""

    def draw(self) -> None:
        self._end_s = self.onset_s + self.rng.uniform(2, 8)
        times_clean_air = log_uniform(self.rng, *((1.5, 10) if self.mild else (10, 60)))
        self._ppm = (mq3.CLEAN_AIR_PPM * times_clean_air * self.rng.uniform(0.5, 1, self.sensors)).tolist()

    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        if not self.onset_s <= t_s < self._end_s:
            return ppm
        return [level + more for level, more in zip(ppm, self._ppm, strict=True)]


class Humidity(Trouble):
    """A damp patch lowers the resistance."""

    def draw(self) -> None:
        low_m, high_m = np.array(self.scenario.bounds)[:, :2]
        self._centre_m = (low_m + (high_m - low_m) * self.rng.beta(0.5, 0.5, 2)).tolist()
        self._width_m = self.rng.uniform(0.5, 2.0)
        self._drop = self.rng.uniform(*((0.03, 0.15) if self.mild else (0.15, 0.3)))

    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        nearness = math.exp(-0.5 * (math.dist(base_m[:2], self._centre_m) / self._width_m) ** 2)
        return _with_resistance(ppm, 1 - self._drop * nearness)


class WarmUp(Trouble):
    """The heaters were switched on only just now."""

    def draw(self) -> None:
        self._drop = self.rng.uniform(*((0.1, 0.3) if self.mild else (0.3, 0.7)))
        self._time_s = self.rng.uniform(30, 150)

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        share = 1 - self._drop * math.exp(-t_s / self._time_s)
        return [_counts_at(count, share) for count in counts]


class BuildUp(Trouble):
    """Gas fills the site evenly."""

    def draw(self) -> None:
        self._ppm = mq3.CLEAN_AIR_PPM * log_uniform(self.rng, 5, 40)
        self._time_s = self.rng.uniform(150, 600)

    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        return [level + self._ppm * min(t_s / self._time_s, 1) for level in ppm]


class BadCounts(Trouble):
    """A loose wire gives single wild counts, or short runs of them."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator, mild: bool, longest_s: float) -> None:
        super().__init__(scenario, rng, mild)
        self._episodes = Episodes(rng, 120 if mild else 40, (longest_s / 4, longest_s))
        self._level: float | None = None

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        if not self._episodes.is_on(t_s):
            self._level = None
            return counts
        if self._level is None:
            self._level = min(log_uniform(self.rng, 80, 1500), FULL_SCALE_COUNTS)
        return self.victim_reads(counts, self._level * self.rng.uniform(0.97, 1.03))


class SupplyDips(Trouble):
    """The sensors' supply sags now and then, while the ADC's reference holds."""

    def draw(self) -> None:
        self._share = 1 - self.rng.uniform(*((0.02, 0.08) if self.mild else (0.06, 0.12)))
        self._episodes = Episodes(self.rng, 80, (0.5, 15))

    def sags(self, t_s: float, speed_m_s: float) -> bool:
        return self._episodes.is_on(t_s)

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        return [round(count * self._share) for count in counts] if self.sags(t_s, speed_m_s) else counts


class MotorLoad(SupplyDips):
    """It sags whenever the robot drives."""

    def sags(self, t_s: float, speed_m_s: float) -> bool:
        return speed_m_s > DRIVING_M_S


class Dropouts(Trouble):
    """One sensor, or all, read 0 for a moment."""

    def draw(self) -> None:
        self._episodes = Episodes(self.rng, 150 if self.mild else 60, (0.3, 4))
        self._all = self.rng.random() < 0.5

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int] | None:
        if not self._episodes.is_on(t_s):
            return counts
        return [0] * len(counts) if self._all else self.victim_reads(counts, 0)


class Silences(Dropouts):
    """No line comes for a moment."""

    def draw(self) -> None:
        self._episodes = Episodes(self.rng, 150, (0.2, 0.8) if self.mild else (1, 10))

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int] | None:
        return None if self._episodes.is_on(t_s) else counts


class Pinned(Trouble):
    """Every sensor reads the same from the start."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator, mild: bool, level: int) -> None:
        super().__init__(scenario, rng, mild)
        self._level = level

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        return [self._level] * len(counts)


class Stuck(Trouble):
    """One sensor repeats a reading for good."""

    _level: int | None = None

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        if t_s < self.onset_s or self._level is None:
            self._level = counts[self.victim]
        return self.victim_reads(counts, self._level)


class Dying(Trouble):
    """One sensor's wire breaks, or its heater does and it cools."""

    def draw(self) -> None:
        self._cooling_s = float(self.rng.choice([0.01, self.rng.uniform(5, 40)]))

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        if t_s < self.onset_s:
            return counts
        warmth = math.exp((self.onset_s - t_s) / self._cooling_s)
        return self.victim_reads(counts, counts[self.victim] * warmth + self.rng.normal(0, 0.4))


class Floating(Trouble):
    """One sensor's wire comes off, and its pin picks up hum."""

    def counts(self, t_s: float, speed_m_s: float, counts: list[int]) -> list[int]:
        return counts if t_s < self.onset_s else self.victim_reads(counts, self.rng.normal(350, 120))


class Deaf(Trouble):
    """One sensor is poisoned, as by silicone: it looks well, but no longer answers gas."""

    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        return [level * (sensor != self.victim) for sensor, level in enumerate(ppm)]


class SwappedHeights(Trouble):
    def gas(self, t_s: float, base_m: Point, ppm: list[float]) -> list[float]:
        return ppm[::-1]


# In the order in which they act. The plume stops its own source, and the robot slips by itself.
KINDS: dict[str, Callable[[Scenario, np.random.Generator, bool], Trouble]] = {
    "whiff": Whiff,
    "build_up": BuildUp,
    "swapped_heights": SwappedHeights,
    "deaf": Deaf,
    "humidity": Humidity,
    "warm_up": WarmUp,
    "supply_dips": SupplyDips,
    "motor_load": MotorLoad,
    "spikes": partial(BadCounts, longest_s=0.0),
    "bad_runs": partial(BadCounts, longest_s=2.0),
    "dropouts": Dropouts,
    "stuck": Stuck,
    "dying": Dying,
    "floating": Floating,
    "saturated": partial(Pinned, level=FULL_SCALE_COUNTS),
    "zero": partial(Pinned, level=0),
    "silences": Silences,
}


def draw_troubles(scenario: Scenario) -> dict[str, Trouble]:
    """Those that the settings name, at full strength, and for "mild" a few weaker ones."""
    named = scenario.settings.troubles
    troubles = {}
    for name, kind in KINDS.items():
        if name in named or ("mild" in named and name in MILD_CHANCES):
            rng = scenario.random(f"trouble {name}")
            if rng.random() < MILD_CHANCES.get(name, 0) or name in named:
                troubles[name] = kind(scenario, rng, name not in named)
    return troubles


def source_stops_s(scenario: Scenario) -> float:
    if "source_stops" not in scenario.settings.troubles:
        return math.inf
    return scenario.random("trouble source_stops").uniform(*ONSET_S)


def _on_adc(counts: float) -> int:
    return min(max(round(counts), 0), FULL_SCALE_COUNTS)


def _counts_at(counts: int, resistance_share: float) -> int:
    return _on_adc(FULL_SCALE_COUNTS * counts / (counts + resistance_share * (FULL_SCALE_COUNTS - counts)))


def _with_resistance(ppm: list[float], resistance_share: float) -> list[float]:
    """The gas that would have the same effect."""
    factor = resistance_share**mq3.CURVE_EXPONENT
    return [(level + mq3.CLEAN_AIR_PPM) * factor - mq3.CLEAN_AIR_PPM for level in ppm]
