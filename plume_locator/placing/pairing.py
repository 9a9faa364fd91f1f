"""Pairs gas and wind readings with where the robot was when they were taken."""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from plume_locator.core.stream import Reading, Wind
from plume_locator.placing.geometry import IDENTITY, Track, Transform, Vector
from plume_locator.placing.odometry import ContinuousOdometry
from plume_locator.placing.settings import SamplerSettings
from plume_locator.placing.transform_tree import TransformTree

_POSES_KEPT = 1500  # 30 s at 50 Hz
_MOST_WAITING = 2000
# Between poses further apart than this the path is unknown, unless the robot stood still.
LONGEST_GAP_S, _STILL_M, _STILL_RAD = 1.1, 0.05, 0.1
_SAME_TIME_S = 1e-6
_VELOCITY_SPAN_S = 0.2
_FIXED_FRAMES = ("map", "world")


class Sample(NamedTuple):
    readings: list[Reading]  # taken at one time
    robot_m: Vector


class FrameLookup(Protocol):
    def lookup(self, target: str, source: str, t_s: float | None = None) -> Transform | None: ...


_Placer = Callable[[float, Transform], Sample | Wind]


class Sampler:
    """Add poses and readings in any order, and call `pop_ready` after each."""

    def __init__(self, settings: SamplerSettings, tree: FrameLookup | None = None) -> None:
        self.odometry = ContinuousOdometry(settings.jump_speed_m_s)
        self.events = self.odometry.events
        #: What is wrong now, by subject; None once it has been put right.
        self.problems: dict[str, str | None] = {}
        #: The frame of all results.
        self.frame = settings.search_frame
        self._settings = settings
        self._tree = tree or TransformTree()
        self._odometry_frame = self._base_frame = ""
        self._from_odometry = IDENTITY
        self._poses = Track(_POSES_KEPT)
        self._waiting: list[tuple[float, int, _Placer]] = []
        self._arrivals = itertools.count()

    @property
    def frame_offset(self) -> Transform:
        """Takes points from `frame` as others know it, jumps and all, to our continuous version of it."""
        if self.odometry.correction == IDENTITY:
            return IDENTITY
        return self._from_odometry @ self.odometry.correction @ self._from_odometry.inverse()

    def add_pose(
        self, t_s: float, raw: Transform, frame: str = "odom", child_frame: str = "base", moving: bool = False
    ) -> Transform | None:
        """The continuous pose of the base in the search frame, or None if there is none to trust."""
        self._odometry_frame, self._base_frame = frame, child_frame
        self.frame = self._settings.search_frame or frame
        pose = self.odometry.add(t_s, raw, moving)
        if pose is not None and self.frame != frame:
            pose = self._in_search_frame(t_s, raw)
        if pose is None:
            return None
        if self._poses.times_s and t_s < self._poses.times_s[-1]:
            self.events["clock steps back"] += 1
            self._drop_waiting()
        self.events["poses"] += 1
        self._poses.add(t_s, pose)
        return pose

    def add_gas(
        self,
        t_s: float,
        ppm: Sequence[float],
        saturated: Sequence[bool],
        first_sensor: int = 0,
        frame: str = "",
    ) -> None:
        """Readings of consecutive sensors. `frame` is that of a lone sensor whose message names one."""
        usable = [
            (sensor, float(value), bool(full))
            for sensor, (value, full) in enumerate(zip(ppm, saturated, strict=False), first_sensor)
            if sensor < len(self._settings.sensor_heights) and math.isfinite(value)
        ]
        if usable:
            self._wait(t_s, partial(self._place_gas, usable, frame))

    def add_wind(self, t_s: float, downwind_m_s: Sequence[float], frame: str = "") -> None:
        """`downwind_m_s` is (u, v) in the anemometer's frame."""
        u, v = map(float, downwind_m_s)
        if math.isfinite(u) and math.isfinite(v):
            self._wait(t_s, partial(self._place_wind, (u, v, 0.0), frame))

    def pop_ready(self) -> list[Sample | Wind]:
        """The readings that the poses have caught up with, oldest first."""
        ready = []
        times_s = self._poses.times_s
        while self._waiting and times_s and self._waiting[0][0] <= times_s[-1] + _SAME_TIME_S:
            t_s, _, place = heapq.heappop(self._waiting)
            if self._knows_pose_at(t_s):
                self.events["readings placed"] += 1
                ready.append(place(t_s, self._poses.at(t_s)))
            else:
                self.events["readings without a pose"] += 1
        return ready

    def _in_search_frame(self, t_s: float, raw: Transform) -> Transform | None:
        link = self._tree.lookup(self.frame, self._odometry_frame, t_s)
        if link is None:
            self.problems["search frame"] = (
                f"TF has no transform from {self._odometry_frame} to {self.frame}; "
                "start the localiser, or leave search_frame empty to search in the odometry's frame"
            )
            return None
        self.problems["search frame"] = None
        pose = link @ self.odometry.correction @ raw
        if self._poses.times_s:
            last = self._poses.at(math.inf)
            if _mismatch_m(link @ raw, last) < _mismatch_m(pose, last) / 2:
                # The localiser has made up for the odometry's jump, so we must stop doing so.
                self.odometry.correction, pose = IDENTITY, link @ raw
        self._from_odometry = link
        return pose

    def _wait(self, t_s: float, place: _Placer) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            self._drop_waiting()
        heapq.heappush(self._waiting, (t_s, next(self._arrivals), place))

    def _drop_waiting(self) -> None:
        self.events["readings without a pose"] += len(self._waiting)
        self._waiting.clear()

    def _knows_pose_at(self, t_s: float) -> bool:
        start_s, start, end_s, end = self._poses.around(t_s)
        if abs(t_s - end_s) <= _SAME_TIME_S:
            return True
        return start_s <= t_s and (
            end_s - start_s <= LONGEST_GAP_S or start.is_near(end, _STILL_M, _STILL_RAD)
        )

    def _place_gas(
        self, readings: list[tuple[int, float, bool]], frame: str, t_s: float, pose: Transform
    ) -> Sample:
        placed = [
            Reading(t_s, pose.apply(self._mount_m(sensor, frame, t_s)), ppm, sensor, saturated)
            for sensor, ppm, saturated in readings
        ]
        return Sample(placed, pose.position)

    def _mount_m(self, sensor: int, message_frame: str, t_s: float) -> Vector:
        frame = self._settings.sensor_frames[sensor] if self._settings.sensor_frames else message_frame
        if frame in ("", self._base_frame, self._odometry_frame, *_FIXED_FRAMES):
            return self._settings.mount_m(sensor)
        mount = self._tree.lookup(self._base_frame, frame, t_s)
        text = f"TF has no transform from {frame} to {self._base_frame}; using sensor_heights until it has"
        self.problems[f"mount {sensor}"] = None if mount else text
        return mount.position if mount else self._settings.mount_m(sensor)

    def _place_wind(self, downwind_m_s: Vector, frame: str, t_s: float, pose: Transform) -> Wind:
        if frame in (self.frame, self._odometry_frame, *_FIXED_FRAMES):
            link = self._tree.lookup(self.frame, frame, t_s)
            u, v, _ = (self.frame_offset @ link if link else IDENTITY).rotate(downwind_m_s)
            return Wind(t_s, (u, v))
        mount = self._tree.lookup(self._base_frame, frame, t_s) if frame else None
        mount = mount or Transform.planar(0.0, 0.0, self._settings.anemometer_yaw_rad)
        u, v, _ = (pose @ mount).rotate(downwind_m_s)
        if self._settings.wind_is_apparent:
            now_m = pose.apply(mount.position)
            before_m = self._poses.at(t_s - _VELOCITY_SPAN_S).apply(mount.position)
            u += (now_m[0] - before_m[0]) / _VELOCITY_SPAN_S
            v += (now_m[1] - before_m[1]) / _VELOCITY_SPAN_S
        return Wind(t_s, (u, v))


def _mismatch_m(a: Transform, b: Transform) -> float:
    """Counts a turn too, by how far it moves a point a metre ahead."""
    ahead_m = (1.0, 0.0, 0.0)
    return math.dist(a.position, b.position) + math.dist(a.rotate(ahead_m), b.rotate(ahead_m))
