"""What cuckoo search is asked to choose at one planning step."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import NDArray


class Choice(NamedTuple):
    """Each candidate is a row of lengths."""

    cost: Callable[[NDArray], NDArray]
    low_m: NDArray
    high_m: NDArray
    nests_m: NDArray
    step_m: NDArray | float
    iterations: int
