"""Joins what convexity leaves apart: crumbs, the inside of a vessel, and the ends of a hidden middle."""

import numpy as np

from seg_nodes.cloud.algebra import row_dots
from seg_nodes.cloud.graph import joined, looked_up, members_by_label
from seg_nodes.cloud.sampling import probe
from seg_nodes.objects.cells import Cells
from seg_nodes.objects.convexity import Borders
from seg_nodes.objects.facets import Facets
from seg_nodes.objects.supports import STEP_CLIMB, Support, heights

_CRUMB_CELLS = 50
_LEVEL_CLIMB = 1.3  # a floor is seen at a slant, and so is rougher than a wall
_MAX_RIPPLE = 3.0  # in tolerances
_LEAST_HIDDEN_CELLS, _MOST_HIDDEN_FACETS = 20, 200
_COPLANAR_COSINE = np.cos(np.radians(15))
_MAX_JOINT_MISFIT = 0.4  # in tolerances
_PATHS, _PATH_STEPS, _MOST_HIDDEN_PAIRS = 24, 40, 200
_LEAST_COVERED_SHARE, _MAX_BROKEN_SHARE = 0.7, 0.1
_CLEAR_GAP = 4.0  # in tolerances
_VESSEL_CELLS, _LEAST_VESSEL_CELLS = 120, 15
_MAX_RADIUS_PER_SPREAD = 4.0
_LEAST_BULGE, _VESSEL_REACH = 0.08, 2.2
_STEEP_COSINE = 0.9
_MAX_VESSEL_MISFIT = 0.9  # in cells
_LEAST_RADIAL_COSINE = 0.9


def with_crumbs_joined(
    groups: np.ndarray, facets: Facets, borders: Borders, is_free: np.ndarray
) -> np.ndarray:
    """A crumb joins the larger body that it touches most."""
    for _ in range(2):
        sizes = np.bincount(groups, facets.sizes)
        between = borders.between(groups)
        own, other = between.first, between.second
        wanted = is_free[own] & is_free[other] & (sizes[own] < np.minimum(sizes[other], _CRUMB_CELLS))
        moves = np.flatnonzero(wanted)[np.argsort(-between.length[wanted], kind="stable")]
        moves = moves[np.unique(own[moves], return_index=True)[1]]
        groups = joined(len(groups), own[moves], other[moves])[groups]
    return groups


def with_ripples_joined(
    groups: np.ndarray,
    cells: Cells,
    facets: Facets,
    borders: Borders,
    supports: list[Support],
    is_free: np.ndarray,
) -> np.ndarray:
    """A body that hardly rises from a support, and with no step, is the sensor's error."""
    sizes, between = np.bincount(groups, facets.sizes), borders.between(groups)
    heirs = np.arange(len(groups))
    for support in supports:
        plane = np.linalg.solve(cells.to_cells.T, support.plane)
        rises = np.abs(heights(facets.centres, plane)) / np.linalg.norm(plane[:3]) / facets.tolerance
        rises = (np.bincount(groups, rises * facets.sizes) / np.maximum(sizes, 1))[between.first]
        is_flush = between.climb < (STEP_CLIMB if support.kind == "wall" else _LEVEL_CLIMB) * between.length
        is_ripple = (between.second == support.facets[0]) & is_flush & (rises < _MAX_RIPPLE)
        heirs[between.first[is_ripple & is_free[between.first]]] = support.facets[0]
    return heirs[groups]


def with_hidden_joined(groups: np.ndarray, cells: Cells, facets: Facets, is_free: np.ndarray) -> np.ndarray:
    """Join facets in one plane if, between them, the camera sees only that plane and nearer things."""
    a, b, normals = _coplanar_pairs(groups, facets, is_free)
    if not len(a):
        return groups

    corner = np.floor([axis.min() for axis in cells.points.T[:2]])
    pixels = (cells.points[:, :2] - corner).astype(int).T
    nearness = np.full(pixels.max(axis=1) + 2, np.nan)
    nearness[pixels[0], pixels[1]] = cells.points[:, 2]
    # A face is convex, so every path from the one piece to the other must lie on it.
    members = members_by_label(facets.labels, np.flatnonzero(np.isin(facets.labels, [a, b])))
    shares = np.random.default_rng(0).random((2, _PATHS))
    starts, ends = (
        cells.points[[members[facet][(share * len(members[facet])).astype(int)] for facet in end]]
        for end, share in zip((a, b), shares, strict=True)
    )
    steps = np.linspace(starts, ends, _PATH_STEPS, axis=2)
    x, y = np.moveaxis((steps[..., :2] - corner).astype(int), -1, 0)
    ahead = (nearness[x, y] - steps[..., 2]) * np.abs(normals[:, 2, None, None]) / facets.tolerance
    covered, broken = ((side * ahead > _CLEAR_GAP).any(axis=2).mean(axis=1) for side in (1, -1))
    hidden = (covered > _LEAST_COVERED_SHARE) & (broken < _MAX_BROKEN_SHARE)
    return joined(len(groups), groups[a[hidden]], groups[b[hidden]])[groups]


def _coplanar_pairs(groups: np.ndarray, facets: Facets, is_free: np.ndarray) -> tuple[np.ndarray, ...]:
    """Facets of different bodies, and the normal of the plane that fits both."""
    large = np.flatnonzero(is_free[groups] & (facets.sizes >= _LEAST_HIDDEN_CELLS))
    large = large[np.argsort(-facets.sizes[large], kind="stable")[:_MOST_HIDDEN_FACETS]]
    alike = facets.normals[large] @ facets.normals[large].T > _COPLANAR_COSINE
    a, b = large[np.argwhere(np.triu(alike & (groups[large] != groups[large, None]))).T]
    half = (facets.centres[b] - facets.centres[a]) / 2
    own = facets.covariances[np.array([a, b])]
    variances, axes = np.linalg.eigh(own.mean(axis=0) + half[:, :, None] * half[:, None])
    apart = np.einsum("kni,knij,knj->n", facets.normals[[a, b]], own, facets.normals[[a, b]]) / 2
    fits = variances[:, 0] - apart < (_MAX_JOINT_MISFIT * facets.tolerance) ** 2
    fits &= (
        np.abs(np.einsum("kni,ni->kn", facets.normals[[a, b]], axes[..., 0])).min(axis=0) > _COPLANAR_COSINE
    )
    kept = np.flatnonzero(fits)[:_MOST_HIDDEN_PAIRS]
    return a[kept], b[kept], axes[kept, :, 0]


def with_vessels_joined(
    groups: np.ndarray, cells: Cells, facets: Facets, is_free: np.ndarray, up: np.ndarray
) -> np.ndarray:
    """Join bodies on one upright round wall, if one is its inside: a mug, a bowl or a bucket."""
    labels = looked_up(np.where(is_free[groups], groups, -1), facets.labels)
    rows = np.flatnonzero(labels >= 0)
    upright = np.linalg.eigh(np.outer(up, up))[1]
    members = members_by_label(labels, rows[np.abs(cells.true_normals(rows) @ up) < _STEEP_COSINE])
    walls = [probe(rows, _VESSEL_CELLS) for rows in members.values() if len(rows) >= _LEAST_VESSEL_CELLS]
    if len(walls) < 2:
        return groups
    places, normals = np.empty((2, *cells.places.shape))  # only the walls' rows are read
    rows = np.concatenate(walls)
    places[rows], normals[rows] = cells.places[rows] @ upright, cells.true_normals(rows) @ upright
    middles, facing = (
        np.array([values[rows].mean(axis=0) for rows in walls]) for values in (places, normals)
    )
    reaches = np.array([np.linalg.norm(places[rows].std(axis=0)) for rows in walls])
    # Positive where the normals spread, as round the outside, and negative in a hollow.
    bulge = np.array([np.vdot(normals[rows], places[rows]) / len(rows) for rows in walls])
    bulge = (bulge - row_dots(facing, middles)) / reaches
    pairs = []
    for n, inside in enumerate(walls):
        offsets = middles - middles[n]
        faces_round = (
            (bulge > _LEAST_BULGE) & (offsets[:, :2] @ facing[n, :2] > 0) & (bulge[n] < _LEAST_BULGE)
        )
        wanted = np.linalg.norm(offsets, axis=1) < _VESSEL_REACH * (reaches + reaches[n])
        wanted &= (faces_round | (bulge[n] < -_LEAST_BULGE)) & (np.arange(len(walls)) != n)
        for other in np.flatnonzero(wanted):
            both = np.append(inside, walls[other])
            if _is_vessel(
                (places[both] - middles[n]) / cells.true_size(inside[0]), normals[both, :2], len(inside)
            ):
                pairs.append(labels[both[[0, -1]]])
    return joined(len(groups), *np.array(pairs, int).reshape(-1, 2).T)[groups]


def _is_vessel(places: np.ndarray, normals: np.ndarray, split: int) -> bool:
    """`places` are in cells, with z up, and the inside first. The squared radius must be a parabola in z."""
    x, y, z = places.T
    if not z[:split].min() < z[split:].max() or not z[split:].min() < z[:split].max():
        return False
    terms = np.column_stack([2 * x, 2 * y, np.ones(len(z)), z, z * z])
    solution = np.linalg.lstsq(terms, x * x + y * y, rcond=None)[0]
    outwards = places[:, :2] - solution[:2]
    radii = np.hypot(*outwards.T) + 1e-9
    misfits = np.abs(x * x + y * y - terms @ solution) / (2 * radii)
    if max(misfits[:split].mean(), misfits[split:].mean()) > _MAX_VESSEL_MISFIT:
        return False
    cosines = row_dots(outwards, normals) / (radii * np.hypot(*normals.T))
    inner, other = np.median(cosines[:split]), np.median(cosines[split:])
    is_round = radii.mean() < _MAX_RADIUS_PER_SPREAD * np.hypot(x.std(), y.std())
    return bool(is_round and min(-inner, abs(other)) > _LEAST_RADIAL_COSINE)
