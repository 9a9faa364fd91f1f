"""List the leaks that fixed sensors met: when, where and how large."""

import argparse
import json
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags
from plume_locator.commands import output
from plume_locator.core.source import place
from plume_locator.estimation.settings import SourceSettings, WatchSettings
from plume_locator.recording.settings import RecordingSettings

if TYPE_CHECKING:
    from plume_locator.core.readings import Readings
    from plume_locator.estimation.events import Event
    from plume_locator.recording.geography import Origin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="Several are parts of one recording."
    )
    output.add_output_arguments(parser, exports=False)
    for group in (SourceSettings, WatchSettings, RecordingSettings):
        add_flags(parser, group)


def run(arguments: argparse.Namespace) -> None:
    from plume_locator.core.conventions import corners
    from plume_locator.estimation.watcher import Watcher, fixed_readings
    from plume_locator.recording.facts import gather_facts
    from plume_locator.recording.response import refuse_if_gas_is_upside_down
    from plume_locator.recording.result import Result, Watch

    output.check_output_arguments(arguments)
    asked, settings = from_flags(arguments, SourceSettings), from_flags(arguments, WatchSettings)
    recording = output.open_recording(arguments.files, arguments)
    readings, facts = fixed_readings(recording.readings), gather_facts(asked, recording)

    def watched(readings: "Readings") -> tuple[Watcher, list["Event"]]:
        watcher = Watcher(settings, facts)
        ended = watcher.observe(readings) + watcher.flush()
        return watcher, [*ended, *filter(None, [watcher.ongoing()])]

    watcher, events = watched(readings)
    if not any(sensor.is_ready for sensor in watcher.sensors.values()):
        raise InputError(
            "the recording is too short to learn clean air from; use `plume-locator locate` on it"
        )
    if not events and recording.unsigned_gas:
        refuse_if_gas_is_upside_down(
            readings, recording.unsigned_gas, lambda turned: bool(watched(turned)[1])
        )
    output.tell_assumed_unit(facts.unit, (source for event in events for source in event.sources))
    details = output.recorded_details(arguments.files, recording, facts)
    watch, bounds = Watch(events, watcher.silences()), corners("bounds", settings.bounds)
    output.save_files(arguments, Result(readings, watch, bounds=bounds, plan=recording.plan, **details))

    def named(number: int) -> dict[str, Any]:
        name = recording.sensor_names[number] if recording.sensor_names else str(number)
        return {"sensor": name, "position": watcher.sensors[number].position_m}

    def degrees(event: "Event") -> dict[str, Any]:
        return (
            output.in_degrees(event.source.position, event.sources, recording.origin) if event.source else {}
        )

    silences = [{**named(n), "start_s": start_s, "end_s": end_s} for n, start_s, end_s in watcher.silences()]
    if arguments.json:
        listed = [
            {**event.as_dict(), "sensors": [named(n)["sensor"] for n in event.sensors], **degrees(event)}
            for event in events
        ]
        counts = {"readings": len(readings), "sensors": len(watcher.sensors)}
        print(json.dumps({"events": listed, "silences": silences, **counts}))
        return
    print(f"Watched:  {len(watcher.sensors)} sensors, {_span(0, watcher.slots.latest_s)}")
    for silence in silences:
        where = f"sensor {silence['sensor']} at {place(silence['position'])}"
        print(f"Silent:   {where}, {_span(silence['start_s'], silence['end_s'])}")
    for event in events:
        _print_event(event, recording.origin)
    if not events:
        print("Events:   none")


def _print_event(event: "Event", origin: "Origin | None") -> None:
    from plume_locator.estimation.events import UNPLACED_LEAK

    print(f"\n{f'Event {event.number}:':9} {_span(event.start_s, event.end_s)}")
    if not event.source:
        print("Estimate: none, as sensors in one place cannot locate a source")
    for number, source in enumerate(event.sources, 1):
        output.print_source(f"Leak {number}:" if event.further else "Estimate:", source, origin)
    if event.unexplained_gas:
        print(f"Note:     {UNPLACED_LEAK}")


def _span(start_s: float, end_s: float | None) -> str:
    end = "the end, and still going on" if end_s is None else timedelta(seconds=round(end_s))
    return f"from {timedelta(seconds=round(start_s))} to {end}"
