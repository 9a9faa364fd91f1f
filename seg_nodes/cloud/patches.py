"""Connected, smooth patches: the method from top to bottom."""

from itertools import pairwise

import numpy as np

from seg_nodes.cloud.graph import components, crossings, numbered_by_size
from seg_nodes.cloud.growing import LEAST_POINTS, grow_patches, settle_borders
from seg_nodes.cloud.joining import dissolve_slivers, join_same_surfaces, refit, smooth_groups
from seg_nodes.cloud.local_fits import LocalFits
from seg_nodes.cloud.occlusion import hidden_pieces
from seg_nodes.cloud.sampling import LINKS, Level, inverse
from seg_nodes.cloud.scan import Scan, finer_scan, make_scan
from seg_nodes.cloud.settings import CloudSettings

_JOINING_ROUNDS = 3
_SWEEPS = 12
_SWEEPS_PER_FINER_LEVEL = 3
_TOLERANCE, _FINAL_TOLERANCE, _STRAY_TOLERANCE = 3.0, 4.0, 8.0  # in units of the noise


def find_patches(levels: list[Level], fits: LocalFits, settings: CloudSettings) -> np.ndarray:
    """A label for each point of the finest level. `fits` are those of the coarsest."""
    scan = make_scan(levels[-1], fits, is_coarsened=len(levels) > 1)
    labels, surfaces = _fit_surfaces(scan, levels[-1], fits)
    groups = smooth_groups(scan, labels, surfaces, settings.curvature_weight)
    settle_borders(scan, labels, surfaces, _STRAY_TOLERANCE, 1)

    coarse_groups, cells = groups[labels], np.arange(len(labels))
    coarse_pieces = components(scan.links, coarse_groups)
    for coarser, finer in pairwise(reversed(levels)):
        scan, labels, cells = finer_scan(scan, coarser.rows, finer), labels[coarser.rows], cells[coarser.rows]
        settle_borders(scan, labels, surfaces, _STRAY_TOLERANCE, _SWEEPS_PER_FINER_LEVEL)

    # Each connected piece becomes a patch, whether or not a surface fits it. Crumbs join the nearest.
    pieces = components(scan.links, groups[labels]) if len(levels) > 1 else coarse_pieces
    sizes = np.bincount(pieces)
    kept = sizes[pieces] >= min(LEAST_POINTS * len(cells) / len(coarse_groups), sizes.max())
    # Pieces that touch at the coarsest level, such as the rings of a lidar, are one.
    homes = len(coarse_groups) + np.arange(len(sizes))
    unmoved = groups[labels] == coarse_groups[cells]
    np.minimum.at(homes, pieces[unmoved], coarse_pieces[cells[unmoved]])
    ranks = levels[0].ranks
    labels = numbered_by_size(_fill_from_nearest(scan, homes[pieces], kept), ranks)

    labels[np.isin(labels, hidden_pieces(scan.points, scan.links, labels, ranks))] = 0
    if settings.n_clusters:
        labels = _at_most(scan, labels, settings.n_clusters)
    return numbered_by_size(labels, ranks)


def _fit_surfaces(scan: Scan, level: Level, fits: LocalFits) -> tuple[np.ndarray, np.ndarray]:
    order = inverse(level.ranks)
    labels, surfaces = grow_patches(scan, level, fits)
    for _ in range(_JOINING_ROUNDS):
        settle_borders(scan, labels, surfaces, _TOLERANCE, _SWEEPS)
        join_same_surfaces(scan, order, labels, surfaces)
        dissolve_slivers(scan, order, labels, surfaces)
    settle_borders(scan, labels, surfaces, _FINAL_TOLERANCE, _SWEEPS)
    refit(scan, order, labels, surfaces)
    return labels, surfaces


def _fill_from_nearest(scan: Scan, labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    labels, kept, waiting = labels.copy(), kept.copy(), np.flatnonzero(~kept)
    while len(waiting):
        linked = kept[scan.links[waiting]]
        reached = linked.any(axis=1)
        if not reached.any():  # islands
            from scipy.spatial import KDTree  # slow to import, and seldom needed

            nearest = KDTree(scan.points[kept], balanced_tree=False).query(scan.points[waiting])[1]
            labels[waiting] = labels[kept][nearest]
            break
        done = waiting[reached]
        labels[done], kept[done] = labels[scan.links[done, linked[reached].argmax(axis=1)]], True
        waiting = waiting[~reached]
    return labels


def _at_most(scan: Scan, labels: np.ndarray, count: int) -> np.ndarray:
    """Give the smallest patch to the one it shares most border with, until `count` are left."""
    sizes = np.bincount(labels).astype(float)
    sizes[sizes == 0] = np.inf
    ends = labels[crossings(scan.links, labels.astype(np.int64), LINKS)]
    pairs, lengths = np.unique(ends, axis=1, return_counts=True)
    owners = np.arange(len(sizes))
    for _ in range(np.isfinite(sizes).sum() - count):
        smallest = sizes.argmin()
        a, b = owners[pairs]
        touches = (a == smallest) != (b == smallest)
        heir = np.bincount((a + b - smallest)[touches], lengths[touches]).argmax() if touches.any() else -1
        if heir >= 0:
            sizes[heir] += sizes[smallest]
        owners[owners == smallest], sizes[smallest] = heir, np.inf
    return _fill_from_nearest(scan, owners[labels], owners[labels] >= 0)
