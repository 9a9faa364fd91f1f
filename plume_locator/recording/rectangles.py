"""Merges a grid's cells into few rectangles, for drawing walls and for building them."""

import numpy as np
from numpy.typing import NDArray


def merged_rectangles(filled: NDArray[np.bool_]) -> NDArray[np.int64]:
    """(n, low or high corner, 2), in cell edges along the grid's axes. They cover each filled cell once."""
    rectangles: list[tuple[int, int, int, int]] = []
    began: dict[tuple[int, int], int] = {}  # the row in which each run was first seen
    for row, line in enumerate(np.pad(filled, ((0, 1), (1, 1)))):
        edges = np.flatnonzero(line[1:] != line[:-1]).tolist()
        runs = {run: began.pop(run, row) for run in zip(edges[::2], edges[1::2], strict=True)}
        rectangles += [(first_row, start, row, end) for (start, end), first_row in began.items()]
        began = runs
    return np.array(rectangles, dtype=np.int64).reshape(-1, 2, 2)
