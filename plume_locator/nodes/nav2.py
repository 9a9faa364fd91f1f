"""Lets Nav2 steer the legs. Its velocities pass through the follower, so that every stop holds."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Future

from plume_common.errors import InputError
from plume_locator.motion.obstacles import Obstacles
from plume_locator.motion.pilot import (
    ARRIVAL_M,
    BLOCKED_RADIUS_M,
    CannotDrive,
    Outcome,
    leg_timeout_s,
    route_or_wait,
)
from plume_locator.motion.settings import FollowerSettings
from plume_locator.motion.steering import STOP, Command, Pose
from plume_locator.nodes.convert import optional_type
from plume_locator.nodes.wiring import NEWEST
from plume_locator.placing.geometry import Transform

_NAV2_VELOCITY_TOPIC = "cmd_vel"
_DRIVING_NODES = {"controller_server", "behavior_server", "velocity_smoother", "collision_monitor"}
#: Nav2's stock tolerance is 0.25 m, so it would count a shorter step as already done.
_SHORTEST_STEP_M = 0.4
#: The errors of FollowPath and ComputePathToPose that another waypoint may not meet: no progress, no valid
#: control, no path, a goal that is occupied or off the map. The others are faults of Nav2 or of its pose.
_WAY_BARRED_CODES = {103, 104, 105, 106, 204, 206, 207, 208}
_ANSWER_PATIENCE_S = 10.0


class Nav2:
    """The action client and the velocities that each leg's pilot uses."""

    def __init__(self, node: Node, to_message: Callable[[Transform], PoseStamped]) -> None:
        self._action = optional_type("nav2_msgs.action", "NavigateToPose")
        if self._action is None:
            raise InputError("use_nav2 needs nav2_msgs; install Nav2 and source it, or set use_nav2 to false")
        # Jazzy does not apply remappings to an action's name by itself.
        self._client = ActionClient(node, self._action, node.resolve_topic_name("navigate_to_pose"))
        self._node, self._to_message = node, to_message
        self._velocities: Subscription | None = None
        self._command, self._command_heard_s = STOP, -math.inf

    def pilot(self, goal_m: tuple[float, float], settings: FollowerSettings) -> "Nav2Pilot":
        return Nav2Pilot(self, goal_m, settings)

    def check(self, base_topic: str) -> str:
        """Why Nav2 cannot drive through us. `base_topic` is not yet remapped. Call it often."""
        node = self._node
        source, base = node.resolve_topic_name(_NAV2_VELOCITY_TOPIC), node.resolve_topic_name(base_topic)
        drivers = {end.node_name for end in node.get_publishers_info_by_topic(base_topic)}
        if source == base or drivers & _DRIVING_NODES:
            return (
                f"Nav2 drives the base directly on {base}, where nothing could stop it; "
                "give Nav2's output another topic, and set nav2_velocity_topic to that"
            )
        if not self._client.server_is_ready():
            return "no navigate_to_pose server; start Nav2, or set use_nav2 to false"
        types = {end.topic_type for end in node.get_publishers_info_by_topic(_NAV2_VELOCITY_TOPIC)}
        if not types:
            return f"nothing publishes {source}; set nav2_velocity_topic to Nav2's output"
        if self._velocities is None:  # its type depends on Nav2's release and settings
            kind = TwistStamped if "geometry_msgs/msg/TwistStamped" in types else Twist
            self._velocities = node.create_subscription(kind, _NAV2_VELOCITY_TOPIC, self._on_velocity, NEWEST)
        return ""

    def send(self, goal: Transform) -> Future:
        self._command = STOP
        return self._client.send_goal_async(self._action.Goal(pose=self._to_message(goal)))

    def command(self, settings: FollowerSettings) -> Command:
        """Nav2's, slowed to our limits on the same curve. Never backwards, where a Kobuki has no sensors."""
        if time.monotonic() - self._command_heard_s > settings.stale_after_s:
            return STOP
        linear_m_s, angular_rad_s = max(self._command[0], 0.0), self._command[1]
        excess = max(1.0, linear_m_s / settings.speed_m_s, abs(angular_rad_s) / settings.turn_rad_s)
        return linear_m_s / excess, angular_rad_s / excess

    def _on_velocity(self, message: Twist | TwistStamped) -> None:
        twist = getattr(message, "twist", message)
        if math.isfinite(twist.linear.x + twist.angular.z):
            self._command, self._command_heard_s = (twist.linear.x, twist.angular.z), time.monotonic()


class Nav2Pilot:
    most_bumps = 1  # Nav2 does not know the spot, and would take the same path again

    def __init__(self, nav2: Nav2, goal_m: tuple[float, float], settings: FollowerSettings) -> None:
        self._nav2, self._goal_m, self._settings = nav2, np.array(goal_m), settings
        self._answer: Future | None = None
        self._result: Future | None = None
        self._start_m = self._goal_m
        self._sent_for_s = self._time_limit_s = self._shortfall_m = 0.0

    def interrupt(self) -> None:
        if self._answer is not None:
            self._answer.add_done_callback(_cancel)
        self._answer = self._result = None

    def step(self, dt_s: float, pose: Pose, obstacles: Obstacles) -> Command | Outcome:
        here_m = np.array(pose[:2])
        if self._answer is None:
            self._set_off(here_m, obstacles)
            return STOP
        self._sent_for_s += dt_s
        if self._result is None:
            if not self._answer.done():
                if self._sent_for_s > _ANSWER_PATIENCE_S:
                    raise CannotDrive("Nav2 does not answer; restart it")
                return STOP
            if not self._answer.result().accepted:
                raise CannotDrive("Nav2 refuses goals; see that it is active")
            self._result = self._answer.result().get_result_async()
        if self._result.done():
            return self._outcome(self._result.result(), math.dist(here_m, self._start_m) > ARRIVAL_M)
        if self._sent_for_s > self._time_limit_s:
            self.interrupt()
            return Outcome(BLOCKED_RADIUS_M, "Nav2 takes too long")
        return self._nav2.command(self._settings)

    def _set_off(self, here_m: np.ndarray, obstacles: Obstacles) -> None:
        step_m = self._goal_m - here_m
        length_m = math.hypot(*step_m)
        aim_m = here_m + step_m * (max(_SHORTEST_STEP_M / length_m, 1) if length_m > ARRIVAL_M else 1)
        end_m = route_or_wait(obstacles, here_m, aim_m)[-1]
        self._answer = self._nav2.send(Transform.planar(end_m[0], end_m[1], math.atan2(step_m[1], step_m[0])))
        self._start_m, self._shortfall_m = here_m, math.dist(end_m, aim_m)
        self._sent_for_s, self._time_limit_s = 0.0, 2 * leg_timeout_s(length_m, self._settings.speed_m_s)

    def _outcome(self, ending: Any, moved: bool) -> Outcome:
        if ending.status == GoalStatus.STATUS_SUCCEEDED:
            return Outcome.short_by(self._shortfall_m)
        code = ending.result.error_code
        # Without a pose, Nav2 accepts a goal and aborts it at once, with no code.
        if code in _WAY_BARRED_CODES or (moved and not code):
            return Outcome(BLOCKED_RADIUS_M, "Nav2 gave up")
        error = f" with error {code}" if code else ""
        raise CannotDrive(f"Nav2 aborts goals{error}; see that it has the robot's pose, and read its log")


def _cancel(answer: Any) -> None:
    if answer.result().accepted:
        answer.result().cancel_goal_async()
