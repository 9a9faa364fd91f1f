"""Rigid transforms on plain floats, which at this size are many times quicker than arrays."""

import bisect
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

_FARTHEST_M = 1e8  # beyond any map projection


class Transform(NamedTuple):
    """Where a child frame lies in its parent. `a_from_b @ b_from_c` is `a_from_c`."""

    position: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)  # x, y, z, w

    @classmethod
    def planar(cls, x_m: float, y_m: float, yaw_rad: float) -> "Transform":
        return cls((x_m, y_m, 0.0), (0.0, 0.0, math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)))

    @property
    def is_valid(self) -> bool:
        return math.hypot(*self.position) < _FARTHEST_M and 0.99 < math.hypot(*self.rotation) < 1.01

    @property
    def yaw_rad(self) -> float:
        x, y, z, w = self.rotation
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    def rotate(self, vector: Sequence[float]) -> Vector:
        x, y, z, w = self.rotation
        a, b, c = vector
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return (a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i)

    def apply(self, point: Sequence[float]) -> Vector:
        a, b, c = self.rotate(point)
        return (a + self.position[0], b + self.position[1], c + self.position[2])

    def inverse(self) -> "Transform":
        x, y, z, w = self.rotation
        back = Transform(rotation=(-x, -y, -z, w))
        return Transform(back.rotate([-value for value in self.position]), back.rotation)

    def __matmul__(self, other: "Transform") -> "Transform":
        x, y, z, w = self.rotation
        a, b, c, d = other.rotation
        rotation = (
            w * a + x * d + y * c - z * b,
            w * b - x * c + y * d + z * a,
            w * c + x * b - y * a + z * d,
            w * d - x * a - y * b - z * c,
        )
        return Transform(self.apply(other.position), rotation)

    def is_near(self, other: "Transform", distance_m: float, angle_rad: float) -> bool:
        apart_rad = 2 * math.acos(min(1.0, abs(_dot(self.rotation, other.rotation))))
        return math.dist(self.position, other.position) <= distance_m and apart_rad <= angle_rad

    def blend(self, other: "Transform", share: float) -> "Transform":
        """That share of the way to `other`, turning the short way. A share above 1 extrapolates."""
        sign = math.copysign(1.0, _dot(self.rotation, other.rotation))
        x, y, z = (a + share * (b - a) for a, b in zip(self.position, other.position, strict=True))
        mixed = (a + share * (sign * b - a) for a, b in zip(self.rotation, other.rotation, strict=True))
        return Transform((x, y, z), _normalised(*mixed))


IDENTITY = Transform()


class Track:
    """The recent past of one moving transform."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.times_s: list[float] = []
        self._transforms: list[Transform] = []

    def add(self, t_s: float, transform: Transform) -> None:
        """Whatever is not older than `t_s` is forgotten, since the clock must have gone back."""
        kept = bisect.bisect_left(self.times_s, t_s)
        for items in (self.times_s, self._transforms):
            del items[kept:]
            if kept >= 2 * self._capacity:
                del items[: self._capacity]
        self.times_s.append(t_s)
        self._transforms.append(transform)

    def around(self, t_s: float) -> tuple[float, Transform, float, Transform]:
        """The time and transform on each side of `t_s`; outside the track, its nearest end twice."""
        after = bisect.bisect_left(self.times_s, t_s)
        before, after = max(after - 1, 0), min(after, len(self.times_s) - 1)
        return self.times_s[before], self._transforms[before], self.times_s[after], self._transforms[after]

    def at(self, t_s: float) -> Transform:
        start_s, start, end_s, end = self.around(t_s)
        return end if start_s == end_s else start.blend(end, (t_s - start_s) / (end_s - start_s))


# These three read rclpy's messages and those from a bag alike.


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def from_pose(pose: Any) -> Transform:
    return _from_parts(pose.position, pose.orientation)


def from_transform(transform: Any) -> Transform:
    return _from_parts(transform.translation, transform.rotation)


def _from_parts(point: Any, turn: Any) -> Transform:
    return Transform((point.x, point.y, point.z), _normalised(turn.x, turn.y, turn.z, turn.w))


def _normalised(x: float, y: float, z: float, w: float) -> Quaternion:
    length = math.hypot(x, y, z, w) or 1.0  # all zeros stays so, and is not valid
    return (x / length, y / length, z / length, w / length)


def _dot(a: Quaternion, b: Quaternion) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
