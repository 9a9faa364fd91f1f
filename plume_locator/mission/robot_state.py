"""What the locator knows of one robot: whether it can search, and how its leg is going."""

import math
import time
from typing import NamedTuple

from plume_locator.core.conventions import Point
from plume_locator.mission.headway import Headway
from plume_locator.mission.progress import Waypoint
from plume_locator.mission.settings import LocatorSettings
from plume_locator.motion.pilot import BLOCKED_RADIUS_M, leg_timeout_s
from plume_locator.search.settings import SearchSettings

SHORTEST_LEG_S = 0.5  # so that a waypoint underfoot still brings new readings
_REST_S = 5.0  # a robot that is done asks again after this, in case the others have dropped out


class DriveReport(NamedTuple):
    """The follower's word on the waypoint stamped `waypoint_t_s`."""

    state: str
    detail: str
    waypoint_t_s: float
    position_m: Point
    blocked_radius_m: float = 0.0
    frame: str = ""  # empty until it has a pose


class RobotState:
    def __init__(self, settings: LocatorSettings, search_settings: SearchSettings) -> None:
        self._settings, self._search_settings = settings, search_settings
        self.position_m: Point = (0.0, 0.0, 0.0)
        self.frame = ""  # of `position_m`
        self.drive = DriveReport("", "", math.nan, self.position_m)
        self.samples_heard_s = self._follower_heard_s = -math.inf
        self.begin_search()

    def begin_search(self) -> None:
        self.headway = Headway(self.position_m, self._search_settings.time_budget_s)
        self.waypoint: Waypoint | None = None
        self.first_sample_s = self.last_sample_s = 0.0  # on its own clock
        #: Why it cannot search now, and why it needs someone to call resume.
        self.missing = self.held = ""
        self._on_a_leg, self._leg_s, self._leg_limit_s = False, 0.0, math.inf

    @property
    def can_search(self) -> bool:
        return not (self.missing or self.held)

    @property
    def trouble(self) -> str:
        return self.held or self.missing or self.headway.problem

    @property
    def needs_waypoint(self) -> bool:
        return not self._on_a_leg and self._leg_s >= SHORTEST_LEG_S

    def hear_samples(self, frame: str, position_m: Point) -> None:
        self.samples_heard_s, self.frame, self.position_m = time.monotonic(), frame, position_m

    def take_samples(self, t_s: float) -> None:
        dt_s = min(max(t_s - self.last_sample_s, 0.0), 1.0)
        self._leg_s += dt_s
        self.headway.add_position(self.position_m, dt_s)
        self.first_sample_s, self.last_sample_s = self.first_sample_s or t_s, t_s

    def hear_follower(self, report: DriveReport) -> None:
        if report.state == "waiting" != self.drive.state and self._on_a_leg:
            self.headway.add_wait(report.detail)
        self._follower_heard_s, self.drive = time.monotonic(), report
        if report.frame or report.state in ("driving", "arrived", "unreachable"):
            self.position_m, self.frame = report.position_m, report.frame or self.frame

    def check(self, frame: str, is_ready: bool) -> None:
        """Bring `missing` up to date, for a search in this frame."""
        heard_since_s = time.monotonic() - self._settings.silence_timeout_s
        if self.samples_heard_s < heard_since_s:
            self.missing = (
                "no samples are coming; the sensors may be warming up, else see gas_sensor and sampler"
            )
        elif self.frame != frame:
            self.missing = f"its frame is {self.frame} and the team's {frame}; give all one search_frame"
        elif not is_ready:
            self.missing = "getting ready; the very first run compiles for up to a minute"
        elif self._settings.own_follower:
            self.missing = ""
        elif self._follower_heard_s < heard_since_s:
            self.missing = "the follower is silent; start it, or set own_follower if your own node drives"
        else:
            stands = self.drive.state in ("waiting", "halted")
            self.missing = self.drive.detail if stands else self.headway.reason_to_rest

    def begin_leg(self, waypoint_m: Point) -> None:
        self.waypoint = Waypoint(self.last_sample_s, waypoint_m)
        self._on_a_leg, self._leg_s = True, 0.0
        self.headway.begin_leg(waypoint_m)
        length_m = math.dist(self.position_m, waypoint_m)
        self._leg_limit_s = leg_timeout_s(length_m, self._search_settings.speed_m_s)

    def rest(self) -> None:
        self._leg_s = -_REST_S

    def end_leg(self) -> float | None:
        """None unless it has just ended; then zero on arrival, or else the radius to avoid."""
        if not self._on_a_leg or self.waypoint is None:
            return None
        blocked_radius_m = self._leg_result_m(self.waypoint)
        self._on_a_leg = blocked_radius_m is None
        return blocked_radius_m

    def _leg_result_m(self, waypoint: Waypoint) -> float | None:
        if self._settings.own_follower:
            if math.dist(self.position_m, waypoint.position_m) <= self._settings.arrival_radius_m:
                return 0.0
            return BLOCKED_RADIUS_M if self._leg_s > self._leg_limit_s else None
        about_this = abs(self.drive.waypoint_t_s - waypoint.t_s) < 1e-5
        over = about_this and self.drive.state in ("arrived", "unreachable")
        return self.drive.blocked_radius_m if over else None
