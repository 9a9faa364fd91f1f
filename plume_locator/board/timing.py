"""When a reading was taken, and whether the heaters had settled by then."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

_OFFSETS_KEPT = 31
_MILLIS_WRAP_S = 2**32 / 1000
_LONGEST_BURST_S = 1.0
_MOST_AHEAD_S = 5.0  # a simulated clock may be heard this late; beyond that, the line's time is damaged
_TICK_S = 1e-4
_SETTLING_WINDOW_S = 20.0
_SETTLED_FALL = 0.02  # of the concentration, from one half of the window to the other


class BoardClock:
    """Maps the board's time to the host's, so that lines which arrive late keep their spacing."""

    def __init__(self) -> None:
        self.resets = 0
        self._offsets_s: deque[float] = deque(maxlen=_OFFSETS_KEPT)
        self._board_s = self._wraps_s = 0.0
        self._now_s = self._stamp_s = -math.inf

    def uptime_s(self, board_ms: float) -> float:
        """Call with each line's time, in order."""
        board_s = board_ms / 1000
        if board_s < self._board_s:
            wrapped = self._board_s - board_s > _MILLIS_WRAP_S - 60
            self._wraps_s = self._wraps_s + _MILLIS_WRAP_S if wrapped else 0.0
            if not wrapped:
                self.resets += 1
                self._offsets_s.clear()
        self._board_s = board_s
        return board_s + self._wraps_s

    def forget_offset(self) -> None:
        self._offsets_s.clear()

    def stamps_s(self, uptimes_s: Sequence[float | None], now_s: float) -> list[float]:
        """Rising stamps for lines that arrived together, given the board's time in each (or None)."""
        if now_s < self._now_s or self._now_s <= 0:  # the clock went back, or had not started
            self._offsets_s.clear()
            self._stamp_s = -math.inf
        step_s = min(max(now_s - self._now_s, 0.0), _LONGEST_BURST_S) / len(uptimes_s)
        self._now_s = now_s
        # Only the newest line can be fresh. The median shrugs off both late lines and a late simulated clock.
        if uptimes_s[-1] is not None:
            self._offsets_s.append(now_s - uptimes_s[-1])
        offset_s = statistics.median_low(self._offsets_s or [math.inf])
        # A line with a later time than the newest came before a reset, and had another offset.
        latest_s = min(uptimes_s[-1] or 0.0, now_s + _MOST_AHEAD_S - offset_s)
        stamps_s = []
        for age, uptime_s in zip(reversed(range(len(uptimes_s))), uptimes_s, strict=True):
            stamp_s = now_s - age * step_s
            if uptime_s is not None and uptime_s <= latest_s:
                stamp_s = uptime_s + offset_s
            self._stamp_s = max(stamp_s, self._stamp_s + _TICK_S, 0.0)
            stamps_s.append(self._stamp_s)
        return stamps_s


class WarmUp:
    """A cold sensor reads high and then falls, just as if the robot had left a plume."""

    def __init__(self, shortest_s: float, longest_s: float) -> None:
        self._shortest_s, self._longest_s = shortest_s, longest_s
        self._recent: deque[tuple[float, Sequence[float]]] = deque()
        self._done = shortest_s == 0

    def update(self, uptime_s: float, ppm: Sequence[float]) -> bool:
        """Whether this reading, taken `uptime_s` after the board started, belongs to the warm-up."""
        if self._done:
            return False
        if not self._recent or uptime_s - self._recent[-1][0] >= 0.05:
            self._recent.append((uptime_s, ppm))
        while uptime_s - self._recent[0][0] > _SETTLING_WINDOW_S:
            self._recent.popleft()
        self._done = uptime_s >= self._shortest_s and (uptime_s >= self._longest_s or not self._is_falling())
        return not self._done

    def _is_falling(self) -> bool:
        half = len(self._recent) // 2
        channels = zip(*(ppm for _, ppm in self._recent), strict=False)
        return half > 0 and any(
            statistics.fmean(ppm[half:]) < (1 - _SETTLED_FALL) * statistics.fmean(ppm[:half])
            for ppm in channels
        )
