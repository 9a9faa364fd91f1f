"""The doctor's checks on the sensor board."""

from collections.abc import Iterator, Sequence

import numpy as np

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_locator.board import bench, mq3
from plume_locator.board.calibration import Calibration, for_channels, load_calibration
from plume_locator.board.finding import FAIL, OK, WARN, Finding
from plume_locator.board.serial_link import SerialLink
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasReading, GasStream

_SLOWEST_GAS_HZ = 1.5
_NOISY_SHARE = 0.02  # of full scale, between one line and the next
_LITTLE_HEADROOM_SHARE = 0.6
_FAR_FROM_CLEAN_AIR = 4.0  # times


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
