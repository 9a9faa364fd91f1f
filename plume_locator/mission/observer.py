"""Estimates the source from samples that someone else collects: a replay, or a robot driven by hand."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.conventions import Bounds, Point
from plume_locator.core.estimate import as_point
from plume_locator.core.history import History
from plume_locator.core.readings import Readings
from plume_locator.core.site import bounds_around
from plume_locator.core.stream import Reading
from plume_locator.estimation.sources import Facts
from plume_locator.mission.progress import Findings, PlanOffer, Progress
from plume_locator.mission.suspects import Suspects
from plume_locator.mission.worker import Worker
from plume_locator.search.locate import locate

_REST_S = 1.0  # between estimates


class Observer:
    """Has the inputs and the `update` of a `Supervisor`, but gives no waypoints and never ends."""

    def __init__(
        self, bounds: Bounds | None, wake: Callable[[], None], suspects: Suspects | None = None
    ) -> None:
        self._suspects = suspects or Suspects()
        self.progress = Progress("running", "passive: estimating only")
        self._bounds = bounds
        self._offer: PlanOffer | None = None
        self._worker = Worker(wake)
        self._history = History()
        self._newest_s: dict[tuple[int, int], float] = {}
        self._estimated_count = 0
        self._due_s = 0.0

    def set_bounds(self, bounds: Bounds | None) -> None:
        self._bounds, self._estimated_count = bounds, 0

    def take_recorded(self, area: Area, facts: Facts) -> None:
        self._suspects.take_recorded(facts)
        self.progress.area, self._estimated_count = area, 0

    def offer_plan(self, offer: PlanOffer) -> None:
        self._offer, self._estimated_count = offer, 0

    def add_samples(self, frame: str, readings: Sequence[Reading], robot_m: Point) -> None:
        self.progress.frame = frame
        for reading in readings:
            # A looping bag brings the same readings again, which would only make us too sure.
            if reading.t_s > self._newest_s.get((reading.robot, reading.sensor), -math.inf):
                self._newest_s[reading.robot, reading.sensor] = reading.t_s
                self._history.add(*reading)
                self.progress.note_sample(max(reading.t_s, self.progress.last_sample_s))

    def add_wind(self, t_s: float, velocity_m_s: tuple[float, float], robot: int = 0) -> None:
        self._history.add_wind(t_s, *velocity_m_s, robot)

    def update(self) -> None:
        history, worker = self._history, self._worker
        worker.collect()
        if not worker.is_busy and history.count > self._estimated_count and time.monotonic() >= self._due_s:
            self._estimated_count = history.count
            known = history.readings(), history.elapsed_s, self._suspects.facts(self.progress.frame)
            worker.submit(partial(self._estimate, *known), self._take)
        self.progress.planning = history.count > self._estimated_count or worker.is_busy

    def close(self) -> None:
        self.progress.state = "finished"

    def _take(self, job: Future) -> None:
        self.progress.findings = job.result() or self.progress.findings
        self._due_s = time.monotonic() + _REST_S

    def _estimate(self, readings: Readings, elapsed_s: float, facts: Facts) -> Findings | None:
        try:
            low_m, high_m = self._bounds or bounds_around(readings.position_m)
            bounds = as_point(low_m), as_point(high_m)
            plan, area = self._offer.plan() if self._offer else None, self.progress.area
            estimate = locate(readings, bounds, plan, facts=facts, area=area)
            return Findings(estimate, bounds, readings, elapsed_s, plan=plan, facts=facts, area=area)
        except InputError:  # too few readings or places so far
            return None
