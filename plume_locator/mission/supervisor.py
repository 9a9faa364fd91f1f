"""Decides when a search starts, waits, plans and ends. Everything slow is left to a worker thread."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from plume_common.errors import InputError
from plume_locator.core.conventions import BOUNDS_FORM, Point
from plume_locator.core.stream import Reading
from plume_locator.mission.headway import MOVED_M, Headway
from plume_locator.mission.logged_search import LoggedSearch
from plume_locator.mission.progress import Findings, PlanOffer, Progress, Waypoint
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.worker import Worker
from plume_locator.motion.pilot import BLOCKED_RADIUS_M, leg_timeout_s
from plume_locator.recording.log.journal import finish_parked
from plume_locator.recording.log.mission_log import MissionHeader, log_folder
from plume_locator.recording.settings import LogSettings
from plume_locator.search.settings import SearchSettings
from plume_locator.search.warm_up import warm_up

NO_BOUNDS = f"no search area is set; start the locator with bounds:={BOUNDS_FORM}"
SHORTEST_LEG_S = 0.5  # so that a waypoint underfoot still brings new readings
#: Further than this from the log's last sample, the robot was moved or its odometry began again.
_RESUME_NEAR_M = 1.0
_CLOSE_PATIENCE_S = 4.0


class DriveReport(NamedTuple):
    """The follower's word on the waypoint stamped `waypoint_t_s`."""

    state: str
    detail: str
    waypoint_t_s: float
    position_m: Point
    blocked_radius_m: float = 0.0


class Supervisor:
    """Call `update` after each input, when `wake` is called, and a few times a second."""

    def __init__(
        self,
        settings: LocatorSettings,
        search_settings: SearchSettings,
        log_settings: LogSettings,
        mission: MissionHeader | None,
        wake: Callable[[], None],
    ) -> None:
        """`mission` is None without bounds. Its frame is filled in from the samples."""
        self.progress = Progress(detail="" if mission else NO_BOUNDS)
        self._settings, self._search_settings, self._log_settings = settings, search_settings, log_settings
        self._mission = mission
        self._worker = Worker(wake)
        self._job: tuple[Future, Callable[[Any], None]] | None = None
        self._search: LoggedSearch | None = None
        self._offer: PlanOffer | None = None
        self._may_resume = mission is not None
        self._ending: str | None = None
        self._robot_m: Point = (0.0, 0.0, 0.0)
        self._drive = DriveReport("", "", math.nan, self._robot_m)
        self._samples_heard_s = self._follower_heard_s = -math.inf
        self._leg_s, self._leg_limit_s = 0.0, math.inf
        self._on_a_leg = False
        self._headway = Headway(self._robot_m, search_settings.time_budget_s)
        finish_parked(log_folder(log_settings))
        if mission:
            self._submit(warm_up, lambda _: None)
            if settings.autostart:
                self.start()

    @property
    def active(self) -> bool:
        return self.progress.state not in ("idle", "finished")

    def start(self) -> None:
        if self._mission is None:
            raise InputError(NO_BOUNDS)
        if self.active:
            raise InputError(f"a search is already {self.progress.state}; stop it first")
        self.progress = Progress("waiting", frame=self.progress.frame)
        self._search, self._ending, self._on_a_leg, self._leg_s = None, None, False, 0.0

    def pause(self, reason: str = "paused on request; call resume") -> None:
        self._require_search()
        self.progress.state, self.progress.detail = "paused", reason
        self._note("paused", reason)

    def resume(self) -> None:
        self._require_search()
        if self.progress.state == "paused":
            self.progress.state = "waiting"
            self._note("resumed")

    def stop(self, outcome: str = "stopped") -> None:
        self._require_search()
        self._ending, self._may_resume = outcome, False
        self.progress.state, self.progress.detail = "waiting", "finishing"
        self._note("stopped")

    def close(self) -> None:
        """End the mission for good, so that the robot does not set off by itself at the next launch."""
        if self.active and self._ending is None:
            self.stop("interrupted")
        deadline_s = time.monotonic() + _CLOSE_PATIENCE_S
        while self.active and self._search is not None and time.monotonic() < deadline_s:
            self.update()
            time.sleep(0.01)
        self._may_resume, self._job = False, None
        if self.active:
            self._finish(None)  # the last step's guess may rest on no gas at all

    def add_samples(self, frame: str, readings: Sequence[Reading], robot_m: Point) -> None:
        self._samples_heard_s, self._robot_m, self.progress.frame = time.monotonic(), robot_m, frame
        if self.progress.state == "running" and self._search is not None:
            dt_s = min(max(readings[0].t_s - self.progress.last_sample_s, 0.0), 1.0)
            self._leg_s += dt_s
            self._headway.add_position(robot_m, dt_s)
            self.progress.note_sample(readings[0].t_s)
            if not self._headway.problem:
                for reading in readings:
                    self._search.observe(reading)

    def add_wind(self, t_s: float, velocity_m_s: tuple[float, float], robot: int = 0) -> None:
        if self.progress.state == "running" and self._search is not None:
            self._search.observe_wind(t_s, velocity_m_s)

    def offer_plan(self, offer: PlanOffer) -> None:
        """It counts from the next planning step on, also in later searches."""
        self._offer = offer

    def add_drive_report(self, report: DriveReport) -> None:
        if report.state == "halted" != self._drive.state and self.active and self._ending is None:
            self.pause(report.detail)
        if report.state == "waiting" != self._drive.state and self._on_a_leg:
            self._headway.add_wait(report.detail)
        self._follower_heard_s, self._drive = time.monotonic(), report
        if report.state in ("driving", "arrived", "unreachable"):
            self._robot_m = report.position_m

    def update(self) -> None:
        if self._job is not None and self._job[0].done():
            (future, then), self._job = self._job, None
            self.progress.planning = False
            then(future.result())
        if self.progress.state in ("waiting", "running") and self._ending is None:
            missing = self._missing()
            self.progress.state = "waiting" if missing else "running"
            self.progress.detail = missing or self._headway.problem
        if self._job is None:
            self._begin_next_job()
        if self._search is not None:
            self.progress.disk_problem = self._search.disk_problem
            self.progress.log_path = str(self._search.log.path) if self._search.log else ""

    def _missing(self) -> str:
        heard_since_s = time.monotonic() - self._settings.silence_timeout_s
        if self._samples_heard_s < heard_since_s:
            return "no samples are coming; the sensors may be warming up, else see gas_sensor and sampler"
        if self._search is None:
            return "getting ready; the very first run compiles for up to a minute"
        if self._settings.own_follower:
            return ""
        if self._follower_heard_s < heard_since_s:
            return "the follower is silent; start it, or set own_follower if your own node drives"
        stands = self._drive.state in ("waiting", "halted")
        return self._drive.detail if stands else self._headway.reason_to_rest

    def _begin_next_job(self) -> None:
        if self.active and self._ending is not None:
            if self._search is None:
                self._finish(None)
            else:
                self._submit(
                    partial(self._search.conclude, self._ending, self._headway.has_moved), self._finish
                )
        elif self._search is None:
            if (self.active or self._may_resume) and self._mission and math.isfinite(self._samples_heard_s):
                self._open(replace(self._mission, frame_id=self.progress.frame))
        elif self.progress.state == "running" and self._leg_is_over(self._search):
            self.progress.planning = True
            self._submit(partial(self._search.plan, self._robot_m, self._offer), self._take_plan)

    def _submit(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self._job = self._worker.submit(job), then

    def _open(self, mission: MissionHeader) -> None:
        search = LoggedSearch(mission, self._search_settings, self._log_settings)
        self._headway = Headway(self._robot_m, self._search_settings.time_budget_s)
        if self._may_resume:
            self._may_resume = False
            self._submit(search.resume, partial(self._take_up, search))
        else:
            search.begin()
            self._search = search
            if self.progress.state == "paused":
                self._note("paused", self.progress.detail)

    def _take_up(self, search: LoggedSearch, findings: Findings | None) -> None:
        if findings is None or search.log is None:
            return
        was_paused_here = self.progress.state == "paused"
        may_drive_on = self.active or 0 < self._settings.restart_of_s <= search.log.cut_off_s
        if not self.active:
            self.start()
        self._search, self.progress.findings = search, findings
        self.progress.waypoints = len(findings.steps)
        orders = [event.name for event in search.log.past_events if event.name != "restarted"]
        self._note("restarted")
        if len(findings.readings):
            assert findings.readings.t_s is not None
            self.progress.first_sample_s = float(findings.readings.t_s[0])
        places_m = findings.readings.position_m[:, :2].tolist() or [self._robot_m[:2]]
        self._headway.has_moved = any(math.dist(place_m, places_m[0]) > MOVED_M for place_m in places_m)
        if self._ending is not None:
            return
        if math.dist(places_m[-1], self._robot_m[:2]) > _RESUME_NEAR_M:
            self.pause(
                "the robot is not where its last mission broke off; call resume if the bounds still hold"
            )
        elif was_paused_here or orders[-1:] in (["paused"], ["stopped"]):
            self.pause("the last mission was paused when it broke off; call resume or stop")
        elif not may_drive_on:
            self.pause("the last mission broke off unfinished; call resume to go on with it, or stop")

    def _leg_is_over(self, search: LoggedSearch) -> bool:
        waypoint = self.progress.waypoint
        if self._on_a_leg and waypoint is not None:
            blocked_radius_m = self._leg_result_m(waypoint)
            self._on_a_leg = blocked_radius_m is None
            if blocked_radius_m:
                search.avoid(waypoint.position_m, blocked_radius_m)
            if not self._on_a_leg and self._headway.end_leg():
                cause = self._drive.detail or "it reaches no waypoint"
                self.pause(f"the robot has not moved since the start ({cause}); clear its way, then resume")
                return False
        return not self._on_a_leg and self._leg_s >= SHORTEST_LEG_S

    def _leg_result_m(self, waypoint: Waypoint) -> float | None:
        """None while under way, zero on arrival, or else the radius to avoid."""
        if self._settings.own_follower:
            if math.dist(self._robot_m, waypoint.position_m) <= self._settings.arrival_radius_m:
                return 0.0
            return BLOCKED_RADIUS_M if self._leg_s > self._leg_limit_s else None
        about_this = abs(self._drive.waypoint_t_s - waypoint.t_s) < 1e-5
        over = about_this and self._drive.state in ("arrived", "unreachable")
        return self._drive.blocked_radius_m if over else None

    def _take_plan(self, findings: Findings) -> None:
        self.progress.findings, step = findings, findings.steps[-1]
        if self._ending is not None:
            return
        if step.waypoint is None:
            self.progress.state, self.progress.detail, self._ending = "waiting", "finishing", ""
            if not self._headway.has_moved:
                self._ending = "the robot never moved"
            self.progress.last_sample_s = step.t_s  # those that came during the last plan did not count
            return
        self.progress.waypoint = Waypoint(self.progress.last_sample_s, step.waypoint)
        self.progress.waypoints += 1
        self._on_a_leg, self._leg_s = True, 0.0
        self._headway.begin_leg(step.waypoint)
        length_m = math.dist(self._robot_m, step.waypoint)
        self._leg_limit_s = leg_timeout_s(length_m, self._search_settings.speed_m_s)

    def _finish(self, findings: Findings | None) -> None:
        self.progress.state, self.progress.detail = "finished", self._ending or ""
        self.progress.findings = findings

    def _require_search(self) -> None:
        if not self.active or self._ending is not None:
            raise InputError("no search is under way; call start")

    def _note(self, event: str, detail: str = "") -> None:
        if self._search is not None:
            self._search.note(self.progress.last_sample_s, event, detail)
