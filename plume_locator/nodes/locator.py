"""The node that searches: samples in; waypoints, the estimate and a mission log out."""

import math
import time
from dataclasses import replace
from functools import partial

from geometry_msgs.msg import PoseWithCovarianceStamped
from plume_interfaces.msg import Leaks, SearchHealth, SearchStatus
from std_msgs.msg import Header, String

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.area import WHOLE_SITE
from plume_locator.core.conventions import corners
from plume_locator.core.estimate import Estimate
from plume_locator.core.health import failure_note, summary
from plume_locator.estimation.settings import SourceSettings
from plume_locator.mission.observer import Observer
from plume_locator.mission.progress import Findings
from plume_locator.mission.settings import LocatorSettings, numbered_robots
from plume_locator.mission.supervisor import Supervisor
from plume_locator.mission.suspects import Suspects
from plume_locator.nodes.convert import LATCHED
from plume_locator.nodes.displays import Displays
from plume_locator.nodes.frames import lookup_on_demand
from plume_locator.nodes.health import Health
from plume_locator.nodes.object_feed import ObjectFeed
from plume_locator.nodes.plan_source import PlanSource
from plume_locator.nodes.robot_link import DriveLink, SampleInput
from plume_locator.nodes.search_controls import SearchControls
from plume_locator.nodes.search_messages import leaks_message
from plume_locator.nodes.status import STATUS_PERIOD_S, StatusFeed, describe, estimate_message, health_message
from plume_locator.nodes.wiring import header_now, spin_briefly, wall_timer
from plume_locator.placing.geometry import Transform
from plume_locator.placing.settings import MountSettings
from plume_locator.recording.briefing import Briefing
from plume_locator.recording.facts import gather_facts
from plume_locator.recording.log.format import MissionHeader
from plume_locator.recording.messages import bounds_of
from plume_locator.recording.settings import LogSettings
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.lookup import strategy_class

_WAITING_UNREMARKED_S = 2.0  # while the other nodes start
_TF_SLACK_S = 0.05


class LocatorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("locator")
        settings = self.declare_settings(LocatorSettings)
        self._bounds = corners("bounds", settings.bounds)
        self._health = Health(self)
        self._status = StatusFeed(self.create_publisher(SearchStatus, "status", LATCHED))
        self._estimate = self.create_publisher(PoseWithCovarianceStamped, "estimate", LATCHED)
        self._search_health = self.create_publisher(SearchHealth, "search_health", LATCHED)
        self._leaks = self.create_publisher(Leaks, "leaks", LATCHED)
        self._suspects = Suspects(gather_facts(self.declare_settings(SourceSettings)), self._bounds)
        self._displays = Displays(self)
        self._logged: tuple[str, str] = ("", "")
        self._changed_at_s = time.monotonic()
        self._sent_findings: Findings | None = None
        self._logged_findings: Findings | None = None
        self._controls: SearchControls | None = None
        self._links: list[DriveLink] = []
        self._inputs: dict[str, SampleInput] = {}
        self._core = self._create_core(settings)
        self._lookup = lookup_on_demand(self)
        self._plans = PlanSource(self, settings, self._health, self._lookup, self._core.offer_plan)
        self._cameras = [
            ObjectFeed(
                self, name, self._health, lambda seen: self._suspects.see(self._core.progress.frame, seen)
            )
            for name in settings.namespaces
            if settings.use_objects
        ]
        self._has_samples = False
        self._listen_to(settings.namespaces)
        wall_timer(self, STATUS_PERIOD_S, self._beat)

    def close(self) -> None:
        self._core.close()
        self._publish()
        spin_briefly(self)  # for the action's client to get its result

    def _create_core(self, settings: LocatorSettings) -> Supervisor | Observer:
        search_settings = self.declare_settings(SearchSettings)
        log_settings = self.declare_settings(LogSettings)
        heights_m = self.declare_settings(MountSettings).sensor_heights
        wake = self.create_guard_condition(self._update).trigger
        if settings.passive:
            self._heard_samples = self._health.watch(
                "samples", "start the sampler or a replay", patience_s=15
            )
            observer = Observer(self._bounds, wake, self._suspects)
            if self._bounds is None:
                self.create_subscription(
                    SearchStatus,
                    "recorded_status",
                    lambda status: observer.set_bounds(bounds_of(status)),
                    LATCHED,
                )
            self.create_subscription(
                String, "recorded_mission", partial(self._on_briefing, observer), LATCHED
            )
            return observer
        self._heard_samples = lambda: None  # the status says so
        strategy_class(search_settings.strategy)  # a plug-in that does not load is refused before any start
        mission = self._bounds and MissionHeader(
            self._bounds,
            None if settings.flying else heights_m,
            robot=self.get_namespace(),
            strategy=search_settings.strategy,
            team=settings.robot_names,
        )
        supervisor = Supervisor(settings, search_settings, log_settings, mission, wake, self._suspects)
        self._controls = SearchControls(self, supervisor, self._update)
        names = settings.namespaces
        self._links = [DriveLink(self, name, n, supervisor, self._update) for n, name in enumerate(names)]
        return supervisor

    def _listen_to(self, names: tuple[str, ...]) -> None:
        for number, name in enumerate(names):
            if name not in self._inputs:
                self._inputs[name] = SampleInput(
                    self, name, number, self._core, self._health, self._on_samples
                )

    def _on_briefing(self, observer: Observer, message: String) -> None:
        try:
            team_size, area, facts = Briefing.from_text(message.data)
        except InputError as error:
            self.get_logger().warning(f"left out recorded_mission: {error}")
            return
        observer.take_recorded(WHOLE_SITE if self._bounds else area, facts)
        self._listen_to(numbered_robots(team_size))

    def _on_samples(self) -> None:
        self._heard_samples()
        self._has_samples = True
        self._update()

    def _update(self, is_beat: bool = False) -> None:
        if self._has_samples:
            self._plans.update(self._core.progress.frame, self._bounds)
            for camera in self._cameras:
                camera.update(self._placing)
        self._core.update()
        self._publish(is_beat)

    def _placing(self, frame: str, t_s: float) -> Transform | None:
        """A message without a frame has no place, and one without a stamp has the latest."""
        moment = (t_s, _TF_SLACK_S) if t_s else (None, math.inf)
        link = self._lookup(self._core.progress.frame, frame, *moment) if frame else None
        return link and self._plans.map.frame_offset @ link

    def _beat(self) -> None:
        self._update(is_beat=True)
        progress = self._core.progress
        self._health.report("disk", progress.disk_problem)
        is_short_handed = len(self._links) > 1 and progress.state == SearchStatus.RUNNING and progress.detail
        is_lasting = time.monotonic() - self._changed_at_s > _WAITING_UNREMARKED_S
        self._health.report("team", progress.detail if is_short_handed and is_lasting else None)
        self._health.values.update(state=progress.state, waypoints=progress.waypoints, log=progress.log_path)
        if progress.findings:
            self._displays.show(self._header(), progress.findings)

    def _publish(self, is_beat: bool = False) -> None:
        """Send whatever has changed."""
        progress = self._core.progress
        for link in self._links:
            link.publish(self._header, self._bounds, is_beat)
        if progress.findings and progress.findings is not self._sent_findings:
            self._sent_findings = progress.findings
            self._estimate.publish(estimate_message(self._header(), progress.findings.estimate))
            self._leaks.publish(leaks_message(self._header(), progress.findings))
            self._publish_health(progress.findings.estimate)
            self._plans.publish(self._header(), progress.findings.plan)
        if status := self._status.publish(self._header, progress, self._bounds, is_beat):
            self._report(status)
            if self._controls:
                self._controls.tell(status)

    def _publish_health(self, estimate: Estimate) -> None:
        # The message cannot say whose a sensor is, so a team's are on each robot's own topic.
        shown = replace(estimate, sensors=tuple(health for health in estimate.sensors if not health.in_team))
        self._search_health.publish(health_message(self._header(), shown))
        for link in self._links:
            link.publish_health(self._header(), estimate)
        self._health.values.update(sensors=summary(estimate.sensors))
        failures = [failure_note(health) for health in estimate.sensors if not health.is_working]
        self._health.report("sensors", " | ".join(failures) or None)

    def _report(self, status: SearchStatus) -> None:
        """Log each change of state once, and raise a diagnostic for a wait that lasts."""
        state, now_s = (status.state, status.detail), time.monotonic()
        findings = self._core.progress.findings
        estimate = findings.estimate if findings else None
        if state != self._logged:
            self._logged, self._changed_at_s = state, now_s
            self._health.report("state", None)
            if status.state == SearchStatus.FINISHED:
                log = f"; log in {status.log_path}" if status.log_path else ""
                self.get_logger().info(f"{status.detail or 'finished'}; {describe(status, estimate)}{log}")
            elif status.state == SearchStatus.RUNNING:
                self.get_logger().info(status.detail or "searching")
            elif status.state == SearchStatus.IDLE and not status.detail:
                start = self.resolve_service_name("start")
                self.get_logger().info(
                    f"ready; to search, run: ros2 service call {start} std_srvs/srv/Trigger"
                )
        if self._controls is None and not status.planning and findings is not self._logged_findings:
            self._logged_findings = findings  # passive, and the samples have stopped
            self.get_logger().info(describe(status, estimate))
        settled = status.state != SearchStatus.WAITING or now_s - self._changed_at_s > _WAITING_UNREMARKED_S
        if status.detail and settled and status.state not in (SearchStatus.RUNNING, SearchStatus.FINISHED):
            self._health.report("state", f"{status.state}: {status.detail}")

    def _header(self) -> Header:
        return header_now(self, self._core.progress.frame)


def main() -> None:
    run_node(LocatorNode)
