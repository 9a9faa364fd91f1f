"""The patches of a lidar's sweep, whose rings can lie metres apart on one surface."""

import numpy as np

from seg_nodes.cloud.algebra import TINY, Vector, dot, principal_axes, row, row_dots
from seg_nodes.cloud.graph import components, crossings, joined, looked_up, with_crumbs_shared_out
from seg_nodes.cloud.growing import LEAST_POINTS
from seg_nodes.cloud.lidar import ABOVE, AFTER, BELOW, Sweep
from seg_nodes.cloud.sampling import inverse, probe
from swarm_fcm.compiled import compiled

# In units of the noise. The last three are RMS.
_TOLERANCE, _MAX_JITTER, _LEAST_CLEARANCE = 3.5, 5.0, 10.0
_SEED_TOLERANCE, _LEAST_WIDTH, _MAX_BULGE = 1.2, 8.0, 0.7
_SEED_STRIDE, _SEED_COLUMNS, _MOST_SEEDS = 3, 5, 4000
_MOST_REFITS = 12
_BROAD = 60.0  # a plane that is this wide, in units of the noise, may bulge as real ground does
_LEAST_JOINING_COSINE = np.cos(np.radians(6))
# Of range against the distance between two rays.
_MAX_SLOPE_ALONG, _MAX_SLOPE_ACROSS, _MAX_SLOPE_ON_SURFACE = 2.0, 0.2, 3.0


def sweep_patches(sweep: Sweep, groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """A label for each point. `groups` are the smooth surfaces that near neighbours gave, or -1."""
    (planes, normals), links = _planes(sweep, ranks), _unbroken_links(sweep, groups)
    planes = _smooth_planes_joined(sweep, planes, normals)
    pieces = components(links, np.where(planes < 0, groups, groups.max() + 1 + planes))
    is_kept = (planes >= 0) | (np.bincount(pieces)[pieces] >= LEAST_POINTS)
    labels = with_crumbs_shared_out(links, np.where(planes < 0, pieces, len(pieces) + planes), is_kept)
    # The foot of a post lies in the ground's plane too, but straight under the rest of the post.
    for others in links.T[[BELOW, ABOVE]]:
        offsets = (sweep.points[others] - sweep.points) / sweep.noise
        heights = np.abs(row_dots(offsets, normals))
        is_foot = (heights > _TOLERANCE) & (np.square(offsets).sum(axis=1) < heights**2 + _TOLERANCE**2)
        labels[is_foot] = labels[others[is_foot]]
    return labels


def _unbroken_links(sweep: Sweep, groups: np.ndarray) -> np.ndarray:
    """Without those across a jump in range."""
    ranges = np.linalg.norm(sweep.points, axis=1, keepdims=True) + TINY
    rays, others = sweep.points / ranges, ranges[sweep.links, 0]
    apart = np.linalg.norm(rays[sweep.links] - rays[:, None], axis=2) * np.minimum(ranges, others)
    slopes = np.where(np.arange(sweep.links.shape[1]) < BELOW, _MAX_SLOPE_ALONG, _MAX_SLOPE_ACROSS)
    on_surface = (groups[sweep.links] == groups[:, None]) & (groups[:, None] >= 0)
    slopes = np.where(on_surface, _MAX_SLOPE_ON_SURFACE, slopes)
    is_unbroken = np.abs(others - ranges) < slopes * apart + _MAX_JITTER * sweep.noise
    return np.where(is_unbroken, sweep.links, sweep.links[:, :1])


def _smooth_planes_joined(sweep: Sweep, planes: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Rolling ground takes several planes, which meet with no step and hardly a fold."""
    a, b = crossings(sweep.links, planes, ABOVE + 1)
    offsets = (sweep.points[b] - sweep.points[a]) / sweep.noise
    steps = np.minimum(*(np.abs(row_dots(offsets, normals[end])) for end in (a, b)))
    is_smooth = (steps < _TOLERANCE) & (np.abs(row_dots(normals[a], normals[b])) > _LEAST_JOINING_COSINE)
    count = planes.max() + 1
    keys, pairs = np.unique(planes[a] * count + planes[b], return_inverse=True)
    keys = keys[np.bincount(pairs, is_smooth - 0.5) > 0]
    return looked_up(joined(count, *np.divmod(keys, count)), planes)


def _planes(sweep: Sweep, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of each point's plane and its normal, or -1 and zeros."""
    points, normals = sweep.points / sweep.noise, np.zeros(sweep.points.shape)
    labels, is_tried = np.full(len(points), -1), np.zeros(len(points), bool)
    for number, rows in enumerate(_seeds(points, sweep.links, ranks)):
        if is_tried[rows].any():
            continue
        for _ in range(_MOST_REFITS):
            centre, _, axes = principal_axes(points[probe(rows)])
            before = len(rows)
            rows = _flood(points, sweep.links, labels, rows, tuple(axes[:, 0]), centre @ axes[:, 0])
            if len(rows) < 1.01 * before:
                break
        is_tried[rows] = True
        if len(rows) >= LEAST_POINTS and _is_flat(points[probe(rows)]):
            labels[rows], normals[rows] = number, axes[:, 0]
    return labels, normals


def _seeds(points: np.ndarray, links: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Flat windows on three rings, since any two parallel lines share a plane. The steepest rays are first.

    Those meet the ground, which would otherwise carry the plane of one wall to the next.
    """
    run = [probe(inverse(ranks), _MOST_SEEDS)]
    for _ in range(_SEED_STRIDE * (_SEED_COLUMNS - 1)):
        run.append(links[run[-1], AFTER])
    windows = links[np.array(run[::_SEED_STRIDE]).T][..., [0, BELOW, ABOVE]].reshape(len(run[0]), -1)
    windows = windows[np.diff(np.sort(windows)).all(axis=1)]
    centres, widths, axes = principal_axes(points[windows])
    clearances = np.abs(row_dots(centres, axes[..., 0]))
    kept = np.flatnonzero((widths[:, 0] < _SEED_TOLERANCE) & (clearances > _LEAST_CLEARANCE))
    steepness = np.abs(centres[kept, 2]) / np.linalg.norm(centres[kept], axis=1)
    return windows[kept[np.argsort(-steepness, kind="stable")]]


def _is_flat(points: np.ndarray) -> bool:
    """Not a strip of something round, nor a sheet of rays."""
    centre, widths, axes = principal_axes(points)
    if widths[1] < _LEAST_WIDTH or abs(centre @ axes[:, 0]) < _LEAST_CLEARANCE:
        return False
    height, u, v = ((points - centre) @ axes).T
    terms = np.column_stack([np.ones(len(u)), u, v, u * u, u * v, v * v])
    bulge = terms @ np.linalg.lstsq(terms, height, rcond=None)[0]
    return bool(bulge.std() < _MAX_BULGE or widths[1] > _BROAD)


@compiled
def _flood(
    points: np.ndarray,
    links: np.ndarray,
    labels: np.ndarray,
    starts: np.ndarray,
    normal: Vector,
    offset: float,
) -> np.ndarray:
    """The unlabelled points in a plane that links lead to from `starts`, which come first."""
    members, is_member = np.empty(len(points), np.int32), np.zeros(len(points), np.bool_)
    size, head = len(starts), 0
    for k, i in enumerate(starts):
        members[k], is_member[i] = i, True
    while head < size:
        for j in links[members[head]]:
            if labels[j] < 0 and not is_member[j] and abs(dot(row(points, j), normal) - offset) < _TOLERANCE:
                members[size], is_member[j], size = j, True, size + 1
        head += 1
    return members[:size]
