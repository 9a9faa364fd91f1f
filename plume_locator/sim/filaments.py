"""Moves puffs of gas through a scene, and measures them. All of it is compiled."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

RELEASE_S = 0.1  # roughly, between one filament and the next
SOURCE_EDDY_SHARE = 0.7  # of a new filament's eddy velocity is common to its neighbours: the plume snakes
LARGEST_VARIANCE_M2 = 1.0
SWIRL_CELLS, SWIRL_CELLS_PER_EDDY = 32, 6  # the table of eddies repeats itself
# Kinds of cell. Above SOLID is an outlet. Below AIR is air with that many cells between it and any solid.
AIR, SOLID = 0, 1

# Columns of the filament table. Positions count in cells; velocities in standard deviations.
_VELOCITY, _AGE, _LIFETIME, COLUMNS = 3, 6, 7, 8
# Columns of the weather, which has a row for each step.
COS, SIN, RELEASING, COMMON_EDDY = range(4)


class Physics(NamedTuple):
    cell_m: float
    eddy_m_s: float  # each filament's own
    eddy_memory: float  # from step to step
    vertical_share: float
    swirl_m_s: float  # shared by neighbours
    swirl_size_m: float
    stirring: float  # both grow by this share of the local wind
    sink_m_s: float
    start_m2: float
    growth_m2_s: float
    thinned_after_s: float
    longest_life_s: float
    step_s: float
    releases: float  # in each step


@compiled
def _dice(state: NDArray) -> tuple[float, float, float]:
    """Three uniform draws of unit variance, from one step of SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    whole, scale = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)), math.sqrt(12) / 2**21
    first, second, third = whole & 0x1FFFFF, (whole >> 21) & 0x1FFFFF, whole >> 42
    return (first - 2**20) * scale, (second - 2**20) * scale, (third - 2**20) * scale


@compiled
def _kind(kinds: NDArray, x: float, y: float, z: float) -> int:
    if 0 <= x < kinds.shape[0] and 0 <= y < kinds.shape[1] and 0 <= z < kinds.shape[2]:
        return kinds[int(x), int(y), int(z)]
    return SOLID


@compiled
def _bounce(ahead: int, place: float, move: float, velocity: float) -> tuple[float, float]:
    return (place, -velocity) if ahead == SOLID else (place + move, velocity)


@compiled
def advance(
    filaments: NDArray,
    count: int,
    first_step: int,
    weather: NDArray,
    source: NDArray,
    kinds: NDArray,
    wind_m_s: NDArray,
    swirls: NDArray,
    constants: NDArray,
    state: NDArray,
) -> int:
    """Returns the new count. Steps before number 0 only prepare it, so they skip what would not last."""
    p = _physics(constants)
    kick, cells_per_m_s = math.sqrt(1 - p.eddy_memory**2), p.step_s / p.cell_m
    per_cell = p.cell_m * SWIRL_CELLS_PER_EDDY / p.swirl_size_m
    for row in range(len(weather)):
        step = first_step + row
        for release in range(int(p.releases * weather[row, RELEASING])):
            # Old filaments are thinned evenly, and the rest carry their gas, so an hour costs little more.
            luck = ((step * p.releases + release) * 0.6180339887498949) % 1
            lifetime_s = min(p.thinned_after_s / (1 - luck), p.longest_life_s)
            if lifetime_s <= -step * p.step_s or count == len(filaments):
                continue
            own = _dice(state)
            for axis in range(3):
                common = SOURCE_EDDY_SHARE * weather[row, COMMON_EDDY + axis]
                filaments[count, axis] = source[axis]
                filaments[count, _VELOCITY + axis] = common + math.sqrt(1 - SOURCE_EDDY_SHARE**2) * own[axis]
            filaments[count, _AGE], filaments[count, _LIFETIME] = -p.step_s * release / p.releases, lifetime_s
            count += 1
        cos, sin, slide = weather[row, COS], weather[row, SIN], 1e5 + step * p.step_s * 0.3
        gust = math.hypot(cos, sin)
        for i in range(count - 1, -1, -1):
            x, y, z = filaments[i, 0], filaments[i, 1], filaments[i, 2]
            a, b, c = int(x), int(y), int(z)
            u, v, w = wind_m_s[a, b, c, 0], wind_m_s[a, b, c, 1], wind_m_s[a, b, c, 2]
            stirred_m_s = p.stirring * math.sqrt(u * u + v * v + w * w)
            own_m_s, swirl_m_s = p.eddy_m_s + 0.5 * stirred_m_s, p.swirl_m_s + stirred_m_s
            dice = _dice(state)
            for axis in range(3):
                filaments[i, _VELOCITY + axis] = (
                    p.eddy_memory * filaments[i, _VELOCITY + axis] + kick * dice[axis]
                )
            # The table slides along z, in which it varies as along x and y, so that eddies come and go.
            a, b = int(x * per_cell) & (SWIRL_CELLS - 1), int(y * per_cell) & (SWIRL_CELLS - 1)
            c = int(z * per_cell + slide) & (SWIRL_CELLS - 1)
            dx = cos * u - sin * v + own_m_s * filaments[i, _VELOCITY] + swirl_m_s * swirls[a, b, c, 0]
            dy = sin * u + cos * v + own_m_s * filaments[i, _VELOCITY + 1] + swirl_m_s * swirls[a, b, c, 1]
            dz = p.vertical_share * (own_m_s * filaments[i, _VELOCITY + 2] + swirl_m_s * swirls[a, b, c, 2])
            dz += gust * w - p.sink_m_s
            hops = 1 + int(max(abs(dx), abs(dy), abs(dz)) * cells_per_m_s)  # none may skip a wall
            flying = min(1 + filaments[i, _AGE] / p.step_s, 1.0)  # one that is released within the step
            share, gone = flying * cells_per_m_s / hops, filaments[i, _AGE] > filaments[i, _LIFETIME]
            for _ in range(hops):
                if _kind(kinds, x + dx * share, y + dy * share, z + dz * share) <= AIR:
                    x, y, z = x + dx * share, y + dy * share, z + dz * share
                    continue
                # It slides along whatever stops it.
                x, filaments[i, 3] = _bounce(
                    _kind(kinds, x + dx * share, y, z), x, dx * share, filaments[i, 3]
                )
                y, filaments[i, 4] = _bounce(
                    _kind(kinds, x, y + dy * share, z), y, dy * share, filaments[i, 4]
                )
                z, filaments[i, 5] = _bounce(
                    _kind(kinds, x, y, z + dz * share), z, dz * share, filaments[i, 5]
                )
                gone |= _kind(kinds, x, y, z) > AIR
            filaments[i, 0], filaments[i, 1], filaments[i, 2] = x, y, z
            filaments[i, _AGE] += p.step_s
            if gone:
                count -= 1
                for column in range(COLUMNS):
                    filaments[i, column] = filaments[count, column]
    return count


@compiled
def density(points: NDArray, filaments: NDArray, count: int, kinds: NDArray, constants: NDArray) -> NDArray:
    """Filaments per m³ at each point. One behind a wall does not count."""
    p, total = _physics(constants), np.zeros(len(points))
    for i in range(count):
        weight = max(filaments[i, _AGE] / p.thinned_after_s, 1.0)
        variance_m2 = (p.start_m2 + p.growth_m2_s * filaments[i, _AGE]) * math.sqrt(weight)
        variance_m2 = min(variance_m2, LARGEST_VARIANCE_M2)
        for k in range(len(points)):
            x, y, z = points[k, 0], points[k, 1], points[k, 2]
            dx, dy, dz = filaments[i, 0] - x, filaments[i, 1] - y, filaments[i, 2] - z
            squared_m2 = (dx * dx + dy * dy + dz * dz) * p.cell_m**2
            if squared_m2 > 16 * variance_m2:
                continue
            looks = 1 + int(max(abs(dx), abs(dy), abs(dz)))
            dx, dy, dz = dx / looks, dy / looks, dz / looks
            look, kind = 0, AIR
            while look < looks and kind != SOLID:
                kind = _kind(kinds, x + dx * look, y + dy * look, z + dz * look)
                kind = AIR if look == 0 and kind == SOLID else kind
                look += 1 - min(kind, AIR)
            if kind != SOLID:
                volume_m3 = 2 * math.pi * variance_m2 * math.sqrt(2 * math.pi * variance_m2)
                total[k] += weight * math.exp(-squared_m2 / (2 * variance_m2)) / volume_m3
    return total


@compiled
def follow(
    paths: NDArray, filaments: NDArray, count: int, first_step: int, weather: NDArray, air: tuple
) -> tuple[int, NDArray]:
    """`advance` and `density` by turns. `air` is the rest of the arguments of `advance`."""
    densities, (_, kinds, _, _, constants, _) = np.empty(paths.shape[:2]), air
    for row in range(len(paths)):
        count = advance(filaments, count, first_step + row, weather[row : row + 1], *air)
        densities[row] = density(paths[row], filaments, count, kinds, constants)
    return count, densities


@compiled
def _physics(c: NDArray) -> Physics:
    """Arrays enter compiled code several times faster than named tuples do."""
    return Physics(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], c[10], c[11], c[12], c[13])
