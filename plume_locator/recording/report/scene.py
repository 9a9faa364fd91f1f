"""Condenses a search into the numbers that the report's script draws."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import OCCUPIED, FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.trace import Step
from plume_locator.recording.rectangles import merged_rectangles
from plume_locator.recording.report.display import PALETTE, ColourScale, above_background, thinned_tracks
from plume_locator.recording.report.gas_maps import gas_maps

MOST_POINTS = 8000
MOST_STEPS = 600
MOST_PLAN_CELLS_ALONG = 400
_FIXED_WITHIN_M = 0.01


def build_scene(
    readings: Readings,
    estimate: Estimate,
    steps: Sequence[Step],
    bounds: ArrayLike | None,
    plan: FloorPlan | None,
    truth_m: ArrayLike | None,
    sensor_names: Sequence[str],
) -> dict[str, Any]:
    readings, gas_seen = above_background(readings), estimate.status != "no_gas"
    box_m = _box_m(readings, bounds, [truth_m, estimate.position if gas_seen else None])
    scale = ColourScale.fit(readings.value, gas_seen)
    timed = readings.t_s is not None
    clock = np.arange(1.0, len(readings) + 1) if readings.t_s is None else readings.t_s
    start = clock.min() if timed and len(clock) else 0.0
    tracks = [
        {
            "name": sensor_names[number] if number < len(sensor_names) else f"Sensor {number}",
            "kind": _kind(readings.position_m[rows], box_m) if timed else "points",
            "t": _rounded(clock[rows] - start, 2),
            "xyz": _rounded(readings.position_m[rows]),
            "level": _rounded(scale.level(readings.value[rows])),
        }
        for number, rows in thinned_tracks(readings, MOST_POINTS).items()
    ]
    return {
        "box": _rounded(box_m),
        "walls": _walls(plan, box_m) if plan else [],
        "timed": timed,
        "end": float(clock.max(initial=start) - start),
        "palette": PALETTE,
        "ticks": _ticks(scale),
        "tracks": tracks,
        "steps": _steps(steps, start) if timed else [],
        "estimate": _estimate(estimate),
        "truth": None if truth_m is None else _rounded(truth_m),
        "wind": _mean_wind(readings),
        **_maps(readings, box_m, gas_seen),
    }


def _rounded(values: ArrayLike, decimals: int = 3) -> Any:
    return np.round(np.nan_to_num(np.clip(values, -1e12, 1e12)), decimals).tolist()


def _box_m(
    readings: Readings, bounds: ArrayLike | None, marks: list[ArrayLike | None]
) -> NDArray[np.float64]:
    """The bounds, widened to hold everything that is drawn."""
    parts = [np.reshape(part, (-1, 3)) for part in (readings.position_m, bounds, *marks) if part is not None]
    points_m = np.vstack(parts) if sum(map(len, parts)) else np.zeros((1, 3))
    low_m, high_m = points_m.min(axis=0).astype(float), points_m.max(axis=0).astype(float)
    span_m = max(np.max(high_m - low_m), 0.1)
    if bounds is None:
        low_m, high_m = (
            low_m - span_m * np.array([0.07, 0.07, 0]),
            high_m + span_m * np.array([0.07, 0.07, 0.03]),
        )
        low_m[2] = 0.0 if 0 < low_m[2] < span_m else low_m[2]
    return np.array([low_m, np.maximum(high_m, low_m + span_m / 50)])


def _walls(plan: FloorPlan, box_m: NDArray[np.float64]) -> list:
    """The low and high corner of each occupied rectangle in the box."""
    low_m, high_m = box_m[:, :2]
    plan = plan.cropped(low_m, high_m)
    if not plan.cells.size:
        return []
    plan = plan.resampled(max(plan.resolution_m, np.max(high_m - low_m) / MOST_PLAN_CELLS_ALONG))
    corners_m = plan.origin_m + plan.resolution_m * merged_rectangles(plan.cells.T == OCCUPIED)
    return _rounded(corners_m.clip(low_m, high_m))


def _kind(position_m: NDArray[np.float64], box_m: NDArray[np.float64]) -> str:
    if np.ptp(position_m, axis=0).max() < _FIXED_WITHIN_M:
        return "fixed"
    strides_m = np.linalg.norm(np.diff(position_m, axis=0), axis=1)
    return "path" if np.quantile(strides_m, 0.75) < np.max(box_m[1] - box_m[0]) / 15 else "points"


def _ticks(scale: ColourScale) -> list[str]:
    values = scale.value(np.linspace(0, 1, 5))
    return [f"{value:,.0f}" if 10 <= value < 1e6 else f"{value:.2g}" for value in values]


def _estimate(estimate: Estimate) -> dict[str, Any]:
    return {
        "xyz": _rounded(estimate.position),
        "radius": _rounded(estimate.radius95),
        "status": estimate.status,
    }


def _steps(steps: Sequence[Step], start_s: float) -> list[dict[str, Any]]:
    kept = (
        [steps[i] for i in np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).astype(int))] if steps else []
    )
    # The first step comes before any reading, and a clock may have been set back.
    times_s = np.maximum.accumulate([max(step.t_s - start_s, 0.0) for step in kept])
    return [
        {
            "t": _rounded(t_s, 2),
            "waypoint": None if step.waypoint is None else _rounded(step.waypoint),
            "regions": _rounded(np.reshape(step.regions, (-1, 3))),
            "estimate": _estimate(step.estimate),
        }
        for t_s, step in zip(times_s, kept, strict=True)
    ]


def _mean_wind(readings: Readings) -> list[float] | None:
    if readings.wind_m_s is None or np.isnan(readings.wind_m_s).all():
        return None
    return _rounded(np.nanmean(readings.wind_m_s, axis=0))


def _maps(readings: Readings, box_m: NDArray[np.float64], gas_seen: bool) -> dict[str, Any]:
    maps = gas_maps(readings, box_m)
    means = np.ravel([layer.mean for layer in maps])
    scale = ColourScale.fit(means[np.isfinite(means)], gas_seen)
    layers = []
    for layer in maps:
        cells = np.round(255 * np.dstack([np.nan_to_num(scale.level(layer.mean)), layer.coverage]))
        heights = dict.fromkeys(f"{z_m:.2f}" for z_m in (layer.low_z_m, layer.high_z_m))
        layers.append(
            {
                "label": f"z = {' to '.join(heights)} m",
                "columns": cells.shape[1],
                "cells": base64.b64encode(cells.astype(np.uint8).tobytes()).decode(),  # level, opacity
            }
        )
    return {"maps": layers, "mapTicks": _ticks(scale)}
