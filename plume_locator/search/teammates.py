"""What one robot's strategy knows of the others. Alone, it has the whole search to itself."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Shared = TypeVar("Shared")


class Teammates:
    def __init__(self) -> None:
        self._shared: dict[type, Any] = {}

    def shared(self, own: Shared) -> Shared:
        """The team's one object of this type: the first that any robot offered."""
        return cast(Shared, self._shared.setdefault(type(own), own))

    def has_news(self) -> bool:
        """Whether this step rests on more readings than a teammate's last one, and so can confirm it."""
        return True

    def share(self, sources_m: NDArray) -> NDArray[np.float64]:
        """How much each of these hypotheses is this robot's to test, up to 1."""
        return np.ones(len(sources_m))

    def claimed(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The (n, 3) places where the others are about to measure, and for how many seconds each."""
        return np.zeros((0, 3)), np.zeros(0)
