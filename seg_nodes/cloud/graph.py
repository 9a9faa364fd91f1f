"""Labels on a graph of linked points."""

import numpy as np

from swarm_fcm.compiled import compiled


@compiled
def components(links: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each point, one point that stands for all those it can reach without leaving its label."""
    parents = np.arange(len(labels))
    for i in range(len(labels)):
        for k in range(1, links.shape[1]):
            j = links[i, k]
            if labels[i] == labels[j] and parents[i] != parents[j]:
                a, b = _root(parents, i), _root(parents, np.int64(j))
                parents[max(a, b)] = min(a, b)
    for i in range(len(labels)):
        parents[i] = parents[parents[i]]
    return parents


@compiled
def _root(parents: np.ndarray, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@compiled
def crossings(links: np.ndarray, labels: np.ndarray, reach: int) -> np.ndarray:
    """(2, n): the ends of the links between patches, the lower label first, of each point's first `reach`."""
    ends, count = np.empty((len(labels) * reach, 2), np.int32), 0
    for i in range(len(labels)):
        for k in range(1, min(reach, links.shape[1])):
            j = np.uint32(links[i, k])
            if labels[i] != labels[j] and labels[i] >= 0 and labels[j] >= 0:
                ends[count, int(labels[i] > labels[j])], ends[count, int(labels[i] < labels[j])] = i, j
                count += 1
    return ends[:count].T


@compiled
def looked_up(labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`labels[rows]`, but -1 where a row is -1. Both are flat."""
    found = np.empty(len(rows), labels.dtype)
    for i in range(len(rows)):
        found[i] = labels[np.uint32(rows[i])] if rows[i] >= 0 else -1
    return found


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` labels, the lowest that a chain of these pairs leads to."""
    lowest = np.arange(count)
    while (lowest[first] != lowest[second]).any():
        ends = lowest[first], lowest[second]
        np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest


def spread(links: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each point with label -1 the nearest label that its links lead to, if there is one."""
    labels, waiting = labels.copy(), np.flatnonzero(labels < 0)
    while (reached := (linked := labels[links[waiting]] >= 0).any(axis=1)).any():
        done, waiting = waiting[reached], waiting[~reached]
        labels[done] = labels[links[done, linked[reached].argmax(axis=1)]]
    return labels


def with_crumbs_shared_out(links: np.ndarray, labels: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """Points that are not kept join a label that they touch. A clump that touches none gets a new one."""
    shared = spread(links, np.where(is_kept, labels, -1))
    if shared.min() >= 0:
        return shared
    return np.where(shared < 0, labels.max() + 1 + components(links, shared), shared)


def fill_from_nearest(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each point with label -1 the label of the nearest that has one, however far that is."""
    if (known := labels >= 0).all():
        return labels
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    labels = labels.copy()
    labels[~known] = labels[known][KDTree(points[known], balanced_tree=False).query(points[~known])[1]]
    return labels


def members_by_label(labels: np.ndarray, order: np.ndarray) -> dict[int, np.ndarray]:
    """The points of each label but -1. Only those in `order` count, and they keep that order."""
    order = order[labels[order] >= 0]
    keys = labels[order]
    order = order[
        np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    ]  # a radix sort
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return {int(labels[group[0]]): group for group in groups if len(group)}


def numbered_by_size(labels: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Labels from 0, the largest first. `ranks` settles ties."""
    sizes = np.bincount(labels)
    used = np.flatnonzero(sizes)
    numbers = np.zeros(len(sizes), np.int32)
    numbers[used[np.lexsort((np.bincount(labels, ranks)[used], -sizes[used]))]] = np.arange(len(used))
    return numbers[labels]
