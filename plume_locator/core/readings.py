"""Gas readings as columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Readings:
    """One row per reading. A column that is not known is None."""

    position_m: NDArray[np.float64]  # (n, 3), the sensor's own
    value: NDArray[np.float64]  # any unit of concentration
    t_s: NDArray[np.float64] | None = None
    sensor: NDArray[np.int64] | None = None
    wind_m_s: NDArray[np.float64] | None = None  # (n, 2), pointing downwind; NaN where not measured
    saturated: NDArray[np.bool_] | None = None
    line: NDArray[np.int64] | None = None  # in the table that it came from

    def __len__(self) -> int:
        return len(self.value)

    def columns(self) -> dict[str, NDArray]:
        """Those that are known."""
        return {name: values for name, values in vars(self).items() if values is not None}

    def select(self, rows: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "Readings":
        return Readings(**{name: values[rows] for name, values in self.columns().items()})
