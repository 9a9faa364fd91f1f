"""Settings of the simulated world. Whatever is not set here is drawn from the seed."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting

WORLDS = ("normal", "clean_air", "still_air", "turning_wind", "pulsed", "saturating", "outside")


@dataclass(frozen=True)
class SimSettings(Settings):
    platform: str = setting(
        "mast", "A ground robot with sensors at two heights, or a flyer with one.", choices=("mast", "flying")
    )
    world: str = setting("normal", "The others each break an assumption of the search.", choices=WORLDS)
    odometry_drift: bool = setting(True, "Let the ground robot's odometry drift as a Kobuki's does.")
    anemometer: bool = setting(False, "Give the search noisy wind readings.")
