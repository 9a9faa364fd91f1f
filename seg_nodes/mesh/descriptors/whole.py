"""Descriptors of where a patch lies in the whole shape."""

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import eigsh

from seg_nodes.mesh.descriptors.shape import N_LANDMARKS, Shape

_HEAT_MODES = 30
_HEAT_TIMES = (0.008, 0.02, 0.05, 0.12, 0.3, 0.8)


def geodesic(shape: Shape) -> list[np.ndarray]:
    """The average geodesic distance and its relatives: how far out, and how far still to a limb's end."""
    average = shape.average_geodesic
    mean = shape.areas @ average
    ordered = np.sort(shape.geodesics, axis=1)
    from_middle = dijkstra(shape.routes, indices=average.argmin())
    detours = from_middle[:, None] + shape.geodesics - from_middle[:N_LANDMARKS]
    is_beyond = np.exp(-((detours / 0.08) ** 2))
    to_end = (is_beyond * shape.geodesics).max(axis=1)
    pooled = np.column_stack([average / mean, shape.rank(average), from_middle / from_middle.max()])
    pooled = np.column_stack([pooled, from_middle + to_end])
    return [
        pooled,
        *shape.spread(pooled, (), 100),
        average / average.min(),
        (average - mean) / np.sqrt(shape.areas @ (average - mean) ** 2 + 1e-6),
        (average - average.min()) / (np.ptp(average) + 1e-3),
        ordered[:, -1] / ordered.max(),
        np.log(ordered[:, [int(share * N_LANDMARKS) for share in (0.1, 0.3, 0.6, 0.9)]] / mean + 0.02),
        from_middle,
        to_end,
        from_middle / (from_middle + to_end + 0.01),
        np.log(is_beyond @ shape.landmark_areas + 0.003),
    ]


def shape_context(shape: Shape) -> list[np.ndarray]:
    """Histograms of the rest of the surface: by geodesic distance and elevation, and by distances alone."""
    centres, geodesics, areas = shape.centres.astype(np.float32), shape.geodesics, shape.landmark_areas
    offsets = centres[:N_LANDMARKS] - centres[:, None]
    distances = np.sqrt(np.einsum("plk,plk->pl", offsets, offsets))
    elevations = (offsets @ shape.normals.astype(np.float32)[:, :, None])[:, :, 0] / (distances + 1e-3)
    rings = _soft_bins(geodesics / (shape.areas @ shape.average_geodesic), 0.15, 1.8, 5) * areas
    histograms = [
        (rings @ _soft_bins(elevations, -0.8, 0.8, 4).transpose(0, 2, 1)).reshape(len(centres), -1),
        _soft_bins(distances / shape.radius, 0.1, 3, 7) @ areas,
        _soft_bins(distances / (geodesics + 1e-3), 0.2, 0.9, 4) @ areas,
        _soft_bins(geodesics, 0.05, 1.2, 7) @ areas,
    ]
    return [np.sqrt(histogram) for histogram in histograms]


def _soft_bins(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    """(patches, bins, landmarks): each value shared between its two nearest bins."""
    places = np.clip((values - low) / (high - low), 0, 1).astype(np.float32) * (count - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(count, dtype=np.float32)[:, None]), 0)


def position(shape: Shape) -> list[np.ndarray]:
    """Position and facing relative to the principal axes, in ways that do not depend on the axes' signs."""
    centres, normals, areas = shape.centres / shape.radius, shape.normals, shape.areas
    radii = np.linalg.norm(centres, axis=1)
    along = centres @ shape.axes
    standard = along / np.sqrt(shape.variances / shape.radius**2 + 1e-4)
    lopsided = (areas * radii**2) @ centres
    lopsided /= np.sqrt(lopsided @ lopsided + 1e-3)
    core = areas * np.exp(-(((shape.average_geodesic / shape.average_geodesic.min() - 1) / 0.15) ** 2))
    pooled = [
        radii,
        shape.rank(radii),
        np.abs(along),
        standard * np.tanh(6 * areas @ standard**3),
        np.sqrt(along**2 @ shape.symmetry),
        np.sqrt(standard**2 @ shape.symmetry),
        centres @ lopsided,
    ]
    return [
        *pooled,
        *shape.spread(np.column_stack(pooled), (), 100),
        normals @ lopsided,
        (centres * normals).sum(axis=1) / (radii + 0.03),
        (normals @ shape.axes) ** 2 @ shape.symmetry,
        np.sqrt(np.abs((centres @ ((normals.T * areas) @ normals) * centres).sum(axis=1))),
        np.linalg.norm(standard, axis=1),
        np.linalg.norm(centres - core @ centres / core.sum(), axis=1),
    ]


def heat_kernel(shape: Shape) -> list[np.ndarray]:
    """The heat kernel signature and its slope in time, on a surface whose concave creases hold heat back."""
    start = np.cos(np.arange(len(shape.areas)))  # any fixed vector, for repeatable results
    rates, modes = eigsh(shape.laplacian(shape.openness), _HEAT_MODES, sigma=-1, v0=start, tol=1e-6)
    heat = np.log(modes**2 / (shape.areas[:, None] + 1e-9) @ np.exp(-np.outer(rates, _HEAT_TIMES)))
    return [heat, np.diff(heat, axis=1)]
