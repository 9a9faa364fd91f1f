"""Locate the source from tables, mission logs or bags."""

import argparse
from pathlib import Path

from plume_common.settings import add_flags, from_flags
from plume_locator.commands import output
from plume_locator.estimation.settings import SourceSettings
from plume_locator.recording.settings import RecordingSettings
from plume_locator.search.settings import SearchSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="Logs are a robot each. Tables or bags are parts of one recording; see --robot-per-file.",
    )
    output.add_output_arguments(parser)
    parser.add_argument(
        "--bounds",
        type=float,
        nargs=6,
        metavar=("X0", "Y0", "Z0", "X1", "Y1", "Z1"),
        help="Two corners of the site, in m. By default the mission's, or else the map's floor "
        "near the readings, or else a box around them.",
    )
    parser.add_argument(
        "--map",
        type=Path,
        metavar="MAP.yaml",
        help="A Nav2 map in the readings' frame. By default a mission log's own floor plan.",
    )
    parser.add_argument(
        "--drift-share",
        metavar="N",
        help="Where the positions are odometry's: its error over the distance driven, such as 0.015, for "
        "the radius to allow for. By default the mission's, or else 0.",
    )
    add_flags(parser, SourceSettings)
    add_flags(parser, RecordingSettings)


def run(arguments: argparse.Namespace) -> None:
    from plume_locator.recording.facts import gather_facts
    from plume_locator.recording.map_fit import bounds_on, check_fit
    from plume_locator.recording.maps import load_map
    from plume_locator.recording.response import refuse_if_gas_is_upside_down
    from plume_locator.recording.result import Result
    from plume_locator.search.locate import locate

    output.check_output_arguments(arguments)
    asked = from_flags(arguments, SourceSettings)
    given_plan = load_map(arguments.map) if arguments.map else None
    recording = output.open_recording(arguments.files, arguments)
    if given_plan:
        check_fit(given_plan, recording.readings)
    plan = given_plan or recording.plan
    bounds = (arguments.bounds[:3], arguments.bounds[3:]) if arguments.bounds else recording.bounds
    if plan and not bounds:
        bounds = bounds_on(plan, recording.readings)
    drift_share = recording.steps[-1].estimate.drift_share if recording.steps else 0.0
    if arguments.drift_share is not None:
        drift_share = SearchSettings(drift_share=arguments.drift_share).drift_share
    facts = gather_facts(asked, recording)
    estimate = locate(recording.readings, bounds, plan, drift_share, facts, recording.area)
    if not estimate.gas_seen and recording.unsigned_gas:
        refuse_if_gas_is_upside_down(
            recording.readings,
            recording.unsigned_gas,
            lambda turned: locate(turned, bounds, plan).gas_seen,
        )
    output.tell_assumed_unit(facts.unit, estimate.sources)
    output.print_result(estimate, arguments.json, recording.origin, readings=len(recording.readings))
    details = output.recorded_details(arguments.files, recording, facts)
    output.save_files(
        arguments,
        Result(recording.readings, estimate, recording.steps, bounds, plan, area=recording.area, **details),
    )
