"""Carries the odometry correction across a restart of the sampler, so that the search frame stays put."""

import json
import time
from pathlib import Path

from plume_common.files import written_whole
from plume_locator.placing.geometry import IDENTITY, Transform
from plume_locator.placing.odometry import ContinuousOdometry, Fix, is_origin

_VERSION = 1
_KEPT_FOR_S = 300.0


def remember(path: Path, odometry: ContinuousOdometry, *, closing: bool = False) -> None:
    if odometry.last is not None:
        state = {"t_s": odometry.last.t_s, "raw": odometry.last.raw, "correction": odometry.correction}
        with written_whole(path, sync=False) as draft:  # the sampler cannot wait for the disk
            draft.write_text(json.dumps({"version": _VERSION, "closed": closing, **state}), "utf-8")


def recall(path: Path, odometry: ContinuousOdometry, first: Fix) -> None:
    """Put a recent state back into `odometry`, unless its first pose shows that this is a new run."""
    try:
        state = json.loads(path.read_bytes())
        if state["version"] != _VERSION or time.time() - path.stat().st_mtime > _KEPT_FOR_S:
            return
        raw, correction = (Transform(*map(tuple, state[name])) for name in ("raw", "correction"))
        last, closed = Fix(float(state["t_s"]), raw), state["closed"]
    except (OSError, ValueError, KeyError, TypeError):
        return
    odometry.last, odometry.correction = last, correction
    # After a crash, a reset is a fault to make up for. After Ctrl-C, it is how people choose a new origin.
    if first.t_s < last.t_s or (closed and (is_origin(first.raw) or not odometry.continues(first))):
        odometry.last, odometry.correction = None, IDENTITY
