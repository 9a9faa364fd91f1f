"""The one way this project compiles a function."""

from collections.abc import Callable
from typing import Any

import numba

# Everything but "no NaN" and "no infinity", which would compile our checks for them away.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with Numba on first use, cache the result on disk, and release the GIL while it runs."""
    return numba.njit(function, cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
