"""Run a whole search without ROS, in a simulated room or building, or on a table of measurements."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plume_common.cli import progress_line
from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags
from plume_locator.commands import output
from plume_locator.estimation.settings import SourceSettings
from plume_locator.recording.settings import RecordingSettings
from plume_locator.search.settings import SearchSettings
from plume_locator.sim.settings import SimSettings

if TYPE_CHECKING:
    from plume_locator.search.search import Search


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--survey",
        type=Path,
        metavar="FILE",
        help="Take each waypoint's reading from this table's nearest row.",
    )
    output.add_output_arguments(parser)
    for group in (SearchSettings, SimSettings, RecordingSettings):
        add_flags(parser, group)
    add_flags(parser, SourceSettings, only=("gas", "candidates"))


def run(arguments: argparse.Namespace) -> None:
    settings = from_flags(arguments, SearchSettings)
    output.check_output_arguments(arguments)
    (_in_survey if arguments.survey else _in_room)(arguments, settings)


def _in_room(arguments: argparse.Namespace, settings: SearchSettings) -> None:
    from plume_locator.recording.facts import gather_facts
    from plume_locator.search.search import Search
    from plume_locator.search.strategies.lookup import strategy_class
    from plume_locator.sim.mission import Mission
    from plume_locator.sim.scenario import random_scenario

    if strategy_class(settings.strategy).needs_wind:
        vars(arguments).setdefault("anemometer", True)
    gas, _, candidates = gather_facts(from_flags(arguments, SourceSettings))
    scenario = random_scenario(settings.seed, from_flags(arguments, SimSettings))
    search = Search(
        scenario.bounds,
        scenario.sensor_heights_m,
        gas=gas,
        gas_unit="uncalibrated",
        candidates=candidates,
        **asdict(settings),
    )
    with progress_line() as show:
        mission = Mission(search, scenario)
        estimate = mission.run(lambda: show(_progress(search)))
    leaks_m = scenario.leaks_m if scenario.release_ppm_m3_s else []
    scored = output.truth_fields(estimate, leaks_m)
    team: dict[str, Any] = {
        "robots": scenario.settings.robots,
        "robot_contacts": mission.world.robot_contacts,
    }
    output.print_result(estimate, arguments.json, elapsed_s=search.elapsed_s, **scored, **team)
    plan = scenario.scene.plan if scenario.scene else search.site.plan
    _save_files(arguments, search, plan=plan, truth_m=leaks_m, gas_unit="ppm")


def _in_survey(arguments: argparse.Namespace, settings: SearchSettings) -> None:
    from plume_locator.recording.facts import gather_facts
    from plume_locator.search.strategies.lookup import strategy_class
    from plume_locator.sim.survey import Survey

    if strategy_class(settings.strategy).needs_wind:
        raise InputError(
            f"{settings.strategy} cannot run on a survey, which has no gusts to follow; pick another strategy"
        )
    if "scene" in arguments or "map" in arguments:
        raise InputError("a survey takes the place of the simulated world; leave out --scene and --map")
    if "robots" in arguments:
        raise InputError("a survey has one robot; leave out --robots")
    recording = output.open_recording(arguments.survey, arguments)
    survey = Survey(recording.readings)
    search = survey.new_search(settings, gather_facts(from_flags(arguments, SourceSettings), recording))
    with progress_line() as show:
        estimate = survey.run(search, lambda: show(_progress(search)))
    output.print_result(
        estimate,
        arguments.json,
        waypoints=len(search.steps) - 1,
        highest_sample=survey.highest_m.tolist(),
        squared_offset_m2=survey.squared_offset_m2(estimate),
    )
    _save_files(arguments, search, gas_unit=recording.gas_unit, origin=recording.origin)


def _save_files(arguments: argparse.Namespace, search: "Search", **details: Any) -> None:
    from plume_locator.recording.result import Result

    found = search.readings(), search.estimate(), list(search.steps), search.arena.bounds
    output.save_files(
        arguments, Result(*found, title="Simulated search", candidates=search.candidates, **details)
    )


def _progress(search: "Search") -> str:
    return f"{len(search.steps)} steps, source known to {search.steps[-1].estimate.radius95:.2f} m"
