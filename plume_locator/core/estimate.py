"""What a search believes about the source."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.conventions import Point
from plume_locator.core.health import SensorHealth
from plume_locator.core.source import UNNAMED_GAS, Source

Status = Literal["searching", "found", "uncertain", "no_gas"]

RADIUS95_PER_SIGMA = 2.795  # of a round Gaussian in 3D


def as_point(values: ArrayLike) -> Point:
    x, y, z = np.asarray(values, dtype=float).tolist()
    return x, y, z


def round_covariance(radius95_m: float) -> NDArray[np.float64]:
    return np.eye(3) * (radius95_m / RADIUS95_PER_SIGMA) ** 2


@dataclass(frozen=True)
class Estimate:
    position: Point  # m
    radius95: float  # m; the source lies this near `position` with 95 % probability
    status: Status
    covariance: NDArray[np.float64] = field(repr=False, compare=False)  # (3, 3), m²
    gas_seen: bool = True  # if not, the position means nothing
    sensors: tuple[SensorHealth, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()  # why it is uncertain, and what was wrong with the readings
    drift_share: float = field(default=0.0, repr=False)  # of the odometry, which the radius allows for
    #: Of the floor, where a leak other than `sources` is ruled out. None until the search has settled.
    cleared_share: float | None = field(default=None, repr=False)
    unexplained_gas: bool = field(default=False, repr=False)  # that `sources` do not account for
    #: `sources`, where more is known of them than a position and a radius.
    described: tuple[Source, ...] = field(default=(), repr=False, compare=False)
    #: (n, 3): equally likely places of the first source, without the errors that `covariance` adds.
    samples_m: NDArray[np.float64] | None = field(default=None, repr=False, compare=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        """Every leak that was found, the first being at `position`. Empty without gas."""
        if not (self.gas_seen and math.isfinite(self.radius95)):
            return ()
        return self.described or (Source(self.position, self.radius95, no_rate=UNNAMED_GAS),)

    @classmethod
    def round(cls, position: ArrayLike, radius95: float, status: Status) -> "Estimate":
        """An estimate that is equally unsure in every direction."""
        return cls(
            as_point(position), float(radius95), status, round_covariance(radius95), status != "no_gas"
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "position": list(self.position),
            "radius95_m": self.radius95,
            "status": self.status,
            "gas_seen": self.gas_seen,
            "sources": [source.as_dict() for source in self.sources],
            "cleared_share": self.cleared_share,
            "unexplained_gas": self.unexplained_gas,
            "sensors": [health.as_dict() for health in self.sensors],
            "notes": list(self.notes),
        }
