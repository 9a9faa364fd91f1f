"""Whether the robots may drive on with a mission that was cut off."""

import math
from collections.abc import Sequence

from plume_locator.mission.headway import MOVED_M
from plume_locator.mission.progress import Findings
from plume_locator.mission.robot_state import RobotState
from plume_locator.recording.log.mission_log import MissionLog

#: Further than this from the log's last sample, the robot was moved or its odometry began again.
_NEAR_M = 1.0


def restore_robots(robots: Sequence[RobotState], findings: Findings) -> bool:
    """Gives each its past. Returns whether all still stand where the mission broke off."""
    in_place = True
    for number, robot in enumerate(robots):
        robot.first_sample_s = findings.spans_s.get(number, (0.0, 0.0))[0]
        places_m = findings.readings.position_m[findings.readings.robots() == number, :2].tolist()
        robot.headway.has_moved = any(math.dist(place_m, places_m[0]) > MOVED_M for place_m in places_m)
        if places_m and robot.frame:
            in_place &= math.dist(places_m[-1], robot.position_m[:2]) <= _NEAR_M
    return in_place


def reason_to_pause(log: MissionLog, in_place: bool, is_paused: bool, may_drive_on: bool) -> str:
    """Empty if there is none."""
    orders = [event.name for event in log.past_events if event.name != "restarted"]
    if not in_place:
        return "the robot is not where its last mission broke off; call resume if the bounds still hold"
    if is_paused or orders[-1:] in (["paused"], ["stopped"]):
        return "the last mission was paused when it broke off; call resume or stop"
    return (
        "" if may_drive_on else "the last mission broke off unfinished; call resume to go on with it, or stop"
    )
