"""Numbers that are no measurement: a logger's marker for "missing", and a receiver's stray fix."""

import re

import numpy as np
from numpy.typing import NDArray

from plume_locator.recording.tables.cells import Numbers

_ALWAYS_MARKERS = (-999, -999.9, -9999.9, *(-float(digit * n) for digit in "789" for n in range(4, 11)))
#: Rows of nines, and the ends of the integer types.
_MARKER_DIGITS = re.compile(r"-99(\.9+)?|-?9{3,}(\.9+)?|-?3276[78]|65535")
_ABSURD = 2**31 - 1
_MOST_MARKERS = 4
_FEWEST_TO_JUDGE = 12
#: Fixes are stray beyond a gap of this factor and distance, if they are no more than this share of all.
_STRAY_RULES = ((5, 50.0, 0.05), (20, 2000.0, 0.5))


def without_markers(values: Numbers, *, is_place: bool = False, is_gas: bool = False) -> Numbers:
    """A marker lies far from every other value. In a gas column, so may any one value of zero or less."""
    if not is_place:
        values = np.where(np.isin(values, _ALWAYS_MARKERS), np.nan, values)
    known = values[np.isfinite(values)]
    for _ in range(_MOST_MARKERS):
        marker = _marker(known, is_gas) if len(known) >= _FEWEST_TO_JUDGE else None
        if marker is None:
            break
        known, values = known[known != marker], np.where(values == marker, np.nan, values)
    return values


def _marker(known: Numbers, is_gas: bool) -> float | None:
    for end in (known.min(), known.max()):
        is_usual = abs(end) >= _ABSURD or _MARKER_DIGITS.fullmatch(f"{end:.12g}")
        if not (is_usual or (is_gas and end <= 0)) or not len(rest := known[known != end]):
            continue
        gap = np.abs(rest - end).min()
        if is_usual and gap > max(2 * np.ptp(rest), abs(end) / 2):
            return end
        # Zero is also what some sensors read in clean air, which is then most of the time.
        if is_gas and end < rest.min() and (end < 0 or len(rest) >= 0.75 * len(known)):
            above = rest[rest > rest.min()]
            if len(above) and gap > 5 * (max(np.median(rest), above.min()) - rest.min()):
                return end
    return None


def stray_fixes(ground_m: Numbers) -> NDArray[np.bool_]:
    """The positions, (n, 2) with NaN, that a wide gap parts from the main body."""
    known = ground_m[np.isfinite(ground_m[:, 0] + ground_m[:, 1])]
    if len(known) < _FEWEST_TO_JUDGE or max(map(np.ptp, known.T)) < _STRAY_RULES[0][1] / 2:
        return np.zeros(len(ground_m), bool)
    distance_m = np.hypot(*(ground_m - np.median(known, axis=0)).T)
    rising_m = np.sort(distance_m)[: len(known)]
    share_beyond = np.arange(len(known) - 1, 0, -1) / len(known)
    is_gap = np.zeros(len(share_beyond), bool)
    for factor, gap_m, share in _STRAY_RULES:
        is_gap |= (rising_m[1:] > factor * rising_m[:-1] + gap_m) & (share_beyond < share)
    return distance_m > (rising_m[is_gap.argmax()] if is_gap.any() else np.inf)
