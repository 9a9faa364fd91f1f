"""Gives gas readings the position and wind that other rows, or other files, state for their time."""

import numpy as np
import pandas as pd

from plume_locator.placing.pairing import LONGEST_GAP_S
from plume_locator.recording.tables.cells import Numbers

_GAP_STEPS = 2.5  # a slow receiver may miss one fix
_BEYOND_THE_ENDS_STEPS = 0.1


def fill_by_time(rows: pd.DataFrame, columns: list[str]) -> None:
    """Where gas rows lack these columns: from their own sensor's other rows, or else from those of none."""
    is_known = rows[columns].notna().all(axis=1).to_numpy()
    is_wanted = rows["value"].notna().to_numpy() & ~is_known
    sensor, t_s = rows["sensor"].to_numpy(), rows["t_s"].to_numpy()
    values = rows[columns].to_numpy(copy=True)
    for number in np.unique(sensor[is_wanted]):
        wanted, known = is_wanted & (sensor == number), is_known & (sensor == number)
        known = known if known.any() else is_known & (sensor < 0)
        if known.any() and (values[known] == values[known][0]).all() and np.isnan(t_s[known]).all():
            values[wanted] = values[known][0]  # a list of where the sensors stand
        elif (known := known & np.isfinite(t_s)).any():
            values[wanted] = _interpolated(t_s[wanted], t_s[known], values[known])
    rows[columns] = values


def _interpolated(wanted_s: Numbers, known_s: Numbers, values: Numbers) -> Numbers:
    """As in the sampler: NaN in a long gap, unless nothing changed over it."""
    known_s, first = np.unique(known_s, return_index=True)
    values = values[first]
    step_s = np.median(np.diff(known_s)) if len(known_s) > 1 else 0.0
    after = np.minimum(np.searchsorted(known_s, wanted_s), len(known_s) - 1)
    before = np.maximum(after - 1, 0)
    is_bridged = known_s[after] - known_s[before] <= max(LONGEST_GAP_S, _GAP_STEPS * step_s)
    is_bridged |= (values[after] == values[before]).all(axis=1) | (known_s[after] == wanted_s)
    slack_s = _BEYOND_THE_ENDS_STEPS * step_s
    is_within = (known_s[0] - slack_s <= wanted_s) & (wanted_s <= known_s[-1] + slack_s)
    found = np.column_stack([np.interp(wanted_s, known_s, column) for column in values.T])
    return np.where((is_bridged & is_within)[:, None], found, np.nan)
