"""Converts between `sensor_msgs/PointCloud2` and arrays."""

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from plume_common.errors import InputError
from seg_nodes.cloud.records import labelled_records
from seg_nodes.cloud.sampling import check_point_count
from seg_nodes.nodes.arrays import to_field

_TYPES = {
    PointField.INT8: "i1",
    PointField.UINT8: "u1",
    PointField.INT16: "i2",
    PointField.UINT16: "u2",
    PointField.INT32: "i4",
    PointField.UINT32: "u4",
    PointField.FLOAT32: "f4",
    PointField.FLOAT64: "f8",
}


def points_from_message(cloud: PointCloud2) -> np.ndarray:
    """(height, width, 3). `is_dense` is not trusted."""
    if not cloud.height * cloud.width:
        raise InputError(f"the cloud is empty ({cloud.width} x {cloud.height}); send at least 3 points")
    check_point_count(cloud.height * cloud.width)
    row_bytes = cloud.width * cloud.point_step
    # Some drivers leave row_step at 0, and it means nothing when there is one row.
    row_step = cloud.row_step if cloud.row_step and cloud.height > 1 else row_bytes
    if row_step < row_bytes:
        raise InputError(f"row_step is {row_step}, but a row takes {row_bytes} bytes; correct it")
    needed = (cloud.height - 1) * row_step + row_bytes
    if len(cloud.data) < needed:
        raise InputError(f"data holds {len(cloud.data):,} of {needed:,} bytes; send the whole cloud")
    return np.stack([_coordinate(cloud, axis, row_step) for axis in "xyz"], axis=-1)


def _coordinate(cloud: PointCloud2, axis: str, row_step: int) -> np.ndarray:
    field = next((field for field in cloud.fields if field.name == axis), None)
    if field is None:
        names = ", ".join(field.name for field in cloud.fields) or "none"
        raise InputError(f"the cloud has no field {axis} (it has {names}); send x, y and z")
    if field.datatype not in _TYPES:
        raise InputError(f"field {axis} has the unknown datatype {field.datatype}; send FLOAT32 or FLOAT64")
    kind = np.dtype((">" if cloud.is_bigendian else "<") + _TYPES[field.datatype])
    if field.offset + kind.itemsize > cloud.point_step:
        raise InputError(f"field {axis} ends beyond point_step ({cloud.point_step}); correct one of them")
    return np.ndarray(
        (cloud.height, cloud.width), kind, cloud.data, field.offset, (row_step, cloud.point_step)
    )


def labelled_message(header: Header, points: np.ndarray, labels: np.ndarray) -> PointCloud2:
    """x, y, z, rgb and label for `labels` of shape (height, width)."""
    records, datatypes = labelled_records(points, labels), {kind: code for code, kind in _TYPES.items()}
    height, width = labels.shape
    return PointCloud2(
        header=header,
        height=height,
        width=width,
        fields=[
            PointField(name=name, offset=offset, datatype=datatypes[kind.str[1:]], count=1)
            for name, (kind, offset, *_) in (records.dtype.fields or {}).items()
        ],
        point_step=records.itemsize,
        row_step=records.itemsize * width,
        data=to_field(records.view(np.uint8), "B"),
        is_dense=bool(labels.min() >= 0),
    )
