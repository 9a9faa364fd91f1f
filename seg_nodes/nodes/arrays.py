"""Fills the array fields of ROS messages at the speed of a copy."""

import array

import numpy as np


def to_field(values: np.ndarray, typecode: str) -> array.array:
    """`values`, flattened, for a field of that `array` type: "B" uint8[], "i" int32[], "d" float64[]..."""
    field = array.array(typecode)
    field.frombytes(np.ascontiguousarray(values, dtype=typecode).reshape(-1).view(np.uint8).data)
    return field
