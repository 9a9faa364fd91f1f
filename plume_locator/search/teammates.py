"""What one robot's strategy knows of the others. Alone, it has the whole search to itself."""

import math
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from plume_locator.search.regions import region_shares
from plume_locator.search.roster import Roster, distances_to_leg_m

Shared = TypeVar("Shared")

# Between two bodies: what plans leave, and what no leg goes under. The difference allows for the lattice.
PLANNED_GAP_M, LEAST_GAP_M, LATTICE_SLACK_M = 0.32, 0.2, 0.07
PARTING = 0.5  # m apart for each m driven, for robots that are said to be in one place
STANDING_M = 0.2  # a robot with less of its leg left
NEWS_S = 5.0  # of all robots' readings together: about one leg's
STEP_M = 0.05
EDGING_OUT_M = 0.1
OUTSIDE_SHARE = 0.02  # for a hypothesis outside the area
FEWEST_TO_SPLIT = 32  # hypotheses


class Teammates:
    def __init__(self, roster: Roster | None = None, robot: int = 0) -> None:
        self._roster, self.robot = roster or Roster(), robot

    def shared(self, own: Shared) -> Shared:
        """The team's one object of this type: the first that any robot offered."""
        return cast(Shared, self._roster.shared.setdefault(type(own), own))

    def has_news(self) -> bool:
        """Whether this step rests on more readings than a teammate's last one, and so can confirm it."""
        roster, count = self._roster, len(self._roster.working())
        if count > 1 and count * (roster.history.elapsed_s - roster.judged_s) < NEWS_S:
            return False
        roster.judged_s = roster.history.elapsed_s
        return True

    def share(self, sources_m: NDArray) -> NDArray[np.float64]:
        """How much each of these hypotheses is this robot's to test, up to 1."""
        working = self._roster.working()
        is_inside = self._roster.area.contains(sources_m)
        shares = np.where(is_inside, 1.0, OUTSIDE_SHARE)
        if len(working) < 2 or self.robot not in working:
            return shares
        split = is_inside | (is_inside.sum() < FEWEST_TO_SPLIT)
        robots_m = np.array([self._roster.reservation_m(robot)[1] for robot in working])
        shares[split] *= region_shares(sources_m[split], robots_m)[list(working).index(self.robot)]
        return shares

    def claimed(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The (n, 3) places where the others are about to measure, and for how many seconds each."""
        places_m = [np.zeros((0, 3))]
        for robot, member in self._roster.working().items():
            if robot != self.robot:
                ends_m = np.column_stack([self._roster.reservation_m(robot), [member.to_m[2]] * 2])
                places_m.append(np.linspace(ends_m[0], ends_m[1], round(math.dist(*ends_m) / STEP_M)))
        claimed_m = np.vstack(places_m)
        return claimed_m, np.full(len(claimed_m), STEP_M / self._roster.settings.speed_m_s)

    @property
    def longest_leg_m(self) -> float:
        """At the very start, robots that have not yet been named may stand right beside this one."""
        member = self._roster.members.get(self.robot)
        is_blind = member and not (member.is_introduced or self._roster.history.elapsed_s)
        return EDGING_OUT_M if is_blind else math.inf

    def legs_m(self) -> list[NDArray[np.float64]]:
        """What each of the others has reserved."""
        return [self._roster.reservation_m(robot) for robot in self._roster.members if robot != self.robot]

    def allow(self, points_m: NDArray, robot_m: NDArray, lasting: bool = False) -> NDArray[np.bool_]:
        """Where a plan may lead. `lasting` leaves out the robots that are about to have moved on."""
        legs_m = self.legs_m()
        if lasting:
            working = self._roster.working()
            others = [robot for robot in self._roster.members if robot != self.robot]
            legs_m = [
                leg_m
                for robot, leg_m in zip(others, legs_m, strict=True)
                if robot not in working or math.dist(*leg_m) < STANDING_M
            ]
        return self._clear_of(legs_m, points_m, robot_m, PLANNED_GAP_M, LATTICE_SLACK_M)

    def cut_short(self, robot_m: NDArray, target_m: NDArray) -> NDArray[np.float64]:
        """As much of a straight leg as keeps clear of the others: `target_m` itself if all of it does."""
        if not (legs_m := self.legs_m()):
            return target_m
        line_m = np.linspace(robot_m, target_m, 2 + int(math.dist(robot_m, target_m) / STEP_M))
        clear = self._clear_of(legs_m, line_m, robot_m, LEAST_GAP_M)
        if clear.all():
            return target_m
        roomy = self._clear_of(legs_m, line_m[: np.argmin(clear)], robot_m, PLANNED_GAP_M)
        return line_m[np.flatnonzero(roomy)[-1]]

    def _clear_of(
        self, legs_m: list[NDArray], points_m: NDArray, robot_m: NDArray, gap_m: float, slack_m: float = 0.0
    ) -> NDArray[np.bool_]:
        """A robot that is too near already may go wherever it gets no nearer, to the leg or to its owner."""
        clear = np.ones(points_m.shape[:-1], bool)
        apart_m = 2 * self._roster.settings.robot_radius_m + gap_m
        for leg_m in legs_m:
            parted_m = PARTING * np.linalg.norm(points_m[..., :2] - robot_m[:2], axis=-1)
            for part_m in (leg_m, leg_m[[0, 0]]):
                least_m = np.maximum(distances_to_leg_m(robot_m, part_m), parted_m) - slack_m
                clear &= distances_to_leg_m(points_m, part_m) >= np.minimum(least_m, apart_m) - 1e-9
        return clear
