"""The node that searches: samples in; waypoints, the estimate and a mission log out."""

import math
import time

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Vector3Stamped
from plume_interfaces.msg import DriveStatus, Samples, SearchHealth, SearchStatus
from std_msgs.msg import Header

from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.conventions import corners
from plume_locator.core.estimate import Estimate
from plume_locator.core.health import failure_note, summary
from plume_locator.mission.observer import Observer
from plume_locator.mission.progress import Findings, Waypoint
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.supervisor import DriveReport, Supervisor
from plume_locator.nodes.convert import LATCHED, pose_stamped
from plume_locator.nodes.displays import Displays
from plume_locator.nodes.health import Health
from plume_locator.nodes.plan_source import PlanSource
from plume_locator.nodes.search_controls import SearchControls
from plume_locator.nodes.status import describe, estimate_message, health_message, status_message
from plume_locator.nodes.wiring import bounds_of, spin_briefly, wall_timer
from plume_locator.placing.geometry import Transform, seconds
from plume_locator.placing.settings import MountSettings
from plume_locator.recording.log.mission_log import MissionHeader
from plume_locator.recording.messages import placed_readings, placed_wind, xyz
from plume_locator.recording.settings import LogSettings
from plume_locator.search.search import MAX_SENSORS
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.lookup import strategy_class

_STATUS_PERIOD_S = 0.5
_SAMPLES_QUEUE = 5000  # a replay may run far ahead of us
_WAITING_UNREMARKED_S = 2.0  # while the other nodes start


class LocatorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("locator")
        settings = self.declare_settings(LocatorSettings)
        self._bounds = corners("bounds", settings.bounds)
        self._health = Health(self)
        self._status = self.create_publisher(SearchStatus, "status", LATCHED)
        self._estimate = self.create_publisher(PoseWithCovarianceStamped, "estimate", LATCHED)
        self._search_health = self.create_publisher(SearchHealth, "search_health", LATCHED)
        self._displays = Displays(self)
        self._told: tuple = ()
        self._logged: tuple[str, str] = ("", "")
        self._changed_at_s = time.monotonic()
        self._sent_waypoint: Waypoint | None = None
        self._sent_findings: Findings | None = None
        self._logged_findings: Findings | None = None
        self._controls: SearchControls | None = None
        self._core = self._create_core(settings)
        self._plans = PlanSource(self, settings, self._health, self._core.offer_plan)
        self._frame: str | None = None  # the samples'
        self.create_subscription(Samples, "samples", self._on_samples, _SAMPLES_QUEUE)
        self.create_subscription(Vector3Stamped, "wind", self._on_wind, _SAMPLES_QUEUE)
        wall_timer(self, _STATUS_PERIOD_S, self._beat)

    def close(self) -> None:
        self._core.close()
        self._publish()
        spin_briefly(self)  # for the action's client to get its result

    def _create_core(self, settings: LocatorSettings) -> Supervisor | Observer:
        search_settings, log_settings = (
            self.declare_settings(SearchSettings),
            self.declare_settings(LogSettings),
        )
        heights_m = self.declare_settings(MountSettings).sensor_heights
        wake = self.create_guard_condition(self._update).trigger
        if settings.passive:
            self._heard_samples = self._health.watch(
                "samples", "start the sampler or a replay", patience_s=15
            )
            observer = Observer(self._bounds, wake)
            if self._bounds is None:
                self.create_subscription(
                    SearchStatus,
                    "recorded_status",
                    lambda status: observer.set_bounds(bounds_of(status)),
                    LATCHED,
                )
            return observer
        self._heard_samples = lambda: None  # the status says so
        strategy_class(search_settings.strategy)  # a plug-in that does not load is refused before any start
        mission = self._bounds and MissionHeader(
            self._bounds,
            None if settings.flying else heights_m,
            robot=self.get_namespace(),
            strategy=search_settings.strategy,
        )
        supervisor = Supervisor(settings, search_settings, log_settings, mission, wake)
        self._controls = SearchControls(self, supervisor, self._update)
        self._waypoint = self.create_publisher(PoseStamped, "waypoint", LATCHED)

        def on_drive_status(message: DriveStatus) -> None:
            about_s, position_m = seconds(message.waypoint_stamp), xyz(message.position)
            supervisor.add_drive_report(
                DriveReport(message.state, message.detail, about_s, position_m, message.blocked_radius_m)
            )
            self._update()

        self.create_subscription(DriveStatus, "drive_status", on_drive_status, 1)
        return supervisor

    def _on_samples(self, message: Samples) -> None:
        self._heard_samples()
        robot_m = xyz(message.robot)
        readings = [
            reading
            for reading in placed_readings(seconds(message.header.stamp), message)
            if math.isfinite(sum(reading.position_m) + sum(robot_m) + reading.ppm)
            and reading.sensor < MAX_SENSORS
        ]
        text = "left out samples with NaN or missing fields; check what publishes them"
        self._health.report("samples", text if len(readings) < len(message.ppm) else None)
        if readings:
            self._frame = message.header.frame_id
            self._core.add_samples(message.header.frame_id, readings, robot_m)
            self._update()

    def _on_wind(self, message: Vector3Stamped) -> None:
        wind = placed_wind(seconds(message.header.stamp), message)
        if math.isfinite(sum(wind.velocity_m_s)):
            self._core.add_wind(*wind)

    def _update(self) -> None:
        if self._frame is not None:
            self._plans.update(self._frame, self._bounds)
        self._core.update()
        self._publish()

    def _beat(self) -> None:
        self._told = ()
        self._update()
        progress = self._core.progress
        self._health.report("disk", progress.disk_problem)
        self._health.values.update(state=progress.state, waypoints=progress.waypoints, log=progress.log_path)
        if progress.findings:
            self._displays.show(self._header(), progress.findings)

    def _publish(self) -> None:
        """Send whatever has changed."""
        progress = self._core.progress
        if progress.waypoint and progress.waypoint is not self._sent_waypoint:
            self._sent_waypoint = t_s, position_m = progress.waypoint
            self._waypoint.publish(pose_stamped(t_s, progress.frame, Transform(position_m)))
        if progress.findings and progress.findings is not self._sent_findings:
            self._sent_findings = progress.findings
            self._estimate.publish(estimate_message(self._header(), progress.findings.estimate))
            self._publish_health(progress.findings.estimate)
            self._plans.publish(self._header(), progress.findings.plan)
        period = progress.last_sample_s // _STATUS_PERIOD_S
        news = (progress.state, progress.detail, progress.planning, progress.findings, period)
        if news != self._told:
            self._told = news
            status = status_message(self._header(), progress, self._bounds)
            self._status.publish(status)
            self._report(status)
            if self._controls:
                self._controls.tell(status)

    def _publish_health(self, estimate: Estimate) -> None:
        self._search_health.publish(health_message(self._header(), estimate))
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
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self._core.progress.frame)


def main() -> None:
    run_node(LocatorNode)
