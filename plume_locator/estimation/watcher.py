"""Keeps watch over fixed sensors: readings in, events out. It looks only back, and its memory is bounded."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.core.conventions import corners
from plume_locator.core.readings import Readings
from plume_locator.core.site import ANY_WIND_TURN_RAD, Site, bounds_around
from plume_locator.estimation.baseline import Baseline, Peers
from plume_locator.estimation.clearing import is_listed
from plume_locator.estimation.detection import sensor_signals
from plume_locator.estimation.events import (
    PATIENT_STEPS,
    TRIAL_S,
    Episode,
    Event,
    Row,
    confirmed_episode,
    recent_span_s,
)
from plume_locator.estimation.inference import infer
from plume_locator.estimation.plume_kernels import HEADING
from plume_locator.estimation.posterior import PlumePosterior, Posterior
from plume_locator.estimation.settings import WatchSettings
from plume_locator.estimation.slots import COUNT, SATURATED, SLOT_S, TIME, VALUE, WINDS, Slot, Slots, U, X
from plume_locator.estimation.sources import NO_FACTS, Facts, describe_source, unplaced_source

FEWEST_PEERS, QUIET_SHARE = 2, 0.8
LOCAL_TURN_RAD = 0.1  # how much the angle from wind to plume differs between one leak and the next
MOST_SILENCES = 1000
JITTER_M, JITTER_SHARE = 0.05, 0.1  # of the sensors' span: a fixed sensor's logged position may stray so far


class Watcher:
    """Times in its results are on the readings' own clock."""

    def __init__(self, settings: WatchSettings | None = None, facts: Facts = NO_FACTS) -> None:
        self.settings, self.facts = settings or WatchSettings(), facts
        self.slots = Slots()
        self.sensors: dict[int, Baseline] = {}
        self.recent: deque[Row] = deque()
        self.episode: Episode | None = None  # of the ongoing event
        self.event_count = 0
        self.wind_turn_rad = ANY_WIND_TURN_RAD
        self._past_silences: deque[tuple[int, float, float]] = deque(maxlen=MOST_SILENCES)

    def observe(self, readings: Readings) -> list[Event]:
        """Takes the next readings, in batches of any size, and returns the events that they end."""
        if readings.t_s is None or readings.sensor is None:
            raise InputError("a watch needs each reading's time and sensor")
        usable = np.isfinite(readings.t_s + readings.value + readings.position_m.sum(axis=1))
        if not usable.any():
            return []
        return self._take(self.slots.add(readings if usable.all() else readings.select(usable)))

    def observe_wind(self, t_s: float, velocity_m_s: tuple[float, float]) -> None:
        """For readings that come without their wind. It points downwind."""
        self.slots.add_wind(t_s, *velocity_m_s)

    def flush(self) -> list[Event]:
        """As `observe`, for when no more readings are on their way: the latest wait for the next ones."""
        return self._take(self.slots.flush())

    def ongoing(self) -> Event | None:
        """Each call locates its source anew."""
        if not self.episode:
            return None
        parts = self._two_leaks(self.episode)
        return self._event(self.episode, self._posterior(parts[0] if parts else self.episode), ongoing=True)

    def reset(self) -> list[Event]:
        """Forget the sensors, as after moving or replacing some. It ends the ongoing event."""
        ended = self.flush() + ([self._end(self.episode)] if self.episode else [])
        self.sensors, self.recent, self.episode = {}, deque(), None
        return ended

    def silent_sensors(self, waited_s: float = 0.0) -> list[int]:
        """`waited_s` has passed since the latest reading of any."""
        # Readings in the slot that is still filling have not been judged, so neither has the time up to them.
        now_s = self.slots.completed_s + waited_s
        return [
            n for n, sensor in sorted(self.sensors.items()) if self._is_silent(sensor, now_s - sensor.last_s)
        ]

    def working_sensors(self, waited_s: float = 0.0) -> int:
        """How many know their clean air, and are not silent."""
        silent = self.silent_sensors(waited_s)
        return sum(sensor.is_ready and number not in silent for number, sensor in self.sensors.items())

    def silences(self) -> list[tuple[int, float, float | None]]:
        """The sensor, start and end of the latest ones. Those that still last have no end."""
        lasting = [(n, self.sensors[n].last_s - self.slots.offset_s, None) for n in self.silent_sensors()]
        return [*self._past_silences, *lasting]

    def _is_silent(self, sensor: Baseline, unheard_s: float) -> bool:
        return unheard_s > max(self.settings.silent_s, PATIENT_STEPS * max(sensor.step_s, SLOT_S))

    def _take(self, slots: Iterable[Slot]) -> list[Event]:
        ended = []
        for slot in slots:
            rows = [row for number in sorted(slot) if (row := self._judge(number, slot[number]))]
            ended += [self._end(episode) for episode in (self._advance(rows) if rows else [])]
        return ended

    def _judge(self, number: int, means: list[float]) -> Row | None:
        t_s, value = means[TIME], means[VALUE]
        if number not in self.sensors:
            self.sensors[number] = Baseline(means[X:WINDS], t_s, t_s)
        sensor = self.sensors[number]
        if sensor.is_dead(value):
            return None
        if sensor.step_s and self._is_silent(sensor, t_s - sensor.last_s):
            self._past_silences.append(
                (number, sensor.last_s - self.slots.offset_s, t_s - self.slots.offset_s)
            )
        sensor.position_m, sensor.averaged = means[X:WINDS], means[COUNT]
        u_m_s, v_m_s = means[U:] if means[WINDS] else self.slots.mean_wind(sensor.last_s, t_s + SLOT_S / 2)
        peers = self._quiet_peer(number) if sensor.wants_peers(t_s) else None
        in_gas = sensor.meets_gas(t_s, value, self.settings, peers)
        return Row(t_s, number, value, u_m_s, v_m_s, means[SATURATED] > 0, in_gas)

    def _quiet_peer(self, number: int) -> Peers | None:
        """None where there are too few, or clean air reads so near zero that ratios mean nothing."""
        others = [peer.values for n, peer in self.sensors.items() if n != number and len(peer.values) > 2]
        if len(others) < FEWEST_PEERS:
            return None
        ranges = sorted((Peers(min(values), max(values)) for values in others), key=lambda r: r[1] - r[0])
        lowest, highest = quiet = ranges[len(ranges) // 3]
        return quiet if lowest > QUIET_SHARE * highest > 0 else None

    def _advance(self, rows: list[Row]) -> list[Episode]:
        """The episodes that these rows end."""
        now_s = max(row.t_s for row in rows)
        step_s = max(SLOT_S, *(self.sensors[row.sensor].step_s for row in rows))
        # While nothing is heard, nothing is learnt of whether the leak goes on.
        elapsed_s = min(max(now_s - self.recent[-1].t_s, 0.0), 2 * step_s) if self.recent else 0.0
        self.recent += rows
        while self.recent[0].t_s < now_s - recent_span_s(step_s):
            self.recent.popleft()
        if not self.episode:
            if any(row.in_gas for row in rows):
                self.episode = confirmed_episode(self.recent, step_s, self.event_count + 1)
                self.event_count += self.episode is not None
            return []
        ended = []
        self.episode.extend(rows, elapsed_s, step_s)
        is_over = self.episode.is_over(self.settings.quiet_s, step_s)
        if self.episode.resumed_s is not None and (is_over or now_s >= self.episode.resumed_s + TRIAL_S):
            if parts := self._two_leaks(self.episode):
                ended, self.episode, self.event_count = [parts[0]], parts[1], parts[1].number
            self.episode.resumed_s = None
        if is_over:
            ended.append(self.episode)
            self.recent = deque(row for row in self.recent if row.t_s > ended[-1].last_gas_s)
            self.episode = None
        return ended

    def _two_leaks(self, episode: Episode) -> tuple[Episode, Episode] | None:
        """Its parts before and after a pause, if their gas came from different places."""
        parts = episode.split()
        first, second = (self._posterior(part, thorough=False) for part in parts) if parts else (None, None)
        if not (first and first.gas_seen and second and second.gas_seen):
            return None
        # The model errs alike in both, so its error counts only once.
        radius_m = min(part.estimate(settled=True).radius95 for part in (first, second))
        near_m = max(math.hypot(first.spread_m, second.spread_m), radius_m)
        return parts if math.dist(first.position_m, second.position_m) > near_m else None

    def _end(self, episode: Episode) -> Event:
        posterior = self._posterior(episode)
        if isinstance(posterior, PlumePosterior) and posterior.gas_seen and posterior.model.follows_wind:
            self._learn_wind_turn(posterior.particles.hypotheses[:, HEADING])
        return self._event(episode, posterior, ongoing=False)

    def _learn_wind_turn(self, turns_rad: NDArray) -> None:
        """A turned anemometer misleads every event alike, so each one corrects the next."""
        mean_rad, spread_rad = self.wind_turn_rad
        gain = 1 - (LOCAL_TURN_RAD / spread_rad) ** 2
        learnt_rad2 = gain**2 * max(spread_rad**2 - turns_rad.var(), 0.0)
        mean_rad += gain * (turns_rad.mean() - mean_rad)
        self.wind_turn_rad = float(mean_rad), math.sqrt(spread_rad**2 - learnt_rad2)

    def _event(self, episode: Episode, posterior: Posterior | None, ongoing: bool) -> Event:
        start_s, last_gas_s = (t_s - self.slots.offset_s for t_s in (episode.start_s, episode.last_gas_s))
        sensors = tuple(sorted({sensor for sensor, _ in episode.sectors}))
        event = Event(episode.number, start_s, last_gas_s, ongoing, sensors, "uncertain", None)
        if posterior is None:
            return event
        if not posterior.gas_seen:
            middle_m = np.mean([self.sensors[number].position_m for number in sensors], axis=0)
            return replace(event, source=unplaced_source(middle_m, posterior.site))
        estimate = posterior.estimate(settled=True)
        further = tuple(
            describe_source(leak, leak.estimate(settled=False), self.facts)
            for leak in filter(is_listed, posterior.others)
        )
        return replace(
            event,
            status=estimate.status,
            source=describe_source(posterior, estimate, self.facts),
            further=further,
            unexplained_gas=len(further) < len(posterior.others),
        )

    def _posterior(self, episode: Episode, thorough: bool = True) -> Posterior | None:
        """None where all sensors stand in one place."""
        places_m = {number: sensor.position_m for number, sensor in self.sensors.items()}
        if np.ptp(list(places_m.values()), axis=0).max() < JITTER_M:
            return None
        bounds = corners("bounds", self.settings.bounds) or bounds_around(np.array(list(places_m.values())))
        table = np.array(episode.rows_around_gas(max(sensor.step_s for sensor in self.sensors.values())))
        sensor = table[:, 1].astype(np.int64)
        position_m = np.array([places_m[number] for number in sensor.tolist()])
        readings = Readings(position_m, table[:, 2], table[:, 0], sensor, table[:, 3:5], table[:, 5] > 0)
        return infer(sensor_signals(readings), Site(bounds, wind_turn_rad=self.wind_turn_rad), thorough)


def fixed_readings(readings: Readings) -> Readings:
    """A whole recording, as a watch takes it: in order, by sensor, and with time counted from the first."""
    cure = "use `plume-locator locate` on it"
    if readings.t_s is None:
        raise InputError(f"the recording has no times to watch it by; {cure}")
    sensor = readings.channels()
    counts = np.maximum(np.bincount(sensor), 1)
    means_m = np.column_stack([np.bincount(sensor, axis_m) / counts for axis_m in readings.position_m.T])
    strayed_m = np.quantile(np.linalg.norm(readings.position_m - means_m[sensor], axis=1), 0.9)
    if strayed_m > max(JITTER_M, JITTER_SHARE * np.ptp(readings.position_m, axis=0).max()):
        raise InputError(f"the sensors move, and a watch is for fixed ones; {cure}")
    t_s = readings.t_s - readings.t_s.min()
    return replace(readings, t_s=t_s, sensor=sensor, robot=None).select(np.argsort(t_s, kind="stable"))
