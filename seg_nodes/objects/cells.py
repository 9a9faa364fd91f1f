"""Averages a cloud into some tens of thousands of linked cells, in a space where they are 1 apart."""

from typing import NamedTuple

import numpy as np

from seg_nodes.cloud.algebra import dot, minus, row, row_dots
from seg_nodes.cloud.camera import Camera, sample_rows
from seg_nodes.cloud.graph import looked_up
from seg_nodes.cloud.local_fits import plane_normals
from seg_nodes.cloud.neighbours import nearest_neighbours
from seg_nodes.cloud.sampling import inverse, probe
from swarm_fcm.compiled import compiled

_LINKS = 10
_CELL_RAD = 0.0057  # 3 pixels of a Kinect
_MOST_CAMERA_CELLS = 45_000
_CAMERA_CELL_DEPTH = 1.5  # or noise would split a surface into two layers
_CELLS, _LEAST_POINTS_PER_CELL = 20_000, 2
_FEW_CELLS = 4000  # any coarser, and curves pass for noise
_MAX_NOISE, _GROWTH, _MOST_GROWTHS = 0.15, 1.5, 3
_LARGEST_SCENE_M = 200.0
_KEY_BITS = 21
_FARTHEST = 2.0 ** (_KEY_BITS - 1) - 1


class Cells(NamedTuple):
    """One row per cell, down to `counts`."""

    points: np.ndarray
    links: np.ndarray
    normals: np.ndarray
    #: The mean distance of the linked cells from the cell's plane.
    roughness: np.ndarray
    #: The mean of its points in the caller's space, and their number.
    places: np.ndarray
    counts: np.ndarray
    #: For each of the caller's points: its cell, or -1.
    rows: np.ndarray
    #: 4 x 4: from the caller's homogeneous points. It keeps planes flat and convex edges convex.
    to_cells: np.ndarray
    #: The usual roughness.
    noise: float

    def true_normals(self, rows: np.ndarray) -> np.ndarray:
        """In the caller's space."""
        normals = self.normals.take(rows, axis=0)
        offsets = row_dots(normals, self.points.take(rows, axis=0))
        normals = np.column_stack([normals, -offsets]) @ self.to_cells[:, :3]
        return normals / np.sqrt(row_dots(normals, normals))[:, None]

    def true_size(self, rows: np.ndarray) -> np.ndarray:
        """The width of these cells, in the caller's units."""
        across, depth = self.to_cells[0, :3], self.to_cells[3, :3]
        return (self.places[rows] @ depth + self.to_cells[3, 3]) / np.linalg.norm(
            across - (across @ depth) * depth
        )

    @property
    def metre(self) -> float:
        """In the caller's units, which are taken for millimetres if the scene would be huge in metres."""
        low, high = np.quantile(probe(self.places, 300), (0.1, 0.9), axis=0)
        return 1000.0 if (high - low).max() > _LARGEST_SCENE_M else 1.0


def camera_cells(points: np.ndarray, camera: Camera) -> Cells:
    size_px = max(round(_CELL_RAD * camera.focal_px), np.ceil(np.sqrt(len(points) / _MOST_CAMERA_CELLS)))
    to_cells = camera.to_image.copy()
    to_cells[:2] += to_cells[3] / 2  # cells end between pixels
    to_cells[:3] /= size_px
    cells = _cells(points, to_cells, camera.depths, _CAMERA_CELL_DEPTH)
    cells.normals[cells.normals[:, 2] < 0] *= -1  # to face the camera
    return cells._replace(noise=max(cells.noise, camera.noise_px / size_px))  # each depth step is flat


def cubic_cells(points: np.ndarray) -> Cells:
    """For any cloud. The normals have either sign."""
    rows = sample_rows(points)
    sample = np.unique(probe(points[rows].astype(float)), axis=0)
    order, near = nearest_neighbours(sample, _LINKS)
    reach = np.median(np.linalg.norm(sample[order[near[:, -1]]] - sample[order], axis=1))
    area = len(sample) * np.pi * reach**2 / near.shape[1]
    count = np.count_nonzero(np.isfinite(points).all(axis=1))
    size = np.sqrt(area / min(count / _LEAST_POINTS_PER_CELL, _CELLS)) or 1.0
    # Off the middle, since a face is likely to lie there.
    to_origin = np.column_stack([np.eye(3), 0.37 * size - np.median(sample, axis=0)])
    for growths in range(_MOST_GROWTHS + 1):
        cells = _cells(
            points, np.vstack([to_origin / (size * _GROWTH**growths), (0, 0, 0, 1)]), (0.0, np.inf), 1.0
        )
        if cells.noise < _MAX_NOISE or len(cells.points) < _FEW_CELLS:
            break
    return cells


def coarse_roughness(places: np.ndarray) -> np.ndarray:
    """Of a thin sample, whose neighbours lie far enough apart to span a depth camera's steps."""
    order, links = nearest_neighbours(places, _LINKS)
    return _roughness(places[order], links, plane_normals(places[order], links))[inverse(order)]


def _cells(points: np.ndarray, to_cells: np.ndarray, depths: tuple[float, float], cell_depth: float) -> Cells:
    rows, sums = np.empty(len(points), np.int32), np.empty((len(points), 7))
    slots = np.zeros(2 << len(points).bit_length(), np.int32)
    count = _sum_by_cell(points, to_cells, depths, cell_depth, slots, rows, sums)
    means, places, counts = _averages(sums[:count])
    order, links = nearest_neighbours(means, _LINKS)
    means, places, counts = (values.take(order, axis=0) for values in (means, places, counts))
    normals = plane_normals(means, links)
    rows = looked_up(inverse(order).astype(np.int32), rows)
    roughness = _roughness(means, links, normals)
    return Cells(
        means, links, normals, roughness, places, counts, rows, to_cells, np.median(probe(roughness))
    )


@compiled
def _sum_by_cell(
    points: np.ndarray,
    to_cells: np.ndarray,
    depths: tuple[float, float],
    cell_depth: float,
    slots: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
) -> int:
    """`slots` is an empty hash table. A row of `sums` is: in cell space, in the caller's, and of ones."""
    keys, count, last_key, cell = np.empty(len(points), np.int64), 0, -1, 0
    for i in range(len(points)):
        point = (np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2]))
        depth = dot(row(to_cells, 3), point) + to_cells[3, 3]
        x = (dot(row(to_cells, 0), point) + to_cells[0, 3]) / depth
        y = (dot(row(to_cells, 1), point) + to_cells[1, 3]) / depth
        z = (dot(row(to_cells, 2), point) + to_cells[2, 3]) / depth
        if not (depths[0] < depth < depths[1] and abs(x) + abs(y) + abs(z) < _FARTHEST):
            rows[i] = -1
            continue
        key = (int(x + _FARTHEST) << _KEY_BITS | int(y + _FARTHEST)) << _KEY_BITS
        key |= int(z / cell_depth + _FARTHEST)
        if key != last_key:
            slot = (key * 0x2545F4914F6CDD1D >> 36) & (len(slots) - 1)
            while slots[slot] and keys[slots[slot] - 1] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                keys[count], slots[slot] = key, count + 1
                for a in range(7):
                    sums[count, a] = 0.0
                count += 1
            cell, last_key = slots[slot] - 1, key
        rows[i] = cell
        for a, value in enumerate((x, y, z, point[0], point[1], point[2], 1.0)):
            sums[cell, a] += value
    return count


@compiled
def _averages(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    means, places = np.empty((len(sums), 3)), np.empty((len(sums), 3))
    for i in range(len(sums)):
        for a in range(3):
            means[i, a], places[i, a] = sums[i, a] / sums[i, 6], sums[i, 3 + a] / sums[i, 6]
    return means, places, sums[:, 6].copy()


@compiled
def _roughness(points: np.ndarray, links: np.ndarray, normals: np.ndarray) -> np.ndarray:
    roughness = np.empty(len(points))
    for i in range(len(points)):
        total = 0.0
        for k in range(links.shape[1]):
            total += abs(dot(minus(row(points, links[i, k]), row(points, i)), row(normals, i)))
        roughness[i] = total / links.shape[1]
    return roughness
