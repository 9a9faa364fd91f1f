"""A simulated search as it is kept to learn from."""

import pickle
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plume_locator.core.floor_plan import FREE, OCCUPIED, FloorPlan
from plume_locator.core.readings import Readings

LURE_HEIGHT_M2 = 53.0  # over its width squared: some 30 % of the leaks lie far from it


class Lure(NamedTuple):
    """Where a replay's leak was most likely to be put."""

    centre_m: NDArray[np.float64]
    width_m: float

    def odds(self, places_m: NDArray, cell_m: float = 0.0) -> NDArray[np.float64]:
        """How much likelier than far away the leak is in a cell round each place."""
        variance_m2 = self.width_m**2 + cell_m**2 / 12
        squared_m2 = np.sum((places_m[..., :2] - self.centre_m[:2]) ** 2, axis=-1)
        return 1 + LURE_HEIGHT_M2 / variance_m2 * np.exp(-squared_m2 / (2 * variance_m2))


@dataclass(frozen=True)
class Episode:
    site: str
    bounds: NDArray[np.float64]
    source_m: NDArray[np.float64]
    readings: Readings  # in single precision, since there are very many
    step_t_s: NDArray[np.float64]
    plans: list[FloorPlan | None]  # at each step
    regions_m: NDArray[np.float64] | None = None  # at each step, but for a replay
    lure: Lure | None = None  # of a replay
    #: Round things to add to the plans: x, y, radius, and when the lidar first saw each.
    things: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 4)))
    kind: Literal["search", "roam", "replay", "round"] = "search"
    further_m: NDArray[np.float64] | None = None  # the other leaks of a round; no other kind can have any


def compact(readings: Readings) -> Readings:
    kinds = {"f": np.float32, "i": np.int8, "b": np.bool_}
    return Readings(**{name: v.astype(kinds[v.dtype.kind]) for name, v in readings.columns().items()})


def in_full(readings: Readings) -> Readings:
    """Undoes `compact`."""
    columns = readings.columns()
    return Readings(**{n: v.astype(float) if v.dtype == np.float32 else v for n, v in columns.items()})


def with_things(plan: FloorPlan, things: NDArray, t_s: float) -> FloorPlan:
    """Those of `Episode.things` that were seen before then."""
    cells = plan.cells.copy()
    xs_m, ys_m = (
        plan.origin_m[a] + plan.resolution_m * (np.arange(cells.shape[1 - a]) + 0.5) for a in (0, 1)
    )
    for x_m, y_m, radius_m, _ in things[things[:, 3] < t_s]:
        covered = (xs_m - x_m) ** 2 + (ys_m[:, None] - y_m) ** 2 < (radius_m + 0.6 * plan.resolution_m) ** 2
        cells[covered & (cells == FREE)] = OCCUPIED
    return replace(plan, cells=cells)


def write_episodes(path: Path, episodes: list[Episode]) -> None:
    path.write_bytes(pickle.dumps(episodes))


def read_episodes(path: Path) -> list[Episode]:
    """Only for the scratch files of the same run."""
    return pickle.loads(path.read_bytes())
