"""The part of a site that is to be searched, and the parts that no robot may enter."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plume_common.errors import InputError
from swarm_fcm.compiled import compiled

Polygon = tuple[tuple[float, float], ...]

MOST_CORNERS, LONGEST_KEEP_OUT_M = 500, 2000.0  # of all polygons together
_FARTHEST_M = 1e8  # beyond any map projection
_LEAST_AREA_M2 = 1e-4


@dataclass(frozen=True)
class Area:
    """Both hold at every height. A keep-out area stops robots, but not gas, and may hold a leak."""

    polygon: Polygon = ()  # empty: the whole site
    keep_out: tuple[Polygon, ...] = ()

    @classmethod
    def checked(cls, polygon: ArrayLike | None = None, keep_out: Iterable[ArrayLike] = ()) -> "Area":
        """Each polygon is its corners in order, either way round."""
        if not isinstance(keep_out, Iterable):
            raise InputError("keep_out must be a list of polygons, each a list of (x, y) corners")
        left, polygons = MOST_CORNERS, []
        for number, values in enumerate(itertools.chain([() if polygon is None else polygon], keep_out)):
            name = f"keep-out area {number}" if number else "the area"
            corners_m = _corners_m(name, values, left)
            polygons.append(_simple(name, corners_m) if number or len(corners_m) else ())
            left -= len(corners_m)
        area = cls(polygons[0], tuple(polygons[1:]))
        if (length_m := sum(math.dist(*side) for side in area._keep_out_sides())) > LONGEST_KEEP_OUT_M:
            raise InputError(
                f"the keep-out areas are {length_m:.0f} m round; cut them to {LONGEST_KEEP_OUT_M:.0f} m"
            )
        return area

    def __bool__(self) -> bool:
        return bool(self.polygon or self.keep_out)

    def contains(self, points_m: ArrayLike) -> NDArray[np.bool_]:
        return self.depth_m(points_m) >= 0

    def depth_m(self, points_m: ArrayLike) -> NDArray[np.float64]:
        """How far inside the polygon each point lies."""
        return _depth_m(self.polygon, points_m) if self.polygon else np.full(np.shape(points_m)[:-1], np.inf)

    def keep_out_gap_m(self, points_m: ArrayLike) -> NDArray[np.float64]:
        """How far each point is from the nearest keep-out area. Negative inside one."""
        gap_m = np.full(np.shape(points_m)[:-1], np.inf)
        for polygon in self.keep_out:
            gap_m = np.minimum(gap_m, -_depth_m(polygon, points_m))
        return gap_m

    def keep_out_points_m(self, step_m: float) -> NDArray[np.float64]:
        """(n, 2), along their outlines."""
        lines_m = [np.linspace(a, b, 2 + int(math.dist(a, b) / step_m)) for a, b in self._keep_out_sides()]
        return np.vstack([np.empty((0, 2)), *lines_m])

    def _keep_out_sides(self) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        return [side for polygon in self.keep_out for side in sides(polygon)]


WHOLE_SITE = Area()


def sides(polygon: Polygon) -> list[tuple[tuple[float, float], tuple[float, float]]]:
    return list(itertools.pairwise(polygon + polygon[:1]))


def _corners_m(name: str, values: ArrayLike, most: int) -> NDArray[np.float64]:
    try:
        corners_m = np.asarray(values, dtype=float)
        if corners_m.shape != (0,) and (corners_m.ndim != 2 or corners_m.shape[1] not in (2, 3)):
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is not a list of (x, y) corners") from None
    if len(corners_m) > most:
        raise InputError(f"the polygons have over {MOST_CORNERS} corners in all; simplify them")
    corners_m = corners_m[:, :2] if len(corners_m) else np.empty((0, 2))
    if not (np.abs(corners_m) < _FARTHEST_M).all():
        raise InputError(f"{name} has a corner that is not a finite place in metres")
    return corners_m


def _simple(name: str, corners_m: NDArray) -> Polygon:
    """Without repeats, such as a last corner that closes the ring."""
    corners_m = corners_m[(corners_m != np.roll(corners_m, -1, axis=0)).any(axis=1)]
    if len(corners_m) < 3:
        raise InputError(f"{name} has fewer than 3 different corners")
    starts = (corners_m - corners_m[0]) @ (1, 1j)
    spans = np.roll(starts, -1) - starts
    # [side, other side]: whether the other's ends lie on opposite hands of it.
    hands = (spans.conj()[:, None] * (starts - starts[:, None])).imag
    straddles = hands * np.roll(hands, -1, axis=1) < -1e-12
    if (straddles & straddles.T).any() or len(set(starts.tolist())) < len(starts):
        raise InputError(f"{name} crosses itself; give its corners in order round it")
    if abs((starts.conj() * spans).imag.sum()) / 2 < _LEAST_AREA_M2:
        raise InputError(f"{name} encloses no floor; its corners must not lie on one line")
    return tuple((x_m, y_m) for x_m, y_m in corners_m.tolist())


def _depth_m(polygon: Polygon, points_m: ArrayLike) -> NDArray[np.float64]:
    flat_m = np.asarray(points_m, dtype=float)[..., :2]
    return _depths(np.array(polygon, float), flat_m.reshape(-1, 2).copy()).reshape(flat_m.shape[:-1])


@compiled
def _depths(corners: NDArray, points: NDArray) -> NDArray:
    depths = np.empty(len(points))
    for n in range(len(points)):
        least, sign = 1e30, -1.0
        for i in range(len(corners)):
            x, y = points[n, 0] - corners[i, 0], points[n, 1] - corners[i, 1]
            east, north = corners[i - 1, 0] - corners[i, 0], corners[i - 1, 1] - corners[i, 1]
            along = min(max((x * east + y * north) / (east**2 + north**2), 0.0), 1.0)
            least = min(least, (x - along * east) ** 2 + (y - along * north) ** 2)
            if (corners[i, 1] > points[n, 1]) != (corners[i - 1, 1] > points[n, 1]) and x < east * y / north:
                sign = -sign
        depths[n] = sign * math.sqrt(least)
    return depths
