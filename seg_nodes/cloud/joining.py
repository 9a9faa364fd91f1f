"""Joins neighbouring patches that are one surface, or that continue each other smoothly."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import row_dots
from seg_nodes.cloud.graph import crossings, members_by_label
from seg_nodes.cloud.sampling import probe
from seg_nodes.cloud.scan import Scan
from seg_nodes.cloud.surfaces import SURFACE_SIZE, fit_surface, locate_all, new_equations, shape_operators

# Distances are in units of the noise, and angles in radians.
_OUTLIER_DISTANCE = 4.0
_LEAST_POINTS_TO_REFIT = 8
_REFIT_POINTS = 4000
_JOINT_FIT_POINTS = 200
_JOINT_FIT_SLACK = 0.2
_JOINT_FIT_MAX_ANGLE = np.radians(35)
_SPECK_RATIO = 20
_SPECK_DISTANCE = 4.0
_SLIVER_RATIO = 3
_SLIVER_DISTANCE = 1.8
_BORDER_LINKS = 8
_LEAST_BORDER = 6
_MAX_GAP = 3.5
_MAX_ANGLE, _MAX_FREE_FORM_ANGLE = np.radians(12), np.radians(20)
_MAX_RELATIVE_JUMP = 0.5
_MAX_FOLD = 50.0  # how far two broad patches may part across the narrower one
_MAX_TURN = 0.25
_MAX_FREE_FORM_TURN = 0.15
_FREE_FORM_MISFIT = 0.06
_POINTS_PER_SQUARED_RADIUS = 15


class _Borders(NamedTuple):
    """One row for each pair of patches that touch. The measures are means along their border."""

    first: np.ndarray
    second: np.ndarray
    length: np.ndarray
    angle: np.ndarray
    gap: np.ndarray
    curvature: np.ndarray
    curvature_jump: np.ndarray
    radius: np.ndarray
    noise: np.ndarray


def refit(scan: Scan, order: np.ndarray, labels: np.ndarray, surfaces: np.ndarray) -> dict[int, np.ndarray]:
    """Fit each surface to its points again, unlabel patches that have withered, and list the rest."""
    distances, normals = locate_all(surfaces, labels, scan.points)
    close = np.abs(distances) < _OUTLIER_DISTANCE * scan.noise
    members = members_by_label(labels, order[close[order]])
    members = {label: rows for label, rows in members.items() if len(rows) >= _LEAST_POINTS_TO_REFIT}
    equations = new_equations()
    for label, rows in members.items():
        rows = probe(rows, _REFIT_POINTS).copy()
        fit_surface(scan, rows, normals[rows], equations, surfaces[label])
    labels[~np.isin(labels, list(members))] = -1
    return members


def join_same_surfaces(scan: Scan, order: np.ndarray, labels: np.ndarray, surfaces: np.ndarray) -> None:
    """Give one label to neighbours that one surface fits about as well as two."""
    members = refit(scan, order, labels, surfaces)
    borders = _borders(scan, labels, surfaces)
    joined = np.append(np.arange(len(surfaces) - 1), -1)
    for pair in np.argsort(-borders.length, kind="stable"):
        large, small = joined[borders.first[pair]], joined[borders.second[pair]]
        if large == small or borders.angle[pair] > _JOINT_FIT_MAX_ANGLE:
            continue
        if len(members[large]) < len(members[small]):
            large, small = small, large
        surface = _common_surface(scan, surfaces[[large, small]], members[large], members[small])
        if surface is not None:
            surfaces[large] = surface
            members[large] = np.append(members[large], members[small])
            joined[joined == small] = large
    labels[:] = joined[labels]


def _common_surface(scan: Scan, own: np.ndarray, large: np.ndarray, small: np.ndarray) -> np.ndarray | None:
    samples = probe(large, _JOINT_FIT_POINTS), probe(small, _JOINT_FIT_POINTS)
    rows, sides = np.concatenate(samples), np.repeat([0, 1], [len(sample) for sample in samples])
    points, split = scan.points[rows], len(samples[0])

    def misfits(distances: np.ndarray) -> np.ndarray:
        return np.bincount(sides, (distances / scan.noise[rows]) ** 2) / (split, len(rows) - split)

    if len(large) > _SPECK_RATIO * len(small):  # a ripple or a dent of a few times the noise
        distances = locate_all(own, 0 * sides, points)[0]
        if misfits(distances)[1] < _SPECK_DISTANCE**2:
            return own[0]

    distances, normals = locate_all(own, sides, points)
    # Where the two come closest, their normals should point the same way.
    a, b = divmod(int(_squared_distances(points[:split], points[split:]).argmin()), len(rows) - split)
    if normals[a] @ normals[split + b] < 0:
        normals[split:] *= -1
    surface = np.empty(SURFACE_SIZE)
    fit_surface(scan, rows, normals, new_equations(), surface)
    apart, together = misfits(distances), misfits(locate_all(surface[None], 0 * sides, points)[0])
    overfit = np.array([1, 1 + 30 / len(samples[1])])  # a small patch's own surface follows its noise
    return surface if (together < apart + _JOINT_FIT_SLACK * overfit * np.maximum(apart, 1)).all() else None


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a - a[0], b - a[0]
    return np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T


def dissolve_slivers(scan: Scan, order: np.ndarray, labels: np.ndarray, surfaces: np.ndarray) -> None:
    """Share out each patch that its larger neighbours explain, such as a strip along a noisy edge."""
    members = members_by_label(labels, order)
    a, b = labels[crossings(scan.links, labels, _BORDER_LINKS)]
    hosts = defaultdict(list)
    for key in np.unique(a * len(surfaces) + b).tolist():
        small, large = sorted(divmod(key, len(surfaces)), key=lambda label: len(members[label]))
        if len(members[large]) > _SLIVER_RATIO * len(members[small]):
            hosts[small].append(large)
    for label in sorted(hosts, key=lambda label: -len(members[label])):
        rows = members[label]
        heirs = np.array([host for host in hosts[label] if host in members], int)
        distances = locate_all(
            surfaces, heirs.repeat(len(rows)), np.tile(scan.points[rows], (len(heirs), 1))
        )[0]
        errors = np.square(distances.reshape(-1, len(rows)) / scan.noise[rows])
        if len(heirs) and errors.min(axis=0).mean() < _SLIVER_DISTANCE**2:
            labels[members.pop(label)] = heirs[errors.argmin(axis=0)]


def smooth_groups(
    scan: Scan, labels: np.ndarray, surfaces: np.ndarray, curvature_weight: float
) -> np.ndarray:
    """A group for each label. A torus or a free form takes many quadrics, but is one group."""
    borders = _borders(scan, labels, surfaces)
    pairs = np.array([borders.first, borders.second])
    jump = curvature_weight * borders.curvature_jump
    smaller = np.bincount(labels[labels >= 0])[pairs].min(axis=0)
    width = borders.radius * np.sqrt(smaller / _POINTS_PER_SQUARED_RADIUS)
    bends_alike = (jump <= _MAX_RELATIVE_JUMP * borders.curvature) | (jump * width < _MAX_TURN)
    slack = borders.curvature_jump * borders.radius  # a tangent border is found only to within a radius
    unfolded = borders.angle < np.minimum(_MAX_ANGLE, _MAX_FOLD * borders.noise / width + slack)
    # Quadrics that only approximate a surface meet less neatly, and not at any feature of it.
    free_form = _systematic_misfit(scan, labels, surfaces)[pairs].min(axis=0) > _FREE_FORM_MISFIT
    free_form &= (borders.angle < _MAX_FREE_FORM_ANGLE) & (jump * borders.radius < _MAX_FREE_FORM_TURN)
    smooth = free_form | (bends_alike & unfolded)
    groups = np.append(np.arange(len(surfaces) - 1), -1)
    for a, b in pairs.T[smooth & (borders.length >= _LEAST_BORDER) & (borders.gap < _MAX_GAP)]:
        groups[groups == groups[b]] = groups[a]
    return groups


def _systematic_misfit(scan: Scan, labels: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """For each label, the covariance of neighbours' errors: 0 if its surface leaves nothing but noise."""
    errors = np.clip(locate_all(surfaces, labels, scan.points)[0] / scan.noise, -3, 3)
    inner = labels >= 0
    inner[crossings(scan.links, labels, _BORDER_LINKS)] = False
    products = errors[inner] * errors.take(scan.links[inner, 1:]).mean(axis=1)
    counts = np.bincount(labels[inner], minlength=len(surfaces))
    return np.bincount(labels[inner], products, len(surfaces)) / (counts + 10)


def _borders(scan: Scan, labels: np.ndarray, surfaces: np.ndarray) -> _Borders:
    a, b = crossings(scan.links, labels, _BORDER_LINKS)
    keys, pairs, lengths = np.unique(
        labels[a] * len(surfaces) + labels[b], return_inverse=True, return_counts=True
    )
    points_a, points_b = scan.points[a], scan.points[b]
    (normals_a, shapes_a), (normals_b, shapes_b) = (
        shape_operators(surfaces[labels[end]], (points_a + points_b) / 2) for end in (a, b)
    )
    cosines = row_dots(normals_a, normals_b)
    shapes_b *= np.sign(cosines)[:, None, None]
    across = locate_all(surfaces, labels[a], points_b)[0], locate_all(surfaces, labels[b], points_a)[0]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(pairs, values, len(keys)) / lengths

    def mean_size(shapes: np.ndarray) -> np.ndarray:
        return mean(np.sqrt(np.einsum("nij,nij->n", shapes, shapes)))

    return _Borders(
        first=keys // len(surfaces),
        second=keys % len(surfaces),
        length=lengths,
        angle=mean(np.arccos(np.minimum(np.abs(cosines), 1))),
        gap=mean(np.abs(across).min(axis=0) / scan.noise[a]),
        curvature=np.maximum(mean_size(shapes_a), mean_size(shapes_b)),
        curvature_jump=mean_size(shapes_a - shapes_b),
        radius=mean(scan.radii[a]),
        noise=mean(scan.noise[a]),
    )
