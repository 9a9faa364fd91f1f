"""Condenses a result into the numbers that the report's script draws."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import OCCUPIED, UNKNOWN
from plume_locator.core.readings import Readings
from plume_locator.core.site import Site
from plume_locator.core.source import Source, place
from plume_locator.core.trace import Step
from plume_locator.estimation.coverage import array_reach_m, coverage
from plume_locator.recording.display import PALETTE, ColourScale, thinned_tracks
from plume_locator.recording.gas_maps import GasLayer
from plume_locator.recording.grid import Grid
from plume_locator.recording.rectangles import merged_rectangles
from plume_locator.recording.report.words import amount, source_noun
from plume_locator.recording.result import Result, Sensor, Watch
from plume_locator.recording.source_map import likelier_share

MOST_POINTS = 8000
MOST_STEPS = 600
MOST_PLAN_CELLS_ALONG = 400
_PALETTE_ON_WHITE = ((219, 230, 244), *PALETTE[:0:-1])  # clean air is cool, and more gas darker
_OUTER_WALLS_M = 0.3  # shown beyond the bounds


def build_scene(result: Result) -> dict[str, Any]:
    readings, site, outcome = result.excess, result.site, result.outcome
    box_m, scale = _box_m(result), ColourScale.fit(readings.value, result.gas_seen)
    timed = readings.t_s is not None
    clock = np.arange(1.0, len(readings) + 1) if readings.t_s is None else readings.t_s
    times_s = result.readings.t_s
    start, end = (times_s.min(), np.ptp(times_s)) if times_s is not None and len(times_s) else (0, len(clock))
    drawn, clocked = thinned_tracks(readings, MOST_POINTS), replace(readings, t_s=clock - start)
    tracks = [
        _track(sensor, clocked.select(drawn.get(sensor.number, slice(0))), scale, site, timed)
        for sensor in result.sensors
    ]
    layers = [result.gas, *(result.gas_layers[::-1] if len(result.gas_layers) > 1 else [])]
    return {
        "box": _rounded(box_m),
        "bounds": _rounded(site.bounds[:, :2]),
        "walls": _plan_rectangles(site, OCCUPIED, box_m),
        "unknown": _plan_rectangles(site, UNKNOWN, site.bounds),
        "unsearched": _unsearched(result),
        "noun": source_noun(result),
        "timed": timed,
        "end": float(end),
        "palette": _PALETTE_ON_WHITE,
        "scale": {"high": scale.high, "range": scale.dynamic_range, "unit": result.unit_name},
        "ticks": [amount(value) for value in scale.value(np.linspace(0, 1, 5))],
        "tracks": tracks,
        "maps": [_gas_layer(layer, scale) for layer in layers],
        "likely": _likely(result.probability),
        "steps": _steps(result.steps, start, result.gas_seen) if timed else [],
        "sources": [_source(number, source) for number, source in result.numbered_sources],
        "candidates": [
            {"name": name, "corners": _rounded([low_m[:2], high_m[:2]])}
            for name, low_m, high_m in result.candidates
        ],
        "likeliest": [{"name": c.name, "corners": _rounded(result.drawn_box_m(c))} for c in result.likeliest],
        "area": [_rounded(result.area.polygon)] * bool(result.area.polygon),
        "keepOut": [_rounded(polygon) for polygon in result.area.keep_out],
        "watch": _watch(outcome, result.sensors, end) if isinstance(outcome, Watch) else None,
        "truth": _rounded(result.truths_m) or None,
        "wind": _mean_wind(readings.wind_m_s),
    }


def _rounded(values: ArrayLike, decimals: int = 3) -> Any:
    return np.round(np.nan_to_num(np.clip(values, -1e12, 1e12)), decimals).tolist()


def _box_m(result: Result) -> NDArray[np.float64]:
    """The site, widened to hold its walls and the sources."""
    rim_m = np.array([1, 1, 0]) * (_OUTER_WALLS_M if result.site.plan else 0.0)
    marks = [*(source.position for source in result.sources), *result.truths_m]
    points_m = np.vstack([result.site.bounds + np.array([-rim_m, rim_m]), *marks])
    return np.array([points_m.min(axis=0), points_m.max(axis=0)])


def _rectangles(filled: NDArray[np.bool_], low_m: ArrayLike, cell_m: float, box_m: NDArray) -> list:
    """The low and high corner of each, for a grid that is indexed [x, y]."""
    return _rounded(np.add(low_m, cell_m * merged_rectangles(filled)).clip(*box_m[:, :2]))


def _plan_rectangles(site: Site, state: int, box_m: NDArray[np.float64]) -> list:
    plan = site.plan and site.plan.cropped(*box_m[:, :2])
    if not (plan and plan.cells.size):
        return []
    plan = plan.resampled(max(plan.resolution_m, np.ptp(box_m, axis=0)[:2].max() / MOST_PLAN_CELLS_ALONG))
    return _rectangles(np.equal(plan.cells.T, state), plan.origin_m, plan.resolution_m, box_m)


def _unsearched(result: Result) -> list:
    """The floor that no working sensor came near, by the rule that `no_gas` rests on."""
    places_m, site = result.excess.position_m, result.site
    if not len(places_m):
        return [_rounded(site.bounds[:, :2])]
    is_array = all(sensor.place_m for sensor in result.sensors)
    reached, is_floor = coverage(places_m, site, array_reach_m(places_m) * is_array)
    return _rectangles(is_floor & ~reached, site.bounds[0, :2], site.floor.cell_m, site.bounds)


def _track(sensor: Sensor, drawn: Readings, scale: ColourScale, site: Site, timed: bool) -> dict[str, Any]:
    assert drawn.t_s is not None
    strides_m = np.linalg.norm(np.diff(drawn.position_m, axis=0), axis=1)
    is_path = (
        timed and len(strides_m) and np.quantile(strides_m, 0.75) < np.ptp(site.bounds, axis=0).max() / 15
    )
    return {
        "name": sensor.name,
        "kind": "fixed" if sensor.place_m else "path" if is_path else "points",
        "place": sensor.place_m and place(sensor.place_m),
        "t": _rounded(drawn.t_s, 2),
        "xyz": _rounded([sensor.place_m] if sensor.place_m else drawn.position_m),
        "level": _rounded(scale.level(drawn.value)),
        "mean": _rounded(scale.level(sensor.mean)),
    }


def _source(number: int, source: Source) -> dict[str, Any]:
    rate = "" if source.rate_g_h is None else f"{amount(source.rate_g_h)} g/h"
    return {"number": number, "xyz": _rounded(source.position), "radius": source.radius95, "rate": rate}


def _steps(steps: Sequence[Step], start_s: float, gas_seen: bool) -> list[dict[str, Any]]:
    count = min(len(steps), MOST_STEPS)
    kept = [steps[round(index)] for index in np.linspace(0, len(steps) - 1, count).tolist()]
    # The first step comes before any reading, and a clock may have been set back.
    times_s = np.maximum.accumulate([max(step.t_s - start_s, 0.0) for step in kept])

    def sources(estimate: Estimate) -> list[dict[str, Any]]:
        return [_source(*each) for each in enumerate(estimate.sources, 1)] if gas_seen else []

    return [
        {
            "t": _rounded(t_s, 2),
            "waypoint": None if step.waypoint is None else _rounded(step.waypoint),
            "robot": step.robot,
            "regions": _rounded(np.reshape(step.regions, (-1, 3))) if sources(step.estimate) else [],
            "sources": sources(step.estimate),
        }
        for t_s, step in zip(times_s, kept, strict=True)
    ]


def _watch(watch: Watch, sensors: Sequence[Sensor], end_s: float) -> dict[str, Any]:
    track = {sensor.number: index for index, sensor in enumerate(sensors)}
    return {
        "events": [
            {
                "number": event.number,
                "from": event.start_s,
                "to": end_s if event.ongoing else event.last_gas_s,
            }
            for event in watch.events
        ],
        "silences": [
            {"track": track[number], "from": from_s, "to": end_s if to_s is None else to_s}
            for number, from_s, to_s in watch.silences
        ],
    }


def _mean_wind(wind_m_s: NDArray[np.float64] | None) -> list[float] | None:
    return None if wind_m_s is None or np.isnan(wind_m_s).all() else _rounded(np.nanmean(wind_m_s, axis=0))


def _raster(grid: Grid, **shares: NDArray) -> dict[str, Any]:
    """Each of `shares`, from 0 to 1, becomes one byte for each cell."""
    packed = {
        name: base64.b64encode(np.rint(255 * np.nan_to_num(share)).astype(np.uint8).tobytes()).decode()
        for name, share in shares.items()
    }
    rows, columns = grid.values.shape
    return {"low": grid.origin_m, "cell": grid.resolution_m, "rows": rows, "columns": columns, **packed}


def _gas_layer(layer: GasLayer, scale: ColourScale) -> dict[str, Any]:
    heights = dict.fromkeys(f"{z_m:.2f}" for z_m in (layer.low_z_m, layer.high_z_m))
    cells = _raster(layer.mean, level=scale.level(layer.mean.values), nearness=layer.nearness)
    return {"label": f"z = {' to '.join(heights)} m", **cells}


def _likely(probability: Grid) -> dict[str, Any] | None:
    return _raster(probability, share=likelier_share(probability)) if probability.highest else None
