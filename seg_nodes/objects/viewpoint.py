"""Finds where a depth camera stood, for a frame that has lost both its grid and its coordinates."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import dot, row
from seg_nodes.cloud.camera import BODY_TO_OPTICAL, KINECT_STEP_PER_M, Camera, kinect_at
from seg_nodes.cloud.sampling import probe
from seg_nodes.objects.cells import Cells, coarse_roughness
from seg_nodes.objects.facing import is_seen
from swarm_fcm.compiled import compiled

_USUAL_TANGENTS = (0.6, 0.45)  # of half the view, across and down
_YAWS, _PITCHES = np.radians(np.mgrid[0:360:10, -20:70:10].reshape(2, -1))
_RANDOM_VIEWS = 1500
#: For each round: how many views are climbed from, the size of a step in rad, and the points used.
_ROUNDS = ((30, 0.12, 1000), (16, 0.1, 1000), (8, 0.07, 3000), (4, 0.05, 3000), *[(2, 0.03, 3000)] * 3)
_STEPS_PER_ROUND = 24
_OUTLINE_POINTS, _POINTS_PER_PIXEL = 100, 8
_SEEN_POINTS, _SEEN_WEIGHT = 12_000, 0.5
_LEAST_FILLED_SHARE, _LEAST_SEEN_SHARE = 0.85, 0.7
_LEAST_CELLS, _LEAST_DEPTH_M, _NOISE_POINTS = 1000, 2.0, 3000
_LEAST_NOISE_GROWTH, _LEAST_STEPS = 2.2, 0.15


class _View(NamedTuple):
    eye: np.ndarray
    #: Rows: right, down and forward.
    axes: np.ndarray
    filled_share: float
    seen_share: float


def recovered_camera(cells: Cells) -> Camera | None:
    """A Kinect whose view these cubic cells fill. None if there is none, or its noise would not matter."""
    metre = cells.metre
    if np.ptp(cells.places, axis=0).max() < _LEAST_DEPTH_M * metre or len(cells.points) < _LEAST_CELLS:
        return None
    view = _fullest_view(cells.points)
    if view.filled_share < _LEAST_FILLED_SHARE or view.seen_share < _LEAST_SEEN_SHARE:
        return None
    eye = np.linalg.solve(cells.to_cells, np.append(view.eye, 1))[:3]
    places = probe(cells.places, _NOISE_POINTS)
    depths = (places - eye) @ view.axes[2]
    near, usual, far = np.quantile(depths, (0.1, 0.5, 0.9))
    roughness = coarse_roughness(places)
    near_noise, far_noise = (
        np.quantile(roughness[depths <= near], 0.25),
        np.median(roughness[depths >= usual]),
    )
    # A cloud that shows every side can fill a view too, but its noise does not grow along it.
    least_noise = max(_LEAST_NOISE_GROWTH * near_noise, _LEAST_STEPS * KINECT_STEP_PER_M * usual**2 / metre)
    if far < _LEAST_DEPTH_M * metre or far_noise < least_noise:
        return None
    return kinect_at(eye, view.axes, usual, metre)


def _fullest_view(everywhere: np.ndarray) -> _View:
    """Climbs from many directions at once.

    From the camera's place a frame is a whole rectangle. From elsewhere it has shadows and ragged sides.
    """
    from scipy.spatial.transform import Rotation  # slow to import, and seldom needed

    rng = np.random.default_rng(0)
    outline = np.unique((rng.normal(size=(_OUTLINE_POINTS, 3)) @ everywhere.T).argmax(axis=1))
    points = everywhere[np.append(outline, rng.permutation(len(everywhere)))]
    upright = BODY_TO_OPTICAL @ Rotation.from_euler("ZY", np.c_[_YAWS, _PITCHES]).inv().as_matrix()
    turns = np.vstack([upright, Rotation.from_quat(rng.normal(size=(_RANDOM_VIEWS, 4))).as_matrix()])
    tangents = np.tile(_USUAL_TANGENTS, (len(turns), 1))
    scores, _ = _fills(points[: _ROUNDS[0][2]], turns, tangents)
    for survivors, step_rad, count in _ROUNDS:
        parents = np.argsort(-scores, kind="stable")[:survivors].repeat(_STEPS_PER_ROUND)
        steps = rng.normal(0, step_rad, (len(parents), 5))
        steps[::_STEPS_PER_ROUND] = 0
        turns = Rotation.from_rotvec(steps[:, :3]).as_matrix() @ turns[parents]
        tangents = tangents[parents] * np.exp(steps[:, 3:4] + steps[:, 4:] * (0.5, -0.5))
        fills, eyes = _fills(points[:count], turns, tangents)
        kept = fills.reshape(survivors, -1).argmax(axis=1) + _STEPS_PER_ROUND * np.arange(survivors)
        fills, eyes, turns, tangents = fills[kept], eyes[kept], turns[kept], tangents[kept]
        eyes = np.einsum("ni,nij->nj", eyes, turns)
        # From behind, a room can fill a view as well, but its walls hide the rest.
        seen = np.array([is_seen(probe(everywhere, _SEEN_POINTS), eye).mean() for eye in eyes])
        scores = fills + _SEEN_WEIGHT * seen
    best = scores.argmax()
    return _View(eyes[best], turns[best], fills[best], seen[best])


@compiled
def _fills(points: np.ndarray, turns: np.ndarray, tangents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, brought as near as it can be with every point in it: its share filled, and its place."""
    side = int(np.sqrt(len(points) / _POINTS_PER_PIXEL)) + 1
    fills, eyes, seen = np.zeros(len(turns)), np.empty((len(turns), 3)), np.empty((len(points), 3))
    for n in range(len(turns)):
        across, down = tangents[n, 0], tangents[n, 1]
        left = right = top = bottom = -np.inf
        for i in range(len(points)):
            point = row(points, i)
            x, y, z = dot(row(turns[n], 0), point), dot(row(turns[n], 1), point), dot(row(turns[n], 2), point)
            x, y = x / across, y / down
            seen[i, 0], seen[i, 1], seen[i, 2] = x, y, z
            left, right, top, bottom = (
                max(left, -x - z),
                max(right, x - z),
                max(top, -y - z),
                max(bottom, y - z),
            )
        x, y, z = (right - left) / 2, (bottom - top) / 2, -max(left + right, top + bottom) / 2 - 1e-3
        eyes[n, 0], eyes[n, 1], eyes[n, 2] = x * across, y * down, z
        is_filled = np.zeros((side, side), np.bool_)
        for i in range(len(points)):
            zoom = side / 2 / (seen[i, 2] - z)
            column, line = int((seen[i, 0] - x) * zoom + side / 2), int((seen[i, 1] - y) * zoom + side / 2)
            is_filled[min(max(line, 0), side - 1), min(max(column, 0), side - 1)] = True
        fills[n] = np.count_nonzero(is_filled) / side**2
    return fills, eyes
