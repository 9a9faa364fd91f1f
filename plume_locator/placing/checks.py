"""The doctor's check of the odometry."""

from collections.abc import Sequence
from typing import NamedTuple

from plume_locator.board.finding import FAIL, OK, Finding
from plume_locator.placing.geometry import Transform
from plume_locator.placing.odometry import ContinuousOdometry
from plume_locator.placing.settings import SamplerSettings

_SLOWEST_ODOMETRY_HZ = 5.0
_CLOCKS_APART_S = 0.5


class HeardPose(NamedTuple):
    t_s: float
    arrival_s: float
    raw: Transform


def check_odometry(topic: str, heard: Sequence[HeardPose], other_topics: Sequence[str]) -> Finding:
    if len(heard) < 2:
        cure = "start the robot's driver, with the same ROS_DOMAIN_ID"
        if other_topics:
            cure = f"try --odom-topic {' or '.join(other_topics)}, and remap odom to it for the run"
        return Finding(FAIL, "odometry", f"nothing on {topic}; {cure}")
    odometry = ContinuousOdometry(SamplerSettings().jump_speed_m_s)
    for pose in heard:
        odometry.add(pose.t_s or pose.arrival_s, pose.raw)
    rate_hz = (len(heard) - 1) / (heard[-1].arrival_s - heard[0].arrival_s)
    late_s = min((pose.arrival_s - pose.t_s for pose in heard if pose.t_s), key=abs, default=0.0)
    faults = {
        "holds NaN or no orientation; check its driver": odometry.events["invalid poses"],
        "repeats one stamp; restart its driver": odometry.events["frozen poses"] > len(heard) / 2,
        "keeps jumping; leave one publisher on it": odometry.events["odometry jumps"] > 1,
        f"is stamped {abs(late_s):.1f} s off this computer's clock; synchronise the clocks, or in a "
        "simulation set use_sim_time on every node": abs(late_s) > _CLOCKS_APART_S,
        f"comes at only {rate_hz:.1f} Hz; raise it to 10 Hz or more": rate_hz < _SLOWEST_ODOMETRY_HZ,
    }
    for fault, is_present in faults.items():
        if is_present:
            return Finding(FAIL, "odometry", f"{topic} {fault}")
    x_m, y_m, _ = heard[-1].raw.position
    return Finding(OK, "odometry", f"{topic} at {rate_hz:.0f} Hz; the robot is at x {x_m:.2f}, y {y_m:.2f} m")
