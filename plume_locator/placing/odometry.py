"""Turns odometry that resets, jumps, freezes or holds NaN into a pose that only moves as the robot does."""

from collections import Counter
from typing import NamedTuple

from plume_locator.placing.geometry import IDENTITY, Transform

# What a step may exceed the top speed by, since drivers stamp on arrival.
_SLACK_M, _SLACK_RAD = 0.1, 0.2
_TOP_TURN_RAD_S = 4.0
# A pose this near zero is a reset, if it is also this far from where the robot was heading.
_ORIGIN_M, _ORIGIN_RAD = 0.01, 0.025
_SURPRISE_M, _SURPRISE_RAD = 0.05, 0.15
_LONGEST_COAST_STEPS = 2.0


class Fix(NamedTuple):
    t_s: float
    raw: Transform


class ContinuousOdometry:
    """The continuous pose is `correction @ raw`."""

    def __init__(self, top_speed_m_s: float) -> None:
        self.correction = IDENTITY
        self.last: Fix | None = None
        self.events: Counter[str] = Counter()
        self._top_speed_m_s = top_speed_m_s
        self._before_last: Fix | None = None
        self._just_jumped = False

    def add(self, t_s: float, raw: Transform, moving: bool = False) -> Transform | None:
        """The continuous pose, or None if this one cannot be trusted. `moving` is what its twist claims."""
        if not raw.is_valid:
            self.events["invalid poses"] += 1
            return None
        if self.last and (t_s == self.last.t_s or (moving and raw == self.last.raw)):
            self.events["frozen poses"] += 1
            return None
        fix = Fix(t_s, raw)
        jumped = not self.continues(fix)
        if jumped:
            self._absorb_jump(fix)
        # Jump after jump is two publishers, or a robot faster than we were told: stop rather than guess.
        trusted = not (jumped and self._just_jumped)
        self._just_jumped = jumped
        self._before_last, self.last = None if jumped else self.last, fix
        return self.correction @ raw if trusted else None

    def continues(self, fix: Fix) -> bool:
        """Whether the robot can have got there from the last pose."""
        if self.last is None:
            return True
        if is_origin(fix.raw) and not fix.raw.is_near(self._expected(fix.t_s), _SURPRISE_M, _SURPRISE_RAD):
            return False  # a driver that restarts is silent long enough for any step to look possible
        elapsed_s = max(fix.t_s - self.last.t_s, 0.0)
        reach_m = _SLACK_M + self._top_speed_m_s * elapsed_s
        return fix.raw.is_near(self.last.raw, reach_m, _SLACK_RAD + _TOP_TURN_RAD_S * elapsed_s)

    def _absorb_jump(self, fix: Fix) -> None:
        assert self.last
        if fix.t_s < self.last.t_s - 1.0:
            # Time and place both start again: a bag has looped or a simulation was reset.
            self.correction = IDENTITY
            return
        self.events["odometry jumps"] += 1
        self.correction = self.correction @ self._expected(fix.t_s) @ fix.raw.inverse()

    def _expected(self, t_s: float) -> Transform:
        """The raw pose that would have come, had the robot carried on for a moment."""
        assert self.last
        if self._before_last is None or not self._before_last.t_s < self.last.t_s < t_s:
            return self.last.raw
        steps = (t_s - self.last.t_s) / (self.last.t_s - self._before_last.t_s)
        return self._before_last.raw.blend(self.last.raw, 1 + min(steps, _LONGEST_COAST_STEPS))


def is_origin(raw: Transform) -> bool:
    return raw.is_near(IDENTITY, _ORIGIN_M, _ORIGIN_RAD)
