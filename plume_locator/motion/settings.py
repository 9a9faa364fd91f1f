"""Settings of the locator and the follower."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting
from plume_locator.search.estimate import Bounds

BOUNDS_FORM = "[x_min, y_min, z_min, x_max, y_max, z_max] in metres"


def corners(name: str, values: tuple[float, ...]) -> Bounds | None:
    """The box that the setting `name` describes, or None if it is empty."""
    if not values:
        return None
    if len(values) != 6 or not all(low < high for low, high in zip(values[:3], values[3:], strict=True)):
        raise InputError(f"{name} is {list(values)}; set it to {BOUNDS_FORM}, each max above its min")
    return (values[0], values[1], values[2]), (values[3], values[4], values[5])


@dataclass(frozen=True)
class LocatorSettings(Settings):
    bounds: tuple[float, ...] = setting(
        (),
        "The box to search and stay in, in the search frame: x, y, z of its low corner, then of its high "
        "corner. No search starts without it.",
        unit="m",
    )
    autostart: bool = setting(False, "Start a search at once, without waiting to be asked.")
    passive: bool = setting(False, "Only estimate the source from the samples heard; publish no waypoints.")
    flying: bool = setting(False, "The platform reaches any height, so waypoints are 3D.")
    own_follower: bool = setting(
        False, "Your own node drives to each `waypoint`. Arrival is then judged from the samples' positions."
    )
    arrival_radius_m: float = setting(
        0.3, "With `own_follower`, how near a waypoint counts as there.", unit="m", low=0.01, high=20
    )
    silence_timeout_s: float = setting(
        3.0,
        "The search waits when samples or the follower stay silent this long.",
        unit="s",
        low=0.5,
        high=60,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        corners("bounds", self.bounds)


@dataclass(frozen=True)
class FollowerSettings(Settings):
    speed_m_s: float = setting(0.3, "Top speed.", unit="m/s", low=0.05, high=0.7)
    turn_rad_s: float = setting(
        1.5, "Top turn rate. The Kobuki's gyro degrades above 1.9.", unit="rad/s", low=0.2, high=3.1
    )
    robot_radius_m: float = setting(0.18, "Of the round body, with its load.", unit="m", low=0.05, high=1)
    source_radius_m: float = setting(
        0.15, "Size of the solid object that the gas is taken to come from.", unit="m", low=0, high=2
    )
    stale_after_s: float = setting(
        0.5,
        "The robot stops when its pose is this old, or the scan or the locator's status three times as old.",
        unit="s",
        low=0.1,
        high=10,
    )
    stamped_velocity: bool = setting(False, "Publish TwistStamped. The Kobuki takes Twist.")
    base_frame: str = setting("", "The robot's frame in TF. Empty: the odometry's child frame.")
    use_scan: bool = setting(True, "Avoid what `scan` shows, if anything publishes it.")
    scan_mount: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0),
        "Where TF does not say: the scanner's x (m), y (m) and yaw (rad) on the robot.",
        length=3,
    )
    use_nav2: bool = setting(False, "Let Nav2's `navigate_to_pose` action do the driving.")
