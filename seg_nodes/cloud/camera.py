"""Recognises a depth camera's frame from its points alone, in any order and unit."""

from typing import NamedTuple

import numpy as np

_SAMPLE_POINTS, _LEAST_POINTS = 8000, 300
#: Rows: right, down and forward, in ROS's body frame.
BODY_TO_OPTICAL = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
#: The same in ROS's optical frame, in OpenGL's, and in the body frame.
_MOUNTS = np.array([np.eye(3), np.diag([1, -1, -1]), BODY_TO_OPTICAL])
_SAME_RAY = 1.5e-4  # rad: over rounding, and under any camera's pixel
_MAX_DEPTH_STEP = 0.03  # of the depth
_MAX_MISFIT_PX = 2.0
_FOCAL_WIDTHS = (0.2, 10.0)
_GRAIN_RAD = 0.003  # depth is squashed until its grain is no coarser than this angle
_DEVIATIONS_PER_GRAIN = 12**0.5
_KINECT_FOCAL_PX, KINECT_STEP_PER_M = 525.0, 0.00285
_LEAST_TANGENT, _WIDEST_TANGENT = 0.2, 1.2
_DEPTH_RATIO = 1e4  # to the usual depth


class Camera(NamedTuple):
    """Its image space is (column, row, nearness), in pixels, with nearness in proportion to 1 / depth.

    Planes, quadrics and convexity survive there, and spacing and noise no longer grow with range.
    """

    #: 4 x 4: from homogeneous points to image space. The last row gives the depth.
    to_image: np.ndarray
    focal_px: float
    #: The deviation of nearness.
    noise_px: float
    #: Anything nearer or farther is the mark of a missing reading.
    depths: tuple[float, float]

    @property
    def position(self) -> np.ndarray:
        rows = self.to_image[[0, 1, 3]]
        return np.linalg.solve(rows[:, :3], -rows[:, 3])

    @property
    def forward(self) -> np.ndarray:
        return self.to_image[3, :3]

    @property
    def up(self) -> np.ndarray:
        down = self.to_image[1, :3] - (self.to_image[1, :3] @ self.forward) * self.forward
        return -down / np.linalg.norm(down)

    def in_image_space(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            scaled = points @ self.to_image[:, :3].T + self.to_image[:, 3]
            return scaled[..., :3] / scaled[..., 3:]


def find_camera(points: np.ndarray) -> Camera | None:
    """For a frame in the camera's own coordinates, or an organised one in any. None for other clouds."""
    flat = points.reshape(-1, 3)
    rows = sample_rows(flat)
    if len(rows) < _LEAST_POINTS:
        return None
    sample = flat.take(rows, axis=0).astype(float)
    projection = _projection_from_rays(sample)
    if projection is None and points.ndim == 3:
        projection = _projection_from_pixels(sample, *np.divmod(rows, points.shape[1])[::-1])
    if projection is None:
        return None

    depths = sample @ projection[2, :3] + projection[2, 3]
    usual = float(np.median(depths))
    exact = _camera(projection, usual, 0.0)
    step = _depth_step(usual / depths[depths > exact.depths[0]])
    return _camera(projection, usual, max(step, _scatter(exact, flat, rows) / exact.focal_px))


def assumed_camera(sample: np.ndarray, metre: float) -> Camera | None:
    """A Kinect at the origin, if the cloud fills its view: for a frame that a filter took off its grid."""
    if (np.abs(sample[:, :2]) >= _WIDEST_TANGENT * sample[:, 2:]).any():
        return None
    across = sample[:, 0] / sample[:, 2]
    if min(-across.min(), across.max()) < _LEAST_TANGENT:
        return None
    return kinect_at(np.zeros(3), np.eye(3), float(np.median(sample[:, 2])), metre)


def kinect_at(eye: np.ndarray, axes: np.ndarray, usual_depth: float, metre: float) -> Camera:
    """The rows of `axes` are right, down and forward."""
    projection = np.column_stack([axes, -axes @ eye]) * [[_KINECT_FOCAL_PX], [_KINECT_FOCAL_PX], [1]]
    return _camera(projection, usual_depth, KINECT_STEP_PER_M * usual_depth / metre)


def _camera(projection: np.ndarray, usual_depth: float, grain: float) -> Camera:
    """`grain` is the step of depth at its usual value, as a share of that."""
    focal_px = float(np.linalg.norm(np.cross(projection[0, :3], projection[2, :3])))
    stretch = focal_px * _GRAIN_RAD / max(grain, _GRAIN_RAD)
    to_image = np.insert(projection, 2, (0, 0, 0, stretch * usual_depth), axis=0)
    return Camera(
        to_image,
        focal_px,
        stretch * grain / _DEVIATIONS_PER_GRAIN,
        (usual_depth / _DEPTH_RATIO, usual_depth * _DEPTH_RATIO),
    )


def sample_rows(points: np.ndarray) -> np.ndarray:
    """Of usable points, and at random, since a stride would pick a few columns of an image."""
    rows = np.arange(len(points))
    if len(points) > _SAMPLE_POINTS:
        rows = np.sort(np.random.default_rng(0).integers(len(points), size=_SAMPLE_POINTS))
        rows = rows[np.diff(rows, prepend=-1) > 0]
    for tried in (rows, None):  # the second time for a frame that is nearly empty
        x, y, z = np.abs(points if tried is None else points.take(tried, axis=0)).T
        size = np.maximum(np.maximum(x, y), z)
        usable = np.flatnonzero((size > 0) & (size < 1e15))
        if tried is not None and len(usable) >= min(len(points), _SAMPLE_POINTS // 4):
            return tried[usable]
    return usable[:: 1 + len(usable) // _SAMPLE_POINTS]


def _projection_from_rays(sample: np.ndarray) -> np.ndarray | None:
    """Seen from the camera, the points lie in evenly spaced columns and rows."""
    for right, down, forward in _MOUNTS:
        depths = sample @ forward
        if depths.min() > 0:
            column, row = (_pixel_scale(sample @ axis / depths) for axis in (right, down))
            if column and row:
                matrix = [column[0] * right + column[1] * forward, row[0] * down + row[1] * forward, forward]
                return np.column_stack([matrix, np.zeros(3)])
    return None


def _pixel_scale(tangents: np.ndarray) -> tuple[float, float] | None:
    """The factor and the offset that make whole numbers of them, if there are any."""
    gaps = _gaps_between_levels(tangents)
    if len(gaps) < 8:
        return None
    single = gaps[np.abs(gaps / gaps[len(gaps) // 4] - 1) < 0.2]
    if len(single) < 0.6 * len(gaps) or single[0] < 2 * _SAME_RAY:
        return None
    span = np.ptp(tangents)
    focal_px = round(span / single.mean()) / span
    return focal_px, 0.25 - (tangents.min() * focal_px + 0.25) % 1


def _gaps_between_levels(values: np.ndarray) -> np.ndarray:
    """Sorted. Empty unless the values keep to far fewer levels than there are values."""
    gaps = np.diff(np.sort(values))
    wide = np.sort(gaps[gaps > _SAME_RAY])
    return wide if 2 * len(wide) < len(values) and wide.sum() > 0.8 * gaps.sum() else wide[:0]


def _projection_from_pixels(sample: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    """The direct linear transform. It allows for a moved cloud, and for a little lens distortion."""
    _, first, counts = np.unique(sample @ (0.58, 0.32, 0.14), return_index=True, return_counts=True)
    once = first[counts == 1]  # a moved cloud's missing readings lie together
    if len(once) < _LEAST_POINTS or not (np.ptp(rows[once]) and np.ptp(columns[once])):
        return None
    sample, pixels = sample[once], np.column_stack([columns, rows])[once].astype(float)
    middle, size, width = sample.mean(axis=0), sample.std(axis=0).max(), np.ptp(pixels, axis=0).max()
    points = np.column_stack([(sample - middle) / size, np.ones(len(sample))])
    u, v = (pixels / width).T[..., None]
    equations = np.block([[points, 0 * points, -u * points], [0 * points, points, -v * points]])
    projection = np.linalg.eigh(equations.T @ equations)[1][:, 0].reshape(3, 4) * [[width], [width], [1]]
    with np.errstate(all="ignore"):
        projection /= np.linalg.norm(projection[2, :3]) * np.sign(projection[2, 3])
        seen = points @ projection.T
        misfit_px = np.quantile(np.abs(seen[:, :2] / seen[:, 2:] - pixels), 0.8)
        across, down = np.linalg.norm(np.cross(projection[:2, :3], projection[2, :3]), axis=1) / width
    is_pinhole = misfit_px < _MAX_MISFIT_PX and _FOCAL_WIDTHS[0] < across < _FOCAL_WIDTHS[1]
    if not (is_pinhole and 0.8 * across < down < 1.25 * across and seen[:, 2].min() > 0):
        return None
    projection[:, 3] = size * projection[:, 3] - projection[:, :3] @ middle
    return projection


def _depth_step(nearness: np.ndarray) -> float:
    gaps = _gaps_between_levels(nearness)
    gaps = gaps[gaps < _MAX_DEPTH_STEP]
    return float(np.median(gaps)) if len(gaps) >= 3 else 0.0


def _scatter(camera: Camera, points: np.ndarray, rows: np.ndarray) -> float:
    """The noise between pixels that follow each other, as the step that would be as noisy."""
    rows = rows[:: 1 + len(rows) // 1000]
    before, at, after = camera.in_image_space(points.take(rows + np.c_[-1:2], axis=0, mode="clip"))
    with np.errstate(all="ignore"):
        bends = np.abs(before - 2 * at + after)[np.abs(after[:, 0] - before[:, 0] - 2) < 0.5, 2]
    bends = bends[np.isfinite(bends)]
    if len(bends) < len(rows) / 4:
        return 0.0
    # Without their largest fifth, which holds the edges, second differences average 1.37 deviations.
    return float(np.sort(bends)[: len(bends) * 4 // 5].mean()) / 1.37 * _DEVIATIONS_PER_GRAIN
