"""A result as GeoJSON (RFC 7946). Heights are properties, since they do not count from the ellipsoid."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_locator.recording.display import thinned_tracks
from plume_locator.recording.geography import Origin
from plume_locator.recording.result import Result

_MOST_PATH_POINTS = 4000
_ANGLES_RAD = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES_RAD), np.sin(_ANGLES_RAD)])
_UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])

_Shape = tuple[str, ArrayLike, dict[str, Any]]  # GeoJSON's type, its points in m, and the properties


def feature_collection(result: Result, origin: Origin) -> dict[str, Any]:
    features = [
        {"type": "Feature", "geometry": _geometry(kind, points_m, origin), "properties": properties}
        for kind, points_m, properties in (*_cells(result), *_sensors(result), *_sources(result))
    ]
    return {"type": "FeatureCollection", "features": features}


def _geometry(kind: str, points_m: ArrayLike, origin: Origin) -> dict[str, Any]:
    line = origin.longitudes_latitudes(np.atleast_2d(points_m)[:, :2]).round(8).tolist()
    coordinates = {"Point": line[0], "LineString": line, "Polygon": [[*line, line[0]]]}
    return {"type": kind, "coordinates": coordinates[kind]}


def _cells(result: Result) -> Iterator[_Shape]:
    def squares(kind: str, points: NDArray, size_m: float, **more: str) -> Iterator[_Shape]:
        for x_m, y_m, _, value in points.tolist():
            properties = {"kind": kind, "value": float(f"{value:.4g}"), **more}
            yield "Polygon", size_m * _UNIT_SQUARE + (x_m, y_m), properties

    gas = result.gas.mean
    yield from squares("gas", gas.points(result.gas.nearness > 0, 0), gas.resolution_m, unit=result.unit_name)
    yield from squares("source_probability", result.source_points(), result.probability.resolution_m)


def _sensors(result: Result) -> Iterator[_Shape]:
    tracks = thinned_tracks(result.readings, _MOST_PATH_POINTS)
    for sensor in result.sensors:
        state = sensor.health and sensor.health.state
        properties = {"name": sensor.name, "peak": sensor.peak, "mean": sensor.mean, "state": state}
        if sensor.place_m:
            yield "Point", sensor.place_m, {"kind": "sensor", "z_m": sensor.place_m[2], **properties}
        elif result.readings.t_s is not None and len(rows := tracks[sensor.number]) > 1:
            yield "LineString", result.readings.position_m[rows], {"kind": "path", **properties}


def _sources(result: Result) -> Iterator[_Shape]:
    for name, low_m, high_m in result.candidates:
        chance = max((source.candidates.get(name, 0.0) for source in result.sources), default=None)
        size_m, middle_m = np.subtract(high_m[:2], low_m[:2]), np.add(high_m[:2], low_m[:2]) / 2
        shape = ("Polygon", middle_m + size_m * _UNIT_SQUARE) if size_m.all() else ("Point", middle_m)
        yield *shape, {"kind": "candidate", "name": name, "probability": chance}
    for number, source in result.numbered_sources:
        properties = {"source": number, "z_m": source.position[2], **source.as_dict()}
        del properties["position"]
        ring_m = source.radius95 * _UNIT_CIRCLE + source.position[:2]
        yield "Polygon", ring_m, {"kind": "radius95", "source": number}
        yield "Point", source.position, {"kind": "source", **properties}
