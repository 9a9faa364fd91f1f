"""Finds the floor, tables and walls among the facets."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import principal_axes
from seg_nodes.cloud.sampling import probe
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.convexity import Borders
from seg_nodes.objects.facets import Facets

#: In tolerances: a border whose links climb more is a step.
STEP_CLIMB = 0.8
_MOST_SEEDS, _LEAST_SHARE = 32, 0.01
_LEAST_WIDTH_M, _DOMINANT_SHARE = 0.25, 0.4  # a plane with that share of the cells may have any size
_PLANE_CELLS = 1500
_MAX_OFFSET, _BEHIND = 3.0, 8.0  # in tolerances
_PARALLEL, _SQUARE = np.cos(np.radians(15)), np.sin(np.radians(15))
_LEAST_UP_COSINE = 0.5
_MAX_BEHIND_FLOOR, _MAX_BEHIND_WALL = 0.1, 0.03  # shares of the cells
_WALL_M, _LEAST_WALL_M = (0.9, 1.3), (0.3, 0.6)  # the second is enough if nothing lies behind
_LEAST_FLOOR_M = 2.0
_TABLE_WIDTH_M, _TABLE_HEIGHT_M, _TABLE_APRON_M = 0.5, 0.35, 0.1
_LOOKING_DOWN = np.sin(np.radians(20))


class Support(NamedTuple):
    kind: str
    facets: np.ndarray
    #: A unit normal and an offset, in the caller's space.
    plane: np.ndarray


class _Plane(NamedTuple):
    facets: np.ndarray
    plane: np.ndarray
    size: int
    #: Some of its cells, in the caller's space.
    places: np.ndarray
    share_behind: float
    #: Of a rectangle that spreads as far, the shorter first.
    sides: np.ndarray


def find_supports(
    cells: Cells, facets: Facets, borders: Borders, rough_up: np.ndarray | None, forward: np.ndarray | None
) -> tuple[list[Support], np.ndarray]:
    """The supports, and which way is up. `forward` is a camera's."""
    metre, most = cells.metre, _DOMINANT_SHARE * len(cells.points)
    planes = _large_planes(cells, facets, borders)
    planes = [plane for plane in planes if plane.sides[0] > _LEAST_WIDTH_M * metre or plane.size > most]
    up = _up(planes, rough_up)
    walls = [plane for plane in planes if _is_wall(plane, planes, up, metre)]
    supports = [Support("wall", *wall[:2]) for wall in walls]

    level = [plane for plane in planes if plane.plane[:3] @ up > _PARALLEL]
    ground = max((p for p in level if p.share_behind < _MAX_BEHIND_FLOOR), key=lambda p: p.size, default=None)
    if ground:
        looks_level = forward is not None and -forward @ up < _LOOKING_DOWN
        is_floor = walls or looks_level or ground.sides[1] > _LEAST_FLOOR_M * metre
        supports.append(Support("floor" if is_floor else "table", *ground[:2]))
    for top in level:
        is_raised = not ground or heights(top.places, ground.plane).mean() > _TABLE_HEIGHT_M * metre
        if (
            is_raised
            and (top.sides[0] > _TABLE_WIDTH_M * metre or top.size > most)
            and not _is_lid(top, cells, facets, borders, metre)
        ):
            supports.append(Support("table", *top[:2]))
    return supports, ground.plane[:3] if ground else up


def heights(points: np.ndarray, plane: np.ndarray) -> np.ndarray:
    return points @ plane[:3] + plane[3]


def _large_planes(cells: Cells, facets: Facets, borders: Borders) -> list[_Plane]:
    """Each with all the facets in it, whether or not they touch."""
    planes, is_free = [], np.ones(len(facets.sizes), bool)
    everywhere = probe(cells.points, _PLANE_CELLS)
    for seed in np.argsort(-facets.sizes, kind="stable")[:_MOST_SEEDS]:
        if not is_free[seed] or facets.sizes[seed] < _LEAST_SHARE * len(cells.points):
            continue
        centre, normal = facets.centres[seed], facets.normals[seed]
        for _ in range(2):
            members = np.abs((facets.centres - centre) @ normal) < _MAX_OFFSET * facets.tolerance
            members &= is_free & (facets.normals @ normal > _PARALLEL)
            members &= ~_stands_proud(members, facets, borders)
            members[seed] = True
            rows = probe(np.flatnonzero(np.append(members, False).take(facets.labels)), _PLANE_CELLS)
            points = cells.points.take(rows, axis=0)
            centre, _, axes = principal_axes(points)
            normal = axes[:, 0] if axes[:, 0] @ normal > 0 else -axes[:, 0]
        is_free &= ~members
        plane = np.append(normal, -normal @ centre) @ cells.to_cells
        behind = float(np.mean((everywhere - centre) @ normal < -_BEHIND * facets.tolerance))
        size = facets.sizes[members].sum()
        plane /= np.linalg.norm(plane[:3])
        places = cells.places.take(rows, axis=0)
        sides = np.sqrt(12) * principal_axes(places)[1][1:]
        planes.append(_Plane(np.flatnonzero(members), plane, size, places, behind, sides))
    return planes


def _stands_proud(members: np.ndarray, facets: Facets, borders: Borders) -> np.ndarray:
    """Which facets meet larger members at a step, as a shallow box meets the wall behind it."""
    smaller = np.where(
        facets.sizes[borders.first] < facets.sizes[borders.second], borders.first, borders.second
    )
    inner = members[borders.first] & members[borders.second]
    return np.bincount(smaller, inner * (borders.climb - STEP_CLIMB * borders.length), len(members)) > 0


def _up(planes: list[_Plane], rough_up: np.ndarray | None) -> np.ndarray:
    """The normal of a large plane that faces roughly up. With no hint, z if a floor faces that way."""
    if rough_up is None:
        bounds = [plane for plane in planes if plane.share_behind < _MAX_BEHIND_FLOOR]
        if bounds and all(plane.plane[2] < _PARALLEL for plane in bounds):
            return max(bounds, key=lambda plane: plane.size).plane[:3]
        rough_up = np.array([0.0, 0.0, 1.0])
    scores = [
        plane.size
        * max(plane.plane[:3] @ rough_up - _LEAST_UP_COSINE, 0) ** 2
        * (1.01 - plane.share_behind) ** 2
        for plane in planes
    ]
    if any(scores):
        return planes[np.argmax(scores)].plane[:3]
    if planes:  # it is then upright
        normal = max(planes, key=lambda plane: plane.size).plane[:3]
        along = rough_up - (rough_up @ normal) * normal
        if np.linalg.norm(along) > _LEAST_UP_COSINE:
            return along / np.linalg.norm(along)
    return rough_up


def _is_wall(plane: _Plane, planes: list[_Plane], up: np.ndarray, metre: float) -> bool:
    """A ceiling is one too."""
    if plane.plane[:3] @ up > _SQUARE:
        return False
    sides_m = plane.sides / metre
    is_outermost = plane.share_behind < _MAX_BEHIND_WALL and (sides_m > _LEAST_WALL_M).all()
    is_outermost &= not any(
        other.plane[:3] @ plane.plane[:3] > _PARALLEL
        and other.size > plane.size
        and heights(plane.places, other.plane).mean() > 0
        for other in planes
    )
    return bool(is_outermost or (sides_m > _WALL_M).all())


def _is_lid(top: _Plane, cells: Cells, facets: Facets, borders: Borders, metre: float) -> bool:
    """Whether its edge turns down into the side of something solid."""
    pairs = np.array([borders.first, borders.second])[:, borders.evidence > 0]
    beside = np.setdiff1d(pairs[::-1][np.isin(pairs, top.facets)], top.facets)
    drops = -heights(cells.places[np.isin(facets.labels, beside)], top.plane)
    return bool(np.count_nonzero(drops > 2 * _TABLE_APRON_M * metre) > 0.1 * top.size)
