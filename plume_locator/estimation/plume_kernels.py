"""The mean plume that the estimator assumes, and how well a hypothesis explains the evidence.

Downwind it is a Gaussian plume that widens by diffusion and by meander; as the wind drops it turns into a
1/r cloud. Lengths are in room-scale metres. Everything is float32 and branch-free, so that loops vectorise.
"""

import math

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

f32 = np.float32

# Columns of a hypothesis. From STRENGTH to REACH, each counts prior standard deviations from the median.
# From GAINS on come the logarithms of the gains of the second and further sensors.
X, Y, Z, HEADING, STRENGTH, DIFFUSION, MEANDER, CORE, FLATNESS, FANNING, POOL, SLOPE, REACH, GAINS = range(14)

# Rows of a table of cells. The wind's rows are 1, 0, 1, 0 when it is not measured.
WIND_COS, WIND_SIN, DILUTION, VEERING, FLOOR, SEEN, CEILING, WEIGHT, CELL_ROWS = range(3, 12)

# Prior medians, and standard deviations of their logarithms.
DIFFUSION_M, DIFFUSION_SPREAD = 0.026, 1.1  # diffusivity over wind speed
MEANDER_RAD, MEANDER_SPREAD = 0.25, 0.4
CORE_M, CORE_SPREAD = 0.08, 0.4  # the plume's radius at the source
FLATNESS_RATIO, FLATNESS_SPREAD = 0.62, 0.3  # vertical over horizontal diffusion
FANNING_RAD, FANNING_SPREAD = 0.055, 0.6  # the vertical counterpart of meander
POOL_SHARE, POOL_SPREAD = 0.007, 1.5  # gas that is everywhere, over the mean excess
REACH_M, REACH_SPREAD = 100.0, 1.2  # a young or fading cloud ends somewhere
BOUNCE_SHARE = 0.6  # of the gas that meets the floor
SLOPE_SPREAD = 0.015  # rise per metre downwind
STRENGTH_SPREAD = 0.45  # about the strength that explains the mean excess
PEAK_SPREAD = 1.7  # of the concentration 1 m downwind, about the strongest cell
STRAY_SHARE = 0.005  # of the peak: puffs that wander far off the axis

# The readings' scatter is unknown too. Integrated out, it leaves a logarithm: the worse the best fit, the
# less small differences count, so lingering among stray puffs builds no false confidence.
TRUSTED_MISFIT = 55.0


@compiled
def fast_log(value: f32) -> f32:
    """Natural logarithm of a positive float32, to 1e-5. Unlike the library's, it vectorises."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> np.int32(23)
    mantissa = np.int32(bits - np.int32(exponent << np.int32(23))).view(f32)  # in [0.707, 1.414)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    squared = ratio * ratio
    return f32(np.int32(exponent)) * f32(0.6931472) + ratio * (
        f32(2) + squared * (f32(2 / 3) + squared * f32(0.4))
    )


@compiled
def _bell(exponent: f32) -> f32:
    """exp(-exponent), with heavier tails."""
    value = f32(1) / (f32(1) + exponent * f32(1 / 32))
    value *= value
    value *= value
    value *= value
    value *= value
    # The last term keeps clear of subnormal numbers, which are slow.
    return value * value + f32(STRAY_SHARE) / (f32(1) + exponent * exponent) + f32(1e-12)


@compiled
def _widths(h: NDArray) -> tuple[f32, f32, f32, f32, f32, f32]:
    """The terms of the plume's variances, and last the product of its two widths 1 m downwind."""
    diffusion_m = f32(2 * DIFFUSION_M * math.exp(DIFFUSION_SPREAD * h[DIFFUSION]))
    upward_m = f32(diffusion_m * FLATNESS_RATIO * math.exp(FLATNESS_SPREAD * h[FLATNESS]))
    meander2 = f32(MEANDER_RAD**2 * math.exp(2 * MEANDER_SPREAD * h[MEANDER]))
    fanning2 = f32(FANNING_RAD**2 * math.exp(2 * FANNING_SPREAD * h[FANNING]))
    core_m2 = f32(CORE_M**2 * math.exp(2 * CORE_SPREAD * h[CORE]))
    norm = math.sqrt((core_m2 + diffusion_m + meander2) * (core_m2 + upward_m + fanning2))
    return diffusion_m, upward_m, meander2, fanning2, core_m2, f32(norm)


@compiled
def cross_sections(hypotheses: NDArray) -> NDArray:
    """Each unit plume, summed over a cut across the wind where a quarter of it has met the floor."""
    return np.array([math.tau * (3 + BOUNCE_SHARE) / 4 * _widths(hypothesis)[5] for hypothesis in hypotheses])


@compiled
def unit_plume(hypothesis: NDArray, cells: NDArray, out: NDArray) -> None:
    """Fill `out` with each cell's concentration, relative to that 1 m downwind. z counts from the floor."""
    h = hypothesis
    diffusion_m, upward_m, meander2, fanning2, core_m2, norm = _widths(h)
    per_reach2 = f32(0.5 / REACH_M**2 * math.exp(-2 * REACH_SPREAD * h[REACH]))
    slope = f32(SLOPE_SPREAD * h[SLOPE])
    cos, sin = f32(math.cos(h[HEADING])), f32(math.sin(h[HEADING]))
    x_m, y_m, z_m = f32(h[X]), f32(h[Y]), f32(h[Z])
    for i in range(len(out)):
        to_x = cos * cells[WIND_COS, i] - sin * cells[WIND_SIN, i]
        to_y = sin * cells[WIND_COS, i] + cos * cells[WIND_SIN, i]
        dx, dy = cells[X, i] - x_m, cells[Y, i] - y_m
        along, across = dx * to_x + dy * to_y, dy * to_x - dx * to_y
        flat2 = along * along + across * across
        flat = math.sqrt(flat2)
        axis_z = max(z_m + slope * flat, f32(0))
        dz = cells[Z, i] - axis_z
        distance = math.sqrt(flat2 + dz * dz + f32(1e-8))
        # The factor makes the core round: without it, it would end too sharply upwind.
        core = core_m2 * (f32(2) - along / distance)
        per_wide = f32(1) / (core + diffusion_m * distance + (meander2 + cells[VEERING, i]) * flat2)
        per_tall = f32(1) / (core + upward_m * distance + fanning2 * flat2)
        exponent = distance * (
            (flat - along) * per_wide + (distance - flat) * per_tall + distance * per_reach2
        )
        mirrored = exponent + f32(2) * max(cells[Z, i], f32(0)) * axis_z * per_tall
        profile = _bell(exponent) + f32(BOUNCE_SHARE) * _bell(mirrored)
        out[i] = norm * cells[DILUTION, i] * math.sqrt(per_wide * per_tall) * profile


@compiled
def misfit(
    hypothesis: NDArray,
    cells: NDArray,
    gain_edges: NDArray,
    gas_suspected: bool,
    shapes: tuple[float, float],
    scratch: NDArray,
) -> tuple[float, f32, f32]:
    """Minus the log likelihood, the concentration 1 m downwind, and that of the pool.

    Concentrations are scaled so that the strongest cell is 1. `gain_edges` bound the cells of each gain.
    A cell's reading over its expectation follows a beta prime law, with `shapes` for gaps and for bursts.
    `scratch` comes with the hypothesis's unit plume, and is overwritten.
    """
    for group in range(len(gain_edges) - 1):
        gain = f32(math.exp(hypothesis[GAINS + group]))
        part = scratch[gain_edges[group] : gain_edges[group + 1]]
        for i in range(len(part)):
            part[i] *= gain
    total_weight, total_plume, total_excess = f32(0), f32(0), f32(0)
    for i in range(len(scratch)):
        total_weight += cells[WEIGHT, i]
        total_plume += cells[WEIGHT, i] * scratch[i]
        total_excess += cells[WEIGHT, i] * (cells[SEEN, i] - cells[FLOOR, i])
    # Tying the strength to the readings lets the sampler move the source without having to retune it.
    if gas_suspected:
        log_strength = math.log(total_excess / total_plume + 1e-30) + STRENGTH_SPREAD * hypothesis[STRENGTH]
        surprise = 0.5 * (log_strength / PEAK_SPREAD) ** 2
    else:
        log_strength, surprise = PEAK_SPREAD * hypothesis[STRENGTH], 0.0
    strength = f32(math.exp(min(log_strength, 20.0)))
    pool = f32(POOL_SHARE * math.exp(POOL_SPREAD * hypothesis[POOL]) * total_excess / total_weight)
    total = f32(0)
    gap, burst = f32(shapes[0]), f32(shapes[1])
    for i in range(len(scratch)):
        expected = min(strength * scratch[i] + pool + cells[FLOOR, i], cells[CEILING, i])
        ratio = cells[SEEN, i] / expected
        deviance = (gap + burst) * fast_log((burst + gap * ratio) / (gap + burst)) - gap * fast_log(ratio)
        total += cells[WEIGHT, i] * deviance
    return TRUSTED_MISFIT * math.log1p(total / TRUSTED_MISFIT) + surprise, strength, pool


@compiled
def misfits(
    hypotheses: NDArray, cells: NDArray, gain_edges: NDArray, gas_suspected: bool, shapes: tuple[float, float]
) -> NDArray:
    result, scratch = np.empty((len(hypotheses), 3)), np.empty(cells.shape[1], np.float32)
    for i in range(len(hypotheses)):
        unit_plume(hypotheses[i], cells, scratch)
        result[i, 0], result[i, 1], result[i, 2] = misfit(
            hypotheses[i], cells, gain_edges, gas_suspected, shapes, scratch
        )
    return result


@compiled
def log_readings(hypotheses: NDArray, levels: NDArray, cells: NDArray) -> NDArray:
    result = np.empty((len(hypotheses), cells.shape[1]), np.float32)
    for row in range(len(hypotheses)):
        out, strength, pool = result[row], np.float32(levels[row, 0]), np.float32(levels[row, 1])
        unit_plume(hypotheses[row], cells, out)
        for i in range(len(out)):
            out[i] = fast_log(strength * out[i] + pool + cells[FLOOR, i])
    return result
