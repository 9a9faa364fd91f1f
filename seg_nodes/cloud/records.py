"""A labelled cloud as the packed records that PCD files and ROS messages share."""

import numpy as np

from seg_nodes.cloud.sampling import probe
from seg_nodes.palette import label_colours


def labelled_records(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Flat, with the fields x, y, z, rgb and label, of PCL's types: rgb is three bytes stored as a float.

    The label -1 becomes 2³² - 1, which has the same bits.
    """
    points, labels = points.reshape(-1, 3), labels.ravel()
    kind = coordinate_type(points, labels)
    records = np.empty(len(labels), [*((axis, kind) for axis in "xyz"), ("rgb", "<f4"), ("label", "<u4")])
    with np.errstate(over="ignore"):
        records["x"], records["y"], records["z"] = points.T
    packed = label_colours(np.arange(-1, labels.max() + 1)).astype("<u4") @ np.array(
        [1 << 16, 1 << 8, 1], "<u4"
    )
    records["rgb"], records["label"] = packed.view("<f4")[labels + 1], labels.astype("<u4")
    return records


def coordinate_type(points: np.ndarray, labels: np.ndarray) -> str:
    """float32, which every viewer reads, unless it would blur the cloud, as it does map coordinates."""
    sample = points[probe(np.flatnonzero(labels >= 0))]
    if points.dtype == np.float32 or not len(sample):
        return "<f4"
    with np.errstate(over="ignore"):
        error = np.abs(sample - sample.astype(np.float32)).max()
    return "<f4" if error <= 1e-6 * np.ptp(sample, axis=0).max() else "<f8"
