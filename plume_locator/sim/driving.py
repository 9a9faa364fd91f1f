"""Connects the follower to the solid robot, without ROS."""

from plume_locator.motion.follower import Follower
from plume_locator.motion.hazards import EVENT_SIDES
from plume_locator.motion.steering import STOP, Command
from plume_locator.sim.furniture import BEAM_ANGLES_RAD, SCAN_LIMITS_M, SolidRobot

CONTROL_PERIOD_S = 0.1
STEPS_PER_SCAN = 2


class Driving:
    """Each command takes effect one control period late, as it does on the running graph."""

    def __init__(self, follower: Follower, robot: SolidRobot, has_lidar: bool) -> None:
        self.follower, self.robot = follower, robot
        self._has_lidar = has_lidar
        self._steps = 0
        self._command: Command = STOP

    @property
    def t_s(self) -> float:
        return self._steps * CONTROL_PERIOD_S

    def step(self) -> None:
        follower, robot, pose = self.follower, self.robot, self.robot.odometry
        if self._has_lidar and self._steps % STEPS_PER_SCAN == 0:
            follower.add_scan(pose, pose[:2], pose[2] + BEAM_ANGLES_RAD, robot.scan(), SCAN_LIMITS_M)
        command = follower.step(self.t_s, pose) or STOP
        for side in EVENT_SIDES["bumper"]:
            follower.set_switch(("bumper", side), side == robot.bumper)
        robot.drive(*self._command, CONTROL_PERIOD_S)
        self._command = command
        self._steps += 1
