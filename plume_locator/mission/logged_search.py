"""One search together with its mission log."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial

from plume_common.errors import InputError
from plume_locator.core.conventions import Point
from plume_locator.core.estimate import Estimate
from plume_locator.core.source import Candidate
from plume_locator.core.stream import Reading, Wind
from plume_locator.mission.progress import Findings, PlanOffer
from plume_locator.recording.log.format import Avoid, Candidates, MissionEvent, MissionHeader, Record
from plume_locator.recording.log.mission_log import MissionLog, feed
from plume_locator.recording.report import write_page
from plume_locator.recording.settings import LogSettings
from plume_locator.search.goal import Goal
from plume_locator.search.locate import locate
from plume_locator.search.search import Search
from plume_locator.search.settings import SearchSettings

_FRAMES_WITHOUT_DRIFT = ("map", "earth", "world")


class LoggedSearch:
    """Input is logged at once and queued, so one thread can go on sensing while another plans."""

    def __init__(self, mission: MissionHeader, settings: SearchSettings, log_settings: LogSettings) -> None:
        self.log: MissionLog | None = None
        self._mission, self._settings, self._log_settings = mission, settings, log_settings
        self._search = self._new_search(mission.goal)
        self._localised = self._search.localised
        self._queued: deque[Callable[[], None]] = deque()
        self._report_problem: str | None = None
        self._taken: PlanOffer | None = None

    @property
    def disk_problem(self) -> str | None:
        return (self.log and self.log.problem) or self._report_problem

    def observe(self, record: Reading | Wind | Avoid) -> None:
        self._queued.append(partial(feed, self._search, record))
        self._write(record)

    def observe_robot(self, position_m: Point, robot: int) -> None:
        self._queued.append(partial(self._search.observe_robot, position_m, robot))

    def note(self, t_s: float, event: str, detail: str = "") -> None:
        self._write(MissionEvent(t_s, event, {"detail": detail}))

    def _write(self, record: Record) -> None:
        if self.log:
            self.log.write(record)

    # The rest is slow, and for the planning thread alone.

    def begin(self) -> None:
        if self._log_settings.keep_log:
            self.log = MissionLog.start(self._log_settings, self._mission)

    def resume(self) -> Findings | None:
        """Take up this robot's last mission, with its goal, if it was cut off just now."""
        if self._log_settings.keep_log and (goal := MissionLog.last_goal(self._log_settings, self._mission)):
            try:
                self._search = self._new_search(goal)
            except InputError:  # the robot no longer fits that goal
                return None
            self.log = MissionLog.resume(self._log_settings, self._mission, self._search)
        return self._findings() if self.log else None

    def plan(
        self, robot: int, robot_m: Point, offer: PlanOffer | None, candidates: Sequence[Candidate]
    ) -> Findings:
        """The waypoint is in the last of the findings' steps."""
        self._catch_up()
        if offer is not None and offer is not self._taken:
            self._take(offer)
        if candidates != self._search.candidates:
            self._search.candidates = candidates
            self._write(Candidates(tuple(candidates)))
        self._search.next_waypoint(robot_m, robot)
        self._write(self._search.steps[-1])
        return self._findings()

    def conclude(self, cut_short_by: str, robot_moved: bool) -> Findings:
        self._catch_up()
        findings = self._findings()
        guess = findings.estimate
        findings = replace(findings, estimate=_settled(findings) if robot_moved else _no_estimate(guess))
        if self.log:
            self.log.end(cut_short_by or findings.estimate.status, findings.estimate)
            if self._log_settings.write_report and len(findings.readings):
                path = self.log.path.with_suffix(".html")
                try:
                    write_page(path, findings.result)
                except OSError as error:
                    self._report_problem = f"cannot write {path} ({error.strerror}); check log_folder's disk"
        return findings

    def _new_search(self, goal: Goal) -> Search:
        mission = self._mission
        search = Search(
            mission.bounds,
            mission.sensor_heights_m,
            area=goal.area.polygon,
            keep_out=goal.area.keep_out,
            gas=mission.gas,
            gas_unit=mission.gas_unit,
            **asdict(goal.applied_to(self._settings)),
        )
        search.localised |= mission.frame_id.rpartition("/")[2] in _FRAMES_WITHOUT_DRIFT
        return search

    def _take(self, offer: PlanOffer) -> None:
        self._taken, search = offer, self._search
        plan = offer.plan(search.site.plan)
        search.observe_map(
            plan.cells, plan.resolution_m, plan.origin_m, self._localised or offer.mapped is not None
        )
        if search.site.plan:
            self._write(search.site.plan)

    def _catch_up(self) -> None:
        while self._queued:
            self._queued.popleft()()

    def _findings(self) -> Findings:
        search = self._search
        return Findings(
            search.estimate(),
            self._mission.bounds,
            search.readings(),
            search.elapsed_s,
            list(search.steps),
            search.site.plan,
            search.spans_s,
            search.is_over,
            search.facts,
            search.site.area,
        )


def _settled(findings: Findings) -> Estimate:
    """A search that is cut short has not said whether its guess rests on any gas."""
    if findings.estimate.status != "searching":
        return findings.estimate
    try:
        final = locate(
            findings.readings,
            findings.bounds,
            findings.plan,
            findings.estimate.drift_share,
            findings.facts,
            findings.area,
        )
    except InputError:  # too few readings
        return _no_estimate(findings.estimate)
    return replace(final, status="uncertain") if final.gas_seen else final


def _no_estimate(guess: Estimate) -> Estimate:
    return replace(guess, radius95=math.inf, status="uncertain")
