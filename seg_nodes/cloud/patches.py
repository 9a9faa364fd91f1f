"""Connected, smooth patches: the method from top to bottom."""

from itertools import pairwise

import numpy as np

from seg_nodes.cloud.graph import (
    components,
    crossings,
    fill_from_nearest,
    joined,
    numbered_by_size,
    spread,
    with_crumbs_shared_out,
)
from seg_nodes.cloud.growing import LEAST_POINTS, grow_patches, settle_borders
from seg_nodes.cloud.joining import dissolve_slivers, join_same_surfaces, refit, smooth_groups
from seg_nodes.cloud.lidar import find_sweep
from seg_nodes.cloud.local_fits import LocalFits
from seg_nodes.cloud.occlusion import hidden_pieces
from seg_nodes.cloud.rings import sweep_patches
from seg_nodes.cloud.sampling import LINKS, Level, inverse, is_in_rings, probe
from seg_nodes.cloud.scan import Scan, finer_scan, make_scan
from seg_nodes.cloud.settings import CloudSettings
from seg_nodes.cloud.surfaces import locate_all

_JOINING_ROUNDS = 3
_SWEEPS = 12
_SWEEPS_PER_FINER_LEVEL = 3
_TOLERANCE, _FINAL_TOLERANCE, _STRAY_TOLERANCE = 3.0, 4.0, 8.0  # in units of the noise
_MAX_LINK = 8.0  # in spacings of the points
_LEAST_LINKS_ALONGSIDE = 0.5  # for each cell of a piece


def find_patches(
    levels: list[Level], fits: LocalFits, origin: np.ndarray, settings: CloudSettings
) -> np.ndarray:
    """A label for each point of the finest level. `fits` are those of the coarsest."""
    scan = make_scan(levels[-1], fits, is_coarsened=len(levels) > 1)
    labels, surfaces = _fit_surfaces(scan, levels[-1], fits)
    groups = smooth_groups(scan, labels, surfaces, settings.curvature_weight)
    settle_borders(scan, labels, surfaces, _STRAY_TOLERANCE, 1)

    coarse, coarse_groups, cells = scan, groups[labels], np.arange(len(labels))
    for coarser, finer in pairwise(reversed(levels)):
        scan, labels, cells = finer_scan(scan, coarser.rows, finer), labels[coarser.rows], cells[coarser.rows]
        settle_borders(scan, labels, surfaces, _STRAY_TOLERANCE, _SWEEPS_PER_FINER_LEVEL)

    ranks, is_ringed = levels[0].ranks, is_in_rings(levels[0])
    if is_ringed:
        labels[~_lies_on_surface(scan, labels, surfaces)] = -1
    if is_ringed and (sweep := find_sweep(levels[0], origin)):
        labels = sweep_patches(sweep, groups[labels], ranks)
    else:
        if is_ringed:
            scan = scan._replace(links=_short_links(scan))
        # Each connected piece becomes a patch, whether or not a surface fits it.
        pieces = components(scan.links, groups[labels])
        least_points = LEAST_POINTS * len(cells) / len(coarse_groups)
        if len(levels) > 1:
            is_long = (
                np.bincount(pieces)[pieces] >= least_points
            )  # rings can be too far apart for any surface
            fitting = np.where(labels < 0, is_long, _lies_on_surface(scan, labels, surfaces))
            fitting &= groups[labels] == coarse_groups[cells]
            pieces = _rings_joined(pieces, cells, fitting, coarse.links, coarse_groups)
        sizes = np.bincount(pieces)[pieces]
        labels = with_crumbs_shared_out(
            scan.links, pieces, sizes >= min(LEAST_POINTS if is_ringed else least_points, sizes.max())
        )
    labels = numbered_by_size(labels, ranks)

    if not is_ringed:  # every ring would seem to end at a shadow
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


def _short_links(scan: Scan) -> np.ndarray:
    """Far out, a post has so few points that their neighbours include other things, metres away."""
    lengths = np.array([np.linalg.norm(scan.points[ends] - scan.points, axis=1) for ends in scan.links.T]).T
    spacing = lengths[:, :3].max(axis=1)
    is_short = lengths <= _MAX_LINK * np.maximum(spacing[:, None], spacing[scan.links])
    return np.where(is_short, scan.links, scan.links[:, :1])


def _lies_on_surface(scan: Scan, labels: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """By the usual noise: where a scan thins out, its own estimate would excuse anything."""
    distances = locate_all(surfaces, labels, scan.points)[0]
    return np.abs(distances) < _STRAY_TOLERANCE * np.median(probe(scan.noise))


def _rings_joined(
    pieces: np.ndarray, cells: np.ndarray, fitting: np.ndarray, cell_links: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Join pieces that run side by side on one surface, as scan lines do. `groups` are the cells'."""
    sizes = np.bincount(pieces)
    counts = np.flatnonzero(fitting & (2 * np.bincount(pieces, fitting) > sizes)[pieces])
    owners = np.full(len(groups), -1)
    np.maximum.at(owners, cells[counts], pieces[counts])
    own, other = np.broadcast_arrays(owners[:, None], owners[cell_links])
    beside = (own >= 0) & (other >= 0) & (own != other) & (groups[:, None] == groups[cell_links])
    pairs, lengths = np.unique(own[beside] * len(sizes) + other[beside], return_counts=True)
    first, second = np.divmod(pairs, len(sizes))
    alongside = lengths >= _LEAST_LINKS_ALONGSIDE * np.bincount(owners[owners >= 0])[first]
    return joined(len(sizes), first[alongside], second[alongside])[pieces]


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
    return fill_from_nearest(scan.points, spread(scan.links, owners[labels]))
