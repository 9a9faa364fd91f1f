"""Settings of the sensor mounts and the sampler."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting
from plume_locator.core.conventions import WIND_CONVENTIONS


@dataclass(frozen=True)
class MountSettings(Settings):
    sensor_heights: tuple[float, ...] = setting(
        (0.3, 0.9), "Height of each sensor above the robot's base frame.", unit="m", low=-10, high=10
    )
    sensor_x_m: tuple[float, ...] = setting(
        (0.0,), "How far ahead of the base each sensor is; one value serves all.", unit="m", low=-10, high=10
    )
    sensor_y_m: tuple[float, ...] = setting(
        (0.0,), "How far to the left each sensor is; one value serves all.", unit="m", low=-10, high=10
    )
    sensor_frames: tuple[str, ...] = setting((), "TF frame of each sensor. Where TF has it, it wins.")

    def __post_init__(self) -> None:
        super().__post_init__()
        count = len(self.sensor_heights)
        if not count:
            raise InputError("sensor_heights is empty; give one height per sensor, or [0.0] on a drone")
        for name, also_fine in (("sensor_x_m", 1), ("sensor_y_m", 1), ("sensor_frames", 0)):
            if (given := len(getattr(self, name))) not in (count, also_fine):
                raise InputError(f"{name} has {given} values and sensor_heights {count}; give one per sensor")

    def mount_m(self, sensor: int) -> tuple[float, float, float]:
        x_m, y_m = (values[sensor % len(values)] for values in (self.sensor_x_m, self.sensor_y_m))
        return (x_m, y_m, self.sensor_heights[sensor])


@dataclass(frozen=True)
class SamplerSettings(MountSettings):
    search_frame: str = setting("", "Frame of the search, such as map, through TF. Empty: the odometry's.")
    jump_speed_m_s: float = setting(
        1.0, "An odometry step 0.1 m longer than this speed allows is a jump.", unit="m/s", low=0.1, high=100
    )
    gas_topics: tuple[str, ...] = setting(
        (), "Topics in place of gas: a GasSensor or a std_msgs number for each sensor, or one array of them."
    )
    wind_convention: str = setting(
        "upwind", "What an olfaction_msgs/Anemometer's direction means.", choices=WIND_CONVENTIONS
    )
    wind_is_apparent: bool = setting(
        True, "An anemometer on the robot feels the robot's own motion. Set false for GADEN, whose does not."
    )
    anemometer_yaw_rad: float = setting(
        0.0, "How the anemometer is turned on the robot, where TF does not say.", unit="rad", low=-7, high=7
    )
