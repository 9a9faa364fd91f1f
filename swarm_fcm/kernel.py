"""The compiled inner loops of fuzzy c-means.

Points arrive as `blocks`, shaped (block, feature, BLOCK). Every inner loop then runs along BLOCK adjacent
numbers, which the compiler vectorises, and a block's distances never leave the processor's nearest cache.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from swarm_fcm.compiled import compiled

BLOCK = 256

# Added to squared distances at m = 2, where a point on a centre would divide by zero. Points lie in [-1, 1].
_TINY = 1e-30
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG2_SERIES = tuple(2 / math.log(2) / k for k in range(17, 0, -2))
_EXP2_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(11, -1, -1))


def _define_same_bits(_context: Any, value: Any) -> Any:
    """Read a float64 as an int64, or the reverse."""
    target = types.int64 if value == types.float64 else types.float64

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(target))

    return target(value), generate


_same_bits: Any = intrinsic(_define_same_bits)


@compiled
def _power(bases: np.ndarray, exponent: float, out: np.ndarray) -> None:
    """`bases ** exponent` to 12 digits, capped at 2^80. Unlike the C library's pow, this vectorises."""
    for i in range(BLOCK):
        base = np.float64(bases[i])
        bits = _same_bits(base)
        octave = (bits - _SQRT_HALF_BITS) >> 52
        mantissa = _same_bits(bits - (octave << 52))
        z = (mantissa - 1.0) / (mantissa + 1.0)
        series = 0.0
        for term in _LOG2_SERIES:
            series = series * (z * z) + term
        log2 = exponent * (np.int32(octave) + z * series)
        log2 = log2 if log2 < 80.0 else 80.0
        whole = np.floor(log2 + 0.5)
        series = 0.0
        for term in _EXP2_SERIES:
            series = series * (log2 - whole) + term
        result = series * _same_bits((np.int64(np.int32(whole)) + 1023) << 52)
        out[i] = result if (base > 0.0) & (log2 > -1000.0) else 0.0


@compiled
def _squared_distances(block: np.ndarray, centres: np.ndarray, out: np.ndarray) -> None:
    count, features = centres.shape
    for k in range(count):
        for i in range(BLOCK):
            out[k, i] = 0
    # Three features a pass, which saves loads and stores of the running sum.
    for f in range(0, features - 2, 3):
        for k in range(count):
            a, b, c = centres[k, f], centres[k, f + 1], centres[k, f + 2]
            for i in range(BLOCK):
                x, y, z = block[f, i] - a, block[f + 1, i] - b, block[f + 2, i] - c
                out[k, i] += x * x + y * y + z * z
    for f in range(features - features % 3, features):
        for k in range(count):
            a = centres[k, f]
            for i in range(BLOCK):
                x = block[f, i] - a
                out[k, i] += x * x


@compiled
def _closeness(table: np.ndarray, m: float, ratios: np.ndarray, total: np.ndarray, least: np.ndarray) -> None:
    """Turn `table` from squared distances into memberships times `total`.

    Unless m is 2, also fill `least` with each point's least squared distance, and `ratios` with it over each.
    """
    real = table.dtype.type
    for i in range(BLOCK):
        total[i] = 0
        least[i] = np.inf
    if m == 2.0:
        for k in range(table.shape[0]):
            for i in range(BLOCK):
                table[k, i] = real(1) / (table[k, i] + real(_TINY))
                total[i] += table[k, i]
        return
    for k in range(table.shape[0]):
        for i in range(BLOCK):
            least[i] = table[k, i] if table[k, i] < least[i] else least[i]
    for k in range(table.shape[0]):
        for i in range(BLOCK):
            ratios[k, i] = least[i] / table[k, i] if table[k, i] > least[i] else real(1)
        _power(ratios[k], 1.0 / (m - 1.0), table[k])
        for i in range(BLOCK):
            total[i] += table[k, i]


@compiled
def _add_moments(block: np.ndarray, pulls: np.ndarray, sums: np.ndarray) -> None:
    features, zero = block.shape[0], block.dtype.type(0)
    for f in range(0, features - 2, 3):
        for k in range(sums.shape[0]):
            x = y = z = zero
            for i in range(BLOCK):
                x += pulls[k, i] * block[f, i]
                y += pulls[k, i] * block[f + 1, i]
                z += pulls[k, i] * block[f + 2, i]
            sums[k, f] += x
            sums[k, f + 1] += y
            sums[k, f + 2] += z
    for f in range(features - features % 3, features):
        for k in range(sums.shape[0]):
            x = zero
            for i in range(BLOCK):
                x += pulls[k, i] * block[f, i]
            sums[k, f] += x


@compiled
def accumulate(
    blocks: np.ndarray, weights: np.ndarray, sets: np.ndarray, m: float, costs: np.ndarray, sums: np.ndarray
) -> None:
    """Set `costs` to J for each set of centres (set, cluster, feature).

    Unless it is empty, set `sums` (cluster, feature + 1) to the u^m-weighted sums of the points and, last, of
    the weights, all times a common factor.
    """
    real = blocks.dtype.type
    count, features = sets.shape[1:]
    work = np.empty((2 * count + 3, BLOCK), blocks.dtype)
    table, ratios = work[:count], work[count : 2 * count]
    total, least, factor = work[-3], work[-2], work[-1]
    for k in range(sums.shape[0]):
        for f in range(features + 1):
            sums[k, f] = 0.0
    for s in range(sets.shape[0]):
        costs[s] = 0.0
        for b in range(blocks.shape[0]):
            block = blocks[b]
            _squared_distances(block, sets[s], table)
            _closeness(table, m, ratios, total, least)
            cost = real(0)
            if m == 2.0:
                for i in range(BLOCK):
                    factor[i] = real(1) / total[i]
                    cost += weights[b, i] * factor[i]
            else:
                # (count * u)^m stays in range for a large m, where u^m would vanish.
                for i in range(BLOCK):
                    least[i] *= total[i]
                    total[i] = real(count) / total[i]
                _power(total, m, factor)
                for i in range(BLOCK):
                    factor[i] *= weights[b, i]
                    cost += least[i] * factor[i]
            costs[s] += cost
            for k in range(sums.shape[0]):
                mass = real(0)
                if m == 2.0:
                    for i in range(BLOCK):
                        membership = table[k, i] * factor[i]
                        table[k, i] = membership * membership * weights[b, i]
                        mass += table[k, i]
                else:
                    for i in range(BLOCK):
                        table[k, i] *= ratios[k, i] * factor[i]
                        mass += table[k, i]
                sums[k, features] += mass
            _add_moments(block, table, sums)
        if m != 2.0:
            costs[s] *= float(count) ** -m


@compiled
def move_centres(sums: np.ndarray, centres: np.ndarray) -> float:
    """Move each centre that has members to their mean. Returns the longest move, squared."""
    longest = 0.0
    for k in range(centres.shape[0]):
        if sums[k, -1] > 0.0:
            move = 0.0
            for f in range(centres.shape[1]):
                before = centres[k, f]
                centres[k, f] = sums[k, f] / sums[k, -1]
                move += (centres[k, f] - before) * (centres[k, f] - before)
            longest = move if move > longest else longest
    return longest


@compiled
def fill_memberships(blocks: np.ndarray, centres: np.ndarray, m: float, out: np.ndarray) -> None:
    """`out` is (cluster, point)."""
    count = centres.shape[0]
    work = np.empty((2 * count + 2, BLOCK), blocks.dtype)
    table, total = work[:count], work[-2]
    for b in range(blocks.shape[0]):
        _squared_distances(blocks[b], centres, table)
        _closeness(table, m, work[count : 2 * count], total, work[-1])
        for k in range(count):
            row = out[k, b * BLOCK : (b + 1) * BLOCK]
            for i in range(row.shape[0]):
                row[i] = table[k, i] / total[i]


@compiled
def fill_nearest(blocks: np.ndarray, centres: np.ndarray, labels: np.ndarray, least: np.ndarray) -> None:
    """Each point's nearest centre and its squared distance, both (block, BLOCK)."""
    table = np.empty((centres.shape[0], BLOCK), blocks.dtype)
    for b in range(blocks.shape[0]):
        _squared_distances(blocks[b], centres, table)
        for i in range(BLOCK):
            labels[b, i] = 0
            least[b, i] = table[0, i]
        for k in range(1, centres.shape[0]):
            for i in range(BLOCK):
                nearer = table[k, i] < least[b, i]
                labels[b, i] = np.int32(k) if nearer else labels[b, i]
                least[b, i] = table[k, i] if nearer else least[b, i]
