"""Labels the cells that lie on no facet."""

import numpy as np

from seg_nodes.cloud.graph import fill_from_nearest, spread, with_crumbs_shared_out
from seg_nodes.objects.cells import Cells
from swarm_fcm.compiled import compiled

_MAX_LINK = 3.0  # in cells
_LEAST_CELLS, _FULL_SHARE = 8, 0.7
_SPECK_CELLS, _SPECK_M = 30, 0.04


def completed(cells: Cells, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label for each cell, and whether it is a stray that takes the nearest.

    A clump that touches nothing is an object, unless it is a speck.
    """
    free = np.flatnonzero(labels < 0)
    near = cells.links.copy()
    lengths = np.linalg.norm(cells.points[near[free]] - cells.points[free, None], axis=2)
    near[free] = np.where(lengths < _MAX_LINK, near[free], free[:, None])
    labels = with_crumbs_shared_out(near, labels, labels >= 0)

    # Noise lifts single points off a surface, into cells far emptier than those beside them.
    fullest = _largest_linked(cells.counts, cells.links)
    sizes = np.bincount(labels, np.minimum(cells.counts / (_FULL_SHARE * fullest), 1))
    small = np.flatnonzero((sizes < min(_SPECK_CELLS, sizes.max()))[labels])
    sizes = sizes[labels[small]]
    is_stray = np.zeros(len(labels), bool)
    is_stray[small] = (sizes < _LEAST_CELLS) | (
        np.sqrt(sizes) * cells.true_size(small) < _SPECK_M * cells.metre
    )
    return fill_from_nearest(cells.points, spread(cells.links, np.where(is_stray, -1, labels))), is_stray


@compiled
def _largest_linked(values: np.ndarray, links: np.ndarray) -> np.ndarray:
    largest = values.copy()
    for i in range(len(links)):
        for k in range(1, links.shape[1]):
            largest[i] = max(largest[i], values[np.uint32(links[i, k])])
    return largest
