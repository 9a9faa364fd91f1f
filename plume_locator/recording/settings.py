"""Settings for reading recordings, keeping the mission log and replaying."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting
from plume_locator.core.conventions import WIND_CONVENTIONS

AUTO = "auto"
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "in": 0.0254}
SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86400.0}


@dataclass(frozen=True)
class RecordingSettings(Settings):
    """Needed only where a file is ambiguous; the error message then names the one to set."""

    x_column: str = setting("", "Table column that holds x, by name or by number from 1.")
    y_column: str = setting("", "Table column that holds y.")
    z_column: str = setting("", "Table column that holds z.")
    latitude_column: str = setting("", "Table column that holds the latitude.")
    longitude_column: str = setting("", "Table column that holds the longitude.")
    value_columns: tuple[str, ...] = setting((), "Table columns that hold gas readings, one per sensor.")
    time_column: str = setting("", "Table column that holds the time.")
    sensor_column: str = setting("", "Table column that says which sensor a row is from.")
    wind_u_column: str = setting("", "Table column that holds the wind towards +x.")
    wind_v_column: str = setting("", "Table column that holds the wind towards +y.")
    wind_speed_column: str = setting("", "Table column that holds the wind speed.")
    wind_direction_column: str = setting("", "Table column that holds the wind direction.")
    sensor_heights: tuple[float, ...] = setting(
        (), "Height of each sensor, above the recorded z if there is one.", unit="m"
    )
    length_unit: str = setting(AUTO, "Unit of positions that state none.", choices=(AUTO, *METRES_PER_UNIT))
    time_unit: str = setting(
        AUTO, "Unit of times that state none.", choices=(AUTO, *SECONDS_PER_UNIT, "hhmm", "hhmmss")
    )
    coordinate_format: str = setting(
        AUTO,
        "How latitude and longitude are written. nmea: ddmm.mmmm. e7: degrees x 10^7. lengths: as x and y.",
        choices=(AUTO, "degrees", "nmea", "e5", "e6", "e7", "radians", "semicircles", "lengths"),
    )
    gas_response: str = setting(
        AUTO,
        "What the value does in gas. A resistance and an SGP30's raw signal fall, each by its own law.",
        choices=(AUTO, "rising", "falling", "resistance", "sgp30"),
    )
    missing_values: tuple[float, ...] = setting(
        (), "Numbers that stand for no reading, beside the usual ones."
    )
    gas_time_offset_s: float = setting(
        0.0, "Added to the times of a gas file that has no positions.", unit="s"
    )
    angle_unit: str = setting(AUTO, "Unit of wind directions that state none.", choices=(AUTO, "deg", "rad"))
    decimal_mark: str = setting(AUTO, "How the table writes fractions.", choices=(AUTO, "point", "comma"))
    date_order: str = setting(AUTO, "How to read a date such as 01/02/2024.", choices=(AUTO, "dmy", "mdy"))
    encoding: str = setting("utf-8", "Text encoding of the table.")
    sheet: str = setting("", "Sheet of an .xlsx workbook that has several tables.")
    robot_per_file: bool = setting(False, "Each table or bag is another robot's, as each mission log is.")
    use_wind: bool = setting(True, "Use the recorded wind, if there is any.")
    wind_convention: str = setting(AUTO, "What a wind direction means.", choices=(AUTO, *WIND_CONVENTIONS))
    topics: tuple[str, ...] = setting((), "Topics to use where a bag has several of one type.")
    robot_config: str = setting("", "The robot's parameter file, for a bag of readings and odometry.")


@dataclass(frozen=True)
class LogSettings(Settings):
    keep_log: bool = setting(True, "Log every mission.")
    log_folder: str = setting("", "Where mission logs go. Empty: plume_missions in $ROS_HOME or ~/.ros.")
    resume_within_s: float = setting(
        300.0, "Resume a mission that was cut off this recently. 0: never.", unit="s", low=0
    )
    write_report: bool = setting(True, "Write an HTML report beside the log when a mission ends.")


@dataclass(frozen=True)
class ReplaySettings(RecordingSettings):
    recording: str = setting("", "The bag, mission log or table to replay.")
    rate: float = setting(10.0, "How many times faster than it was recorded.", low=0.01, high=10_000)
    loop: bool = setting(False, "Start again at the end.")
