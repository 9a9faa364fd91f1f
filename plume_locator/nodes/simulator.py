"""The node that stands in for the hardware: the Kobuki's topics, and the Arduino's lines on a serial port."""

import math
import time
from functools import partial

from nav_msgs.msg import OccupancyGrid, Odometry
from plume_interfaces.msg import DriveStatus, Leaks, Samples, SceneObjects, SearchStatus
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from plume_common.errors import InputError
from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.core.conventions import Point
from plume_locator.core.source import place
from plume_locator.motion.steering import Pose
from plume_locator.nodes.convert import BEST_EFFORT, LATCHED, occupancy_grid, stamp
from plume_locator.nodes.health import Health
from plume_locator.nodes.markers import truth_marker
from plume_locator.nodes.simulated_board import GivenMap, SimulatedBoard
from plume_locator.nodes.simulated_camera import SimulatedCamera
from plume_locator.nodes.simulated_kobuki import FRAME, SITE_FRAME, SimulatedKobuki
from plume_locator.nodes.true_map import true_plan
from plume_locator.nodes.wiring import under, wall_timer
from plume_locator.placing.geometry import from_pose, seconds
from plume_locator.recording.messages import xyz
from plume_locator.sim.camera import PERIOD_S, DepthCamera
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
        self._world, self._names = World(self._scenario), settings.robot_names
        self._boards = [SimulatedBoard(self, name, settings) for name in self._names]
        self._t_s = START_S
        self._search_state = ""
        self._further_m: list[Point] = []  # the sources that the locator has found, but for the first
        self._robot_states = dict.fromkeys(self._names, "")
        self._step_s = 1 / settings.odometry_hz
        reading_s = 1 / settings.gas_hz
        leads_s = {
            "follower": max(self._step_s, 0.1),
            "sampler": 0.5 + 2 * reading_s,
            "locator": 1.5 + 3 * reading_s,
        }
        if settings.camera:
            leads_s["segmenter"] = 2 * PERIOD_S
            on_objects = partial(self._on_peer, "segmenter", 0.0)
            self.create_subscription(SceneObjects, "cloud_segmenter/objects", on_objects, 1)
        self._pacer = Pacer(
            self._step_s, {under(name, node): s for name in self._names for node, s in leads_s.items()}
        )

        self._truth = self.create_publisher(MarkerArray, "truth_marker", LATCHED)
        self._truth.publish(truth_marker(Header(frame_id=FRAME), self._scenario.leaks_m))
        self._maps = {name: GivenMap(self, name, self._scenario.given_plan) for name in {"", *self._names}}
        self.create_subscription(SearchStatus, "status", self._on_search_status, LATCHED)
        self.create_subscription(Leaks, "leaks", self._on_leaks, LATCHED)
        if settings.gazebo:
            self._heard_truth = Health(self).watch(
                "ground_truth", "start Gazebo and its bridge", patience_s=30
            )
            self.create_subscription(Odometry, "ground_truth", self._on_ground_truth, BEST_EFFORT)
        else:
            self._run_own_robots()
        self.get_logger().info(f"simulating seed {settings.seed}, with the Arduino on {settings.port}")

    def close(self) -> None:
        for each in self._boards:
            each.board.unplug()

    def _run_own_robots(self) -> None:
        self._kobukis: list[SimulatedKobuki] = []
        self._clocks = [(self.create_publisher(Clock, "/clock", 10), 0.0)]
        for name, robot, payload in zip(self._names, self._world.robots, self._world.payloads, strict=True):
            assert isinstance(robot, SolidRobot)
            self._kobukis.append(SimulatedKobuki(self, name, self._settings, robot, self._maps[name].publish))
            offset_s = payload.clock_offset_s
            if name:
                self._clocks.append((self.create_publisher(Clock, under(name, "clock"), 10), offset_s))
            for kind, topic, node in (
                (DriveStatus, "drive_status", "follower"),
                (Samples, "samples", "sampler"),
            ):
                self.create_subscription(
                    kind, under(name, topic), partial(self._on_peer, under(name, node), offset_s), 1
                )
            on_status = partial(self._on_robot_status, name, offset_s)
            self.create_subscription(SearchStatus, under(name, "status"), on_status, LATCHED)
        room = self._kobukis[0].robot.room
        self._camera = (
            SimulatedCamera(self, DepthCamera(room, self._scenario)) if self._settings.camera else None
        )
        self._true_map = self.create_publisher(OccupancyGrid, "true_map", LATCHED)
        plan = true_plan(room, self._scenario)
        frame = FRAME if self._settings.robots > 1 else SITE_FRAME  # a team's odometry does not drift
        self._true_map.publish(occupancy_grid(Header(frame_id=frame), plan))
        wall_timer(self, self._step_s / self._settings.real_time_factor, self._step)

    def _step(self) -> None:
        if self._pacer.may_step(self._t_s, time.monotonic()):
            self._t_s += self._step_s
            for publisher, offset_s in self._clocks:
                publisher.publish(Clock(clock=stamp(self._t_s + offset_s)))
            for kobuki, payload in zip(self._kobukis, self._world.payloads, strict=True):
                kobuki.step(self._t_s + payload.clock_offset_s, self._step_s)
            if self._camera:
                self._camera.step(self._t_s, self._kobukis[0].robot.pose)
            self._sense(self._step_s, [(each.robot.pose, each.robot.linear_m_s) for each in self._kobukis])

    def _on_ground_truth(self, message: Odometry) -> None:
        self._heard_truth()
        pose, t_s = from_pose(message.pose.pose), seconds(message.header.stamp)
        dt_s, self._t_s = t_s - self._t_s, t_s
        if pose.is_valid and dt_s > 0:
            place = (*pose.position[:2], pose.yaw_rad)
            self._sense(min(dt_s, _LONGEST_GAZEBO_STEP_S), [(place, message.twist.twist.linear.x)])

    def _sense(self, dt_s: float, motions: list[tuple[Pose, float]]) -> None:
        """With each robot's pose and speed."""
        world = self._world
        for robot, counts in enumerate(world.step(dt_s, *((*pose[:2], 0.0) for pose, _ in motions))):
            if counts:
                self._boards[robot].board.send(world.t_s, counts)
            if counts and self._settings.anemometer:
                t_s, (pose, speed_m_s) = self._t_s + world.payloads[robot].clock_offset_s, motions[robot]
                self._boards[robot].publish_wind(t_s, world.measure_wind_m_s(robot), pose[2], speed_m_s)

    def _on_peer(self, peer: str, offset_s: float, message: DriveStatus | Samples | SceneObjects) -> None:
        self._pacer.reached(peer, seconds(message.header.stamp) - offset_s, time.monotonic())

    def _on_robot_status(self, name: str, offset_s: float, status: SearchStatus) -> None:
        """The locator takes no samples from a robot that waits, so time must not wait for those."""
        is_taken = self._robot_states[name] == status.state == SearchStatus.RUNNING
        self._robot_states[name] = status.state
        reached_s = seconds(status.last_sample) - offset_s if is_taken else self._t_s
        self._pacer.reached(under(name, "locator"), reached_s, time.monotonic())
        if status.state != SearchStatus.RUNNING:
            self._pacer.reached(under(name, "sampler"), reached_s, time.monotonic())

    def _on_leaks(self, message: Leaks) -> None:
        self._further_m = [xyz(leak.position) for leak in message.leaks[1:]]

    def _on_search_status(self, status: SearchStatus) -> None:
        self._pacer.searching, self._pacer.planning = status.state == SearchStatus.RUNNING, status.planning
        ended = status.state == SearchStatus.FINISHED != self._search_state
        self._search_state = status.state
        has_answer = ended and math.isfinite(status.radius95_m) and self._scenario.release_ppm_m3_s
        for leak_m in self._scenario.leaks_m if has_answer else ():
            error_m = min(math.dist(leak_m, at_m) for at_m in (xyz(status.position), *self._further_m))
            self.get_logger().info(f"the true source is at {place(leak_m)}, {error_m:.2f} m from that")
        if ended and self._settings.robots > 1:
            contacts, closest_m = self._world.robot_contacts, self._world.closest_m
            self.get_logger().info(f"the robots touched {contacts} times, and came within {closest_m:.2f} m")


def main() -> None:
    run_node(SimulatorNode)
