"""Draws labelled 3D points as four shaded views, or as their camera saw them."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from seg_nodes.palette import label_colours

#: Turn about the vertical, then tilt, in degrees from the broadest view. Together they show every side.
_VIEWS_DEG = ((0, 0), (45, 35), (225, -35), (150, 50))
_BACKGROUND = 255
_SAMPLE = 20_000
_MAX_SPLAT_PX = 15


def write_preview(path: str | Path, points: np.ndarray, labels: np.ndarray) -> None:
    iio.imwrite(path, render_preview(points, labels))


def render_preview(points: np.ndarray, labels: np.ndarray, size_px: int = 480) -> np.ndarray:
    """An RGB picture of 2 x 2 views. Points that are not finite, or have a negative label, are left out."""
    points, labels = np.reshape(points, (-1, 3)).astype(float), np.ravel(labels)
    shown = np.isfinite(points).all(axis=1) & (labels >= 0)
    if not shown.any():
        return np.full((2 * size_px, 2 * size_px, 3), _BACKGROUND, np.uint8)
    points, colours = _on_principal_axes(points[shown]), label_colours(labels[shown])
    spacing = _spacing(points)
    views = [
        _view(
            points @ Rotation.from_euler("yx", angles, degrees=True).as_matrix().T, colours, spacing, size_px
        )
        for angles in _VIEWS_DEG
    ]
    return np.vstack([np.hstack(views[:2]), np.hstack(views[2:])])


def depth_overlay(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """An organised cloud as its camera saw it: RGB, in the labels' colours, and darker with range."""
    with np.errstate(all="ignore"):
        ranges = np.where(labels < 0, 0, np.sqrt(np.einsum("ijk,ijk->ij", points, points)))
        shade = np.nan_to_num(1 - 0.5 * ranges / ranges.max(), nan=1)
    return (label_colours(labels) * shade[..., None]).astype(np.uint8)


def _sample(points: np.ndarray) -> np.ndarray:
    return points[:: 1 + len(points) // _SAMPLE]


def _on_principal_axes(points: np.ndarray) -> np.ndarray:
    """Longest side along x; things that stand on a flat base point at the viewer, who is on +z."""
    points = points - np.median(_sample(points), axis=0)
    sample = _sample(points)
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
    if np.sum((sample @ axes[:, 2]) ** 3) < 0:
        axes[:, 2] *= -1
    axes[:, 1] = np.cross(axes[:, 2], axes[:, 0])
    return points @ axes


def _spacing(points: np.ndarray) -> float:
    """The side of a square that leaves few gaps when drawn round each point."""
    sample = _sample(points)
    distances = KDTree(sample).query(sample[::10], k=[min(6, len(sample))])[0]
    return 1.3 * float(np.quantile(distances, 0.8) * np.sqrt(len(sample) / len(points)))


def _view(points: np.ndarray, colours: np.ndarray, spacing: float, size_px: int) -> np.ndarray:
    low, high = np.quantile(_sample(points)[:, :2], [0.001, 0.999], axis=0)  # strays must not shrink the view
    scale = 0.9 * size_px / (np.max(high - low) or 1.0)
    pixels = np.rint((points[:, :2] - (low + high) / 2) * (scale, -scale) + size_px / 2)
    inside = np.flatnonzero(((pixels >= 0) & (pixels < size_px)).all(axis=1))
    far_to_near = inside[np.argsort(points[inside, 2])]
    columns, rows = pixels[far_to_near].astype(int).T

    # Each pixel holds the rank of its nearest point, so widening the points is a maximum filter.
    rank = np.full((size_px, size_px), -1)
    np.maximum.at(rank, (rows, columns), np.arange(len(far_to_near)))
    splat_px = int(np.clip(np.ceil(spacing * scale), 2, _MAX_SPLAT_PX))
    rank = ndimage.maximum_filter(rank, splat_px)
    covered = rank >= 0
    seen = far_to_near[rank[covered]]

    depth_px = np.full(rank.shape, -float(size_px))
    depth_px[covered] = points[seen, 2] * scale
    picture = np.full((size_px, size_px, 3), _BACKGROUND, np.uint8)
    picture[covered] = colours[seen] * _shade(depth_px, splat_px)[covered, None]
    return picture


def _shade(depth_px: np.ndarray, splat_px: int) -> np.ndarray:
    """Darken what lies behind its surroundings, which shows slopes and outlines without normals."""
    reach_px = 2 * splat_px + 1
    behind = ndimage.uniform_filter(ndimage.maximum_filter(depth_px, reach_px) - depth_px, splat_px)
    return 0.45 + 0.55 * np.exp(-behind / (2.5 * reach_px))
