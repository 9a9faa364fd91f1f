"""When a leak starts and ends, from which readings met gas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from plume_locator.core.estimate import Status
from plume_locator.core.source import Source

CONFIRMATIONS, CONFIRMING_S = 3, 600.0  # gas must be met at this many times within this long
PATIENT_STEPS = 5  # no wait is shorter than this many of a sensor's intervals
LEAD_STEPS = 20  # readings from before and after the gas, which show the estimator what clean air reads
BRIEF_QUIET_S, QUIET_PER_LENGTH = 300.0, 10.0
AVERTED_PACE = 0.5  # quiet counts for less while the wind is not bringing gas to a working sensor
PAUSE_S, TRIAL_S = 900.0, 1800.0  # gas after such a pause may be from another leak; this much of it tells
WIND_SECTORS = 18
MOST_ROWS, LASTING_SHARE = 40_000, 0.125  # of one event; the first of them are never dropped
UNPLACED_LEAK = "some gas seems to come from a further leak, which the sensors cannot place"


class Row(NamedTuple):
    """One sensor's mean over one slot of time."""

    t_s: float
    sensor: int
    value: float
    u_m_s: float  # NaN where the wind is not known
    v_m_s: float
    saturated: bool
    in_gas: bool

    @property
    def sector(self) -> int:
        known = math.isfinite(self.u_m_s + self.v_m_s)
        return int(math.atan2(self.v_m_s, self.u_m_s) % math.tau / math.tau * WIND_SECTORS) if known else -1


@dataclass(frozen=True)
class Event:
    number: int  # from 1
    start_s: float
    last_gas_s: float
    ongoing: bool
    sensors: tuple[int, ...]  # those that met gas
    status: Status
    source: Source | None  # None where all sensors stand in one place
    further: tuple[Source, ...] = ()  # other leaks that gave gas during it
    unexplained_gas: bool = False  # that `sources` do not account for

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.source, *self.further) if self.source else ()

    @property
    def end_s(self) -> float | None:
        return None if self.ongoing else self.last_gas_s

    def as_dict(self) -> dict[str, Any]:
        unplaced: dict[str, Any] = {**dict.fromkeys(Source((0, 0, 0), 0).as_dict()), "candidates": {}}
        times = {"number": self.number, "start_s": self.start_s, "end_s": self.end_s, "status": self.status}
        return {
            **times,
            **(self.source.as_dict() if self.source else unplaced),
            "sources": [source.as_dict() for source in self.sources],
            "unexplained_gas": self.unexplained_gas,
            "sensors": list(self.sensors),
        }


@dataclass
class Episode:
    """The readings of one event."""

    number: int
    start_s: float
    last_gas_s: float
    rows: list[Row]
    quiet_s: float = 0.0
    sectors: list[list[int]] = field(default_factory=list)  # each sensor and wind sector that brought gas
    resumed_s: float | None = None  # after a pause that is yet to be judged

    def rows_around_gas(self, step_s: float) -> list[Row]:
        return [row for row in self.rows if row.t_s <= self.last_gas_s + LEAD_STEPS * step_s]

    def extend(self, rows: Sequence[Row], elapsed_s: float, step_s: float = math.inf) -> None:
        self.rows += rows
        if len(self.rows) > MOST_ROWS:
            lasting = int(LASTING_SHARE * MOST_ROWS)
            del self.rows[lasting : 2 * lasting]
        would_smell = any([row.sensor, row.sector] in self.sectors for row in rows)
        self.quiet_s += elapsed_s * (1.0 if would_smell else AVERTED_PACE)
        for row in rows:
            if row.in_gas:
                if (
                    row.t_s - self.last_gas_s >= max(PAUSE_S, PATIENT_STEPS * step_s)
                    and self.resumed_s is None
                ):
                    self.resumed_s = row.t_s
                self.last_gas_s, self.quiet_s = max(row.t_s, self.last_gas_s), 0.0
                if [row.sensor, row.sector] not in self.sectors:
                    self.sectors.append([row.sensor, row.sector])

    def split(self) -> tuple["Episode", "Episode"] | None:
        """Before and after the pause, if there is enough gas on both sides for an event."""
        if self.resumed_s is None:
            return None
        before = [row for row in self.rows if row.t_s < self.resumed_s]
        paused_s = max((row.t_s for row in before if row.in_gas), default=self.start_s)
        after = [row for row in self.rows if row.t_s > (paused_s + self.resumed_s) / 2]
        if min(len({row.t_s for row in rows if row.in_gas}) for rows in (before, after)) < CONFIRMATIONS:
            return None
        first = Episode(self.number, self.start_s, self.start_s, [])
        second = Episode(self.number + 1, self.resumed_s, self.resumed_s, [])
        first.extend(before, 0.0)
        second.extend(after, 0.0)
        return first, replace(second, quiet_s=self.quiet_s)

    def is_over(self, quiet_s: float, step_s: float) -> bool:
        brief_s = max(BRIEF_QUIET_S, QUIET_PER_LENGTH * (self.last_gas_s - self.start_s))
        return self.quiet_s >= max(min(quiet_s, brief_s), PATIENT_STEPS * step_s)


def recent_span_s(step_s: float) -> float:
    """How far back `confirmed_episode` needs rows."""
    return max(CONFIRMING_S, PATIENT_STEPS * step_s) + LEAD_STEPS * step_s


def confirmed_episode(recent: Sequence[Row], step_s: float, number: int) -> Episode | None:
    """One glitch may reach every sensor, so the gas must also have lasted from one reading to another."""
    since_s = recent[-1].t_s - recent_span_s(step_s) + LEAD_STEPS * step_s
    times_s = sorted({row.t_s for row in recent if row.in_gas and row.t_s >= since_s})
    if len(times_s) < CONFIRMATIONS or times_s[-1] - times_s[0] < 1.5 * step_s:
        return None
    episode = Episode(number, times_s[0], times_s[-1], [])
    episode.extend([row for row in recent if row.t_s >= times_s[0] - LEAD_STEPS * step_s], 0.0)
    return episode
