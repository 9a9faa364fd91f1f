"""Settings of the follower."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting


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
