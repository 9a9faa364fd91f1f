"""Where each robot of a team is, and the floor that it has reserved."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.history import History
from plume_locator.search.settings import SearchSettings

SILENT_S = 30.0  # of the team's time. A caller may feed one robot's whole leg before another's
ROLLS_ON_M = 1.0  # a robot that has fallen silent stops within this


@dataclass
class Member:
    position_m: ArrayLike  # its base, or the sensor that last read
    from_m: NDArray[np.float64]
    to_m: NDArray[np.float64]
    heard_s: float = -math.inf
    boom_m: float = 0.0  # how far its sensors are from its base
    is_done: bool = False
    is_introduced: bool = False  # by `observe_robot`, or by a first leg
    #: Where it would go if teammates let it.
    wanted_m: NDArray[np.float64] | None = None

    def begin_leg(self, from_m: NDArray, to_m: NDArray) -> None:
        self.position_m, self.from_m, self.to_m = from_m, from_m, to_m


@dataclass
class Roster:
    history: History = field(default_factory=History)
    settings: SearchSettings = field(default_factory=SearchSettings)
    area: Area = WHOLE_SITE
    members: dict[int, Member] = field(default_factory=dict)
    shared: dict[type, Any] = field(default_factory=dict)
    judged_s: float = -math.inf  # when a robot last asked whether to stop

    def place(self, robot: int, position_m: ArrayLike) -> Member:
        """A robot that is new stands there."""
        if robot not in self.members:
            self.members[robot] = Member(position_m, *np.array([position_m] * 2, dtype=float))
        self.members[robot].position_m = position_m
        return self.members[robot]

    def hear(self, robot: int, position_m: ArrayLike) -> Member:
        member = self.place(robot, position_m)
        member.heard_s = self.history.elapsed_s
        return member

    def working(self) -> dict[int, Member]:
        """Those that are neither done nor silent."""
        since_s = self.history.elapsed_s - SILENT_S
        return {n: each for n, each in self.members.items() if not each.is_done and each.heard_s >= since_s}

    def reservation_m(self, robot: int) -> NDArray[np.float64]:
        """The x and y of both ends of the rest of its leg."""
        member = self.members[robot]
        here_m, from_m, to_m = np.array([member.position_m, member.from_m, member.to_m], dtype=float)[:, :2]
        if np.array_equal(from_m, to_m):
            to_m = towards(here_m, to_m, member.boom_m)  # it stands, but may be carried off
        elif robot not in self.working():
            to_m = towards(here_m, to_m, ROLLS_ON_M)
        return np.array([towards(here_m, from_m, member.boom_m), to_m])


def towards(from_m: NDArray, to_m: NDArray, most_m: float) -> NDArray[np.float64]:
    length_m = math.dist(from_m, to_m)
    return to_m if length_m <= most_m else from_m + (to_m - from_m) * most_m / length_m


def distances_to_leg_m(points_m: NDArray, leg_m: NDArray) -> NDArray[np.float64]:
    """On the ground, so that no flyer passes over another."""
    offsets_m, span_m = points_m[..., :2] - leg_m[0, :2], leg_m[1, :2] - leg_m[0, :2]
    along = (offsets_m @ span_m / max(span_m @ span_m, 1e-12)).clip(0, 1)
    return np.linalg.norm(offsets_m - along[..., None] * span_m, axis=-1)
