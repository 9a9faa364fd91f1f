"""Lets Nav2 drive the legs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.node import Node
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
from plume_locator.motion.steering import Pose
from plume_locator.nodes.convert import optional_type
from plume_locator.placing.geometry import Transform

#: Nav2's stock tolerance is 0.25 m, so it would count a shorter step as already done.
_SHORTEST_STEP_M = 0.4


class Nav2:
    """The action client that each leg's pilot uses."""

    def __init__(self, node: Node, to_message: Callable[[Transform], PoseStamped]) -> None:
        self._action = optional_type("nav2_msgs.action", "NavigateToPose")
        if self._action is None:
            raise InputError("use_nav2 needs nav2_msgs; install Nav2 and source it, or set use_nav2 to false")
        self._client = ActionClient(node, self._action, "navigate_to_pose")
        self._to_message = to_message

    def pilot(self, goal_m: tuple[float, float], settings: FollowerSettings) -> "Nav2Pilot":
        return Nav2Pilot(self, goal_m, settings)

    def send(self, goal: Transform) -> Future:
        if not self._client.server_is_ready():
            raise CannotDrive("no navigate_to_pose server; start Nav2, or set use_nav2 to false")
        return self._client.send_goal_async(self._action.Goal(pose=self._to_message(goal)))


class Nav2Pilot:
    most_bumps = 1  # Nav2 does not know the spot, and would take the same path again

    def __init__(self, nav2: Nav2, goal_m: tuple[float, float], settings: FollowerSettings) -> None:
        self._nav2, self._goal_m, self._settings = nav2, np.array(goal_m), settings
        self._answer: Future | None = None
        self._result: Future | None = None
        self._time_left_s = self._least_depth_m = self._shortfall_m = 0.0

    def interrupt(self) -> None:
        if self._answer is not None:
            self._answer.add_done_callback(_cancel)
        self._answer = self._result = None

    def step(self, dt_s: float, pose: Pose, obstacles: Obstacles) -> Outcome | None:
        here_m = np.array(pose[:2])
        if self._answer is None:
            self._set_off(here_m, obstacles)
            return None
        self._time_left_s -= dt_s
        if obstacles.depth_m(here_m) < self._least_depth_m:
            return self._give_up("Nav2's path leaves the bounds")
        if self._time_left_s < 0:
            return self._give_up("Nav2 takes too long")
        if self._result is None and self._answer.done():
            if not self._answer.result().accepted:
                raise CannotDrive("Nav2 refuses goals; see that it is active and has the robot's pose")
            self._result = self._answer.result().get_result_async()
        if self._result is None or not self._result.done():
            return None
        # Only the status means the same on every ROS release.
        if self._result.result().status != GoalStatus.STATUS_SUCCEEDED:
            return Outcome(BLOCKED_RADIUS_M, "Nav2 gave up")
        return Outcome.short_by(self._shortfall_m)

    def _set_off(self, here_m: np.ndarray, obstacles: Obstacles) -> None:
        step_m = self._goal_m - here_m
        length_m = math.hypot(*step_m)
        aim_m = here_m + step_m * (max(_SHORTEST_STEP_M / length_m, 1) if length_m > ARRIVAL_M else 1)
        end_m = route_or_wait(obstacles, here_m, aim_m)[-1]
        self._answer = self._nav2.send(Transform.planar(end_m[0], end_m[1], math.atan2(step_m[1], step_m[0])))
        self._shortfall_m = math.dist(end_m, aim_m)
        self._time_left_s = 2 * leg_timeout_s(length_m, self._settings.speed_m_s)
        self._least_depth_m = min(obstacles.robot_radius_m, float(obstacles.depth_m(here_m)) - 0.02)

    def _give_up(self, reason: str) -> Outcome:
        self.interrupt()
        return Outcome(BLOCKED_RADIUS_M, reason)


def _cancel(answer: Any) -> None:
    if answer.result().accepted:
        answer.result().cancel_goal_async()
