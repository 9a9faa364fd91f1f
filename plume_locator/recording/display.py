"""What the report and the RViz markers share: the colour scale, and a choice of readings to draw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.search.readings import Readings

#: From background to the highest reading, in RGB. Lightness rises throughout, so it reads in grey too.
PALETTE = ((52, 72, 112), (106, 76, 168), (190, 70, 150), (245, 110, 84), (253, 184, 66), (255, 247, 174))
_DYNAMIC_RANGE = 25.0  # the scale is logarithmic over about this ratio, and linear below


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float

    @classmethod
    def fit(cls, values: NDArray[np.float64], gas_seen: bool = True) -> "ColourScale":
        """Without gas the scale is stretched, so that noise does not look like a plume."""
        low, high = np.quantile(values, [0.01, 1.0]) if len(values) else (0.0, 1.0)
        span = high - low if gas_seen else 30 * (high - low)
        return cls(float(low), float(low + (span or 1.0)))

    def level(self, values: ArrayLike) -> NDArray[np.float64]:
        """From 0 to 1."""
        share = np.clip((np.asarray(values) - self.low) / (self.high - self.low), 0, 1)
        return np.log1p(share * _DYNAMIC_RANGE) / np.log1p(_DYNAMIC_RANGE)

    def value(self, level: ArrayLike) -> NDArray[np.float64]:
        share = np.expm1(np.multiply(level, np.log1p(_DYNAMIC_RANGE))) / _DYNAMIC_RANGE
        return self.low + share * (self.high - self.low)

    def rgb(self, values: ArrayLike) -> NDArray[np.float64]:
        """(n, 3), from 0 to 1."""
        stops, level = np.linspace(0, 1, len(PALETTE)), self.level(values)
        return np.column_stack([np.interp(level, stops, channel) for channel in np.transpose(PALETTE)]) / 255


def thinned_tracks(readings: Readings, most: int) -> dict[int, NDArray[np.int64]]:
    """For each sensor, the rows to draw: the highest of each stretch, so that no puff goes missing."""
    sensor = np.zeros(len(readings), dtype=int) if readings.sensor is None else readings.sensor
    order = np.argsort(sensor, kind="stable")
    numbers, starts = np.unique(sensor[order], return_index=True)
    tracks = {}
    for number, rows in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
        stretch = -(-len(rows) // max(most // len(numbers), 1))
        stretches = np.pad(rows, (0, -len(rows) % stretch), mode="edge").reshape(-1, stretch)
        tracks[number] = stretches[np.arange(len(stretches)), readings.value[stretches].argmax(axis=1)]
    return tracks
