"""The doctor's checks on the sensor board and the odometry."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_locator.sensing import bench, mq3
from plume_locator.sensing.calibration import Calibration, for_channels, load_calibration
from plume_locator.sensing.finding import FAIL, OK, WARN, Finding
from plume_locator.sensing.geometry import Transform
from plume_locator.sensing.odometry import ContinuousOdometry
from plume_locator.sensing.serial_link import SerialLink
from plume_locator.sensing.settings import GasSensorSettings, SamplerSettings
from plume_locator.sensing.stream import GasReading, GasStream

_SLOWEST_GAS_HZ, _SLOWEST_ODOMETRY_HZ = 1.5, 5.0
_NOISY_SHARE = 0.02  # of full scale, between one line and the next
_LITTLE_HEADROOM_SHARE = 0.6
_FAR_FROM_CLEAN_AIR = 4.0  # times
_CLOCKS_APART_S = 0.5


class HeardPose(NamedTuple):
    t_s: float
    arrival_s: float
    raw: Transform


def check_board(settings: GasSensorSettings, sensors_mounted: int, listen_s: float) -> Iterator[Finding]:
    calibration: Calibration = ()
    try:
        if settings.calibration_file:
            calibration = load_calibration(expand_path(settings.calibration_file))
    except InputError as error:
        yield Finding(FAIL, "calibration", str(error))
    stream = GasStream(settings, calibration)
    subject = "port"
    try:
        with SerialLink(settings.port, settings.baud_rate) as link:
            yield Finding(OK, subject, f"{link.port} opens")
            subject = "lines"
            readings = bench.record(bench.read_board(link, stream), "Listening to the board", listen_s)
    except InputError as error:
        yield Finding(FAIL, subject, str(error))
        return
    yield _check_lines(stream, readings)
    count = len(readings[-1].raw)
    if count != sensors_mounted:
        text = f"{count} channel(s) but {sensors_mounted} sensor_heights; give one height per channel"
        yield Finding(WARN, "mounts", text)
    pinned = stream.sensor_problems()
    for sensor, stored in enumerate(for_channels(calibration, count)):
        is_calibrated = stored.clean_air_resistance is not None
        level, text = (FAIL, pinned[sensor]) if sensor in pinned else _judge(readings, sensor, is_calibrated)
        yield Finding(level, f"sensor {sensor}", text)


def _check_lines(stream: GasStream, readings: Sequence[GasReading]) -> Finding:
    if problem := stream.line_problem():
        return Finding(FAIL, "lines", problem)
    rate_hz = (len(readings) - 1) / (readings[-1].uptime_s - readings[0].uptime_s)
    text = f"{stream.layout}; {rate_hz:.1f} Hz, {stream.skipped.total()} line(s) skipped"
    if rate_hz < _SLOWEST_GAS_HZ:
        return Finding(WARN, "lines", f"{text}. That is slow; shorten the sketch's delay to 100 ms")
    return Finding(OK, "lines", text)


def _judge(readings: Sequence[GasReading], sensor: int, is_calibrated: bool) -> tuple[str, str]:
    text = f"reads {readings[-1].raw[sensor]:g}"
    shares = [reading.share[sensor] for reading in readings if reading.share]
    if not shares:
        return OK, text
    if np.median(np.abs(np.diff(shares))) > _NOISY_SHARE:
        return (
            FAIL,
            f"{text} and jumps about, as a pin with nothing on it does; check the wire from its AO pin",
        )
    if readings[-1].warming_up:
        return OK, f"{text}, still warming up; --listen-s 60 would check its level too"
    if shares[-1] > _LITTLE_HEADROOM_SHARE:
        return WARN, f"{text}, which leaves little room for gas; air the room, or turn its load trimmer down"
    if not is_calibrated:
        return OK, f"{text}; not calibrated, which a search does not need"
    times_clean_air = readings[-1].ppm[sensor] / mq3.CLEAN_AIR_PPM
    if not 1 / _FAR_FROM_CLEAN_AIR < times_clean_air < _FAR_FROM_CLEAN_AIR:
        cure = "if the air is clean, run plume-locator calibrate"
        return WARN, f"{text}, {times_clean_air:.2g} times its clean-air concentration; {cure}"
    return OK, f"{text}, near its clean-air baseline"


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
