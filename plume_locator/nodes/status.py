"""The locator's progress as messages."""

import math
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from plume_interfaces.msg import SearchHealth, SearchStatus, SensorHealth
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from plume_locator.core.conventions import Bounds
from plume_locator.core.estimate import Estimate
from plume_locator.core.source import percent, place
from plume_locator.mission.progress import Progress
from plume_locator.nodes.convert import point, stamp
from plume_locator.recording.messages import xyz
from plume_locator.recording.report.words import rate

STATUS_PERIOD_S = 0.5


class StatusFeed:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._told: tuple = ()

    def publish(
        self, header: Callable[[], Header], progress: Progress, bounds: Bounds | None, is_beat: bool
    ) -> SearchStatus | None:
        """On a beat, or if there is news. Returns what was sent."""
        period = progress.last_sample_s // STATUS_PERIOD_S
        news = (progress.state, progress.detail, progress.planning, progress.findings, period)
        if news == self._told and not is_beat:
            return None
        self._told, status = news, status_message(header(), progress, bounds)
        self._publisher.publish(status)
        return status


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


def health_message(header: Header, estimate: Estimate) -> SearchHealth:
    sensors = [
        SensorHealth(
            sensor=health.sensor,
            state=health.state,
            working=health.is_working,
            used_share=float(health.used_share),
            failed_at_s=math.nan if health.failed_at_s is None else float(health.failed_at_s),
        )
        for health in estimate.sensors
    ]
    return SearchHealth(
        header=header, gas_seen=estimate.gas_seen, sensors=sensors, notes=list(estimate.notes)
    )


def describe(status: SearchStatus, estimate: Estimate | None) -> str:
    """The estimate in one line."""
    is_open = estimate is not None and estimate.status == "uncertain" and not estimate.gas_seen
    answer = (
        "uncertain: a leak is not ruled out" if is_open and status.radius95_m < math.inf else _answer(status)
    )
    for number, source in enumerate(estimate.sources if estimate else ()):
        answer += f"; another at {place(source.position)}, within {source.radius95:.2f} m" * bool(number)
        answer += f", likeliest at {source.likeliest}" * bool(source.likeliest)
        answer += f", {rate(source)}" * (source.rate_g_h is not None)
    if estimate and estimate.cleared_share is not None:
        answer += f"; {percent(estimate.cleared_share)} cleared"
    return answer + "".join(f" [{note}]" for note in (estimate.notes if estimate else ()))


def _answer(status: SearchStatus) -> str:
    if status.status == "no_gas" or not math.isfinite(status.radius95_m):
        return "no gas found" if status.status == "no_gas" else "no estimate"
    return f"{status.status}: source at {place(xyz(status.position))}, within {status.radius95_m:.2f} m"
