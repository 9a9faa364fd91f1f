"""Turns the points that are no readings into NaN."""

import numpy as np

from seg_nodes.cloud.camera import Camera

_MOST_REAL_ZEROS = 16  # a CAD part may have a corner at the origin, once for each face


def without_missing(points: np.ndarray, camera: Camera | None) -> np.ndarray:
    """A copy. Drivers mark a missing reading with the sensor's own place, which is (0, 0, 0)."""
    if camera:
        with np.errstate(all="ignore"):
            depths = points @ camera.forward + camera.to_image[3, 3]
        missing = ~((camera.depths[0] < depths) & (depths < camera.depths[1]))
    else:
        missing = (points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., 2] == 0)
        missing &= np.count_nonzero(missing) > _MOST_REAL_ZEROS
    return _blanked(points, missing)


def within_range(points: np.ndarray, max_range_m: float) -> np.ndarray:
    """Measured from the origin. A range of 0 keeps every point."""
    if not max_range_m:
        return points
    with np.errstate(all="ignore"):
        return _blanked(points, np.einsum("...i,...i", points, points, dtype=float) > np.square(max_range_m))


def _blanked(points: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return np.where(missing[..., None], np.float32("nan"), points)
