"""The node that stands in for the hardware: the Kobuki's topics, and the Arduino's lines on a serial port."""

import math
import time
from functools import partial
from pathlib import Path

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import OccupancyGrid, Odometry
from plume_interfaces.msg import DriveStatus, Samples, SearchStatus
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.stream import Wind
from plume_locator.motion.steering import Pose
from plume_locator.nodes.convert import BEST_EFFORT, LATCHED, occupancy_grid, stamp, wind_message
from plume_locator.nodes.health import Health
from plume_locator.nodes.markers import truth_marker
from plume_locator.nodes.simulated_kobuki import BASE_FRAME, FRAME, SITE_FRAME, SimulatedKobuki
from plume_locator.nodes.true_map import true_plan
from plume_locator.nodes.wiring import wall_timer
from plume_locator.placing.geometry import IDENTITY, Transform, from_pose, seconds
from plume_locator.recording.messages import xyz
from plume_locator.sim.board import Board
from plume_locator.sim.furniture import SolidRobot
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.pacing import Pacer
from plume_locator.sim.stage import staged_scenario
from plume_locator.sim.world import World

START_S = 1000.0  # a stamp of zero means "not set"
_LONGEST_GAZEBO_STEP_S = 1.0


class SimulatorNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._settings = settings = self.declare_settings(SimulatorSettings)
        if not settings.port:
            raise InputError("port is empty; set it, and gas_sensor's, to a new path such as /tmp/plume_port")
        self._scenario = staged_scenario(settings)
        self._board = Board(Path(settings.port).expanduser())
        self._world = World(self._scenario)
        self._t_s = START_S
        self._search_state = ""
        self._step_s = 1 / settings.odometry_hz
        reading_s = 1 / settings.gas_hz
        leads_s = {
            "follower": max(self._step_s, 0.1),
            "sampler": 0.5 + 2 * reading_s,
            "locator": 1.5 + 3 * reading_s,
        }
        self._pacer = Pacer(self._step_s, leads_s)

        self._truth = self.create_publisher(MarkerArray, "truth_marker", LATCHED)
        self._truth.publish(truth_marker(Header(frame_id=FRAME), self._scenario.source_m))
        if self._scenario.given_plan:
            self._map = self.create_publisher(OccupancyGrid, "map", LATCHED)
            self._publish_map(IDENTITY)
        if settings.anemometer:
            self._anemometer = self.create_publisher(Vector3Stamped, "anemometer_vector", 10)
        self.create_service(SetBool, "plug_serial", self._on_plug)
        self.create_subscription(SearchStatus, "status", self._on_search_status, LATCHED)
        if settings.gazebo:
            self._heard_truth = Health(self).watch(
                "ground_truth", "start Gazebo and its bridge", patience_s=30
            )
            self.create_subscription(Odometry, "ground_truth", self._on_ground_truth, BEST_EFFORT)
        else:
            self._run_own_robot()
        self.get_logger().info(f"simulating seed {settings.seed}, with the Arduino on {settings.port}")

    def close(self) -> None:
        self._board.unplug()

    def _run_own_robot(self) -> None:
        assert isinstance(self._world.robot, SolidRobot)
        self._kobuki = SimulatedKobuki(self, self._settings, self._world.robot, self._publish_map)
        self._true_map = self.create_publisher(OccupancyGrid, "true_map", LATCHED)
        plan = true_plan(self._world.robot.room, self._scenario)
        self._true_map.publish(occupancy_grid(Header(frame_id=SITE_FRAME), plan))
        self._clock_out = self.create_publisher(Clock, "/clock", 10)
        self.create_subscription(DriveStatus, "drive_status", partial(self._on_peer, "follower"), 1)
        self.create_subscription(Samples, "samples", partial(self._on_peer, "sampler"), 1)
        wall_timer(self, self._step_s / self._settings.real_time_factor, self._step)

    def _publish_map(self, odometry_from_site: Transform) -> None:
        """In the odometry's frame, so that no TF is needed."""
        if plan := self._scenario.given_plan:
            self._map.publish(occupancy_grid(Header(frame_id=FRAME), plan, odometry_from_site))

    def _step(self) -> None:
        if self._pacer.may_step(self._t_s, time.monotonic()):
            self._t_s += self._step_s
            self._clock_out.publish(Clock(clock=stamp(self._t_s)))
            self._kobuki.step(self._t_s, self._step_s)
            self._sense(self._step_s, self._kobuki.robot.pose, self._kobuki.robot.linear_m_s)

    def _on_ground_truth(self, message: Odometry) -> None:
        self._heard_truth()
        pose, t_s = from_pose(message.pose.pose), seconds(message.header.stamp)
        dt_s, self._t_s = t_s - self._t_s, t_s
        if pose.is_valid and dt_s > 0:
            place = (*pose.position[:2], pose.yaw_rad)
            self._sense(min(dt_s, _LONGEST_GAZEBO_STEP_S), place, message.twist.twist.linear.x)

    def _sense(self, dt_s: float, pose: Pose, speed_m_s: float) -> None:
        (counts,) = self._world.step(dt_s, (*pose[:2], 0.0))
        if counts:
            self._board.send(self._world.t_s, counts)
        if counts and self._settings.anemometer:
            wind_m_s = self._world.measure_wind_m_s()
            ahead_m_s, left_m_s, _ = Transform.planar(0, 0, -pose[2]).rotate((*wind_m_s, 0))
            felt = Wind(self._t_s, (ahead_m_s - speed_m_s, left_m_s))
            self._anemometer.publish(wind_message(BASE_FRAME, felt))

    def _on_peer(self, name: str, message: DriveStatus | Samples) -> None:
        self._pacer.reached(name, seconds(message.header.stamp), time.monotonic())

    def _on_search_status(self, status: SearchStatus) -> None:
        self._pacer.searching, self._pacer.planning = status.state == SearchStatus.RUNNING, status.planning
        if self._pacer.searching and self._search_state != status.state:
            self._pacer.reached("locator", self._t_s, time.monotonic())  # it took no samples while it waited
        self._pacer.reached("locator", seconds(status.last_sample), time.monotonic())
        ended = status.state == SearchStatus.FINISHED != self._search_state
        self._search_state = status.state
        if ended and math.isfinite(status.radius95_m) and self._scenario.release_ppm_m3_s:
            x, y, z = source_m = self._scenario.source_m
            error_m = math.dist(source_m, xyz(status.position))
            self.get_logger().info(
                f"the true source is at ({x:.2f}, {y:.2f}, {z:.2f}) m, {error_m:.2f} m from that"
            )

    def _on_plug(self, request: SetBool.Request, reply: SetBool.Response) -> SetBool.Response:
        (self._board.plug_in if request.data else self._board.unplug)()
        reply.success = True
        return reply


def main() -> None:
    run_node(SimulatorNode)
