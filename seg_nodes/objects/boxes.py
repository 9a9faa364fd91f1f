"""Describes each label: its centroid, and a box that is upright and turned to fit."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from seg_nodes.cloud.algebra import dot, row, tangents
from seg_nodes.cloud.graph import looked_up, members_by_label
from seg_nodes.cloud.sampling import probe
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.supports import Support, heights
from swarm_fcm.compiled import compiled

_TURNS = np.radians(np.arange(0, 90, 2))
_TURN_CELLS = 200
_STANDING_GAP = 4.0  # in cells


@dataclass(frozen=True)
class SceneObject:
    """A whole object, or a floor, table or wall, in the cloud's frame and units."""

    label: int
    #: "object", "floor", "table" or "wall".
    kind: str
    point_count: int
    centroid: np.ndarray
    box_centre: np.ndarray
    #: A rotation, whose columns are the box's axes. The last is up, or the normal of a floor, table or wall.
    box_axes: np.ndarray
    box_size: np.ndarray
    #: (a, b, c, d) with ax + by + cz + d = 0 and a unit normal to the open side. None for an object.
    plane: np.ndarray | None
    #: The label of the floor or table that the box stands on.
    support: int | None

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.label}"

    @property
    def corners(self) -> np.ndarray:
        """(8, 3)."""
        return (
            self.box_centre + (np.array([*product((-0.5, 0.5), repeat=3)]) * self.box_size) @ self.box_axes.T
        )


def describe(
    points: np.ndarray,
    cells: Cells,
    labels: np.ndarray,
    is_stray: np.ndarray,
    supports: dict[int, Support],
    up: np.ndarray,
) -> list[SceneObject]:
    """`labels` and `is_stray` are the cells'. Strays would stretch a box, so it leaves them out."""
    counts = np.bincount(labels, cells.counts)
    centroids = np.column_stack(
        [np.bincount(labels, axis * cells.counts) / counts for axis in cells.places.T]
    )
    boxed = np.where(is_stray, -1, labels)
    members = members_by_label(boxed, np.arange(len(labels)))
    axes = np.array(
        [
            _fitting_axes(
                cells.places[probe(rows, _TURN_CELLS)], supports[label].plane[:3] if label in supports else up
            )
            for label, rows in members.items()
        ]
    )
    ends = np.stack([np.full((len(axes), 3), np.inf), np.full((len(axes), 3), -np.inf)])
    _stretch(points, looked_up(boxed, cells.rows), axes, ends)

    found: list[SceneObject] = []
    for label, rows in members.items():
        low, high = ends[:, label]
        kind, _, plane = supports.get(label, ("object", None, None))
        under = None
        if plane is None:
            foot = np.append((low + high)[:2] / 2, low[2]) @ axes[label]
            reach = _STANDING_GAP * cells.true_size(rows[0])
            under, gap = _support_under(foot, reach, supports, axes, ends)
            low[2] -= max(gap, 0)
        centre = (low + high) / 2 @ axes[label]
        count = int(counts[label])
        found.append(
            SceneObject(label, kind, count, centroids[label], centre, axes[label].T, high - low, plane, under)
        )
    return found


def _support_under(
    foot: np.ndarray, reach: float, supports: dict[int, Support], axes: np.ndarray, ends: np.ndarray
) -> tuple[int | None, float]:
    """Its label, and the gap to it. A floor goes on where the camera does not see it; a table does not."""
    for label, (kind, _, plane) in supports.items():
        place = axes[label, :2] @ foot
        margin = np.ptp(ends[:, label, :2], axis=0) / 4
        is_over = ((ends[0, label, :2] - margin < place) & (place < ends[1, label, :2] + margin)).all()
        if (kind == "floor" or (kind == "table" and is_over)) and abs(heights(foot, plane)) < reach:
            return label, float(heights(foot, plane))
    return None, 0.0


def _fitting_axes(places: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rows. The box is turned to hug the points: least area would cut across the two faces that one sees."""
    along, across = np.array(tangents(tuple(up)))
    offsets = places - places[0]
    turn = _TURNS[np.argmin(_looseness(offsets @ along, offsets @ across))]
    return np.array(
        [np.cos(turn) * along + np.sin(turn) * across, np.cos(turn) * across - np.sin(turn) * along, up]
    )


@compiled
def _looseness(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each turn: how far the points lie from the nearest side, plus a little for the box's size."""
    costs = np.empty(len(_TURNS))
    for n, turn in enumerate(_TURNS):
        u, v = np.cos(turn) * x + np.sin(turn) * y, np.cos(turn) * y - np.sin(turn) * x
        u_low, u_high, v_low, v_high, gaps = u[0], u[0], v[0], v[0], 0.0
        for i in range(len(u)):
            u_low, u_high, v_low, v_high = (
                min(u_low, u[i]),
                max(u_high, u[i]),
                min(v_low, v[i]),
                max(v_high, v[i]),
            )
        for i in range(len(u)):
            gaps += min(u[i] - u_low, u_high - u[i], v[i] - v_low, v_high - v[i])
        costs[n] = gaps / len(u) + 0.05 * (u_high - u_low + v_high - v_low)
    return costs


@compiled
def _stretch(points: np.ndarray, labels: np.ndarray, axes: np.ndarray, ends: np.ndarray) -> None:
    """Widen `ends` until each label's points lie between them, along each of its axes."""
    for i, label in enumerate(labels):
        if label >= 0:
            for a in range(3):
                value = dot((axes[label, a, 0], axes[label, a, 1], axes[label, a, 2]), row(points, i))
                if value < ends[0, label, a]:
                    ends[0, label, a] = value
                if value > ends[1, label, a]:
                    ends[1, label, a] = value
