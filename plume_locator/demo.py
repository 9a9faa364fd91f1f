"""Run the robot's real nodes against the simulator, and show the estimate beside the truth."""

import argparse
import importlib.util
import math
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from plume_common.cli import exit_code, progress_line
from plume_common.errors import InputError
from plume_common.settings import add_flags, from_flags, setting
from plume_locator.commands.output import print_result, truth_fields
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.settings import OPEN_ROOM_WORLDS

DEFAULT_SEED = 23
WORLD_FLAGS = (
    "seed",
    "site",
    "scene",
    "map",
    "give_map",
    "world",
    "furniture",
    "anemometer",
    "odometry_drift",
)

_EXIT_PATIENCE_S = 10


@dataclass(frozen=True)
class DemoSettings(SimulatorSettings):
    seed: int = setting(DEFAULT_SEED, "Picks the world. The default is a quick one.", low=0, high=2**32 - 1)
    site: str = setting(
        "building",
        "Several rooms, an open hall, or an open room, which is the default for a world that needs one.",
        choices=("building", "hall", "room"),
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m plume_locator.demo", description=__doc__)
    add_flags(parser, DemoSettings, (*WORLD_FLAGS, "real_time_factor"))
    parser.add_argument("--report", type=Path, default=Path("demo_report.html"), metavar="OUT.html")
    arguments = parser.parse_args()
    if vars(arguments).get("world") in OPEN_ROOM_WORLDS:
        vars(arguments).setdefault("site", "room")
    return exit_code("demo", lambda: _run_as_installed(from_flags(arguments, DemoSettings), arguments.report))


def _run_as_installed(settings: DemoSettings, report: Path) -> int:
    if missing := [name for name in ("rclpy", "plume_interfaces") if not _is_installed(name)]:
        return _run_without_ros(missing[0], settings, report)
    with tempfile.TemporaryDirectory(prefix="plume_demo_") as folder:
        run(replace(settings, port=f"{folder}/port"), Path(folder), report)
    return 0


def keep_ros_private(folder: Path) -> None:
    """For this process and its children: no robot on the network may hear our velocity commands."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    free_domains = [domain for domain in range(20, 100) if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DOMAIN_ID=str(free_domains[os.getpid() % len(free_domains)]),
        ROS_HOME=str(folder),
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )
    if os.environ.get("ROS_DISTRO") == "humble":  # which knows no discovery range
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def node_commands(settings: SimulatorSettings, folder: Path) -> dict[str, list[str]]:
    """How to start the simulator and the robot's four nodes."""
    import yaml

    from plume_locator.sim.stage import graph_parameters

    commands = {}
    for name, parameters in graph_parameters(settings).items():
        path = folder / f"{name}.yaml"
        path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        program = f"from plume_locator.nodes.{name} import main; main()"
        commands[name] = [sys.executable, "-c", program, "--ros-args", "--params-file", str(path)]
    return commands


@contextmanager
def running(commands: Mapping[str, list[str]], folder: Path) -> Iterator[dict[str, subprocess.Popen]]:
    """Start the processes, and end them on the way out."""
    processes: dict[str, subprocess.Popen] = {}
    try:
        for name, command in commands.items():
            with (folder / f"{name}.log").open("w") as log:
                processes[name] = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        yield processes
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            try:
                process.wait(_EXIT_PATIENCE_S)
            except subprocess.TimeoutExpired:
                process.kill()


def check_alive(processes: Mapping[str, subprocess.Popen], folder: Path) -> None:
    for name, process in processes.items():
        if process.poll() is not None:
            output = (folder / f"{name}.log").read_text(errors="replace").strip()
            raise InputError(f"{name} ended with code {process.returncode}:\n{output}")


def run(
    settings: SimulatorSettings,
    folder: Path,
    report: Path,
    more_commands: Mapping[str, list[str]] | None = None,
) -> float:
    """Returns how far the estimate is from the truth, in m."""
    from plume_locator.nodes.demo_client import run_search
    from plume_locator.recording.report import check_report_path

    check_report_path(report)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are ended too
    keep_ros_private(folder)
    commands = {**node_commands(settings, folder), **(more_commands or {})}
    commands["locator"] += ["-p", "write_report:=false"]  # ours shows the truth too
    print(f"Starting {', '.join(commands)} on ROS domain {os.environ['ROS_DOMAIN_ID']}.", file=sys.stderr)
    with running(commands, folder) as processes, progress_line() as show:
        result = run_search(lambda status: show(_progress(status)), partial(check_alive, processes, folder))
    return _conclude(settings, Path(result.log_path), report)


def _progress(status: Any) -> str:
    text = status.detail or f"{status.elapsed_s:.0f} s simulated, {status.waypoints} waypoints"
    if math.isfinite(status.radius95_m):
        text += f", source known to {status.radius95_m:.2f} m"
    return text


def _conclude(settings: SimulatorSettings, log_path: Path, report: Path) -> float:
    from plume_locator.recording.log.format import read_mission_log
    from plume_locator.recording.report import write_report
    from plume_locator.search.locate import locate
    from plume_locator.sim.stage import staged_scenario

    mission, truth_m = read_mission_log(log_path), staged_scenario(settings).source_m
    estimate, times_s = mission.steps[-1].estimate, mission.readings.t_s
    assert times_s is not None
    error_m = math.dist(estimate.position, truth_m)
    print_result(estimate, elapsed_s=times_s[-1] - times_s[0], **truth_fields(estimate, [truth_m]))
    # A log does not hold the posterior's samples.
    samples_m = locate(mission.readings, mission.bounds, mission.plan).samples_m if estimate.sources else None
    write_report(
        report,
        mission.readings,
        replace(estimate, samples_m=samples_m),
        steps=mission.steps,
        bounds=mission.bounds,
        plan=mission.plan,
        truth_m=truth_m,
        gas_unit="ppm",
    )
    print(f"Report:   {report.resolve()}")
    return error_m


def _is_installed(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None  # a source folder of that name has no origin


def _run_without_ros(missing: str, settings: SimulatorSettings, report: Path) -> int:
    from plume_locator.cli import main as plume_locator

    print(
        f"No ROS 2 here ({missing} is missing), so the same search runs without the nodes.", file=sys.stderr
    )
    arguments = ["simulate", f"--report={report}"]
    for name in (*WORLD_FLAGS, "scan_hz", "solid_source"):
        flag, value = name.replace("_", "-"), getattr(settings, name)
        arguments.append(
            f"--{'' if value else 'no-'}{flag}" if isinstance(value, bool) else f"--{flag}={value}"
        )
    return plume_locator(arguments)


if __name__ == "__main__":
    sys.exit(main())
