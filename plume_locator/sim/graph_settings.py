"""Settings of the simulator node."""

from dataclasses import dataclass

from plume_common.errors import InputError
from plume_common.settings import setting
from plume_locator.core.conventions import corners
from plume_locator.mission.settings import numbered_robots
from plume_locator.sim.settings import SimSettings


@dataclass(frozen=True)
class SimulatorSettings(SimSettings):
    seed: int = setting(0, "Picks the site, the source, the wind and the sensors.", low=0, high=2**32 - 1)
    port: str = setting("", "Where to put a link to the simulated Arduino's serial port.")
    real_time_factor: float = setting(
        20.0, "Top speed of simulated time during a search. A busy machine lowers it.", low=0.1, high=1000
    )
    odometry_hz: float = setting(10.0, "Rate of `odom` and `/clock`.", unit="Hz", low=5, high=100)
    gas_hz: float = setting(5.0, "Rate of the Arduino's lines.", unit="Hz", low=1, high=20)
    scan_hz: float = setting(5.0, "Rate of `scan`. 0: the robot has no lidar.", unit="Hz", low=0, high=20)
    furniture: int = setting(
        5, "Pieces of furniture; in a building, small things that its plan lacks.", low=0, high=50
    )
    solid_source: bool = setting(True, "A source in the open has a stand that is in the robot's way.")
    room: tuple[float, ...] = setting((), "The room, written like `bounds`. Empty: from the seed.", unit="m")
    source_m: tuple[float, ...] = setting((), "The source's x, y and z. Empty: from the seed.", unit="m")
    wind_m_s: tuple[float, ...] = setting((), "The mean wind's x and y. Empty: from the seed.", unit="m/s")
    sensor_heights: tuple[float, ...] = setting(
        (), "Of the sensors on the mast. Empty: the usual two.", unit="m", low=0, high=10
    )
    camera: bool = setting(False, "Publish a depth camera's `depth` and `camera_info`, and its pose on `tf`.")
    gazebo: bool = setting(
        False, "Gazebo has the robot and the clock: only lay the plume over `ground_truth`."
    )

    @property
    def robot_names(self) -> tuple[str, ...]:
        """Their namespaces. One robot has the simulator's own."""
        return numbered_robots(self.robots) if self.robots > 1 else ("",)

    def port_of(self, name: str) -> str:
        return f"{self.port}_{name}" if name else self.port

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.platform != "mast":
            raise InputError(
                "the simulator node drives a ground robot; for a flyer, run plume-locator simulate"
            )
        if self.gazebo and self.robots > 1:
            raise InputError("Gazebo has one robot; for a team, use sim.launch.py")
        if self.camera and (self.gazebo or self.robots > 1):
            raise InputError("only a single robot outside Gazebo has a simulated camera; leave camera out")
        if self.gazebo and self.objects:
            raise InputError("Gazebo's world has no objects; leave objects out, or use sim.launch.py")
        for name in ("room", "wind_m_s"):
            if getattr(self, name) and (self.scene or self.map or self.site == "building"):
                raise InputError(f"a building has its own walls and draught; leave {name} out")
        if self.room and self.site == "hall":
            raise InputError("a hall has its own size; leave room or site out")
        if corners("room", self.room) and not self.source_m:
            raise InputError("room is set but source_m is not; give the source's x, y and z too")
        for name, count in (("source_m", 3), ("wind_m_s", 2)):
            if len(getattr(self, name)) not in (0, count):
                raise InputError(f"{name} is {list(getattr(self, name))}; give {count} numbers")
