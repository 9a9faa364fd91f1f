"""Measure how slowly each sensor answers a puff of alcohol, store that, and check its height."""

import argparse

from plume_common.settings import add_flags, from_flags
from plume_locator.board.settings import GasSensorSettings, PuffSettings
from plume_locator.placing.settings import MountSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(parser, GasSensorSettings)
    add_flags(parser, MountSettings, only=["sensor_heights"])
    add_flags(parser, PuffSettings)


def run(arguments: argparse.Namespace) -> int:
    from plume_locator.board import bench
    from plume_locator.board.calibration import save_calibration
    from plume_locator.board.puff import check_heights, measure_lags, record_puff

    settings = from_flags(arguments, GasSensorSettings)
    test, heights_m = from_flags(arguments, PuffSettings), from_flags(arguments, MountSettings).sensor_heights
    stream, path = bench.open_stream(settings)
    with bench.warm_board(settings, stream) as readings:
        puff = record_puff(readings, test.hold_s, f"the {test.at} sensor")
    calibration, verdicts = measure_lags(puff, stream.calibration)
    in_place, heights = check_heights(puff, heights_m, (min if test.at == "lowest" else max)(heights_m))
    print(*verdicts, heights, sep="\n")
    if calibration is None:
        return 1
    save_calibration(path, calibration)
    print(f"saved to {path}")
    return 0 if in_place else 1
