"""Checks on the arguments that several functions share."""

import math
import numbers
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError

Seed: TypeAlias = int | np.random.Generator | None


def whole_number(name: str, value: object, low: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < low:
        raise InputError(f"{name} is {value!r}; set it to a whole number of {low} or more")
    return int(value)


def number_above(name: str, value: object, low: float) -> float:
    if not isinstance(value, numbers.Real) or not low < float(value) < math.inf:
        raise InputError(f"{name} is {value!r}; set it to a number above {low:g}")
    return float(value)


def number_within(name: str, value: float, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or not low <= value <= high:
        raise InputError(f"{name} is {value!r}; set it to a number from {low:g} to {high:g}")
    return float(value)


def finite_array(name: str, values: ArrayLike, dtype: type = np.float64) -> np.ndarray:
    try:
        array: np.ndarray = np.asarray(values, dtype)
    except (TypeError, ValueError):
        raise InputError(f"{name} cannot be read as numbers; pass a numeric array") from None
    if not np.isfinite(array).all():
        raise InputError(f"NaN or infinity in {name}; remove or replace those values")
    return array
