"""The locator's topics to and from one robot."""

import math
from collections.abc import Callable
from dataclasses import replace

from geometry_msgs.msg import PoseArray, PoseStamped, Vector3Stamped
from plume_interfaces.msg import Area, DriveStatus, Samples, SearchHealth, SearchStatus
from rclpy.node import Node
from std_msgs.msg import Header

from plume_locator.core.conventions import Bounds, Point
from plume_locator.core.estimate import Estimate
from plume_locator.mission.observer import Observer
from plume_locator.mission.progress import Waypoint
from plume_locator.mission.robot_state import DriveReport
from plume_locator.mission.supervisor import Supervisor
from plume_locator.nodes.convert import LATCHED, header_at, pose_message, pose_stamped
from plume_locator.nodes.health import Health
from plume_locator.nodes.search_messages import area_message
from plume_locator.nodes.status import StatusFeed, health_message
from plume_locator.nodes.wiring import under
from plume_locator.placing.geometry import Transform, seconds
from plume_locator.recording.messages import placed_readings, placed_wind, xyz
from plume_locator.search.search import MAX_SENSORS

_SAMPLES_QUEUE = 5000  # a replay may run far ahead of us
_TEAMMATE_MOVED_M = 0.02


class SampleInput:
    """`name` is the robot's namespace under the node's, and may be empty."""

    def __init__(
        self,
        node: Node,
        name: str,
        number: int,
        core: Supervisor | Observer,
        health: Health,
        on_samples: Callable[[], None],
    ) -> None:
        self._number, self._core, self._health, self._tell = number, core, health, on_samples
        self._topic = under(name, "samples")
        node.create_subscription(Samples, self._topic, self._on_samples, _SAMPLES_QUEUE)
        node.create_subscription(Vector3Stamped, under(name, "wind"), self._on_wind, _SAMPLES_QUEUE)

    def _on_samples(self, message: Samples) -> None:
        robot_m = xyz(message.robot)
        readings = [
            reading
            for reading in placed_readings(seconds(message.header.stamp), message, self._number)
            if math.isfinite(sum(reading.position_m) + sum(robot_m) + reading.ppm)
            and reading.sensor < MAX_SENSORS
        ]
        text = f"left out {self._topic} with NaN or missing fields; check what publishes them"
        self._health.report(f"fields of {self._topic}", text if len(readings) < len(message.ppm) else None)
        if readings:
            self._core.add_samples(message.header.frame_id, readings, robot_m)
            self._tell()

    def _on_wind(self, message: Vector3Stamped) -> None:
        wind = placed_wind(seconds(message.header.stamp), message, self._number)
        if math.isfinite(sum(wind.velocity_m_s)):
            self._core.add_wind(*wind)


class DriveLink:
    """A robot in the locator's own namespace has the locator's own `status` and `search_health`."""

    def __init__(
        self, node: Node, name: str, number: int, supervisor: Supervisor, on_report: Callable[[], None]
    ) -> None:
        self._number, self._supervisor, self._tell = number, supervisor, on_report
        self._waypoint = node.create_publisher(PoseStamped, under(name, "waypoint"), LATCHED)
        self._area = node.create_publisher(Area, under(name, "goal_area"), LATCHED)
        self._sent_area: tuple = ()
        self._teammates = node.create_publisher(PoseArray, under(name, "teammates"), LATCHED)
        self._status = self._health = None
        if name:
            self._status = StatusFeed(node.create_publisher(SearchStatus, under(name, "status"), LATCHED))
            self._health = node.create_publisher(SearchHealth, under(name, "search_health"), LATCHED)
        self._sent_waypoint: Waypoint | None = None
        self._sent_places_m: list[Point] = []
        node.create_subscription(DriveStatus, under(name, "drive_status"), self._on_drive_status, 1)

    def publish(self, header: Callable[[], Header], bounds: Bounds | None, is_beat: bool) -> None:
        """Whatever has changed."""
        progress = self._supervisor.progress_of(self._number)
        if (area := (progress.first_sample_s, progress.frame, progress.area)) != self._sent_area:
            self._sent_area = area
            self._area.publish(
                area_message(header_at(progress.first_sample_s, progress.frame), progress.area)
            )
        places_m = [place_m for n, place_m in self._supervisor.places_m().items() if n != self._number]
        moves_m = map(math.dist, places_m, self._sent_places_m)
        if len(places_m) != len(self._sent_places_m) or max(moves_m, default=0.0) > _TEAMMATE_MOVED_M:
            self._sent_places_m = places_m
            poses = [pose_message(Transform(place_m)) for place_m in places_m]
            self._teammates.publish(PoseArray(header=header(), poses=poses))
        if progress.waypoint and progress.waypoint is not self._sent_waypoint:
            self._sent_waypoint = t_s, position_m = progress.waypoint
            self._waypoint.publish(pose_stamped(t_s, progress.frame, Transform(position_m)))
        if self._status:
            self._status.publish(header, progress, bounds, is_beat)

    def publish_health(self, header: Header, estimate: Estimate) -> None:
        if self._health:
            own = tuple(health for health in estimate.sensors if health.robot == self._number)
            self._health.publish(health_message(header, replace(estimate, sensors=own)))

    def _on_drive_status(self, message: DriveStatus) -> None:
        about_s, position_m = seconds(message.waypoint_stamp), xyz(message.position)
        if math.isfinite(sum(position_m)):
            report = DriveReport(
                message.state,
                message.detail,
                about_s,
                position_m,
                message.blocked_radius_m,
                message.header.frame_id,
            )
            self._supervisor.add_drive_report(report, self._number)
            self._tell()
