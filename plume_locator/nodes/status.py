"""The locator's progress as messages."""

import math

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from plume_interfaces.msg import SearchStatus
from std_msgs.msg import Header

from plume_locator.core.conventions import Bounds
from plume_locator.core.estimate import Estimate
from plume_locator.mission.progress import Progress
from plume_locator.nodes.convert import point, stamp


def status_message(header: Header, progress: Progress, bounds: Bounds | None) -> SearchStatus:
    message = SearchStatus(
        header=header,
        state=progress.state,
        detail=progress.detail,
        planning=progress.planning,
        status="uncertain" if progress.state == "finished" else "searching",
        radius95_m=math.inf,
        waypoints=progress.waypoints,
        first_sample=stamp(progress.first_sample_s),
        last_sample=stamp(progress.last_sample_s),
        log_path=progress.log_path,
    )
    if findings := progress.findings:
        estimate = findings.estimate
        message.status, message.position = estimate.status, point(estimate.position)
        message.radius95_m, message.elapsed_s = float(estimate.radius95), float(findings.elapsed_s)
    if bounds:
        message.bounds_min, message.bounds_max = map(point, bounds)
    return message


def estimate_message(header: Header, estimate: Estimate) -> PoseWithCovarianceStamped:
    message = PoseWithCovarianceStamped(header=header)
    message.pose.pose.position = point(estimate.position)
    message.pose.covariance = np.pad(np.asarray(estimate.covariance, dtype=float), (0, 3)).ravel()
    return message


def describe(status: SearchStatus) -> str:
    """The estimate in one line."""
    if status.status == "no_gas" or not math.isfinite(status.radius95_m):
        return "no gas found" if status.status == "no_gas" else "no estimate"
    at = status.position
    return (
        f"{status.status}: source at ({at.x:.2f}, {at.y:.2f}, {at.z:.2f}) m, within {status.radius95_m:.2f} m"
    )
