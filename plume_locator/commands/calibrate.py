"""Measure each sensor in clean air and store its baseline."""

import argparse

from plume_common.settings import add_flags, from_flags
from plume_locator.board.settings import CalibrateSettings, GasSensorSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, GasSensorSettings)
    add_flags(parser, CalibrateSettings)


def run(arguments: argparse.Namespace) -> None:
    from plume_locator.board import bench, calibration

    settings = from_flags(arguments, GasSensorSettings)
    duration_s = from_flags(arguments, CalibrateSettings).duration_s
    stream, path = bench.open_stream(settings)
    with bench.warm_board(settings, stream) as readings:
        clean_air = bench.record(readings, "Measuring clean air", duration_s)
    measured = calibration.with_clean_air(stream.calibration, [reading.share for reading in clean_air])
    calibration.save_calibration(path, measured)
    print(f"{calibration.describe_clean_air(measured, settings.full_scale_counts)}; saved to {path}")
