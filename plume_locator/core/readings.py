"""Gas readings as columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.conventions import CHANNELS_PER_ROBOT


@dataclass(frozen=True)
class Readings:
    """One row per reading. A column that is not known is None."""

    position_m: NDArray[np.float64]  # (n, 3), the sensor's own
    value: NDArray[np.float64]  # any unit of concentration
    t_s: NDArray[np.float64] | None = None
    sensor: NDArray[np.int64] | None = None
    wind_m_s: NDArray[np.float64] | None = None  # (n, 2), pointing downwind; NaN where not measured
    saturated: NDArray[np.bool_] | None = None
    line: NDArray[np.int64] | None = None  # in the table that it came from
    robot: NDArray[np.int64] | None = None  # each numbers its sensors from 0

    def __len__(self) -> int:
        return len(self.value)

    @property
    def is_of_team(self) -> bool:
        return self.robot is not None and bool(self.robot.any())

    def robots(self) -> NDArray[np.int64]:
        return (
            np.zeros(len(self), np.int64) if self.robot is None else self.robot.astype(np.int64, copy=False)
        )

    def channels(self) -> NDArray[np.int64]:
        """A number for each row that no two sensors share, even on different robots."""
        return CHANNELS_PER_ROBOT * self.robots() + (0 if self.sensor is None else self.sensor)

    def columns(self) -> dict[str, NDArray]:
        """Those that are known."""
        return {name: values for name, values in vars(self).items() if values is not None}

    def select(self, rows: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Readings":
        return Readings(**{name: values[rows] for name, values in self.columns().items()})


def joined(by_robot: Mapping[int, Readings], shifts_s: Mapping[int, float]) -> Readings:
    """Several robots' readings in order of time, once `shifts_s` are added to their stamps."""
    parts = [
        replace(
            own,
            robot=np.full(len(own), robot),
            t_s=None if own.t_s is None else own.t_s + shifts_s[robot],
        )
        for robot, own in sorted(by_robot.items())
    ]
    parts = [part for part in parts if len(part)] or parts
    if len(parts) == 1:
        return parts[0]
    blanks = {"sensor": 0, "wind_m_s": (np.nan, np.nan), "saturated": False}
    columns = {}
    for name in Readings.__dataclass_fields__:
        each = [getattr(part, name) for part in parts]
        known = [values is not None for values in each]
        if all(known) or (any(known) and name in blanks):
            columns[name] = np.concatenate(
                [
                    np.repeat([blanks[name]], len(part), axis=0) if values is None else values
                    for part, values in zip(parts, each, strict=True)
                ]
            )
    readings = Readings(**columns)
    return readings if readings.t_s is None else readings.select(np.argsort(readings.t_s, kind="stable"))
