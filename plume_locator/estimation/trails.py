"""Which trails of gas could cross an open site, given where the sensors met gas and where they met none.

Far from its source a plume is a thin trail that winds from side to side, so a sensor meets it only now and
then. Such meetings count as a Poisson process, beside false ones from drift and whiffs. That is too coarse to
place a leak, but it keeps every direction open until the readings rule it out, so a search can plan by it.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks
from scipy.spatial.distance import cdist

from plume_locator.core.site import Site
from plume_locator.estimation.detection import SUSPICION_SIGMAS
from plume_locator.estimation.models import fixed_rng
from plume_locator.estimation.monte_carlo import resample_posterior
from plume_locator.estimation.noise import MAX_DRIFT_SIGMAS, quantile
from plume_locator.estimation.plume_kernels import f32, fast_log
from plume_locator.estimation.prior import Prior, draw
from plume_locator.estimation.signal import Signal
from swarm_fcm.compiled import compiled

# Columns of a hypothesis, after x, y and z. The last four count prior standard deviations from the median.
HEADING, STRENGTH, MEANDER, THICKNESS, REACH, COLUMNS = range(3, 9)
# Columns of a stretch of path, after x, y and z. The last is the variance of the sensors' heights.
SPEED_X, SPEED_Y, SECONDS, TALL_M2, STRETCH_COLUMNS = range(3, 8)

# Prior medians, and standard deviations of their logarithms. Gas counts in units of clean air's wandering.
PEAK_AT_1_M, PEAK_SPREAD = 380.0, 1.45
MEANDER_RAD, MEANDER_SPREAD = 0.3, 0.35
THICKNESS_M, THICKNESS_SPREAD = 0.04, 0.8  # the trail's own variance, for each metre downwind
REACH_M, REACH_SPREAD = 40.0, 1.0
CORE_M = 0.1
NEAR_M, MIXED_SHARE = 0.5, 0.02  # peaks stop growing this near the source, and stop falling at this share
STRAIGHT_M = 18.0  # beyond this, the turns of the wind begin to cancel
SWEEP_M_S = 0.08  # the trail's own speed across the wind
WIND_TURN_RAD = 0.3  # between the mean of the measured wind and the trail
LOWEST_M, HIGHEST_SHARE, OVERHANG_M = 0.15, 0.7, 0.15

SMOOTHING_S, APART_S = 3.0, 8  # of the peaks that count as meetings
FAINTEST, DRIFT_PEAK = 5.0, 7.5
DRIFT_RATE_HZ, DRIFT_FADING = 0.11, 1.55  # peaks over some height, and the height that thins them by e
LONGEST_WHIFF_S, TALLEST_WHIFF = 8.0, 400.0
LAG_S, LONGEST_S, LASTING_SPREAD = 4.0, 12.0, 0.35  # of a peak's length: a thin trail gives a short one
# Of the logarithm of its height. A glancing pass gives less than usual more often than a puff gives more.
TALLER_SPREAD, LOWER_SPREAD = 0.55, 1.0
WHIFF_RATE_HZ = 5e-5  # for each factor of e in height
MISS_WEIGHT, IN_GAS_WEIGHT = 1.6, 0.5  # a crossing meets the trail more surely than by Poisson's law
STRETCH_S, MOST_STRETCHES, MOST_MEETINGS = 3.0, 200, 32
BLUR_M, BLURRED = 1.2, 384
DRAWS, PARTICLES, SWEEPS = 16000, 768, 6
# Most draws lie upwind of one of the strongest meetings, by about this far, or few would explain it.
LURES, LURED_SHARE, LURE_M, LURE_SPREAD, LURE_RAD = 3, 0.75, 5.0, 1.0, 0.4


class Trails:
    """Equally likely trails, in random order, from sources in the area that is searched."""

    def __init__(self, signals: list[Signal], site: Site) -> None:
        moving = [signal for signal in signals if signal.kind == "moving" and len(signal.excess) > 1]
        robots = sorted({signal.health.robot for signal in moving})
        paths = [_path([s for s in moving if s.health.robot == robot]) for robot in robots]
        seconds, gas, lasted_s, in_gas = (np.concatenate(part) for part in zip(*paths, _NO_PATH, strict=True))
        peaks = np.flatnonzero(lasted_s)
        peaks = peaks[np.argsort(-gas[peaks])[:MOST_MEETINGS]]
        #: The stretches where gas may have been met, strongest first.
        self.meetings = seconds[peaks].astype(f32)
        self._marks = np.column_stack([gas, lasted_s])[peaks].astype(f32)
        self.meetings[:, SECONDS] = STRETCH_S
        drift_hz = DRIFT_RATE_HZ * gas[peaks] / DRIFT_FADING * np.exp(-gas[peaks] / DRIFT_FADING)
        whiff_hz = WHIFF_RATE_HZ / (1 + (lasted_s[peaks] / LONGEST_WHIFF_S) ** 6 + gas[peaks] / TALLEST_WHIFF)
        self._false = (STRETCH_S * (drift_hz + whiff_hz)).astype(f32)
        # In a long search, single stretches stand for those round them.
        stride = max(round(STRETCH_S), math.ceil(len(seconds) / MOST_STRETCHES))
        self._stretches = seconds[stride // 2 :: stride].astype(f32)
        self._stretches[:, SECONDS] = stride
        self._weights = np.where(in_gas, IN_GAS_WEIGHT, MISS_WEIGHT)[stride // 2 :: stride].astype(f32)
        self.prior = _prior(moving, site)
        rng = fixed_rng()
        drawn, lures = _drawn_towards(self.meetings[:LURES], self.prior, rng)
        particles = resample_posterior(self, drawn, lures, PARTICLES, SWEEPS, rng)
        hypotheses = rng.permutation(particles.hypotheses)
        self.sources_m, self.table = hypotheses[:, :3], _table(hypotheses)
        odds, self.distances_m = _explain(self.table, self.meetings, self._marks, self._false)
        #: [meeting, trail]: the chance that the trail caused it. `distances_m` are from its source.
        self.chances = odds / (1 + odds)
        #: The chance that any meeting was real.
        self.met_share = float(self.chances.max(axis=0, initial=0).mean())

    def odds_at(self, places_m: NDArray) -> NDArray[np.float64]:
        """How much likelier the readings have made a source near each place on the floor."""
        squares = cdist(places_m[:, :2], self.sources_m[:BLURRED, :2], "sqeuclidean").astype(f32) / BLUR_M**2
        floor_m2 = np.ptp(self.prior.box_m[:, :2], axis=0).prod()
        return np.exp(-squares.clip(max=60) / 2).mean(axis=1) * floor_m2 / (math.tau * BLUR_M**2)

    def misfits(self, hypotheses: NDArray) -> tuple[NDArray, NDArray]:
        table = _table(hypotheses)
        odds, _ = _explain(table, self.meetings, self._marks, self._false)
        # Each meeting's share is counted from the best that it could be, so that none is negative.
        unexplained = np.log((1 + 1 / self._false[:, None]) / (1 + odds)).sum(axis=0, dtype=float)
        return unexplained + _missed(table, self._stretches, self._weights), np.empty((len(hypotheses), 0))


_NO_PATH = np.empty((0, STRETCH_COLUMNS)), np.empty(0), np.empty(0), np.empty(0, bool)


def _path(signals: list[Signal]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """For each second of one robot: its stretch, its gas, how long a peak there lasts, and if one is near."""
    times_s = [np.asarray(signal.t_s) for signal in signals]
    t_s = np.unique(np.rint(np.concatenate(times_s)))
    gas, places_m, is_on = [], [], []
    for signal, own_s in zip(signals, times_s, strict=True):
        smooth = uniform_filter1d(signal.excess, max(round(SMOOTHING_S / np.median(signal.duration_s)), 1))
        # A sensor that has never risen sharply has most likely only drifted.
        drift = smooth.max() / DRIFT_PEAK if signal.contrast < SUSPICION_SIGMAS else 0.0
        unit = np.clip(
            max(quantile(smooth, 0.75) / 1.5, drift), signal.noise, MAX_DRIFT_SIGMAS * signal.noise
        )
        gas.append(np.interp(t_s, own_s, smooth / unit, 0, 0))
        places_m.append([np.interp(t_s, own_s, axis_m) for axis_m in signal.position_m.T])
        is_on.append((own_s[0] - 1 <= t_s) & (t_s <= own_s[-1] + 1))
    counts = np.broadcast_to(np.array(is_on)[:, None], np.shape(places_m))
    place_m = np.average(places_m, axis=0, weights=counts)
    tall_m2 = np.average((np.array(places_m) - place_m) ** 2, axis=0, weights=counts)[2]
    speeds_m_s = np.diff(place_m[:2], prepend=place_m[:2, :1]) / np.diff(t_s, prepend=t_s[0] - 1)
    most, lasted_s = np.max(gas, axis=0), np.zeros(len(t_s))
    peaks = find_peaks(np.pad(most, 1), FAINTEST, distance=APART_S)[0] - 1
    round_peaks = np.pad(most, APART_S, "reflect")[peaks[:, None] + np.arange(2 * APART_S + 1)]
    lasted_s[peaks] = (round_peaks / most[peaks, None]).clip(0, 1).sum(axis=1)
    in_gas = uniform_filter1d(lasted_s, APART_S + 1) > 1e-6
    return np.vstack([place_m, speeds_m_s, np.ones(len(t_s)), tall_m2]).T, most, lasted_s, in_gas


def _prior(signals: list[Signal], site: Site) -> Prior:
    box_m, height_m = site.bounds.copy(), np.ptp(site.bounds[:, 2])
    if site.area.polygon:
        box_m[:, :2] = np.sort(site.area.polygon, axis=0)[[0, -1]].clip(*site.bounds[:, :2])
    box_m[:, 2] = box_m[0, 2] + np.array([min(LOWEST_M, 0.1 * height_m), HIGHEST_SHARE * height_m])
    centre, spread = np.zeros(COLUMNS), np.ones(COLUMNS)
    spread[HEADING] = math.inf
    winds = np.concatenate([np.empty(0), *(signal.wind_m_s @ [1, 1j] for signal in signals)])
    winds = winds[np.abs(winds) > 0]
    if len(winds):
        steadiness = np.clip(abs(winds.sum()) / np.abs(winds).sum(), 1e-3, 1)
        turn_rad = math.hypot(WIND_TURN_RAD, math.sqrt(-math.log(steadiness)))
        centre[HEADING], spread[HEADING] = np.angle(winds.sum()), turn_rad
    is_angle = np.arange(COLUMNS) == HEADING
    return Prior(box_m, np.full((2, 3), OVERHANG_M), centre, spread, is_angle, np.array([0]))


def _drawn_towards(meetings: NDArray, prior: Prior, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Hypotheses, and the logarithm of how much likelier each was to be drawn than the prior has it."""
    drawn = draw(prior, DRAWS if len(meetings) else DRAWS // 4, rng)
    if not len(meetings):
        return drawn, np.zeros(len(drawn))
    places, winds = meetings[:, :2] @ [1, 1j], np.exp(1j * drawn[:, HEADING])
    count = round(LURED_SHARE * DRAWS)
    offsets = LURE_M * np.exp(rng.standard_normal((count, 2)) @ [LURE_SPREAD, 1j * LURE_RAD])
    sources = np.resize(places, count) - offsets * winds[:count]
    drawn[:count, 0], drawn[:count, 1] = sources.real, sources.imag
    low_m, high_m = prior.box_m[:, :2] + prior.overhang_m[:, :2] * [[-1], [1]]
    is_inside = ((low_m < drawn[:, :2]) & (drawn[:, :2] < high_m)).all(axis=1)
    offsets = (places[:, None] - drawn[is_inside, :2] @ [1, 1j]) / winds[is_inside]
    squares = (np.log(abs(offsets) / LURE_M) / LURE_SPREAD) ** 2 + (np.angle(offsets) / LURE_RAD) ** 2
    per_m2 = np.mean(np.exp(-squares / 2) / abs(offsets) ** 2, axis=0) / (math.tau * LURE_SPREAD * LURE_RAD)
    return drawn[is_inside], np.log(1 - LURED_SHARE + LURED_SHARE * per_m2 * np.prod(high_m - low_m))


def _table(hypotheses: NDArray) -> NDArray[np.float32]:
    """One column for each trail, as `meet` takes it."""
    h = hypotheses.T.astype(f32)
    return np.array(
        [
            *h[:3],
            np.cos(h[HEADING]),
            np.sin(h[HEADING]),
            PEAK_AT_1_M * np.exp(PEAK_SPREAD * h[STRENGTH]),
            (MEANDER_RAD * np.exp(MEANDER_SPREAD * h[MEANDER])) ** 2,
            THICKNESS_M * np.exp(THICKNESS_SPREAD * h[THICKNESS]),
            (REACH_M * np.exp(REACH_SPREAD * h[REACH])) ** -2,
        ],
        f32,
    )


@compiled
def _fading(exponent: f32) -> f32:
    """Much like exp(-exponent), with heavier tails."""
    value = f32(1) + min(exponent, f32(1e3)) * f32(1 / 8)
    value *= value
    value *= value
    return f32(1) / (value * value)


@compiled
def meet(table: NDArray, stretch: NDArray, crossings: NDArray, peaks: NDArray, distances_m: NDArray) -> None:
    """For each trail, fill in how often the stretch crosses it, the gas there, and how far its source is."""
    x_m, y_m, z_m, u_m_s, v_m_s, seconds, tall_m2 = stretch
    for i in range(len(peaks)):
        cos, sin, strength = table[3, i], table[4, i], table[5, i]
        dx, dy, dz = x_m - table[0, i], y_m - table[1, i], z_m - table[2, i]
        distance = math.sqrt(dx * dx + dy * dy)
        across = (abs(v_m_s * cos - u_m_s * sin) + f32(SWEEP_M_S)) * seconds
        own = f32(CORE_M**2) + table[7, i] * distance
        winding = table[6, i] * distance * distance / (f32(1) + distance * f32(1 / STRAIGHT_M))
        per_wide = f32(1) / (own + winding + across * across * f32(1 / 8))
        off_axis = distance * (distance - dx * cos - dy * sin) * per_wide
        crossings[i] = min(across * math.sqrt(per_wide * f32(1 / math.tau)) * _fading(off_axis), f32(1))
        beyond = f32(0.5) * dz * dz / (own + tall_m2) + distance * distance * table[8, i]
        diluted = f32(1) / (distance + f32(NEAR_M)) + f32(MIXED_SHARE)
        peaks[i] = f32(1e-3) + strength * diluted * _fading(beyond)
        distances_m[i] = distance


@compiled
def noticed(peak: f32, faintest: f32) -> f32:
    """The chance that a trail of this usual height gives at least the faintest peak that counts."""
    return peak * peak / (peak * peak + faintest * faintest)


@compiled
def _missed(table: NDArray, stretches: NDArray, weights: NDArray) -> NDArray:
    """How many meetings each trail should have given."""
    rows = np.zeros((4, table.shape[1]), f32)
    totals, crossings, peaks, distances_m = rows[0], rows[1], rows[2], rows[3]
    for n in range(len(stretches)):
        meet(table, stretches[n], crossings, peaks, distances_m)
        weight = weights[n]
        for i in range(len(totals)):
            totals[i] += weight * crossings[i] * noticed(peaks[i], f32(FAINTEST))
    return totals


@compiled
def _explain(table: NDArray, meetings: NDArray, marks: NDArray, false: NDArray) -> tuple[NDArray, NDArray]:
    """[meeting, trail]: the odds that it was the trail's, against `false`; and how far the source was."""
    odds, distances_m = (
        np.empty((len(marks), table.shape[1]), f32),
        np.empty((len(marks), table.shape[1]), f32),
    )
    peaks = np.empty(table.shape[1], f32)
    for n in range(len(marks)):
        row, (met, lasted_s), per_false = odds[n], marks[n], f32(1) / false[n]
        u_m_s, v_m_s = meetings[n, SPEED_X], meetings[n, SPEED_Y]
        # The trail runs only roughly along the mean wind, and moves by itself.
        stray2 = f32(0.25) * (u_m_s * u_m_s + v_m_s * v_m_s) + f32(4 * SWEEP_M_S**2)
        meet(table, meetings[n], row, peaks, distances_m[n])
        for i in range(len(row)):
            off = fast_log(met / peaks[i])
            off *= f32(1 / TALLER_SPREAD) if off > 0 else f32(1 / LOWER_SPREAD)
            across = v_m_s * table[3, i] - u_m_s * table[4, i]
            across2 = f32(0.5) * across * across + stray2
            usual_s2 = f32(LAG_S**2) + f32(math.tau) * table[7, i] * distances_m[n, i] / across2
            long = fast_log(lasted_s * lasted_s / min(usual_s2, f32(LONGEST_S**2))) * f32(
                0.5 / LASTING_SPREAD
            )
            tails = (f32(1) + off * off * f32(1 / 4)) * (f32(1) + long * long * f32(1 / 4))
            row[i] *= f32(0.7) * per_false / (tails * tails * math.sqrt(tails))
    return odds, distances_m
