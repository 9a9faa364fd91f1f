"""The node that stands in for the robot and its sensors: a recording in, samples and wind out."""

import time

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from plume_interfaces.msg import Samples, SearchStatus
from rclpy.clock import Clock, ClockType
from std_msgs.msg import Header

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.stream import stream_from
from plume_locator.nodes.convert import LATCHED, occupancy_grid, point, stamp
from plume_locator.placing.geometry import seconds
from plume_locator.recording.load import load_recording
from plume_locator.recording.playback import Batch, Playback
from plume_locator.recording.settings import ReplaySettings

_TICK_S = 0.02
_QUEUE = 1000
_PATIENCE_S = 10.0


class ReplayNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("replay")
        self._settings = settings = self.declare_settings(ReplaySettings)
        if not settings.recording:
            raise InputError("recording is not set; give the bag, mission log or table to replay")
        recording = load_recording(settings.recording, settings)
        for note in recording.notes:
            self.get_logger().warning(note)
        self._playback = Playback(recording.stream or stream_from(recording.readings), most_ahead=_QUEUE // 2)
        self._frame_id = recording.frame_id or "odom"
        self._status: SearchStatus | None = None
        self._status_heard_s = self._ticked_s = time.monotonic()
        self._samples = self.create_publisher(Samples, "samples", _QUEUE)
        self._wind = self.create_publisher(Vector3Stamped, "wind", _QUEUE)
        if recording.bounds:
            low, high = map(point, recording.bounds)
            recorded = self.create_publisher(SearchStatus, "recorded_status", LATCHED)
            recorded.publish(SearchStatus(bounds_min=low, bounds_max=high))
        if recording.plan:
            plan = occupancy_grid(self._header(0.0), recording.plan)
            self.create_publisher(OccupancyGrid, "recorded_plan", LATCHED).publish(plan)
        self.create_subscription(SearchStatus, "status", self._on_status, LATCHED)
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_status(self, status: SearchStatus) -> None:
        self._status, self._status_heard_s = status, time.monotonic()

    def _tick(self) -> None:
        now_s = time.monotonic()
        elapsed_s, self._ticked_s = now_s - self._ticked_s, now_s
        if self._status is None or not self._samples.get_subscription_count():
            if now_s - self._status_heard_s > _PATIENCE_S:
                topic = self.resolve_topic_name("status")
                self.get_logger().warning(f"nothing on {topic}; start a passive locator there", once=True)
            return
        self.get_logger().info(f"replaying {self._settings.recording}", once=True)
        taken_s = seconds(self._status.last_sample)
        for batch in self._playback.advance(elapsed_s * self._settings.rate, taken_s):
            self._publish(batch)
        if self._playback.is_over(taken_s):
            self.get_logger().info("the locator has the whole recording", once=True)
            if self._settings.loop:
                self._playback.rewind()

    def _publish(self, batch: Batch) -> None:
        for t_s, velocity_m_s in batch.winds:
            wind = Vector3Stamped(header=self._header(t_s))
            wind.vector.x, wind.vector.y = map(float, velocity_m_s)
            self._wind.publish(wind)
        times_s, positions_m, ppm, sensors, saturated = zip(*batch.readings, strict=True)
        samples = Samples(
            header=self._header(times_s[0]),
            sensor=sensors,
            position=[point(position_m) for position_m in positions_m],
            ppm=ppm,
            saturated=list(saturated),
            robot=point((*positions_m[0][:2], 0.0)),
        )
        self._samples.publish(samples)

    def _header(self, t_s: float) -> Header:
        return Header(stamp=stamp(t_s), frame_id=self._frame_id)


def main() -> None:
    run_node(ReplayNode)
