"""What passes between the locator's node and its core."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.conventions import Bounds, Point
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.mapping import merged, with_loose_things
from plume_locator.core.readings import Readings
from plume_locator.core.trace import Step
from plume_locator.estimation.sources import NO_FACTS, Facts
from plume_locator.placing.maps import filled_in
from plume_locator.recording.result import Result

State = Literal["idle", "waiting", "running", "paused", "finished"]


class Waypoint(NamedTuple):
    t_s: float  # tells it from the others
    position_m: Point


class PlanOffer(NamedTuple):
    """A given map, the lidars' own, or both. They change far more often than a search needs them joined."""

    mapped: FloorPlan | None = None
    seen: tuple[FloorPlan, ...] = ()  # the newest last

    def plan(self, earlier: FloorPlan | None = None) -> FloorPlan:
        """A lidar's map starts blank again when its node is restarted, so alone it adds to `earlier`."""
        if self.mapped is None:
            return filled_in(merged(self.seen), earlier)
        return with_loose_things(self.mapped, merged(self.seen)) if self.seen else self.mapped


@dataclass(frozen=True, eq=False)
class Findings:
    """A copy of what a search knows, safe to read while it plans on."""

    estimate: Estimate
    bounds: Bounds
    readings: Readings
    elapsed_s: float
    steps: list[Step] = field(default_factory=list)
    plan: FloorPlan | None = None
    spans_s: dict[int, tuple[float, float]] = field(default_factory=dict)  # as `Search` has them
    is_over: bool = False
    facts: Facts = NO_FACTS
    area: Area = WHOLE_SITE

    @cached_property
    def result(self) -> Result:
        found = self.readings, self.estimate, self.steps, self.bounds, self.plan
        return Result(*found, gas_unit=self.facts.unit, candidates=self.facts.candidates, area=self.area)


@dataclass
class Progress:
    state: State = "idle"
    detail: str = ""
    planning: bool = False
    frame: str = ""
    area: Area = WHOLE_SITE
    findings: Findings | None = None
    waypoint: Waypoint | None = None
    waypoints: int = 0
    first_sample_s: float = 0.0
    last_sample_s: float = 0.0
    log_path: str = ""
    disk_problem: str | None = None

    def note_sample(self, t_s: float) -> None:
        self.first_sample_s, self.last_sample_s = self.first_sample_s or t_s, t_s
