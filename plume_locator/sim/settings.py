"""Settings of the simulated world. Whatever is not set here is drawn from the seed."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import Settings, setting

SITES = ("room", "hall", "building")
WORLDS = ("normal", "clean_air", "still_air", "turning_wind", "pulsed", "saturating", "outside")
OPEN_ROOM_WORLDS = ("turning_wind", "outside")
TROUBLES = (
    *("whiff", "humidity", "build_up", "source_stops"),
    *("warm_up", "spikes", "bad_runs", "supply_dips", "motor_load", "dropouts", "silences"),
    *("saturated", "zero", "stuck", "dying", "floating", "deaf"),
    *("swapped_heights", "wheel_slip"),
)


@dataclass(frozen=True)
class SimSettings(Settings):
    platform: str = setting(
        "mast", "A ground robot with sensors at two heights, or a flyer with one.", choices=("mast", "flying")
    )
    site: str = setting(
        "room",
        "An open room, an open hall of 40 x 30 m, or a building of several rooms with its own draught.",
        choices=SITES,
    )
    scene: str = setting("", "In place of `site`: an .npz building, or a preprocessed GADEN scenario.")
    map: str = setting("", "In place of `site`: a Nav2 map's .yaml file. The seed draws its draught.")
    give_map: bool = setting(True, "In a building, the robot has the floor plan and localises itself on it.")
    world: str = setting("normal", "The others each break an assumption of the search.", choices=WORLDS)
    leaks: int = setting(1, "They lie 3 m or more apart, and within 2x in strength.", low=1, high=4)
    troubles: tuple[str, ...] = setting(
        ("mild",),
        "What goes wrong with the sensors and the air. `mild` draws a few weak troubles from the seed.",
        choices=("none", "mild", *TROUBLES),
    )
    robots: int = setting(1, "They start side by side, and localise in one frame.", low=1, high=8)
    joins_at_s: float = setting(0.0, "The last robot stands by until then.", unit="s", low=0)
    drops_out_at_s: float = setting(
        0.0, "The last robot then stops and falls silent. 0: it never does.", unit="s", low=0
    )
    odometry_drift: bool = setting(True, "Let the ground robot's odometry drift as a Kobuki's does.")
    anemometer: bool = setting(False, "Give the search noisy wind readings.")
    furniture: int = setting(
        0, "Pieces of furniture in a room; in a building, bins that the plan lacks.", low=0, high=50
    )
    objects: int = setting(
        0,
        "Boxes and drums that stand 0.5 m or more apart. Each leak sits on the side of one.",
        low=0,
        high=30,
    )
    scan_hz: float = setting(
        0.0, "Rate of the lidar's scans. 0: the robot has none.", unit="Hz", low=0, high=20
    )
    solid_source: bool = setting(
        False, "The source stands in the robot's way, and the follower keeps off it."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.robots == 1 and (self.joins_at_s or self.drops_out_at_s):
            raise InputError("only one of several robots can join late or drop out; set robots to 2 or more")
        if self.scene and self.map:
            raise InputError("scene and map are both set; a scene has its own floor plan, so give only one")
