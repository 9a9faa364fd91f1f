"""Draws the readings and the floor plan as pictures for the learnt estimator."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import uniform_filter1d

from plume_locator.core.site import Site
from plume_locator.estimation.changes import CHANGES, RELATIVE_RISE, RISE, changes
from plume_locator.estimation.signal import Signal
from swarm_fcm.compiled import compiled

SIDE = 32  # cells
FINEST_CELL_M = 0.2
LARGEST_ZOOM = 3.0  # from one picture to the next finer one
SITE_MARGIN_M = 1.0
LAYERS, LOWEST_LAYER_M, LAYER_M = 3, 0.3, 0.6  # a reading is shared between the two layers nearest to it
PEAK_SMOOTHING = 7  # readings
WEAKEST_PEAK_SIGMAS = 25.0
DETECTION_SIGMAS = 3.0
PASSING_CELLS = 3  # beside a wall, a few centimetres decide whether a leak could have been missed

# Channels. Each layer has the first few. From HEADING on they are vectors, which turn with the picture.
DWELL, GAS, LEVEL, BURST, HEIGHT, STEEPEST, FIRST_CHANGE = range(7)
PER_LAYER = FIRST_CHANGE + CHANGES
FLOOR = LAYERS * PER_LAYER
RECENCY, OCCUPIED, UNKNOWN, OUTSIDE, CLARITY, ZOOM, DURATION, HAS_WIND = range(FLOOR + 1, FLOOR + 9)
AT_KNOWN, NEAR_KNOWN, PASSED, HEADING = range(HAS_WIND + 1, HAS_WIND + 5)
WIND, CHANNELS = HEADING + 2, HEADING + 4
_CENTRES = np.argwhere(np.ones((SIDE, SIDE))).reshape(SIDE, SIDE, 2) + 0.5


class Window(NamedTuple):
    low_m: NDArray[np.float64]
    cell_m: float

    @classmethod
    def round(cls, centre_m: NDArray, cell_m: float) -> "Window":
        return cls(centre_m[:2] - SIDE * cell_m / 2, cell_m)

    @property
    def centres_m(self) -> NDArray[np.float64]:
        """[x, y, axis]"""
        return self.low_m + self.cell_m * _CENTRES


def cell_sizes_m(site: Site) -> list[float]:
    """From that of a picture of the whole site down to the finest."""
    zoom = max((np.ptp(site.bounds, axis=0)[:2].max() + 2 * SITE_MARGIN_M) / (SIDE * FINEST_CELL_M), 1.0)
    return np.geomspace(
        zoom * FINEST_CELL_M, FINEST_CELL_M, 1 + math.ceil(math.log(zoom, LARGEST_ZOOM))
    ).tolist()


class GasMap:
    """Gas counts in shares of the strongest that was met, so no unit or calibration matters."""

    def __init__(self, signals: list[Signal], site: Site, gain_errors: ArrayLike = 1.0) -> None:
        self.site = site
        signals = [signal for signal in signals if len(signal.excess)]
        # An uncalibrated sensor scales its clean-air reading as it scales the gas.
        has_background = all(signal.background > 3 * signal.noise for signal in signals)
        gains = np.multiply([s.background if has_background else 1.0 for s in signals], gain_errors).tolist()
        noise = float(np.median([signal.noise / gain for signal, gain in zip(signals, gains, strict=True)]))
        peaks = [
            uniform_filter1d(s.excess + s.pool, PEAK_SMOOTHING).max() / g
            for s, g in zip(signals, gains, strict=True)
        ]
        peak = max(*peaks, WEAKEST_PEAK_SIGMAS * noise)
        self._faintest = DETECTION_SIGMAS * noise / peak
        self._rows = np.vstack(
            [_rows(signal, gain * peak) for signal, gain in zip(signals, gains, strict=True)]
        )
        self._rows[:, 2] -= site.bounds[0, 2]
        self._changes = changes(signals, gains, noise)
        self._duration_s = max(signal.duration_s.sum() for signal in signals)

    def picture(self, window: Window) -> NDArray[np.float32]:
        """[x, y, channel]"""
        picture = _draw(self._rows, self._changes, *window.low_m, window.cell_m, self._faintest)
        plan = self.site.coarse_plan
        if plan is None:
            picture[..., UNKNOWN] = 1
        else:
            picture[..., OCCUPIED], picture[..., UNKNOWN] = plan.shares(*window, (SIDE, SIDE))
        edges_m = (window.low_m + window.cell_m * np.arange(SIDE + 1)[:, None]).clip(*self.site.bounds[:, :2])
        picture[..., OUTSIDE] = 1 - np.outer(*np.diff(edges_m, axis=0).T) / window.cell_m**2
        picture[..., CLARITY] = min(-math.log(self._faintest), 10) / 3 - 1.5
        picture[..., ZOOM] = min(math.log(window.cell_m / FINEST_CELL_M), 2.2) - 0.5
        picture[..., DURATION] = math.log(min(self._duration_s + 10, 500) / 100) / 2
        return picture


def marked(picture: NDArray, window: Window, known_m: NDArray) -> NDArray[np.float32]:
    """With the leaks that are known already. The network then looks for another."""
    if not len(known_m):
        return picture
    picture = picture.copy()
    gaps_m = np.linalg.norm(window.centres_m[:, :, None] - known_m[:, :2], axis=3).min(axis=2)
    picture[..., AT_KNOWN] = 4 * np.exp(-(gaps_m**2) / (0.5 + window.cell_m**2))
    picture[..., NEAR_KNOWN] = 0.7 + 2 / (1 + gaps_m / 1.5)
    return picture


def turned(picture: NDArray, symmetry: int) -> NDArray:
    """One of the square's eight symmetries of a picture."""
    picture = turned_grid(picture, symmetry).copy()
    for first in (HEADING, WIND):
        picture[..., first : first + 2] *= [-1 if symmetry & 1 else 1, -1 if symmetry & 2 else 1]
        if symmetry & 4:
            picture[..., first : first + 2] = picture[..., [first + 1, first]]
    return picture


def turned_grid(grid: NDArray, symmetry: int, back: bool = False) -> NDArray:
    flips = np.s_[:: -1 if symmetry & 1 else 1, :: -1 if symmetry & 2 else 1]
    if not symmetry & 4:
        return grid[flips]
    return grid.swapaxes(0, 1)[flips] if back else grid[flips].swapaxes(0, 1)


def _rows(signal: Signal, unit: float) -> NDArray[np.float64]:
    step_m = np.diff(signal.position_m[:, :2], axis=0, prepend=signal.position_m[:1, :2])
    elapsed_s = np.cumsum(signal.duration_s)
    gas = np.column_stack([signal.excess, signal.excess + signal.pool, signal.floor]) / unit
    velocity_m_s = (step_m / signal.duration_s[:, None]).clip(-1, 1)
    return np.column_stack(
        [signal.position_m, signal.duration_s, gas, elapsed_s / elapsed_s[-1], velocity_m_s, signal.wind_m_s]
    )


@compiled
def _draw(
    rows: NDArray, rates: NDArray, low_x: float, low_y: float, cell_m: float, faintest: float
) -> NDArray:
    out = np.zeros((SIDE, SIDE, CHANNELS), np.float32)
    for number, row in enumerate(rows):
        x_m, y_m, z_m, duration_s, excess, level, floor, recency, u, v, wind_u, wind_v = row
        x, y = (x_m - low_x) / cell_m - 0.5, (y_m - low_y) / cell_m - 0.5
        if not (-1 < x < SIDE and -1 < y < SIDE):
            continue
        _mark_pass(out, x, y)
        z = min(max((z_m - LOWEST_LAYER_M) / LAYER_M, 0.0), LAYERS - 1.0)
        for i in range(max(math.floor(x), 0), min(math.floor(x) + 2, SIDE)):
            for j in range(max(math.floor(y), 0), min(math.floor(y) + 2, SIDE)):
                cell, share = out[i, j], (1 - abs(x - i)) * (1 - abs(y - j))
                for layer in range(int(z), min(int(z) + 2, LAYERS)):
                    first, part = layer * PER_LAYER, 1 - abs(z - layer)
                    dwell_s = duration_s * share * part
                    cell[first + DWELL] += dwell_s
                    cell[first + GAS] += dwell_s * excess
                    cell[first + LEVEL] += dwell_s * level
                    cell[first + HEIGHT] += dwell_s * (z_m - LOWEST_LAYER_M - layer * LAYER_M)
                    for change in range(CHANGES):
                        cell[first + FIRST_CHANGE + change] += dwell_s * rates[number, change]
                    if abs(x - i) <= 0.5 and abs(y - j) <= 0.5:
                        cell[first + STEEPEST] = max(cell[first + STEEPEST], 3 * rates[number, RISE] * part)
                        cell[first + BURST] = max(cell[first + BURST], excess * part)
                dwell_s = duration_s * share
                cell[FLOOR] += dwell_s * floor
                cell[RECENCY] += dwell_s * recency
                cell[HEADING] += dwell_s * u
                cell[HEADING + 1] += dwell_s * v
                if not math.isnan(wind_u + wind_v):
                    cell[HAS_WIND] += dwell_s
                    cell[WIND] += dwell_s * wind_u
                    cell[WIND + 1] += dwell_s * wind_v
    for cell in out.reshape(-1, CHANNELS):
        _normalise(cell, cell_m, faintest)
    return out


@compiled
def _mark_pass(out: NDArray, x: float, y: float) -> None:
    for i in range(max(math.ceil(x - PASSING_CELLS), 0), min(math.ceil(x + PASSING_CELLS), SIDE)):
        for j in range(max(math.ceil(y - PASSING_CELLS), 0), min(math.ceil(y + PASSING_CELLS), SIDE)):
            out[i, j, PASSED] = max(out[i, j, PASSED], PASSING_CELLS**2 - (x - i) ** 2 - (y - j) ** 2)


@compiled
def _normalise(cell: NDArray, cell_m: float, faintest: float) -> None:
    """From sums to values near 1, which fade where a sensor only just touched the cell."""
    cell[PASSED] = PASSING_CELLS - math.sqrt(PASSING_CELLS**2 - cell[PASSED])
    total_s = 0.0
    for layer in range(LAYERS):
        total_s += cell[layer * PER_LAYER + DWELL]
    if total_s < 1e-6:
        return
    for first in range(0, LAYERS * PER_LAYER, PER_LAYER):
        dwell_s = cell[first + DWELL] + 1e-9
        fade = dwell_s / (dwell_s + 0.04)
        cell[first + DWELL] = math.log1p(dwell_s * 0.5 / cell_m)
        cell[first + GAS] = 3 * fade * math.sqrt(min(cell[first + GAS] / dwell_s, 3))
        cell[first + LEVEL] = (
            3 * fade * math.log1p(cell[first + LEVEL] / dwell_s / faintest) / math.log1p(1 / faintest)
        )
        cell[first + BURST] = 2 * min(cell[first + BURST], 3)
        cell[first + HEIGHT] = 4 * fade * min(max(cell[first + HEIGHT] / dwell_s, -0.6), 0.6)
        for change in range(CHANGES):
            mean = cell[first + FIRST_CHANGE + change] * fade / dwell_s
            cell[first + FIRST_CHANGE + change] = 3 * math.sqrt(mean) if change < RELATIVE_RISE else mean
    fade = total_s / (total_s + 0.08)
    cell[FLOOR] = 6 * fade * math.sqrt(cell[FLOOR] / total_s)
    cell[RECENCY] *= fade / total_s
    cell[HEADING : HEADING + 2] *= 3 * fade / total_s
    if cell[HAS_WIND] > 0:
        speed_m_s = math.hypot(cell[WIND], cell[WIND + 1]) / cell[HAS_WIND]
        cell[WIND : WIND + 2] *= 3 * fade / cell[HAS_WIND] / (0.15 + speed_m_s)
        cell[HAS_WIND] = fade
