"""What a search or a watch found: all that reports, exports and live displays are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.area import WHOLE_SITE, Area
from plume_locator.core.conventions import CHANNELS_PER_ROBOT, Point
from plume_locator.core.estimate import Estimate, as_point
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.health import SensorHealth
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site, bounds_around
from plume_locator.core.source import Candidate, Source
from plume_locator.core.trace import Step
from plume_locator.estimation.detection import sense
from plume_locator.estimation.events import Event
from plume_locator.recording.display import CLEAN_AIR_STRETCH, above_background, rows_by_sensor
from plume_locator.recording.gas_maps import GasLayer, gas_map, gas_maps
from plume_locator.recording.geography import Origin
from plume_locator.recording.grid import Grid
from plume_locator.recording.source_map import source_map, source_points

_FIXED_WITHIN_M, _FIXED_WITHIN_SHARE = 0.01, 0.005  # of the site's size
_UNIT_NAMES = {"raw": "raw sensor units", "relative": "relative units", "": "the file's units"}


class Watch(NamedTuple):
    """Times count from the first reading."""

    events: Sequence[Event]
    silences: Sequence[tuple[int, float, float | None]] = ()  # the sensor, start and end


class Sensor(NamedTuple):
    number: int  # its channel
    name: str
    place_m: Point | None  # None if it moved
    peak: float  # above its background
    mean: float
    health: SensorHealth | None
    robot: int = 0


@dataclass(frozen=True, eq=False)
class Result:
    readings: Readings
    outcome: Estimate | Watch
    steps: Sequence[Step] = ()
    bounds: ArrayLike | None = None
    plan: FloorPlan | None = None
    truth_m: ArrayLike | None = None  # the true source or sources, where a simulation knows them
    title: str = ""
    notes: Sequence[str] = ()  # about the input
    sensor_names: Sequence[str] = ()
    gas_unit: str = "relative"  # as `Recording.gas_unit`
    candidates: Sequence[Candidate] = ()
    origin: Origin | None = None
    area: Area = WHOLE_SITE

    @property
    def truths_m(self) -> NDArray[np.float64]:
        """(n, 3)"""
        return np.reshape(np.asarray([] if self.truth_m is None else self.truth_m, dtype=float), (-1, 3))

    @property
    def likeliest(self) -> list[Candidate]:
        """Those that some source is most likely at."""
        names = {source.likeliest for source in self.sources}
        return [candidate for candidate in self.candidates if candidate.name in names]

    def drawn_box_m(self, candidate: Candidate) -> NDArray[np.float64]:
        """Its two corners. One of any height is as high as the site."""
        box_m = np.array(candidate[1:])
        return np.where(np.isfinite(box_m), box_m, self.site.bounds)

    @property
    def unit_name(self) -> str:
        if not self.gas_unit and any(source.rate_g_h for source in self.sources):
            return "ppm, assumed"
        return _UNIT_NAMES.get(self.gas_unit, self.gas_unit)

    @property
    def gas_seen(self) -> bool:
        if isinstance(self.outcome, Watch):
            return bool(self.outcome.events)
        # An estimate that a program builds as in release 0.1.0 has only its status to say so.
        return self.outcome.gas_seen and self.outcome.status != "no_gas"

    @property
    def numbered_sources(self) -> list[tuple[int, Source]]:
        """A watch's have the number of their event, which several may share."""
        if isinstance(self.outcome, Watch):
            return [(event.number, source) for event in self.outcome.events for source in event.sources]
        return list(enumerate(self.outcome.sources, 1)) if self.gas_seen else []

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(source for _, source in self.numbered_sources)

    @cached_property
    def site(self) -> Site:
        """The bounds, widened to hold the readings."""
        points_m = self.readings.position_m
        if self.bounds is not None:
            points_m = np.vstack([points_m, np.reshape(self.bounds, (2, 3))])
        if not len(points_m) or np.ptp(points_m, axis=0).max() < _FIXED_WITHIN_M:
            points_m = (points_m[0] if len(points_m) else np.zeros(3)) + np.array([(-1, -1, 0), (1, 1, 1)])
        elif self.bounds is None:
            points_m = bounds_around(points_m)
        low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
        return Site(
            [low_m, np.maximum(high_m, low_m + np.max(high_m - low_m) / 50)], self.plan, area=self.area
        )

    @cached_property
    def excess(self) -> Readings:
        """Above each sensor's background, and without the faults that the estimate left out."""
        readings = self.readings
        if any(health.used_share < 1 for health in self._health.values()):
            readings = readings.select(sense(readings).is_sound)
        return above_background(readings)

    @cached_property
    def _health(self) -> dict[int, SensorHealth]:
        return (
            {} if isinstance(self.outcome, Watch) else {each.channel: each for each in self.outcome.sensors}
        )

    @cached_property
    def sensors(self) -> list[Sensor]:
        within_m = max(_FIXED_WITHIN_M, _FIXED_WITHIN_SHARE * np.ptp(self.site.bounds, axis=0).max())
        sensors, used, robots = [], rows_by_sensor(self.excess), self.readings.robots()
        for number, rows in rows_by_sensor(self.readings).items():
            places_m = self.readings.position_m[rows]
            values = self.excess.value[used[number]] if number in used else np.zeros(1)
            is_fixed = isinstance(self.outcome, Watch) or np.ptp(places_m, axis=0).max() < within_m
            name = self.sensor_names[number] if number < len(self.sensor_names) else f"Sensor {number}"
            robot = int(robots[rows[0]])
            if self.readings.is_of_team:
                name = f"R{robot} sensor {number - CHANNELS_PER_ROBOT * robot}"
            place_m = as_point(np.median(places_m, axis=0)) if is_fixed else None
            peak, mean = float(values.max()), float(values.mean())
            sensors.append(Sensor(number, name, place_m, peak, mean, self._health.get(number), robot))
        return sensors

    @cached_property
    def gas(self) -> GasLayer:
        """At all heights."""
        return gas_map(self.excess, self.site)

    @cached_property
    def gas_layers(self) -> list[GasLayer]:
        return gas_maps(self.excess, self.site)

    @cached_property
    def probability(self) -> Grid:
        """Of a source in each cell. Nothing is known without a source, or for a watch."""
        known = source_map(self.outcome) if isinstance(self.outcome, Estimate) and self.gas_seen else None
        return known or Grid.over(*self.site.bounds)

    def grids(self) -> dict[str, tuple[Grid, float]]:
        """Each map that is exported, and the value for which it shows 100."""
        full_gas = self.gas.mean.highest * (1 if self.gas_seen else CLEAN_AIR_STRETCH)
        return {
            "gas_map": (self.gas.mean, full_gas),
            "source_probability": (self.probability, self.probability.highest),
        }

    def gas_points(self) -> NDArray[np.float64]:
        """(n, 4): x, y, z and the mean excess, in each layer's cells."""
        layers = (
            layer.mean.points(layer.nearness > 0, (layer.low_z_m + layer.high_z_m) / 2)
            for layer in self.gas_layers
        )
        return np.vstack([np.zeros((0, 4)), *layers])

    def source_points(self) -> NDArray[np.float64]:
        """(n, 4): x, y, z and probability."""
        if not self.probability.highest:
            return np.zeros((0, 4))
        return source_points(self.probability, self.sources)
