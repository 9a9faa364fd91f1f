"""Steps that make any heap of triangles into a surface: weld, refine, orient, and bridge loose pieces."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree

from seg_nodes.mesh.polygons import area_vectors

# Lengths are in units of the square root of the surface's area.
_WELD_DISTANCE = 2e-6
_WIDEST_CRACK = 1e-3
_LONGEST_EDGE = 0.03
_TOUCHING_DISTANCE = 0.03
_REFINEMENT_BUDGET = 120_000
_BRIDGE_SAMPLES = 3000


def unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, sorted, and each row's place among them. Several times faster than `np.unique`."""
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    place = np.empty(len(rows), dtype=np.int64)
    place[order] = np.cumsum(is_new) - 1
    return ordered[is_new], place


def graph_of(pairs: np.ndarray, weights: np.ndarray, n_nodes: int) -> sparse.csr_matrix:
    """A symmetric matrix with the weights of the pairs (n, 2); those of repeated pairs add up."""
    ends = (pairs.T.ravel(), pairs.T[::-1].ravel())
    return sparse.csr_matrix((np.tile(weights, 2), ends), shape=(n_nodes, n_nodes))


def components(pairs: np.ndarray, n_nodes: int) -> np.ndarray:
    """For each node, the number of its connected component."""
    links = sparse.csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1]


def weld(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge vertices that coincide up to rounding, or that face each other across a hairline crack."""
    vertices, place = unique_rows(vertices)
    triangles = place[triangles]
    close = KDTree(vertices, balanced_tree=False).query_pairs(_WELD_DISTANCE, output_type="ndarray")
    group = components(np.concatenate([close, _cracks(vertices, triangles)]), len(vertices))
    return vertices[np.unique(group, return_index=True)[1]], group[triangles]


def _cracks(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Pairs of vertices on open edges that are far closer together than their edges are long."""
    is_open = np.bincount(shared_edges(triangles).ravel(), minlength=triangles.size) == 0
    edges = np.column_stack([triangles.ravel(), triangles[:, [1, 2, 0]].ravel()])[is_open]
    if len(edges) == 0:
        return edges
    reach = np.full(len(vertices), _WIDEST_CRACK)
    np.minimum.at(reach, edges, 0.1 * np.linalg.norm(np.diff(vertices[edges], axis=1), axis=2))
    rim = np.unique(edges)
    gaps, nearest = KDTree(vertices[rim]).query(
        vertices[rim], k=range(2, 8), distance_upper_bound=_WIDEST_CRACK
    )
    rows, columns = np.nonzero(gaps < reach[rim, None])
    return rim[np.column_stack([rows, nearest[rows, columns]])]


def refine(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Halve long edges, so that large CAD faces are sampled as densely as a scan's. Also gives parents.

    Whether an edge is halved depends on its length alone, so neighbours agree and no cracks open.
    """
    corners, parents = vertices[triangles], np.arange(len(triangles))
    lengths = _edge_lengths(corners)
    limit = _edge_limit(lengths.max(axis=1))
    if lengths.max() <= limit:
        return vertices, triangles, parents
    done_corners, done_parents = [], []
    while len(corners):
        is_long = lengths.max(axis=1) > limit
        done_corners.append(corners[~is_long])
        done_parents.append(parents[~is_long])
        rows, longest = np.flatnonzero(is_long), lengths[is_long].argmax(axis=1)
        a, b, c = (corners[rows, (longest + shift) % 3] for shift in range(3))
        middle = (a + b) / 2
        corners = np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])
        parents = np.tile(parents[rows], 2)
        lengths = _edge_lengths(corners)
    vertices, place = unique_rows(np.concatenate(done_corners).reshape(-1, 3))
    return vertices, place.reshape(-1, 3), np.concatenate(done_parents)


def _edge_lengths(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(corners[:, [1, 2, 0]] - corners, axis=2)


def _edge_limit(longest: np.ndarray) -> float:
    """The usual limit, raised if the mesh has so many slivers that it would outgrow the budget."""
    limit = _LONGEST_EDGE
    # Halving a sliver's length takes three triangles.
    while (3 ** np.ceil(np.log2(longest[longest > limit] / limit))).sum() > _REFINEMENT_BUDGET:
        limit *= 1.25
    return limit


def shared_edges(triangles: np.ndarray) -> np.ndarray:
    """Pairs (n, 2) of half-edges that coincide; half-edge 3 t + k leaves corner k of triangle t.

    Where more than two triangles meet, they are paired in a chain.
    """
    tails, heads = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    keys = np.minimum(tails, heads) * (triangles.max() + 1) + np.maximum(tails, heads)
    order = np.argsort(keys, kind="stable")
    same = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    return np.column_stack([order[same], order[same + 1]])


def outward_signs(vertices: np.ndarray, triangles: np.ndarray, half_edges: np.ndarray) -> np.ndarray:
    """+1 for each triangle that is wound to face outwards, -1 for the others."""
    n = len(triangles)
    is_manifold = (np.bincount(half_edges.ravel(), minlength=3 * n)[half_edges] == 1).all(axis=1)
    half_edges = half_edges[is_manifold]
    tails = triangles.ravel()[half_edges]
    # Node t is triangle t as given and node n + t is its reverse; links join windings that agree.
    first, second = (half_edges // 3).T
    clash = n * (tails[:, 0] == tails[:, 1])
    links = np.column_stack([np.append(first, first + n), np.append(second + clash, second + n - clash)])
    as_given, reversed_ = components(links, 2 * n).reshape(2, n)
    signs = np.where(as_given <= reversed_, 1.0, -1.0)
    sheet = np.minimum(as_given, reversed_)

    corners = vertices[triangles]
    vectors = area_vectors(corners) * signs[:, None]
    areas = np.linalg.norm(vectors, axis=1)
    volume = np.bincount(sheet, (vectors * corners.mean(axis=1)).sum(axis=1))
    opening = np.linalg.norm([np.bincount(sheet, column) for column in vectors.T], axis=0)
    is_closed = opening < 0.1 * np.bincount(sheet, areas)
    # Open sheets have no inside of their own: they keep the given winding, and turn over only all together.
    given = np.where(np.bincount(sheet, signs * areas) < 0, -1.0, 1.0)
    if (given * volume)[~is_closed].sum() < -1e-9:
        given = -given
    return signs * np.where(is_closed & (np.abs(volume) > 1e-9), np.sign(volume), given)[sheet]


def bridges(centres: np.ndarray, areas: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Pairs of triangles that join separate pieces: where they touch, and else across the shortest gaps."""
    piece = components(pairs, len(centres))
    if piece.max() == 0:
        return np.empty((0, 2), dtype=np.int64)
    order = np.argsort(np.linalg.norm(centres, axis=1), kind="stable")
    evenly = np.searchsorted(np.cumsum(areas[order]), np.arange(_BRIDGE_SAMPLES) / _BRIDGE_SAMPLES)
    samples = order[np.union1d(evenly, np.unique(piece[order], return_index=True)[1])]
    # The shortest gaps are edges of the Delaunay mesh. "QJ" lets it cope with flat input.
    cells = Delaunay(centres[samples], qhull_options="QJ").simplices
    edges = samples[cells[:, [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]].reshape(-1, 2)]
    edges, _ = unique_rows(np.sort(edges[piece[edges[:, 0]] != piece[edges[:, 1]]], axis=1))
    gaps = np.linalg.norm(centres[edges[:, 0]] - centres[edges[:, 1]], axis=1)
    costs = np.append(np.ones(len(pairs)), 2 + gaps)
    tree = minimum_spanning_tree(graph_of(np.concatenate([pairs, edges]), costs, len(centres))).tocoo()
    spanning = np.sort(np.column_stack([tree.row, tree.col]), axis=1)
    spanning = spanning[piece[spanning[:, 0]] != piece[spanning[:, 1]]]
    return unique_rows(np.concatenate([spanning, edges[gaps < _TOUCHING_DISTANCE]]))[0]
