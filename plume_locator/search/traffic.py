"""Takes one robot towards any strategy's waypoints: within the area, and without meeting a teammate."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from plume_common.errors import InputError
from plume_locator.search.arena import EDGE_GAP_M, Arena
from plume_locator.search.roster import Roster, distances_to_leg_m
from plume_locator.search.ways import Ways

WORTHWHILE_M = 0.2  # a robot waits rather than drive less
DETOUR_LEG_M, MOST_DETOUR_LEGS = 2.5, 4
PATIENCE_S, PATIENCE_ASKS = 3.0, 40  # the second is for a caller whose time stands still while a robot does
LAY_BY_GAP_M, LAY_BY_TRIES = 0.5, 200
LAY_BY_RANGE_M = (0.5, 4.0)


class Traffic:
    """A leg that would meet a teammate goes round it or is cut short. A robot that cannot move waits, and
    then gives way, which is what frees a doorway.
    """

    def __init__(self, arena: Arena, roster: Roster, robot: int) -> None:
        self._arena, self._roster, self._robot = arena, roster, robot
        self._rng = np.random.default_rng([roster.settings.seed, robot])
        self._legs_left = self._asks = 0
        self._held_since_s = 0.0
        self._has_entered = False  # the area

    def next_leg(self, robot_m: NDArray, plan: Callable[[NDArray], NDArray | None]) -> NDArray | None:
        """`plan` is asked only once its last waypoint is reached or given up."""
        member = self._roster.members[self._robot]
        if member.wanted_m is not None and math.dist(robot_m, member.wanted_m) < WORTHWHILE_M:
            member.wanted_m = None
        if is_fresh := member.wanted_m is None or not self._legs_left:
            member.wanted_m, planned_m = None, self._planned_m(robot_m, plan)
            if planned_m is None:
                return None
            member.wanted_m, self._legs_left = planned_m, MOST_DETOUR_LEGS
        assert member.wanted_m is not None
        end_m = self._leg_towards(robot_m, member.wanted_m, is_fresh)
        is_held = math.dist(robot_m, end_m) < WORTHWHILE_M and not self._is_by_choice(robot_m, end_m)
        if is_held and (self._is_out_of_patience() or self._is_run_at(robot_m)):
            member.wanted_m, self._legs_left = self._lay_by_m(robot_m), MOST_DETOUR_LEGS
            end_m, is_held = self._leg_towards(robot_m, member.wanted_m, is_fresh=False), False
        if is_held:
            return robot_m
        # A robot that is on its way through the rest of the site keeps its aim.
        self._asks, self._legs_left = 0, self._legs_left - int(self._arena.site.area.contains(end_m))
        if math.dist(end_m, member.wanted_m) < WORTHWHILE_M:
            member.wanted_m = None
        return end_m

    def _planned_m(self, robot_m: NDArray, plan: Callable[[NDArray], NDArray | None]) -> NDArray | None:
        """The strategy has no say until the robot has reached the area."""
        arena = self._arena
        self._has_entered |= bool(arena.site.area.contains(robot_m))
        if not self._has_entered:
            return np.append(self._ways(robot_m).cheapest_stop_m(), robot_m[2])
        if (planned_m := plan(robot_m)) is None:
            return None
        if np.shape(planned_m) != (3,) or np.isnan(planned_m).any():  # no follower would ever report on it
            raise InputError(f"the strategy planned {planned_m}; make `plan` return x, y and z in m, or None")
        planned_m = arena.reachable(planned_m, robot_m)
        if not arena.suits_area(planned_m):
            planned_m[:2] = self._ways(robot_m).stop_near_m(planned_m)
        return planned_m

    def _ways(self, robot_m: NDArray, depth_m: float = EDGE_GAP_M) -> Ways:
        return Ways(self._arena, robot_m, self._roster.settings.robot_radius_m, depth_m)

    def _leg_towards(self, robot_m: NDArray, target_m: NDArray, is_fresh: bool) -> NDArray:
        """Only from where the strategy chose it is the target known to be in plain sight."""
        arena = self._arena
        is_in_sight = (is_fresh or arena.site.is_open) and arena.is_direct(robot_m, target_m)
        if is_in_sight and arena.teammates.cut_short(robot_m, target_m) is target_m:
            return target_m
        is_inside = arena.site.area.contains([robot_m, target_m]).all()
        if not is_inside or (ways := self._ways(robot_m, depth_m=0.0)).leaves_area(target_m):
            ways = self._ways(robot_m, depth_m=-math.inf)
        end_m = np.append(ways.first_leg(target_m, DETOUR_LEG_M), target_m[2])
        return arena.teammates.cut_short(robot_m, arena.short_of_keep_out(robot_m, end_m))

    def _is_by_choice(self, robot_m: NDArray, end_m: NDArray) -> bool:
        """A strategy may want to linger, but not in the way of a teammate that is held up."""
        in_the_way = any(
            distances_to_leg_m(robot_m, way_m) < self._passing_m for way_m in self._wanted_ways_m()
        )
        return end_m is self._roster.members[self._robot].wanted_m and not in_the_way

    def _is_run_at(self, robot_m: NDArray) -> bool:
        """By a robot whose leg was planned before this one was named."""
        touching_m = 2 * self._roster.settings.robot_radius_m
        return any(
            distances_to_leg_m(robot_m, leg_m) < touching_m for leg_m in self._arena.teammates.legs_m()
        )

    def _is_out_of_patience(self) -> bool:
        now_s = self._roster.history.elapsed_s
        if not self._asks:
            # Unequal, so that of two that meet only one gives way.
            self._held_since_s = now_s + PATIENCE_S * self._rng.random()
        self._asks += 1
        return now_s - self._held_since_s > PATIENCE_S or self._asks > PATIENCE_ASKS

    @property
    def _passing_m(self) -> float:
        return 2 * self._roster.settings.robot_radius_m + LAY_BY_GAP_M

    def _wanted_ways_m(self) -> list[NDArray]:
        return [
            np.array([member.position_m, member.wanted_m], dtype=float)
            for robot, member in self._roster.working().items()
            if robot != self._robot and member.wanted_m is not None
        ]

    def _lay_by_m(self, robot_m: NDArray) -> NDArray:
        """A near place that is out of everyone's way, or as far out as any."""
        ways = self._ways(robot_m, EDGE_GAP_M if self._arena.site.area.contains(robot_m) else -math.inf)
        places_m = ways.floor.place_m(np.flatnonzero(ways.stops))
        walks_m = ways.costs_m[ways.stops.ravel()]
        near = np.flatnonzero((LAY_BY_RANGE_M[0] <= walks_m) & (walks_m <= LAY_BY_RANGE_M[1]))
        legs_m = [*self._wanted_ways_m(), *self._arena.teammates.legs_m()]
        if not (len(near) and legs_m):
            return robot_m
        tried = self._rng.choice(near, LAY_BY_TRIES)
        room_m = np.min([distances_to_leg_m(places_m[tried], leg_m) for leg_m in legs_m], axis=0)
        best = tried[np.argmax(room_m.clip(max=self._passing_m) - 0.05 * walks_m[tried])]
        return np.append(places_m[best], robot_m[2])
