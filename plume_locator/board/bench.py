"""Reads the board directly, for the commands that run at the bench without ROS."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_locator.board.calibration import load_calibration
from plume_locator.board.serial_link import SerialLink
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasReading, GasStream

FIRST_READING_PATIENCE_S = 30.0  # other people's sketches wait 20 s for the heater before they print
_PATIENCE_S = 10.0
_BANNER_S = 4.0


def open_stream(settings: GasSensorSettings) -> tuple[GasStream, Path]:
    """A stream with the stored calibration, and where a new one goes."""
    if not settings.calibration_file:
        raise InputError("calibration_file is empty; name the file that should keep the result")
    path = expand_path(settings.calibration_file)
    return GasStream(settings, load_calibration(path)), path


def read_board(link: SerialLink, stream: GasStream) -> Iterator[GasReading]:
    """Readings without end. When they stop, an `InputError` says why."""
    heard_s = time.monotonic()
    while True:
        for reading in stream.feed(link.read(), time.monotonic()):
            yield reading
            heard_s = time.monotonic()
        silent_s = time.monotonic() - heard_s
        if silent_s > _BANNER_S and (problem := stream.line_problem()):
            raise InputError(f"{link.port}: {problem}")
        if silent_s > (_PATIENCE_S if stream.good_lines else FIRST_READING_PATIENCE_S):
            raise InputError(stream.silence_problem(link.port))


def record(
    readings: Iterator[GasReading],
    title: str,
    longest_s: float,
    until: Callable[[GasReading], bool] = lambda _: False,
) -> list[GasReading]:
    """Readings for `longest_s`, or up to the first that satisfies `until`. Shows progress."""
    layout = "{desc}: {n:.0f} s{postfix}"
    with tqdm(desc=title, bar_format=layout, mininterval=1, miniters=0) as progress:
        recorded = [next(readings)]
        while not until(recorded[-1]) and recorded[-1].uptime_s - recorded[0].uptime_s < longest_s:
            reading = next(readings)
            if reading.uptime_s < recorded[-1].uptime_s:
                raise InputError("the board restarted; check its cable and its power, and try again")
            if len(reading.raw) != len(recorded[-1].raw):
                recorded.clear()  # more channels have been found
            recorded.append(reading)
            values = " ".join(f"{value:g}" for value in reading.raw)
            progress.set_postfix_str(f"reading {values}", refresh=False)
            progress.update(reading.uptime_s - recorded[0].uptime_s - progress.n)
    return recorded


@contextmanager
def warm_board(settings: GasSensorSettings, stream: GasStream) -> Iterator[Iterator[GasReading]]:
    """Its readings, once the heaters are warm."""
    with SerialLink(settings.port, settings.baud_rate) as link:
        readings = read_board(link, stream)
        record(readings, "Warming up", float("inf"), until=lambda reading: not reading.warming_up)
        yield readings
