"""Locate the source from tables, a mission log or bags."""

import argparse
from pathlib import Path

from plume_common.settings import add_flags
from plume_locator.commands import output
from plume_locator.recording.settings import RecordingSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="Several are parts of one recording."
    )
    output.add_output_arguments(parser)
    parser.add_argument(
        "--bounds",
        type=float,
        nargs=6,
        metavar=("X0", "Y0", "Z0", "X1", "Y1", "Z1"),
        help="Two corners of the site, in m. By default the mission's, or a box around the readings.",
    )
    add_flags(parser, RecordingSettings)


def run(arguments: argparse.Namespace) -> None:
    from plume_locator.recording.response import refuse_if_gas_is_upside_down
    from plume_locator.search.locate import locate

    output.check_output_arguments(arguments)
    recording = output.open_recording(arguments.files, arguments)
    bounds = (arguments.bounds[:3], arguments.bounds[3:]) if arguments.bounds else recording.bounds
    estimate = locate(recording.readings, bounds)
    if estimate.status == "no_gas" and recording.unsigned_gas:
        refuse_if_gas_is_upside_down(
            recording.readings,
            recording.unsigned_gas,
            lambda turned: locate(turned, bounds).status != "no_gas",
        )
    degrees = recording.origin.degrees(estimate.position) if recording.origin else {}
    output.print_result(estimate, arguments.json, readings=len(recording.readings), **degrees)
    output.save_report(
        arguments,
        recording.readings,
        estimate,
        steps=recording.steps,
        bounds=bounds,
        title=", ".join(file.name for file in arguments.files),
        notes=recording.notes,
        sensor_names=recording.sensor_names,
    )
