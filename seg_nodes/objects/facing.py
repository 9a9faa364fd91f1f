"""Which side of a surface is the outside, in a cloud that no known camera took."""

import numpy as np

from seg_nodes.cloud.algebra import row_dots
from seg_nodes.cloud.sampling import probe
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.supports import heights

_VIEWS, _VIEW_DISTANCE = 40, 3.0  # in radii of the cloud
_LEAST_GROUND_SHARE = 0.25
_PIXEL_CELLS, _DEPTH_SLACK = 1.5, 3.0
_SINGLE_VIEW_SHARE = 0.8
_FAVOUR = 20.0


def is_seen_from_origin(cells: Cells) -> bool:
    """A sensor sees nearly every cell, and stands clear of their planes."""
    points, normals, origin = cells.points, cells.normals, cells.to_cells[:3, 3]
    ground = _ground(points, normals)
    if ground is not None and heights(origin, ground) <= _DEPTH_SLACK:
        return False
    clearance = np.abs(row_dots(probe(normals), origin - probe(points)))
    return bool(
        np.mean(clearance > 2 * _DEPTH_SLACK) > 0.9 and is_seen(points, origin).mean() > _SINGLE_VIEW_SHARE
    )


def face_outwards(cells: Cells, is_at_origin: bool) -> None:
    """Turn each normal towards a sensor at the origin, or else towards the places that can see its cell."""
    points, normals = cells.points, cells.normals
    if is_at_origin:
        normals[row_dots(normals, cells.to_cells[:3, 3] - points) < 0] *= -1
        return

    middle = np.median(probe(points), axis=0)
    radius = np.quantile(np.linalg.norm(probe(points) - middle, axis=1), 0.9)
    height, turn = np.linspace(-1, 1, _VIEWS + 2)[1:-1], 2.39996 * np.arange(_VIEWS)
    views = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]) * np.sqrt(1 - height**2)[:, None]
    views[:, 2] = height
    if (ground := _ground(points, normals)) is not None:
        views = views[views @ ground[:3] > 0.1]
    seen = np.array([is_seen(points, middle + _VIEW_DISTANCE * radius * view) for view in views])
    cosines = views @ normals.T
    # One scan shows nearly all of itself to where it was taken from, and none of it edge on.
    shares = (seen * np.minimum(np.abs(cosines) / 0.3, 1)).mean(axis=1)
    normals[np.exp(_FAVOUR * shares) @ (seen * cosines) < 0] *= -1


def _ground(points: np.ndarray, normals: np.ndarray) -> np.ndarray | None:
    """The largest plane that has things on one side only, which its normal points to."""
    on, normals = probe(points, 200), probe(normals, 200)
    planes = np.column_stack([normals, -row_dots(on, normals)])
    rises = heights(probe(points, 1000), planes.T)
    above, below = (rises > _DEPTH_SLACK).mean(axis=0), (rises < -_DEPTH_SLACK).mean(axis=0)
    shares = (np.abs(rises) < 1).mean(axis=0) * (np.minimum(above, below) < 0.05)
    best = shares.argmax()
    if shares[best] < _LEAST_GROUND_SHARE:
        return None
    side = above[best] - below[best] if above[best] != below[best] else normals[best, 2]
    return planes[best] if side > 0 else -planes[best]


def is_seen(points: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """Which cells no other hides."""
    rays = points - eye
    ranges = np.sqrt(row_dots(rays, rays)) + 1e-9
    bins = np.floor(rays * (np.median(probe(ranges)) / _PIXEL_CELLS / ranges)[:, None]).astype(int)
    pixels = bins @ (73856093, 19349663, 83492791) % (16 * len(points) + 1)
    nearest = np.full(pixels.max() + 1, np.inf)
    np.minimum.at(nearest, pixels, ranges)
    return ranges < nearest[pixels] + _DEPTH_SLACK * _PIXEL_CELLS
