"""What patches are grown on: points, the links between them, and how far each may be trusted."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.local_fits import LocalFits
from seg_nodes.cloud.sampling import LINKS, Level, roughness

_LEAST_NOISE = 0.01  # of the neighbourhood radius: even exact points only come close to a quadric
# How far the local noise may exceed that of the smoothest parts. In a sparse cloud, the rest is fine detail.
_NOISE_RANGE, _COARSENED_NOISE_RANGE = 1.5, 4.0
_EROSIONS = 2
_EROSION_BIAS = 1.15
_CELL_NOISE_FACTOR = 1.5  # averaging leaves a scanner's ripples, which a small quadric partly follows
_TRUSTED_RESIDUAL = 1.6


class Scan(NamedTuple):
    """One row per point."""

    points: np.ndarray
    links: np.ndarray
    #: Zero where the neighbourhood is no single surface, as on an edge.
    normals: np.ndarray
    #: Standard deviation of the distance from the true surface.
    noise: np.ndarray
    radii: np.ndarray


def make_scan(level: Level, fits: LocalFits, is_coarsened: bool) -> Scan:
    around = level.neighbours[:, ::3].T.astype(np.intp, order="C")
    # Edges are thin ridges of high residual, so a minimum filter leaves the noise alone.
    relative = (fits.residuals / fits.radii).take(around).mean(axis=0)
    for _ in range(_EROSIONS):
        relative = relative.take(around).min(axis=0)
    smoothest = roughness(level)
    roughest = smoothest * (_COARSENED_NOISE_RANGE if is_coarsened else _NOISE_RANGE)
    relative = np.clip(_EROSION_BIAS * relative.take(around).mean(axis=0), smoothest, roughest)
    noise = np.maximum(relative, _LEAST_NOISE) * fits.radii.take(around).mean(axis=0)
    noise = np.maximum(noise, level.least_noise)
    if is_coarsened:
        noise *= _CELL_NOISE_FACTOR
    normals = fits.normals * (fits.residuals < _TRUSTED_RESIDUAL * noise)[:, None]
    return Scan(level.points, np.ascontiguousarray(level.neighbours[:, :LINKS]), normals, noise, fits.radii)


def finer_scan(scan: Scan, rows: np.ndarray, finer: Level) -> Scan:
    """The scan of the points whose means `scan` holds; `rows` says which mean each went into."""
    ratio = np.sqrt(len(rows) / len(scan.points))
    links = np.ascontiguousarray(finer.neighbours[:, :LINKS])
    normals = np.zeros(finer.points.shape)
    return Scan(finer.points, links, normals, scan.noise[rows] * ratio, scan.radii[rows] / ratio)
