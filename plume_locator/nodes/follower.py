"""The node that drives: poses and waypoints in, Kobuki velocity commands out."""

import math
import time

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from plume_interfaces.msg import DriveStatus, SearchStatus

from plume_common.nodes.base import ManagedNode, run_node
from plume_locator.motion.follower import Follower
from plume_locator.motion.hazards import Switch
from plume_locator.motion.pilot import RoutePilot
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, Command
from plume_locator.nodes.convert import LATCHED, point, pose_stamped
from plume_locator.nodes.health import Health
from plume_locator.nodes.nav2 import Nav2
from plume_locator.nodes.surroundings import Surroundings
from plume_locator.nodes.switches import Switches
from plume_locator.nodes.wiring import NEWEST, header_now, spin_briefly, wall_timer
from plume_locator.placing.geometry import Transform, from_pose, seconds
from plume_locator.recording.messages import bounds_of, xyz

VELOCITY_TOPIC = "commands/velocity"
_WATCH_PERIOD_S = 0.1
#: After this many stop commands we fall silent, so that a joystick can have the robot.
_STOPS_SENT = 5
_PROBLEM_UNREMARKED_S = 3.0  # while the other nodes start
_DISCOVERY_S = 1.0  # restarted in a search, it may hear of the waypoint before the scanner and the map
_AT_REST = (SearchStatus.IDLE, SearchStatus.FINISHED)


class FollowerNode(ManagedNode):
    sibling_parameters = ("sensor_heights",)

    def __init__(self) -> None:
        super().__init__("follower")
        self._settings = settings = self.declare_settings(FollowerSettings)
        self._health = Health(self, self._refresh_health)
        self._nav2 = Nav2(self, self._goal_message) if settings.use_nav2 else None
        self._follower = Follower(settings, self._nav2.pilot if self._nav2 else RoutePilot)
        self._surroundings = Surroundings(self, settings, self._follower, self._health)
        self._pose = PoseStamped()
        self._waypoint_stamp = self._first_sample = Time()
        self._search_state = SearchStatus.IDLE
        self._started_s = time.monotonic()
        self._pose_heard_s = self._status_heard_s = -math.inf
        self._wiring_problem = "starting"
        self._stops_to_send = _STOPS_SENT

        self._velocity_type = TwistStamped if settings.stamped_velocity else Twist
        self._velocity = self.create_publisher(self._velocity_type, VELOCITY_TOPIC, 10)
        self._status = self.create_publisher(DriveStatus, "drive_status", 10)
        self.create_subscription(PoseStamped, "pose", self._on_pose, NEWEST)
        self.create_subscription(PoseStamped, "waypoint", self._on_waypoint, LATCHED)
        self.create_subscription(SearchStatus, "status", self._on_search_status, LATCHED)
        self._switches = Switches(self, settings.required_switches, self._on_switch)
        wall_timer(self, _WATCH_PERIOD_S, self._watch)

    def close(self) -> None:
        self.finished.set()
        self._follower.go_to(None)
        self._publish_velocity(STOP)
        spin_briefly(self)  # for the stop, and a cancel to Nav2, to leave this process

    def _on_pose(self, message: PoseStamped) -> None:
        pose, t_s = from_pose(message.pose), seconds(message.header.stamp)
        if not pose.is_valid or message.header.stamp == self._pose.header.stamp:
            return
        self._pose, self._pose_heard_s = message, time.monotonic()
        self._surroundings.add_pose(t_s, message.header.frame_id, pose)
        if problem := self._wiring_problem or self._surroundings.problem():
            self._act(self._follower.wait(problem))
            return
        locator_alive = self._pose_heard_s - self._status_heard_s < 3 * self._settings.stale_after_s
        may_move = locator_alive and self._search_state == SearchStatus.RUNNING and not self.finished.is_set()
        may_move = may_move and self._surroundings.knows_area(self._first_sample)
        self._act(self._follower.step(t_s, (*pose.position[:2], pose.yaw_rad), may_move))

    def _on_waypoint(self, message: PoseStamped) -> None:
        x_m, y_m, _ = xyz(message.pose.position)
        if math.isfinite(x_m + y_m):
            self._waypoint_stamp = message.header.stamp
            self._follower.go_to((x_m, y_m))

    def _on_search_status(self, message: SearchStatus) -> None:
        self._status_heard_s = time.monotonic()
        before, self._search_state = self._search_state, message.state
        self._first_sample = message.first_sample
        self._surroundings.set_bounds(bounds_of(message))
        self._follower.expect_source(xyz(message.position)[:2], message.radius95_m)
        if message.state == before:
            return
        if message.state in _AT_REST:
            self._follower.go_to(None)
        elif before in (*_AT_REST, SearchStatus.PAUSED):
            self._follower.carry_on()
        if message.state != SearchStatus.RUNNING:
            self._send(STOP)

    def _on_switch(self, switch: Switch, active: bool) -> None:
        if active:
            self._publish_velocity(STOP)
        self._follower.set_switch(switch, active)

    def _check_wiring(self) -> str:
        if time.monotonic() - self._started_s < _DISCOVERY_S:
            return "starting"
        if not self._velocity.get_subscription_count():
            return (
                f"nothing takes {self._velocity_type.__name__} on {self._velocity.topic_name}; "
                "start the robot's driver, remap that topic, or change stamped_velocity"
            )
        return self._switches.check() or (self._nav2.check(VELOCITY_TOPIC) if self._nav2 else "")

    def _watch(self) -> None:
        self._wiring_problem = self._check_wiring()
        if time.monotonic() - self._pose_heard_s > self._settings.stale_after_s:
            topic = self.resolve_topic_name("pose")
            self._act(self._follower.wait(f"no fresh pose on {topic}; check the odometry and the sampler"))

    def _act(self, command: Command) -> None:
        self._send(command)
        follower = self._follower
        self._status.publish(
            DriveStatus(
                header=self._pose.header,
                state=follower.state,
                detail=follower.detail,
                waypoint_stamp=self._waypoint_stamp,
                position=point(xyz(self._pose.pose.position)),
                blocked_radius_m=float(follower.outcome.blocked_radius_m if follower.outcome else 0),
            )
        )

    def _send(self, command: Command) -> None:
        if command != STOP:
            self._stops_to_send = _STOPS_SENT
        elif self._stops_to_send:
            self._stops_to_send -= bool(self._velocity.get_subscription_count())
        else:
            return
        self._publish_velocity(command)

    def _publish_velocity(self, command: Command) -> None:
        message = twist = Twist()
        twist.linear.x, twist.angular.z = map(float, command)
        if self._settings.stamped_velocity:
            message = TwistStamped(header=header_now(self, self._surroundings.base_frame), twist=twist)
        self._velocity.publish(message)

    def _goal_message(self, goal: Transform) -> PoseStamped:
        """Nav2 knows nothing of our correction for odometry resets. A zero stamp means the latest TF."""
        return pose_stamped(
            0.0, self._pose.header.frame_id, self._surroundings.map.frame_offset.inverse() @ goal
        )

    def _refresh_health(self) -> None:
        follower = self._follower
        self._health.values["state"] = follower.state
        stuck = follower.state in ("waiting", "halted")
        is_settled = time.monotonic() - self._started_s > _PROBLEM_UNREMARKED_S
        text = f"{follower.state}: {follower.detail}"
        self._health.report_each("state", text if stuck and is_settled and follower.detail else None)


def main() -> None:
    run_node(FollowerNode)
