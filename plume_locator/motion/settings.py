"""Settings of the follower."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting


@dataclass(frozen=True)
class FollowerSettings(Settings):
    speed_m_s: float = setting(0.3, "Top speed.", unit="m/s", low=0.05, high=0.7)
    turn_rad_s: float = setting(
        1.5, "Top turn rate. The Kobuki's gyro degrades above 1.9.", unit="rad/s", low=0.2, high=3.1
    )
    robot_radius_m: float = setting(0.18, "Of the round body, with its load.", unit="m", low=0.05, high=1)
    source_radius_m: float = setting(
        0.15,
        "Size of the solid object that the gas is taken to come from. 0: none, so never slow down for it.",
        unit="m",
        low=0,
        high=2,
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
    required_switches: tuple[str, ...] = setting(
        ("bumper", "cliff", "wheel_drop"),
        "The base's switches. The robot waits until something publishes the events of each.",
        choices=("bumper", "cliff", "wheel_drop", "none"),
    )
    use_scan: bool = setting(True, "Avoid what `scan` shows, if anything publishes it or it is remapped.")
    scan_mount: tuple[float, ...] = setting(
        (), "The scanner's x (m), y (m) and yaw (rad) on the robot. Needed where TF does not say."
    )
    use_map: bool = setting(True, "Avoid what `map` shows, if anything publishes it or it is remapped.")
    use_nav2: bool = setting(False, "Let Nav2 steer, through `navigate_to_pose` and its `cmd_vel`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.scan_mount) not in (0, 3):
            raise InputError(
                f"scan_mount is {list(self.scan_mount)}; give x, y and yaw, as in [0.1, 0, 3.14]"
            )
