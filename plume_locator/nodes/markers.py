"""RViz markers for a search. Each kind has a namespace of its own, which RViz can switch off."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from plume_locator.core.area import Polygon, sides
from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.core.source import Candidate
from plume_locator.core.trace import Step
from plume_locator.nodes.convert import point
from plume_locator.recording.display import ColourScale, above_background, thinned_tracks
from plume_locator.recording.report.words import amount
from plume_locator.recording.result import Result

MOST_READINGS = 600  # each costs Python objects, on the robot's computer
MOST_WAYPOINTS = MOST_BOXES = 100
_RED = (0.94, 0.33, 0.31)
_BOX_MARGIN_M = 0.02  # so that a point has a box too
_GREY, _BLUE, _VIOLET, _WHITE = (0.58, 0.63, 0.73), (0.49, 0.72, 1.0), (0.79, 0.66, 1.0), (1.0, 1.0, 1.0)
_GREEN, _AMBER = (0.24, 0.9, 0.69), (0.99, 0.72, 0.26)


def search_markers(
    header: Header, bounds: ArrayLike | None, readings: Readings, steps: Iterable[Step], estimate: Estimate
) -> MarkerArray:
    recent = list(steps)[-MOST_WAYPOINTS:]
    waypoints = [step.waypoint for step in recent if step.waypoint is not None]
    goal = list(filter(None, {step.robot: step.waypoint for step in recent}.values()))
    regions = recent[-1].regions if recent and estimate.gas_seen else np.zeros((0, 3))
    return MarkerArray(
        markers=[
            _listed(
                header, "bounds", Marker.LINE_LIST, 0.02, _GREY, [] if bounds is None else _edges(bounds)
            ),
            _readings(header, above_background(readings), estimate),
            _listed(header, "waypoints", Marker.SPHERE_LIST, 0.06, _BLUE, waypoints),
            _listed(header, "goal", Marker.SPHERE_LIST, 0.16, _BLUE, goal),
            _listed(header, "clusters", Marker.CUBE_LIST, 0.1, _VIOLET, regions),
            *_estimate(header, estimate),
        ]
    )


def site_markers(header: Header, result: Result) -> list[Marker]:
    """The area and the candidates."""

    def boxes(candidates: Sequence[Candidate]) -> list[Iterable[float]]:
        boxes_m = [result.drawn_box_m(each) + np.array([[-1], [1]]) * _BOX_MARGIN_M for each in candidates]
        return [end for box_m in boxes_m for end in _edges(box_m)]

    def outlines(polygons: Iterable[Polygon]) -> list[Iterable[float]]:
        floor_m = result.site.bounds[0, 2]
        return [(*end, floor_m) for polygon in polygons for side in sides(polygon) for end in side]

    return [
        _listed(header, "area", Marker.LINE_LIST, 0.04, _WHITE, outlines([result.area.polygon])),
        _listed(header, "keep out", Marker.LINE_LIST, 0.04, _RED, outlines(result.area.keep_out)),
        _listed(header, "candidates", Marker.LINE_LIST, 0.01, _GREY, boxes(result.candidates[-MOST_BOXES:])),
        _listed(header, "likeliest", Marker.LINE_LIST, 0.04, _AMBER, boxes(result.likeliest)),
    ]


def with_removals(markers: MarkerArray, before: MarkerArray) -> MarkerArray:
    """RViz keeps a marker until it is deleted, also that of a source that is no longer believed in."""
    kept = {(marker.ns, marker.id) for marker in markers.markers}
    removals = [
        Marker(header=marker.header, ns=marker.ns, id=marker.id, action=Marker.DELETE)
        for marker in before.markers
        if (marker.ns, marker.id) not in kept
    ]
    return MarkerArray(markers=[*markers.markers, *removals])


def truth_marker(header: Header, leaks_m: ArrayLike) -> MarkerArray:
    markers = [
        _placed(header, "true source", Marker.CUBE, 0.12, _WHITE, at_m)
        for at_m in np.reshape(leaks_m, (-1, 3))
    ]
    for number, marker in enumerate(markers):
        marker.id = number
    return MarkerArray(markers=markers)


def _colour(red: float, green: float, blue: float, alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


def _placed(
    header: Header, name: str, shape: int, size_m: float, colour: Sequence[float], at_m: ArrayLike
) -> Marker:
    scale = Vector3(x=size_m, y=size_m, z=size_m)
    marker = Marker(header=header, ns=name, type=shape, scale=scale, color=_colour(*colour))
    marker.pose.position = point(np.asarray(at_m))
    return marker


def _listed(
    header: Header,
    name: str,
    shape: int,
    size_m: float,
    colour: Sequence[float],
    points_m: Iterable[Iterable[float]],
) -> Marker:
    marker = _placed(header, name, shape, size_m, colour, (0, 0, 0))
    marker.points = [point(point_m) for point_m in points_m]
    marker.action = Marker.ADD if marker.points else Marker.DELETE  # RViz warns of an empty list
    return marker


def _edges(bounds: ArrayLike) -> list[Iterable[float]]:
    corners = itertools.product(*np.reshape(bounds, (2, 3)).T)
    pairs = itertools.combinations(corners, 2)
    return [end for pair in pairs if np.not_equal(*pair).sum() == 1 for end in pair]


def _readings(header: Header, readings: Readings, estimate: Estimate) -> Marker:
    rows = [row for track in thinned_tracks(readings, MOST_READINGS).values() for row in track]
    marker = _listed(header, "readings", Marker.SPHERE_LIST, 0.08, _WHITE, readings.position_m[rows].tolist())
    scale = ColourScale.fit(readings.value, estimate.gas_seen)
    marker.colors = [_colour(*rgb) for rgb in scale.rgb(readings.value[rows]).tolist()]
    return marker


def _estimate(header: Header, estimate: Estimate) -> list[Marker]:
    """Each source has its own id in the same namespaces."""
    colour = _GREEN if estimate.status == "found" else _AMBER
    markers = [] if estimate.sources else [_label(header, estimate.position, estimate.status)]
    for number, source in enumerate(estimate.sources):
        diameter_m = max(2 * float(source.radius95), 0.01)
        rate = "" if source.rate_g_h is None else f"\n{amount(source.rate_g_h)}g/h"
        name = f"\n{source.likeliest.replace(' ', '_')}" if source.likeliest else ""
        for marker in (
            _placed(header, "estimate", Marker.SPHERE, 0.1, colour, source.position),
            _placed(header, "uncertainty", Marker.SPHERE, diameter_m, (*colour, 0.15), source.position),
            _label(header, source.position, f"{estimate.status}\n{source.radius95:.2f}m{rate}{name}"),
        ):
            marker.id = number
            markers.append(marker)
    return markers


def _label(header: Header, at_m: ArrayLike, text: str) -> Marker:
    """RViz draws spaces far too wide, so `text` should have none."""
    label = _placed(header, "status", Marker.TEXT_VIEW_FACING, 0.25, _WHITE, np.add(at_m, (0, 0, 0.6)))
    label.text = text
    return label
