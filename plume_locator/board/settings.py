"""Settings of the sensor board, and of the commands that examine it."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

UNITS = ("counts", "volts", "millivolts", "ppm", "mg/L")  # the most useful first


@dataclass(frozen=True)
class GasSensorSettings(Settings):
    port: str = setting(
        "auto", "The board's serial port, best under /dev/serial/by-id. auto: the only Arduino plugged in."
    )
    baud_rate: int = setting(9600, "As in the sketch's Serial.begin.", low=300, high=4_000_000)
    adc_bits: int = setting(10, "Width of the board's ADC: 10 on an Uno, 12 on an ESP32.", low=8, high=24)
    supply_v: float = setting(5.0, "Full scale, for sketches that send volts.", unit="V", low=1, high=24)
    unit: str = setting(
        "auto", "What the sketch sends, where its lines do not say.", choices=("auto", *UNITS)
    )
    channels: tuple[str, ...] = setting(
        (), "Labels, or column numbers from 1 in quotes, of the gas values in sensor order. Empty: find them."
    )
    warm_up_s: float = setting(
        20.0, "Shortest warm-up after the board starts. 0: no warm-up.", unit="s", low=0, high=3600
    )
    warm_up_limit_s: float = setting(
        180.0, "Warm-up goes on while the readings still fall, up to this long.", unit="s", low=0, high=3600
    )
    calibration_file: str = setting(
        "~/.ros/plume_locator/calibration.yaml",
        "Clean-air baselines and lags. ~/.ros follows ROS_HOME. Empty: assume a typical board.",
    )

    @property
    def full_scale_counts(self) -> int:
        return 2**self.adc_bits - 1


@dataclass(frozen=True)
class CalibrateSettings(Settings):
    duration_s: float = setting(10.0, "How much clean air to average.", unit="s", low=1, high=3600)


@dataclass(frozen=True)
class PuffSettings(Settings):
    hold_s: float = setting(20.0, "How long the alcohol stays by the sensors.", unit="s", low=2, high=600)
    at: str = setting(
        "lowest", "The sensor on the mast that the alcohol is held by.", choices=("lowest", "highest")
    )


@dataclass(frozen=True)
class DoctorSettings(Settings):
    listen_s: float = setting(
        3.0, "How long to watch the board, and the odometry.", unit="s", low=0.5, high=600
    )
    odom_topic: str = setting("odom", "The robot's odometry topic, with its namespace if it has one.")
