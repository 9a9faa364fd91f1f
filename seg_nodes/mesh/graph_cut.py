"""Alpha-expansion (Boykov, Veksler and Zabih 2001) on SciPy's maximum flow."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

_SWEEPS = 2
_CAPACITY_TOTAL = 2**29  # SciPy's flows are 32-bit integers


def minimise_potts(
    costs: np.ndarray, pairs: np.ndarray, weights: np.ndarray, labels: np.ndarray, is_free: np.ndarray
) -> np.ndarray:
    """Change the free nodes' labels to lower: each node's cost (n, labels) + the weights of split pairs."""
    free_ends = is_free[pairs]
    # To a free node, a fixed neighbour is only a reward for taking its label.
    costs = costs.copy()
    for end in (0, 1):
        edge = free_ends[:, end] & ~free_ends[:, 1 - end]
        np.subtract.at(costs, (pairs[edge, end], labels[pairs[edge, 1 - end]]), weights[edge])
    inner = free_ends.all(axis=1)
    pairs, weights, costs = (np.cumsum(is_free) - 1)[pairs[inner]], weights[inner], costs[is_free]

    free_labels = labels[is_free]
    for _ in range(_SWEEPS):
        before = free_labels
        for label in np.unique(labels):
            free_labels = _expand(costs, pairs, weights, free_labels, label)
        if np.array_equal(before, free_labels):
            break
    labels = labels.copy()
    labels[is_free] = free_labels
    return labels


def _expand(
    costs: np.ndarray, pairs: np.ndarray, weights: np.ndarray, labels: np.ndarray, label: int
) -> np.ndarray:
    """The best labelling in which each node keeps its label or takes this one."""
    n = len(labels)
    first, second = pairs.T
    is_other = labels != label
    # With x = 1 for a node that switches, a pair costs: a term in each x, plus `link` if the x differ.
    both_keep = weights * (labels[first] != labels[second])
    link = np.where(is_other[first] & is_other[second], weights - both_keep / 2, 0)
    saving = np.where(link > 0, both_keep / 2, both_keep)
    price = costs[:, label] - costs[np.arange(n), labels]
    price -= np.bincount(first, saving, n) + np.bincount(second, saving, n)
    price[~is_other] = 0
    if not (price < 0).any():
        return labels

    source, sink = n, n + 1
    nodes, is_dear = np.arange(n), price > 0
    tails = np.concatenate([first, second, np.where(is_dear, nodes, source)])
    heads = np.concatenate([second, first, np.where(is_dear, sink, nodes)])
    capacities = np.concatenate([link, link, np.abs(price)])
    capacities = np.round(capacities * (_CAPACITY_TOTAL / capacities.sum())).astype(np.int32)
    used = capacities > 0
    network = sparse.csr_matrix((capacities[used], (tails[used], heads[used])), shape=(n + 2, n + 2))
    spare = (network - maximum_flow(network, source, sink).flow) > 0
    switching = breadth_first_order(spare, source, return_predecessors=False)[1:]
    labels = labels.copy()
    labels[switching] = label
    return labels
