"""Turns a depth image and its `CameraInfo` into points (REP 118)."""

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from plume_common.errors import InputError
from seg_nodes.nodes.image_messages import to_array

_METRES_PER_UNIT = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}


def points_from_depth(depth: Image, info: CameraInfo) -> np.ndarray:
    """(height, width, 3), in metres and the optical frame. NaN where there is no reading."""
    if depth.encoding not in _METRES_PER_UNIT:
        raise InputError(f"the depth image is {depth.encoding!r}; send 16UC1 in mm or 32FC1 in m")
    values = to_array(depth)[..., 0]
    depth_m = values * np.float32(_METRES_PER_UNIT[depth.encoding])
    depth_m[~np.isfinite(depth_m) | (depth_m <= 0) | (values == np.iinfo(np.uint16).max)] = np.nan
    across, down = _tangents(info, depth.width, depth.height)
    return np.stack([depth_m * across, depth_m * down[:, None], depth_m], axis=-1)


def _tangents(info: CameraInfo, width: int, height: int) -> list[np.ndarray]:
    """x / z of each column, and y / z of each row."""
    matrix = np.reshape(info.p, (3, 4)) if info.p[0] else np.reshape(info.k, (3, 3))
    if not (np.isfinite(matrix).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0):
        raise InputError("the CameraInfo has no focal length; fill in its k or p, or calibrate the camera")
    bins, offsets = (info.binning_x or 1, info.binning_y or 1), (info.roi.x_offset, info.roi.y_offset)
    size = (info.roi.width or info.width) // bins[0], (info.roi.height or info.height) // bins[1]
    if any(size) and size != (width, height):
        raise InputError(
            f"the depth image is {width} x {height}, but its CameraInfo is for {size[0]} x {size[1]}; "
            "use the CameraInfo of the same stream"
        )
    return [
        ((np.arange(count) * bins[axis] + offsets[axis] - matrix[axis, 2]) / matrix[axis, axis]).astype("f4")
        for axis, count in enumerate((width, height))
    ]
