"""Finds the pieces of a table or floor that the things standing on it have cut off in a scan."""

import numpy as np

from seg_nodes.cloud.graph import members_by_label
from seg_nodes.cloud.sampling import inverse, probe

_MAX_THICKNESS = 0.02  # RMS height over the plane, as a share of the main patch's RMS radius
_MAX_HEIGHT = 4.0  # in thicknesses of the main patch
_LEAST_COSINE = np.cos(np.radians(10))
_RIM_OFFSET = 0.55  # on a rim the neighbours all lie to one side: their mean is this many radii away
_LEAST_RIM_SHARE = 0.3
_PATHS, _STEPS = 32, 24
_LEAST_COVERED_SHARE = 0.25


def hidden_pieces(points: np.ndarray, links: np.ndarray, labels: np.ndarray, ranks: np.ndarray) -> list[int]:
    """The patches that continue patch 0, if that is flat, beyond something that stands between them.

    Faces of a solid that merely share a plane end at other faces. These end at shadows too.
    """
    members = members_by_label(labels, inverse(ranks)[:: 1 + len(ranks) // 50_000])
    main = points[probe(members.pop(0, ranks[:0]))]
    if len(main) < 3:
        return []
    variances, axes = np.linalg.eigh(np.cov(main.T))
    thickness, radius = np.sqrt(max(variances[0], 0)), np.sqrt(variances.sum())
    if thickness > _MAX_THICKNESS * radius:
        return []
    max_height = _MAX_HEIGHT * max(thickness, 1e-4 * radius)
    # Height first, then the place on the plane.
    placed = {label: (points[rows] - main.mean(axis=0)) @ axes for label, rows in members.items()}
    level = [label for label, piece in placed.items() if _lies_in_plane(piece, max_height)]
    others = [piece for label, piece in placed.items() if label not in level]
    level = [label for label in level if _ends_at_shadows(points, links, labels, members[label])]
    if not (level and others):
        return []
    cover = probe(np.concatenate(others))[:, 1:]
    starts = (main - main.mean(axis=0)) @ axes
    return [label for label in level if _is_cut_off(starts[:, 1:], placed[label][:, 1:], cover)]


def _lies_in_plane(piece: np.ndarray, max_height: float) -> bool:
    if len(piece) < 3 or np.sqrt(np.mean(piece[:, 0] ** 2)) > max_height:
        return False
    return abs(np.linalg.eigh(np.cov(piece.T))[1][0, 0]) > _LEAST_COSINE


def _ends_at_shadows(points: np.ndarray, links: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> bool:
    offsets = points[links[rows]] - points[rows, None]
    radii = np.sqrt(np.square(offsets).sum(axis=2).mean(axis=1))
    touching = (labels[links[rows]] != labels[rows, None]).any(axis=1)
    rim = ~touching & (np.linalg.norm(offsets.mean(axis=1), axis=1) > _RIM_OFFSET * radii)
    # A border shows as two rows of touching points, but as only one row of rim.
    return 2 * rim.sum() > _LEAST_RIM_SHARE * (2 * rim.sum() + touching.sum())


def _is_cut_off(main: np.ndarray, piece: np.ndarray, cover: np.ndarray) -> bool:
    """Whether straight paths from the one to the other pass under other things."""
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    starts, ends = (side[np.linspace(0, len(side) - 1, _PATHS).astype(int)] for side in (main, piece))
    steps = np.linspace(starts, ends, _STEPS)
    step_lengths = np.linalg.norm(ends - starts, axis=1) / _STEPS
    covered = (KDTree(cover).query(steps)[0] < step_lengths).any(axis=0)
    return covered.mean() > _LEAST_COVERED_SHARE
