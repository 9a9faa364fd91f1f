"""The node that knows where the robot is: odometry and readings in; pose, samples and wind out."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from plume_interfaces.msg import Gas, Samples

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.stream import Wind
from plume_locator.nodes.convert import (
    BEST_EFFORT,
    LATCHED,
    optional_type,
    pose_stamped,
    samples_message,
    wind_message,
)
from plume_locator.nodes.frames import Frames
from plume_locator.nodes.health import ERROR, Health
from plume_locator.nodes.wiring import stamp_or_now_s, state_path, wall_timer
from plume_locator.placing import odometry_memory
from plume_locator.placing.geometry import Transform, from_pose
from plume_locator.placing.odometry import Fix
from plume_locator.placing.pairing import Sampler
from plume_locator.placing.settings import SamplerSettings
from plume_locator.recording import messages

_POSE_PERIOD_S = 0.035  # every other message of a 50 Hz driver
_TYPE_SEARCH_PERIOD_S = 0.2
_EVENT_WARNINGS = {
    "odometry jumps": "the odometry was reset or jumped; carrying on from the last good pose",
    "invalid poses": "the odometry holds NaN or no orientation; those poses are left out. Check its driver",
    "clock steps back": "the odometry's clock went back; carrying on at the new time",
}


class SamplerNode(ManagedNode):
    sibling_parameters = ("speed_m_s",)

    def __init__(self) -> None:
        super().__init__("sampler")
        self._settings = self.declare_settings(SamplerSettings)
        self._sampler = Sampler(self._settings, Frames(self))
        self._health = Health(self, self._refresh_health)
        self._memory_path = state_path(self, "odometry")
        self._events_before: Counter[str] = Counter()
        self._pose_sent_s = -math.inf
        self._correction_sent: Transform | None = None
        self._gas_ahead_s = 0.0

        self._samples = self.create_publisher(Samples, "samples", 100)
        self._wind = self.create_publisher(Vector3Stamped, "wind", 10)
        self._pose = self.create_publisher(PoseStamped, "pose", 10)
        self._frame_offset = self.create_publisher(PoseStamped, "frame_offset", LATCHED)

        self._heard_odometry = self._health.watch("odom", "start the robot's driver, or remap odom")
        self.create_subscription(Odometry, "odom", self._on_odometry, BEST_EFFORT)
        self._subscribe_to_gas()
        self.create_subscription(Vector3Stamped, "anemometer_vector", self._on_wind, BEST_EFFORT)
        if anemometer := optional_type("olfaction_msgs.msg", "Anemometer"):
            self.create_subscription(anemometer, "anemometer", self._on_wind, BEST_EFFORT)

    def close(self) -> None:
        self._remember(closing=True)

    def _subscribe_to_gas(self) -> None:
        topics, mounts = self._settings.gas_topics, len(self._settings.sensor_heights)
        if not topics:
            heard = self._health.watch("gas", "start gas_sensor, and see what it reports", patience_s=10)
            self.create_subscription(Gas, "gas", partial(self._on_gas, heard, "gas", 0), 100)
            return
        if len(topics) > mounts:
            raise InputError(f"gas_topics names {len(topics)} sensors; give sensor_heights as many heights")
        cure = "start that sensor, or correct gas_topics"
        self._untyped = {topic: self._health.watch(topic, cure, patience_s=10) for topic in topics}
        wall_timer(self, _TYPE_SEARCH_PERIOD_S, self._subscribe_by_type)

    def _subscribe_by_type(self) -> None:
        """Only its publisher knows what type a topic has."""
        for topic, heard in list(self._untyped.items()):
            for publisher in self.get_publishers_info_by_topic(self.resolve_topic_name(topic))[:1]:
                kind = publisher.topic_type
                package, _, name = kind.partition("/msg/")
                if kind not in messages.GAS_KINDS:
                    problem = (
                        "publish a Gas, GasSensor, GasSensorArray or std_msgs number, or correct gas_topics"
                    )
                elif message_type := optional_type(f"{package}.msg", name):
                    on_gas = partial(self._on_gas, heard, topic, self._settings.gas_topics.index(topic))
                    self.create_subscription(message_type, topic, on_gas, BEST_EFFORT)
                    del self._untyped[topic]
                    problem = None
                else:
                    problem = f"build {package} in this workspace and source it"
                self._health.report(f"type {topic}", problem and f"{topic} carries {kind}; {problem}", ERROR)

    def _on_odometry(self, message: Odometry) -> None:
        self._heard_odometry()
        t_s, raw, odometry = (
            stamp_or_now_s(self, message),
            from_pose(message.pose.pose),
            self._sampler.odometry,
        )
        if odometry.last is None and raw.is_valid:
            odometry_memory.recall(self._memory_path, odometry, Fix(t_s, raw))
        pose = messages.add_pose(self._sampler, t_s, message)
        if pose is None:
            return
        if odometry.correction != self._correction_sent:
            self._correction_sent = odometry.correction
            self._frame_offset.publish(pose_stamped(t_s, self._sampler.frame, self._sampler.frame_offset))
            self._remember()
        if not 0 <= t_s - self._pose_sent_s < _POSE_PERIOD_S:
            self._pose_sent_s = t_s
            self._pose.publish(pose_stamped(t_s, self._sampler.frame, pose))
        self._publish_ready()

    def _on_gas(self, heard: Callable[[], None], topic: str, sensor: int, message: Any) -> None:
        heard()
        channels, mounts = messages.sensor_count(message), len(self._settings.sensor_heights)
        if len(self._settings.gas_topics) > 1:
            text = f"{topic} has {channels} sensors and is left out; name only that topic in gas_topics"
            self._health.report(f"channels {sensor}", text if channels > 1 else None, ERROR)
            if channels > 1:
                return
        elif channels > 1 or isinstance(message, Gas):
            text = (
                f"{topic} has {channels} channel(s) and sensor_heights {mounts}; give one height per channel"
            )
            self._health.report("channels", text if channels != mounts else None)
        t_s, last = stamp_or_now_s(self, message), self._sampler.odometry.last
        self._gas_ahead_s = t_s - last.t_s if last and not getattr(message, "warming_up", False) else 0.0
        try:
            messages.add_gas(self._sampler, t_s, message, sensor)
            self._health.report(f"units {sensor}", None)
        except InputError as error:
            self._health.report(f"units {sensor}", f"{topic}: {error}", ERROR)
        self._publish_ready()

    def _on_wind(self, message: Any) -> None:
        messages.add_wind(
            self._sampler, stamp_or_now_s(self, message), message, self._settings.wind_convention
        )
        self._publish_ready()

    def _publish_ready(self) -> None:
        for ready in self._sampler.pop_ready():
            if isinstance(ready, Wind):
                self._wind.publish(wind_message(self._sampler.frame, ready))
            else:
                self._samples.publish(samples_message(self._sampler.frame, *ready))

    def _remember(self, *, closing: bool = False) -> None:
        write = partial(odometry_memory.remember, odometry=self._sampler.odometry, closing=closing)
        self._health.save(self._memory_path, write, "odometry resets")

    def _refresh_health(self) -> None:
        self._remember()
        events, report = self._sampler.events, self._health.report
        recent, self._events_before = events - self._events_before, events.copy()
        self._health.values.update(events)
        for event, warning in _EVENT_WARNINGS.items():
            report(event, warning if recent[event] else None)
        for subject, problem in self._sampler.problems.items():
            report(subject, problem)
        text = "the odometry keeps jumping; leave one publisher on odom, or raise jump_speed_m_s"
        report("jumping", text if recent["odometry jumps"] > 3 else None, ERROR)
        frozen = recent["frozen poses"] and not recent["poses"]
        report("frozen", "the odometry repeats one pose; restart its driver" if frozen else None, ERROR)
        apart = recent["poses"] and not recent["readings placed"] and abs(self._gas_ahead_s) > 5
        text = (
            f"gas and odometry stamps are {abs(self._gas_ahead_s):.0f} s apart; "
            "give every node the same use_sim_time, and synchronise the computers' clocks"
        )
        report("clocks", text if apart else None, ERROR)


def main() -> None:
    run_node(SamplerNode)
