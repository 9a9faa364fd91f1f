"""Speaks the Kobuki driver's topics, and a lidar's, for the simulated robot."""

import array
import math
from collections.abc import Callable

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty

from plume_locator.motion.hazards import EVENT_SIDES, Side
from plume_locator.motion.steering import STOP, Command, Pose
from plume_locator.nodes.convert import header_at, optional_type, pose_message, transform_stamped
from plume_locator.nodes.frames import TFMessage
from plume_locator.nodes.switches import EVENTS, KOBUKI_MESSAGES
from plume_locator.nodes.wiring import under
from plume_locator.placing.geometry import Transform
from plume_locator.sim.furniture import BEAM_ANGLES_RAD, SCAN_LIMITS_M, SolidRobot
from plume_locator.sim.graph_settings import SimulatorSettings

FRAME, BASE_FRAME = "odom", "base_footprint"
SITE_FRAME = "sim_site"  # a child of the odometry's, so that a localiser can be its parent
_COMMAND_TIMEOUT_S = 0.6  # as in the driver


class SimulatedKobuki:
    def __init__(
        self,
        node: Node,
        name: str,
        settings: SimulatorSettings,
        robot: SolidRobot,
        on_reset: Callable[[Transform], None],
    ) -> None:
        """`name` is its namespace under the node's. `on_reset` is told where the site then lies in `odom`."""
        self.robot, self._tell_of_reset = robot, on_reset
        self._command: Command = STOP
        self._command_age_s = 0.0
        self._steps = 0
        self._steps_per_scan = (
            max(round(settings.odometry_hz / settings.scan_hz), 1) if settings.scan_hz else 0
        )
        self._pressed: Side | None = None
        self._odometry = node.create_publisher(Odometry, under(name, "odom"), 50)
        self._truth = node.create_publisher(Odometry, under(name, "ground_truth"), 50)
        # Relative, so that a namespace keeps it apart from a real robot's.
        self._tf = node.create_publisher(TFMessage, under(name, "tf"), 100) if TFMessage else None
        if self._steps_per_scan:
            self._scan = node.create_publisher(LaserScan, under(name, "scan"), qos_profile_sensor_data)
        self._bumper_event = optional_type(KOBUKI_MESSAGES, "BumperEvent")
        if self._bumper_event:
            # All that the driver has, though this floor has no edges.
            self._events = {
                kind: node.create_publisher(
                    optional_type(KOBUKI_MESSAGES, event), under(name, f"events/{kind}"), 100
                )
                for kind, (event, _) in EVENTS.items()
            }
        node.create_subscription(Twist, under(name, "commands/velocity"), self._on_command, 10)
        node.create_subscription(Empty, under(name, "commands/reset_odometry"), self._on_reset, 10)

    def step(self, t_s: float, dt_s: float) -> None:
        self._command_age_s += dt_s
        self.robot.drive(*(self._command if self._command_age_s <= _COMMAND_TIMEOUT_S else STOP), dt_s)
        self._steps += 1
        if self._bumper_event and self.robot.bumper != self._pressed:
            for side, pressed in ((self._pressed, 0), (self.robot.bumper, 1)):
                if side is not None:
                    self._events["bumper"].publish(
                        self._bumper_event(bumper=EVENT_SIDES["bumper"].index(side), state=pressed)
                    )
            self._pressed = self.robot.bumper
        if self._steps_per_scan and self._steps % self._steps_per_scan == 0:
            self._scan.publish(self._scan_message(t_s))
        self._odometry.publish(self._odometry_message(t_s, self.robot.odometry))
        if self._tf and self._tf.get_subscription_count():
            self._tf.publish(TFMessage(transforms=self._links(t_s)))
        if self._truth.get_subscription_count():
            self._truth.publish(self._odometry_message(t_s, self.robot.pose))

    def _on_command(self, message: Twist) -> None:
        if math.isfinite(message.linear.x + message.angular.z):
            self._command, self._command_age_s = (message.linear.x, message.angular.z), 0.0

    def _on_reset(self, _: Empty) -> None:
        self.robot.odometry = (0.0, 0.0, 0.0)
        self._tell_of_reset(Transform.planar(*self.robot.pose).inverse())

    def _links(self, t_s: float) -> list[TransformStamped]:
        base = Transform.planar(*self.robot.odometry)
        site = base @ Transform.planar(*self.robot.pose).inverse()
        return [
            transform_stamped(t_s, FRAME, BASE_FRAME, base),
            transform_stamped(t_s, FRAME, SITE_FRAME, site),
        ]

    def _odometry_message(self, t_s: float, pose: Pose) -> Odometry:
        message = Odometry(header=header_at(t_s, FRAME), child_frame_id=BASE_FRAME)
        message.pose.pose, twist = pose_message(Transform.planar(*pose)), message.twist.twist
        twist.linear.x, twist.angular.z = float(self.robot.linear_m_s), float(self.robot.angular_rad_s)
        return message

    def _scan_message(self, t_s: float) -> LaserScan:
        return LaserScan(
            header=header_at(t_s, BASE_FRAME),
            angle_min=float(BEAM_ANGLES_RAD[0]),
            angle_max=float(BEAM_ANGLES_RAD[-1]),
            angle_increment=float(BEAM_ANGLES_RAD[1] - BEAM_ANGLES_RAD[0]),
            range_min=SCAN_LIMITS_M[0],
            range_max=SCAN_LIMITS_M[1],
            ranges=array.array("f", self.robot.scan().astype("float32").tobytes()),
        )
