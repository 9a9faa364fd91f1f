"""Measure how slowly each sensor answers a puff of alcohol, and store that."""

import argparse

from plume_common.settings import add_flags, from_flags
from plume_locator.board.settings import GasSensorSettings, PuffSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, GasSensorSettings)
    add_flags(parser, PuffSettings)


def run(arguments: argparse.Namespace) -> int:
    from plume_locator.board import bench
    from plume_locator.board.calibration import save_calibration
    from plume_locator.board.puff import measure_lags, record_puff
    from plume_locator.board.serial_link import SerialLink

    settings = from_flags(arguments, GasSensorSettings)
    hold_s = from_flags(arguments, PuffSettings).hold_s
    stream, path = bench.open_stream(settings)
    with SerialLink(settings.port, settings.baud_rate) as link:
        readings = bench.read_board(link, stream)
        bench.wait_until_warm(readings)
        puff = record_puff(readings, hold_s)
    calibration, verdicts = measure_lags(puff, stream.calibration)
    print(*verdicts, sep="\n")
    if calibration is None:
        return 1
    save_calibration(path, calibration)
    print(f"saved to {path}")
    return 0
