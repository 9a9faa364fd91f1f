"""The node that stands in for the robot and its sensors: a recording in, samples and wind out."""

import time

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid
from plume_interfaces.msg import Samples, SearchStatus
from std_msgs.msg import String

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.stream import on_one_clock, stream_from
from plume_locator.mission.settings import numbered_robots
from plume_locator.nodes.convert import (
    LATCHED,
    header_at,
    occupancy_grid,
    point,
    samples_message,
    wind_message,
)
from plume_locator.nodes.wiring import under, wall_timer
from plume_locator.placing.geometry import seconds
from plume_locator.recording.briefing import Briefing
from plume_locator.recording.load import load_recording
from plume_locator.recording.playback import Playback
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
        stream = on_one_clock(recording.stream) or stream_from(recording.readings)
        self._playback = Playback(stream, most_ahead=_QUEUE // 2)
        self._frame_id = recording.frame_id or "odom"
        self._status: SearchStatus | None = None
        self._status_heard_s = self._ticked_s = time.monotonic()
        team_size = int(recording.readings.robots().max()) + 1 if recording.readings.is_of_team else 0
        names = numbered_robots(team_size) or ("",)
        briefing = Briefing(team_size, recording.area, recording.facts)
        self.create_publisher(String, "recorded_mission", LATCHED).publish(String(data=briefing.as_text()))
        self._samples = [self.create_publisher(Samples, under(name, "samples"), _QUEUE) for name in names]
        self._winds = [self.create_publisher(Vector3Stamped, under(name, "wind"), _QUEUE) for name in names]
        if recording.bounds:
            low, high = map(point, recording.bounds)
            recorded = self.create_publisher(SearchStatus, "recorded_status", LATCHED)
            recorded.publish(SearchStatus(bounds_min=low, bounds_max=high))
        if recording.plan:
            plan = occupancy_grid(header_at(0.0, self._frame_id), recording.plan)
            self.create_publisher(OccupancyGrid, "recorded_plan", LATCHED).publish(plan)
        self.create_subscription(SearchStatus, "status", self._on_status, LATCHED)
        wall_timer(self, _TICK_S, self._tick)

    def _on_status(self, status: SearchStatus) -> None:
        self._status, self._status_heard_s = status, time.monotonic()

    def _tick(self) -> None:
        now_s = time.monotonic()
        elapsed_s, self._ticked_s = now_s - self._ticked_s, now_s
        is_heard = all(each.get_subscription_count() for each in (*self._samples, *self._winds))
        if self._status is None or not is_heard:
            if now_s - self._status_heard_s > _PATIENCE_S:
                topic = self.resolve_topic_name("status")
                self.get_logger().warning(f"nothing on {topic}; start a passive locator there", once=True)
            return
        self.get_logger().info(f"replaying {self._settings.recording}", once=True)
        taken_s = seconds(self._status.last_sample)
        for wind, readings in self._playback.advance(elapsed_s * self._settings.rate, taken_s):
            if wind:
                self._winds[wind.robot].publish(wind_message(self._frame_id, wind))
            message = samples_message(self._frame_id, readings, (*readings[0].position_m[:2], 0))
            self._samples[readings[0].robot].publish(message)
        if self._playback.is_over(taken_s):
            self.get_logger().info("the locator has the whole recording", once=True)
            if self._settings.loop:
                self._playback.rewind()


def main() -> None:
    run_node(ReplayNode)
