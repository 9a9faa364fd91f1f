"""The front door: readings in, waypoints and an estimate out."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.conventions import MAX_ROBOTS, Point
from plume_locator.core.estimate import Estimate, as_point
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.history import History
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.core.source import Candidate
from plume_locator.core.trace import Step
from plume_locator.estimation.candidates import checked_candidates
from plume_locator.estimation.settings import SourceSettings
from plume_locator.estimation.sources import GAS_UNITS, Facts
from plume_locator.search.arena import Arena
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.base import Strategy
from plume_locator.search.strategies.lookup import strategy_class
from plume_locator.search.team import Team
from plume_locator.search.ways import SHORTEST_LEG_M

MAX_SENSORS = 64
MAX_STEPS_KEPT = 2000
# A leg is cut so that it would end within the budget even at a slower pace, with time to turn.
SLOWEST_SHARE_OF_SPEED = 0.6
TURNING_S = 5.0


class Search:
    """A search for gas leaks, by one robot or several. Not thread-safe.

    `bounds` are two opposite corners, in m. `sensor_heights` is None for a platform that reaches any height.
    `strategy` is a name, `module:Class` or a `Strategy` subclass. `area` and each of `keep_out` are the
    (x, y) corners of a polygon. A rate needs `gas`, and a `gas_unit` of ppm or ppb, which vouches that the
    sensors are calibrated. Further keywords are `SearchSettings`'.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        sensor_heights: Sequence[float] | None = (0.3, 0.9),
        strategy: str | type[Strategy] = SearchSettings.strategy,
        seed: int = 0,
        *,
        area: ArrayLike | None = None,
        keep_out: Iterable[ArrayLike] = (),
        gas: str = "",
        gas_unit: str = "relative",
        candidates: Iterable[Sequence] = (),
        **settings: Any,
    ) -> None:
        if not (isinstance(strategy, type) and issubclass(strategy, Strategy)):
            settings["strategy"] = strategy
        if unknown := set(settings) - set(SearchSettings.__dataclass_fields__):
            raise InputError(f"Search has no setting {min(unknown)}; docs/parameters.md lists them")
        self.settings = SearchSettings(seed=seed, **settings)
        self.arena = Arena(
            Site(bounds, area=Area.checked(area, keep_out)), sensor_heights, self.settings.robot_radius_m
        )
        if gas_unit not in GAS_UNITS:
            raise InputError(f"gas_unit is {gas_unit!r}; for calibrated sensors, set it to ppm or ppb")
        facts = Facts(SourceSettings(gas).gas, gas_unit, checked_candidates(candidates))
        #: The latest planning steps.
        self.steps: deque[Step] = deque(maxlen=MAX_STEPS_KEPT)
        self._history = History()
        chosen = strategy if isinstance(strategy, type) else strategy_class(strategy)
        self._team = Team(self.arena, self._history, self.settings, chosen)
        self._strategy = self._last_planner = self._team.lead
        self._strategy.estimator.facts = facts
        self._result: Estimate | None = None

    @property
    def elapsed_s(self) -> float:
        """How much of the time budget is used."""
        return self._history.elapsed_s

    @property
    def spans_s(self) -> dict[int, tuple[float, float]]:
        """The stamps of each robot's first and latest reading."""
        return self._history.spans_s()

    @property
    def is_over(self) -> bool:
        """For every robot."""
        return self._result is not None

    @property
    def regions(self) -> NDArray[np.float64]:
        """The (k, 3) cluster centres that the last plan started from."""
        return self._last_planner.regions

    @property
    def site(self) -> Site:
        """The bounds, the area, and the floor plan if there is one."""
        return self.arena.site

    @property
    def localised(self) -> bool:
        """Whether the positions are free of drift. So it starts for a flyer, and `observe_map` sets it."""
        return self._strategy.estimator.localised

    @localised.setter
    def localised(self, localised: bool) -> None:
        self._strategy.estimator.localised = localised

    @property
    def facts(self) -> Facts:
        """The gas, its unit and the candidates."""
        return self._strategy.estimator.facts

    @property
    def candidates(self) -> Sequence[Candidate]:
        """Set them to names, each with a point or two corners, at any time until the search is over."""
        return self.facts.candidates

    @candidates.setter
    def candidates(self, candidates: Iterable[Sequence]) -> None:
        self._strategy.estimator.facts = self.facts._replace(candidates=checked_candidates(candidates))

    def readings(self) -> Readings:
        return self._history.readings()

    def observe(
        self,
        t: float,
        position: ArrayLike,
        ppm: float,
        sensor: int = 0,
        saturated: bool = False,
        robot: int = 0,
    ) -> None:
        """Take one reading, lag included, at the sensor's own position. Any unit of concentration will do.

        Each robot numbers its sensors from 0, and may have a clock of its own.
        """
        t_s, value = _finite("t and ppm", (t, ppm), 2)
        x, y, z = _finite("position", position, 3)
        sensor, robot = _number("sensor", sensor, MAX_SENSORS), _number("robot", robot, MAX_ROBOTS)
        self._history.add(t_s, (x, y, z), value, sensor, _finite("saturated", (saturated,), 1) != [0], robot)
        self._team.roster.hear(robot, (x, y, z))

    def observe_wind(self, t: float, wind: Sequence[float], robot: int = 0) -> None:
        """Take the wind as (u, v) in m/s, pointing downwind. It goes with that robot's readings, by time."""
        (t_s,), (u_m_s, v_m_s) = _finite("t", (t,), 1), _finite("wind", wind, 2, spare=1)
        self._history.add_wind(t_s, u_m_s, v_m_s, _number("robot", robot, MAX_ROBOTS))

    def observe_robot(self, position: ArrayLike, robot: int) -> None:
        """Take where a robot is that sends no readings yet, for the others to keep clear of."""
        member = self._team.roster.place(
            _number("robot", robot, MAX_ROBOTS), _finite("position", position, 3)
        )
        member.is_introduced = True

    def observe_map(
        self, cells: ArrayLike, resolution_m: float, origin: ArrayLike, localised: bool = True
    ) -> None:
        """Take the floor plan, in place of any earlier one, as nav_msgs/OccupancyGrid has it.

        `cells[row, column]` has rows along y: 0 is free, 100 occupied, -1 unknown.
        `origin` is the low corner. `localised` is False for a plan that was drawn from drifting odometry.
        """
        site = Site(self.arena.bounds, FloorPlan.checked(cells, resolution_m, origin), area=self.site.area)
        self._team.set_site(site)
        self.localised = localised

    def avoid(self, position: ArrayLike, radius_m: float) -> None:
        """Plan no more waypoints this near the position."""
        (reach_m,) = _finite("radius_m", (radius_m,), 1)
        if reach_m < 0:
            raise InputError(f"radius_m is {radius_m!r}; give a length of 0 or more")
        self.arena.avoid(_finite("position", position, 3), reach_m)

    def next_waypoint(self, position: ArrayLike, robot: int = 0) -> Point | None:
        """Where the robot at `position` should go, or None once it is done.

        The straight way there is clear of the other robots. `position` itself means: wait, and ask again.
        """
        robot_m, robot = np.array(_finite("position", position, 3)), _number("robot", robot, MAX_ROBOTS)
        if self._result is not None:
            return None
        end_m = self._team.next_leg(robot, robot_m, self._reach_m())
        self._last_planner = self._team.strategy(robot)
        if end_m is None:
            result = self._strategy.estimate(settled=True)
            is_last = not self._team.roster.working() or self._reach_m() < SHORTEST_LEG_M
            self._result = result if is_last or result.status == "found" else None
        estimate = replace(self.estimate(), samples_m=None)  # too large to keep for every step
        waypoint, history = None if end_m is None else as_point(end_m), self._history
        self.steps.append(Step(history.latest_t_s, waypoint, self.regions, estimate, robot, history.count))
        return waypoint

    def estimate(self) -> Estimate:
        return self._result or self._strategy.estimate(settled=self.elapsed_s >= self.settings.time_budget_s)

    def _reach_m(self) -> float:
        remaining_s = self.settings.time_budget_s - self.elapsed_s - TURNING_S
        return remaining_s * SLOWEST_SHARE_OF_SPEED * self.settings.speed_m_s


def _number(name: str, value: Any, count: int) -> int:
    if not isinstance(value, Real) or value not in range(count):
        raise InputError(f"{name} is {value!r}; number the {name}s from 0 to {count - 1}")
    return int(float(value))


def _finite(name: str, values: Any, count: int, spare: int = 0) -> list[float]:
    try:
        numbers = [float(value) for value in values]
        if count <= len(numbers) <= count + spare and all(map(math.isfinite, numbers[:count])):
            return numbers[:count]
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be {count} finite numbers, not {values!r}")
