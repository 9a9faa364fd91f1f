"""Decides when a search starts, waits, plans and ends. Everything slow is left to a worker thread."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from plume_common.errors import InputError
from plume_locator.core.conventions import BOUNDS_FORM, Point
from plume_locator.core.site import Site
from plume_locator.core.stream import Reading, Wind
from plume_locator.mission.crew import Crew
from plume_locator.mission.headway import Headway
from plume_locator.mission.logged_search import LoggedSearch
from plume_locator.mission.progress import Findings, PlanOffer, Progress
from plume_locator.mission.resuming import reason_to_pause, restore_robots
from plume_locator.mission.robot_state import DriveReport, RobotState
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.suspects import Suspects
from plume_locator.mission.worker import Worker
from plume_locator.recording.log.format import Avoid, MissionHeader
from plume_locator.recording.log.journal import finish_parked
from plume_locator.recording.log.mission_log import log_folder
from plume_locator.recording.settings import LogSettings
from plume_locator.search.arena import Arena
from plume_locator.search.goal import NO_GOAL, Goal
from plume_locator.search.settings import SearchSettings
from plume_locator.search.warm_up import warm_up

NO_BOUNDS = f"no search area is set; start the locator with bounds:={BOUNDS_FORM}"
_CLOSE_PATIENCE_S = 4.0


class Supervisor:
    """Call `update` after each input, when `wake` is called, and a few times a second."""

    def __init__(
        self,
        settings: LocatorSettings,
        search_settings: SearchSettings,
        log_settings: LogSettings,
        mission: MissionHeader | None,
        wake: Callable[[], None],
        suspects: Suspects | None = None,
    ) -> None:
        """`mission` is None without bounds. Its frame is filled in from the samples."""
        self.progress = Progress(detail="" if mission else NO_BOUNDS)
        self._settings, self._search_settings, self._log_settings = settings, search_settings, log_settings
        self._mission, self._goal, self._suspects = mission, NO_GOAL, suspects or Suspects()
        self._worker = Worker(wake)
        self._search: LoggedSearch | None = None
        self._offer: PlanOffer | None = None
        self._may_resume = mission is not None
        self._ending: str | None = None
        self._robots = [RobotState(settings, search_settings) for _ in settings.namespaces]
        self._crew = Crew(settings.namespaces, self._robots)
        finish_parked(log_folder(log_settings))
        if mission:
            self._worker.submit(warm_up, Future.result)
            if settings.autostart:
                self.start()

    @property
    def active(self) -> bool:
        return self.progress.state not in ("idle", "finished")

    def progress_of(self, number: int) -> Progress:
        """As it is for one robot, with stamps on its clock. It may wait while the others search."""
        robot, team = self._robots[number], self.progress
        own = replace(
            team,
            waypoint=robot.waypoint,
            first_sample_s=robot.first_sample_s,
            last_sample_s=robot.last_sample_s,
        )
        if team.state in ("waiting", "running") and self._ending is None:
            own.state = "paused" if robot.held else "waiting" if robot.missing else team.state
            own.detail = robot.trouble
        return own

    def places_m(self) -> dict[int, Point]:
        return self._crew.places_m(self.progress.frame)

    def start(self, goal: Goal = NO_GOAL) -> None:
        if self._mission is None:
            raise InputError(NO_BOUNDS)
        if self.active:
            raise InputError(f"a search is already {self.progress.state}; stop it first")
        self._check(goal, self._mission)
        self.progress = Progress("waiting", frame=self.progress.frame, area=goal.area)
        self._search, self._ending, self._goal = None, None, goal
        self._may_resume &= goal == NO_GOAL
        for robot in self._robots:
            robot.begin_search()

    def pause(self, reason: str = "paused on request; call resume") -> None:
        self._require_search()
        self.progress.state, self.progress.detail = "paused", reason
        self._note("paused", reason)

    def resume(self) -> None:
        self._require_search()
        if self.progress.state == "paused" or any(robot.held for robot in self._robots):
            self.progress.state = "waiting"
            for robot in self._robots:
                robot.held = ""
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
        self._may_resume = False
        self._worker.abandon()
        if self.active:
            self._finish(None)  # the last step's guess may rest on no gas at all

    def add_samples(self, frame: str, readings: Sequence[Reading], robot_m: Point) -> None:
        """Of one robot at one time."""
        robot = self._robots[readings[0].robot]
        robot.hear_samples(frame, robot_m)
        if len(self._robots) == 1 or not (self.active and self._search):
            self.progress.frame = next((each.frame for each in self._robots if each.frame), "")
        if self._search is not None and self._is_searching(robot):
            robot.take_samples(readings[0].t_s)
            if robot is next(filter(self._is_searching, self._robots)):  # one clock serves for the team
                self.progress.note_sample(readings[0].t_s)
            if not robot.headway.problem:
                for reading in readings:
                    self._search.observe(reading)

    def add_wind(self, t_s: float, velocity_m_s: tuple[float, float], robot: int = 0) -> None:
        if self._search is not None and self._is_searching(self._robots[robot]):
            self._search.observe(Wind(t_s, velocity_m_s, robot))

    def offer_plan(self, offer: PlanOffer) -> None:
        """It counts from the next planning step on, also in later searches."""
        self._offer = offer

    def add_drive_report(self, report: DriveReport, number: int = 0) -> None:
        robot = self._robots[number]
        if report.state == "halted" != robot.drive.state and self.active and self._ending is None:
            self._hold(robot, report.detail)
        robot.hear_follower(report)

    def update(self) -> None:
        self._worker.collect()
        if self.progress.state in ("waiting", "running") and self._ending is None:
            for robot in self._robots:
                robot.check(self.progress.frame, is_ready=self._search is not None)
            self.progress.state = "running" if any(robot.can_search for robot in self._robots) else "waiting"
            self.progress.detail = self._crew.troubles()
        if not self._worker.is_busy:
            self._begin_next_job()
        if self._search is not None:
            self.progress.disk_problem = self._search.disk_problem
            self.progress.log_path = str(self._search.log.path) if self._search.log else ""

    def _check(self, goal: Goal, mission: MissionHeader) -> None:
        """Raises what the search would, before anything has changed."""
        radius_m = goal.applied_to(self._search_settings).robot_radius_m
        Arena(Site(mission.bounds, area=goal.area), mission.sensor_heights_m, radius_m)
        if any(goal.area.keep_out_gap_m(place_m) < 0 for place_m in self.places_m().values()):
            raise InputError("a robot stands in a keep-out area; drive it out first")

    def _is_searching(self, robot: RobotState) -> bool:
        return self.progress.state == "running" and robot.can_search and robot.frame == self.progress.frame

    def _hold(self, robot: RobotState, reason: str) -> None:
        """It needs help. The search goes on as long as there is another robot."""
        robot.held = reason
        if all(each.held for each in self._robots):
            self.pause(self._crew.troubles())

    def _begin_next_job(self) -> None:
        if self.active and self._ending is not None:
            if self._search is None:
                self._finish(None)
            else:
                job = partial(self._search.conclude, self._ending, self._crew.has_moved)
                self._worker.submit(job, lambda ended: self._finish(ended.result()))
        elif self._search is None:
            is_heard = any(math.isfinite(robot.samples_heard_s) for robot in self._robots)
            if (self.active or self._may_resume) and self._mission and is_heard:
                frame = self.progress.frame
                gas, unit, _ = self._suspects.facts(frame)
                self._open(replace(self._mission, frame_id=frame, goal=self._goal, gas=gas, gas_unit=unit))
        else:
            self._plan_for_next_robot(self._search)

    def _plan_for_next_robot(self, search: LoggedSearch) -> None:
        for turn, robot in self._crew.in_turn():
            if self._is_searching(robot) and self._leg_is_over(robot, search):
                for number, place_m in self.places_m().items():
                    search.observe_robot(place_m, number)
                self.progress.planning = True
                candidates = self._suspects.facts(self.progress.frame).candidates
                job = partial(search.plan, turn, robot.position_m, self._offer, candidates)
                self._worker.submit(job, self._take_plan)
                return

    def _open(self, mission: MissionHeader) -> None:
        search = LoggedSearch(mission, self._search_settings, self._log_settings)
        for robot in self._robots:
            robot.headway = Headway(
                robot.position_m, mission.goal.applied_to(self._search_settings).time_budget_s
            )
        if self._may_resume:
            self._may_resume = False
            self._worker.submit(search.resume, partial(self._take_up, search))
        else:
            search.begin()
            self._search = search
            if self.progress.state == "paused":
                self._note("paused", self.progress.detail)

    def _take_up(self, search: LoggedSearch, job: Future) -> None:
        findings = job.result()
        if findings is None or search.log is None:
            return
        if self._goal != NO_GOAL:  # which came while the log was being read
            search.log.close()
            return
        was_paused_here = self.progress.state == "paused"
        may_drive_on = self.active or 0 < self._settings.restart_of_s <= search.log.cut_off_s
        if not self.active:
            self.start()
        self._search, self.progress.findings = search, findings
        self.progress.waypoints, self.progress.area = len(findings.steps), findings.area
        self._suspects.restore(self.progress.frame, findings.facts.candidates)
        self._note("restarted")
        in_place = restore_robots(self._robots, findings)
        starts_s = self.progress.first_sample_s, *(robot.first_sample_s for robot in self._robots)
        self.progress.first_sample_s = next(filter(None, starts_s), 0.0)
        reason = reason_to_pause(search.log, in_place, was_paused_here, may_drive_on)
        if reason and self._ending is None:
            self.pause(reason)

    def _leg_is_over(self, robot: RobotState, search: LoggedSearch) -> bool:
        blocked_radius_m = robot.end_leg()
        if blocked_radius_m and robot.waypoint:
            search.observe(Avoid(robot.waypoint.position_m, blocked_radius_m))
        if blocked_radius_m is not None and robot.headway.end_leg():
            cause = robot.drive.detail or "it reaches no waypoint"
            self._hold(
                robot, f"the robot has not moved since the start ({cause}); clear its way, then resume"
            )
            return False
        return robot.needs_waypoint

    def _take_plan(self, job: Future) -> None:
        self.progress.planning = False
        if error := job.exception():  # a user's strategy may raise anything
            if self._ending is None:
                self.pause(f"planning failed ({type(error).__name__}: {error}); call resume or stop")
            return
        self.progress.findings = findings = job.result()
        if self._ending is not None:
            return
        step = findings.steps[-1]
        robot = self._robots[step.robot]
        if findings.is_over:
            self.progress.state, self.progress.detail = "waiting", "finishing"
            self._ending = "" if self._crew.has_moved else "the robot never moved"
            # Samples that came during the last plan did not count.
            self.progress.last_sample_s = step.t_s
            for number, (_, latest_s) in findings.spans_s.items():
                self._robots[number].last_sample_s = latest_s
        elif step.waypoint is None:
            robot.rest()
        else:
            robot.begin_leg(step.waypoint)
            self.progress.waypoint = robot.waypoint
            self.progress.waypoints += 1

    def _finish(self, findings: Findings | None) -> None:
        self.progress.state, self.progress.detail = "finished", self._ending or ""
        self.progress.findings = findings

    def _require_search(self) -> None:
        if not self.active or self._ending is not None:
            raise InputError("no search is under way; call start")

    def _note(self, event: str, detail: str = "") -> None:
        if self._search is not None:
            self._search.note(self.progress.last_sample_s, event, detail)
