"""The robots of a search, each with its own strategy, over one estimate."""

import copy
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.history import History
from plume_locator.core.site import Site
from plume_locator.search.arena import Arena
from plume_locator.search.roster import Roster, towards
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.base import Strategy
from plume_locator.search.teammates import Teammates
from plume_locator.search.traffic import Traffic
from plume_locator.search.ways import SHORTEST_LEG_M

_SEED_STRIDE = 1_000_003  # so that no robot repeats the dice of a neighbouring seed's
_LONGEST_BOOM_M = 1.0  # further off, a sensor's last reading is merely old


class Team:
    def __init__(
        self, arena: Arena, history: History, settings: SearchSettings, kind: type[Strategy]
    ) -> None:
        self.roster = Roster(history, settings, arena.site.area)
        arena.teammates = Teammates(self.roster, 0)
        #: Robot 0's. It speaks for the team, whether or not that robot takes part.
        self.lead = kind(arena, history, settings)
        self._arenas, self._strategies = {0: arena}, {0: self.lead}
        self._traffic = {0: Traffic(arena, self.roster, 0)}

    def strategy(self, robot: int) -> Strategy:
        if robot not in self._strategies:
            arena = copy.copy(self._arenas[0])  # the places to avoid stay shared
            settings = self.roster.settings
            arena.teammates = Teammates(self.roster, robot)
            settings = replace(settings, seed=(settings.seed + _SEED_STRIDE * robot) % 2**32)
            self._strategies[robot] = type(self.lead)(arena, self.roster.history, settings)
            self._arenas[robot], self._traffic[robot] = arena, Traffic(arena, self.roster, robot)
        return self._strategies[robot]

    def set_site(self, site: Site) -> None:
        for robot, arena in self._arenas.items():
            arena.set_site(site)
            self._strategies[robot].estimator.site = site

    def next_leg(self, robot: int, robot_m: NDArray, reach_m: float) -> NDArray[np.float64] | None:
        """Its end, at most `reach_m` away, which is then reserved. None if the robot is done."""
        strategy, history = self.strategy(robot), self.roster.history
        history.expect(robot)
        member = self.roster.hear(robot, robot_m)
        member.begin_leg(robot_m, robot_m)
        booms_m = [math.dist(sensor_m[:2], robot_m[:2]) for sensor_m in history.positions_m(robot).values()]
        member.boom_m = min(max(booms_m, default=0.0), _LONGEST_BOOM_M)
        is_done = member.is_done or reach_m < SHORTEST_LEG_M
        if is_done or (end_m := self._traffic[robot].next_leg(robot_m, strategy.plan)) is None:
            member.is_done = True
            return None
        member.is_introduced = True
        member.begin_leg(robot_m, towards(robot_m, end_m, reach_m))
        return member.to_m
