"""Settings of what is told about a source, and of keeping watch."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting
from plume_locator.core.conventions import corners
from plume_locator.estimation.gases import gas_named


@dataclass(frozen=True)
class SourceSettings(Settings):
    gas: str = setting("", "The gas's name or formula, such as methane or CH4. A rate needs it.")
    gas_unit: str = setting(
        "auto",
        "Vouches that the sensors are calibrated in this unit. auto: only a table can say so.",
        choices=("auto", "ppm", "ppb"),
    )
    candidates: str = setting("", "A table of named points or boxes that may leak. Each gets a probability.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gas:
            gas_named(self.gas)


@dataclass(frozen=True)
class WatchSettings(Settings):
    bounds: tuple[float, ...] = setting(
        (),
        "Where a leak may be: x, y, z of the low corner, then of the high. Empty: around the sensors.",
        unit="m",
    )
    least_rise_share: float = setting(
        0.3, "A rise counts as gas only from this share of the sensor's clean-air reading.", low=0, high=100
    )
    least_rise: float = setting(0.0, "And only from this much, in the readings' unit.", low=0)
    quiet_s: float = setting(
        1800.0,
        "An event ends after this long without gas; later if the wind has turned, sooner if it was brief.",
        unit="s",
        low=10,
    )
    silent_s: float = setting(
        60.0,
        "A sensor is silent after this long, or five of its usual intervals if that is longer.",
        unit="s",
        low=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        corners("bounds", self.bounds)


@dataclass(frozen=True)
class WatcherNodeSettings(Settings):
    sensor_positions: tuple[float, ...] = setting(
        (), "x, y, z of each channel on `gas`, in one list. Empty: listen to `samples` instead.", unit="m"
    )
    frame_id: str = setting("map", "The frame of the sensors' positions, the wind and the results.")
    update_s: float = setting(
        60.0, "How often an ongoing event is updated and the state saved.", unit="s", low=0.1
    )
    state_file: str = setting(
        "auto", "Carries the watch over a restart. auto: under ~/.ros/plume_locator. Empty: none."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sensor_positions) % 3:
            count = len(self.sensor_positions)
            raise InputError(f"sensor_positions has {count} numbers; give x, y and z for each sensor")
