"""How `simulate`, `locate` and `watch` give their result."""

import argparse
import json
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plume_locator.core.conventions import Point
from plume_locator.core.health import summary
from plume_locator.core.source import UNNAMED_GAS, Source, percent, place

if TYPE_CHECKING:
    from plume_locator.core.estimate import Estimate
    from plume_locator.estimation.sources import Facts
    from plume_locator.recording.geography import Origin
    from plume_locator.recording.recording import Recording
    from plume_locator.recording.result import Result

_MOST_CANDIDATES, _LEAST_PROBABILITY = 5, 0.005
_MEANINGS = {
    "found": "",
    "uncertain": " (gas, but no firm source)",
    "no_gas": " (nothing rose above the noise)",
}


def add_output_arguments(parser: argparse.ArgumentParser, exports: bool = True) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
    parser.add_argument("--report", type=Path, metavar="OUT.html", help="Also write a self-contained page.")
    parser.set_defaults(export=None)
    if exports:
        parser.add_argument(
            "--export",
            type=Path,
            metavar="FOLDER",
            help="Also write the gas map, the source probability and the sources there: as CSV, as Nav2 maps "
            "and, for latitudes and longitudes, as GeoJSON.",
        )


def check_output_arguments(arguments: argparse.Namespace) -> None:
    """Fail before the long work rather than after it."""
    if arguments.report:
        from plume_locator.recording.report import check_report_path

        check_report_path(arguments.report)
    if arguments.export:
        from plume_locator.recording.export import check_export_folder

        check_export_folder(arguments.export)


def open_recording(paths: list[Path], arguments: argparse.Namespace) -> "Recording":
    from plume_common.settings import from_flags
    from plume_locator.recording.load import load_recording
    from plume_locator.recording.settings import RecordingSettings

    recording = load_recording(paths, from_flags(arguments, RecordingSettings))
    for note in recording.notes:
        print(note, file=sys.stderr)
    return recording


def save_files(arguments: argparse.Namespace, result: "Result") -> None:
    if arguments.report:
        from plume_locator.recording.report import write_page

        write_page(arguments.report, result)
        print(f"Report:   {arguments.report.resolve()}", file=sys.stderr)
    if arguments.export:
        from plume_locator.recording.export import write_export

        write_export(arguments.export, result)
        print(f"Export:   {arguments.export.resolve()}", file=sys.stderr)


def recorded_details(paths: list[Path], recording: "Recording", facts: "Facts") -> dict[str, Any]:
    """The fields of a `Result` that come from the user's files."""
    return {
        "title": ", ".join(path.name for path in paths),
        "notes": recording.notes,
        "sensor_names": recording.sensor_names,
        "origin": recording.origin,
        "gas_unit": facts.unit,
        "candidates": facts.candidates,
    }


def truth_fields(estimate: "Estimate", leaks_m: Sequence[Point]) -> dict[str, Any]:
    """For `print_result`. `truth` is the leak that is nearest to the first source."""
    if not leaks_m:
        return {}
    truth_m = min(leaks_m, key=lambda leak_m: math.dist(leak_m, estimate.position))
    found_m = [source.position for source in estimate.sources] or [estimate.position]
    leaks = [{"position": at_m, "error_m": min(math.dist(at_m, m) for m in found_m)} for at_m in leaks_m]
    return {"truth": truth_m, "error_m": math.dist(estimate.position, truth_m), "true_leaks": leaks}


def print_result(
    estimate: "Estimate", as_json: bool = False, origin: "Origin | None" = None, **more: Any
) -> None:
    """Everything in `more` goes into the JSON; time, truth and error are also said in words."""
    if as_json:
        print(
            json.dumps(
                {**estimate.as_dict(), **more, **in_degrees(estimate.position, estimate.sources, origin)}
            )
        )
        return
    after = f", after {more['elapsed_s']:.0f} simulated seconds" if "elapsed_s" in more else ""
    is_open = estimate.status == "uncertain" and not estimate.gas_seen
    meaning = " (no source was smelt, but a leak is not ruled out)" if is_open else _MEANINGS[estimate.status]
    print(f"Status:   {estimate.status}{meaning}{after}")
    if estimate.gas_seen:
        for number, source in enumerate(estimate.sources, 1):
            label = "Estimate:" if number == 1 else f"Leak {number}:"
            print_source(label, source, origin, rate_asked=UNNAMED_GAS not in source.no_rate)
        for leak in more.get("true_leaks", ()):
            print(f"Truth:    {place(leak['position'])}\nError:    {leak['error_m']:.2f} m")
    if estimate.cleared_share is not None:
        left = "some gas is unexplained" if estimate.unexplained_gas else "no gas is unexplained"
        print(
            f"Cleared:  {percent(estimate.cleared_share)} of the floor" + f"; {left}" * bool(estimate.sources)
        )
    if more.get("robots", 1) > 1:
        print(f"Robots:   {more['robots']}; contacts between them: {more['robot_contacts']}")
    if estimate.sensors:
        print(f"Sensors:  {summary(estimate.sensors)}")
    for note in estimate.notes:
        print(f"Note:     {note}")


def in_degrees(position_m: Point, sources: Iterable[Source], origin: "Origin | None") -> dict[str, Any]:
    """What an answer's JSON gains where the readings had latitudes and longitudes."""
    if origin is None:
        return {}
    placed = [{**source.as_dict(), **origin.degrees(source.position)} for source in sources]
    return {"sources": placed, **origin.degrees(position_m)}


def print_source(label: str, source: Source, origin: "Origin | None", rate_asked: bool = True) -> None:
    print(f"{label:9} {place(source.position)}, 95 % within {source.radius95:.2f} m")
    if origin:
        print(
            "Place:    latitude {latitude:.7f}, longitude {longitude:.7f}".format(
                **origin.degrees(source.position)
            )
        )
    if source.rate_g_h is not None and source.rate95_g_h is not None:
        rate, low, high = (f"{float(f'{value:.2g}'):.10g}" for value in (source.rate_g_h, *source.rate95_g_h))
        print(f"Rate:     {rate} g/h, 95 % within {low} to {high}")
    elif rate_asked:
        print(f"Rate:     none, as {source.no_rate}")
    likely = [f"{name} {100 * p:.0f} %" for name, p in source.candidates.items() if p >= _LEAST_PROBABILITY]
    if likely:
        print(f"Likely:   {', '.join(likely[:_MOST_CANDIDATES])}")


def tell_assumed_unit(unit: str, sources: Iterable[Source]) -> None:
    if not unit and any(source.rate_g_h for source in sources):
        print("took the readings to be in ppm; --gas-unit changes that", file=sys.stderr)
