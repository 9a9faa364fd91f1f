"""The node that keeps watch over fixed sensors: readings and wind in; an alarm and events out."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3Stamped
from plume_interfaces.msg import Alarm, Gas, LeakEvent, Samples
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.readings import Readings
from plume_locator.core.source import Source
from plume_locator.estimation.events import UNPLACED_LEAK, Event
from plume_locator.estimation.settings import SourceSettings, WatcherNodeSettings, WatchSettings
from plume_locator.estimation.slots import SLOT_S
from plume_locator.estimation.watcher import Watcher
from plume_locator.nodes.convert import BEST_EFFORT, LATCHED, stamp
from plume_locator.nodes.health import ERROR, Health
from plume_locator.nodes.search_messages import leak_message
from plume_locator.nodes.wiring import header_now, serve_trigger, stamp_or_now_s, state_path
from plume_locator.recording.facts import gather_facts
from plume_locator.recording.messages import xyz
from plume_locator.recording.watch_state import restore_watch, save_watch

_QUEUE = 1000  # readings wait here while a source is being located
_EVENTS = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class WatcherNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("watcher")
        self._settings = self.declare_settings(WatcherNodeSettings)
        facts = gather_facts(self.declare_settings(SourceSettings))
        self._watcher = Watcher(self.declare_settings(WatchSettings), facts)
        self._health = Health(self, self._tick)
        file = self._settings.state_file
        self._path = state_path(self, "watch") if file == "auto" else expand_path(file) if file else None
        self._restore()
        self._heard_s, self._updated_s, self._is_stale = time.monotonic(), -math.inf, True
        self._alarm_sent: dict[str, Any] = {}
        self._listed: set[int] = set()  # the sensors in any message, whether or not their values are numbers

        self._alarm = self.create_publisher(Alarm, "alarm", LATCHED)
        self._events = self.create_publisher(LeakEvent, "leak_events", _EVENTS)
        serve_trigger(self, "reset_watch", self._reset)
        self.create_subscription(Vector3Stamped, "wind", self._on_wind, BEST_EFFORT)
        if self._settings.sensor_positions:
            self._input = self.create_subscription(Gas, "gas", self._on_gas, _QUEUE)
        else:
            self._input = self.create_subscription(Samples, "samples", self._on_samples, _QUEUE)
        self._publish([])

    def close(self) -> None:
        self._publish(self._watcher.flush())
        self._save()

    def _on_wind(self, message: Vector3Stamped) -> None:
        self._watcher.observe_wind(stamp_or_now_s(self, message), (message.vector.x, message.vector.y))

    def _on_gas(self, message: Gas) -> None:
        if not message.warming_up:
            positions_m = np.reshape(self._settings.sensor_positions, (-1, 3))
            self._observe(message, range(len(message.ppm)), positions_m)

    def _on_samples(self, message: Samples) -> None:
        self._observe(
            message, message.sensor, np.reshape([xyz(place) for place in message.position], (-1, 3))
        )

    def _observe(self, message: Gas | Samples, sensors: Sequence[int], positions_m: np.ndarray) -> None:
        count = len(message.ppm)
        fits = count == len(sensors) == len(positions_m) and len(message.saturated) in (0, count)
        text = f"a message with {count} readings and {len(positions_m)} positions is left out; give one each"
        self._health.report("layout", None if fits else text, ERROR)
        if fits and count:
            self._heard_s, self._is_stale = time.monotonic(), True
            self._listed.update(sensors)
            saturated = np.array(message.saturated, bool) if len(message.saturated) else None
            times_s, numbers = np.full(count, stamp_or_now_s(self, message)), np.array(sensors, np.int64)
            readings = Readings(positions_m, np.array(message.ppm), times_s, numbers, saturated=saturated)
            self._publish(self._watcher.observe(readings))

    def _reset(self) -> str:
        for number in {*self._listed, *self._watcher.sensors}:
            self._health.report(f"sensor {number}", None)
        self._listed.clear()
        self._publish(self._watcher.reset())
        self._save()
        return "forgot the sensors; learning clean air anew"

    def _tick(self) -> None:
        waited_s = time.monotonic() - self._heard_s
        self._publish(self._watcher.flush() if waited_s > SLOT_S else [])
        silent = self._alarm_sent["silent_sensors"]
        for number in {*self._listed, *self._watcher.sensors}:
            text = f"sensor {number} is silent or reads zero; check it, or call reset_watch if it was removed"
            self._health.report(f"sensor {number}", text if number in silent else None, ERROR)
        unheard = not self._watcher.sensors and waited_s > self._watcher.settings.silent_s
        text = f"nothing on {self._input.topic_name}; start the sensors, or correct sensor_positions"
        self._health.report("input", text if unheard else None, ERROR)
        if self._is_stale and time.monotonic() - self._updated_s >= self._settings.update_s:
            self._update()

    def _publish(self, ended: list[Event]) -> None:
        """The alarm goes first: locating takes a moment."""
        episode, waited_s = self._watcher.episode, time.monotonic() - self._heard_s
        working = self._watcher.working_sensors(waited_s)
        never_read = self._listed - self._watcher.sensors.keys() if working else ()
        alarm = {
            "active": episode is not None,
            "event": episode.number if episode else 0,
            "working_sensors": working,
            "silent_sensors": sorted({*self._watcher.silent_sensors(waited_s), *never_read}),
        }
        before, self._alarm_sent = self._alarm_sent, alarm
        if alarm != before:
            self._alarm.publish(Alarm(header=header_now(self, self._settings.frame_id), **alarm))
        for event in ended:
            self.get_logger().info(f"event {event.number} has ended")
            self._publish_event(event)
        if alarm["event"] != before.get("event", 0):
            if episode:
                self.get_logger().warning(f"gas: event {episode.number} is going on")
            self._update()

    def _update(self) -> None:
        self._updated_s, self._is_stale = time.monotonic(), False
        self._save()
        if event := self._watcher.ongoing():
            self._publish_event(event)

    def _publish_event(self, event: Event) -> None:
        """One message for each source, with one stamp. Whoever keeps only the last has the main source."""
        header = header_now(self, self._settings.frame_id)
        for source in (*event.further, event.source):
            self._events.publish(_event_message(header, event, source))
        self._health.report("gas", UNPLACED_LEAK if event.ongoing and event.unexplained_gas else None)

    def _restore(self) -> None:
        try:
            if self._path and self._path.exists():
                restore_watch(self._path, self._watcher)
        except InputError as error:
            self.get_logger().warning(f"{error}; learning clean air anew")

    def _save(self) -> None:
        if self._path:
            self._health.save(self._path, partial(save_watch, watcher=self._watcher), "the watch")


def _event_message(header: Header, event: Event, source: Source | None) -> LeakEvent:
    source = source or Source((0, 0, 0), math.inf, no_rate="the readings do not place the source")
    return LeakEvent(
        header=header,
        number=event.number,
        ongoing=event.ongoing,
        start=stamp(event.start_s),
        last_gas=stamp(event.last_gas_s),
        sensors=event.sensors,
        status=event.status,
        leak=leak_message(source),
    )


def main() -> None:
    run_node(WatcherNode)
