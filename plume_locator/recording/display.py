"""What the report and the RViz markers share: the colour scale, and a choice of readings to draw."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.readings import Readings

#: From background to the highest reading on a dark ground, in RGB. It reads in grey too.
PALETTE = ((52, 72, 112), (106, 76, 168), (190, 70, 150), (245, 110, 84), (253, 184, 66), (255, 247, 174))
_BACKGROUND_QUANTILE = 0.02
CLEAN_AIR_STRETCH = 30  # of a scale without gas, so that noise does not look like a plume
_DYNAMIC_RANGES, _CLEAN_AIR_RANGE = (25.0, 1000.0), 3.0


@dataclass(frozen=True)
class ColourScale:
    """For readings above background."""

    high: float
    dynamic_range: float  # it is logarithmic over about this ratio, and linear below

    @classmethod
    def fit(cls, values: NDArray[np.float64], gas_seen: bool = True) -> "ColourScale":
        """It reaches down to the mean, so that one scale serves both the peaks and a map of means."""
        high = float(values.max(initial=0.0) or 1.0)
        if not gas_seen or not values.any():
            return cls(high * CLEAN_AIR_STRETCH, _CLEAN_AIR_RANGE)
        return cls(high, float(np.clip(high / np.abs(values).mean(), *_DYNAMIC_RANGES)))

    def level(self, values: ArrayLike) -> NDArray[np.float64]:
        """From 0 to 1."""
        share = np.clip(np.divide(values, self.high), 0, 1)
        return np.log1p(share * self.dynamic_range) / np.log1p(self.dynamic_range)

    def value(self, level: ArrayLike) -> NDArray[np.float64]:
        return self.high * np.expm1(np.multiply(level, np.log1p(self.dynamic_range))) / self.dynamic_range

    def rgb(self, values: ArrayLike) -> NDArray[np.float64]:
        """(n, 3), from 0 to 1."""
        stops, level = np.linspace(0, 1, len(PALETTE)), self.level(values)
        return np.column_stack([np.interp(level, stops, channel) for channel in np.transpose(PALETTE)]) / 255


def rows_by_sensor(readings: Readings) -> dict[int, NDArray[np.int64]]:
    """By channel, so that each robot's are apart."""
    sensor = readings.channels()
    order = np.argsort(sensor, kind="stable")
    numbers, starts = np.unique(sensor[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=False))


def above_background(readings: Readings) -> Readings:
    """Otherwise a sensor that merely reads higher in clean air would look as if it were in gas."""
    value = readings.value.astype(float)
    for rows in rows_by_sensor(readings).values():
        value[rows] -= np.quantile(value[rows], _BACKGROUND_QUANTILE)
    return replace(readings, value=value)


def thinned_tracks(readings: Readings, most: int) -> dict[int, NDArray[np.int64]]:
    """For each sensor, the rows to draw: the highest of each stretch, so that no puff goes missing."""
    tracks = rows_by_sensor(readings)
    for number, rows in tracks.items():
        stretch = -(-len(rows) // max(most // len(tracks), 1))
        stretches = np.pad(rows, (0, -len(rows) % stretch), mode="edge").reshape(-1, stretch)
        tracks[number] = stretches[np.arange(len(stretches)), readings.value[stretches].argmax(axis=1)]
    return tracks
