"""Writes a search as one self-contained HTML page."""

import math
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.core.trace import Step
from plume_locator.recording.recording import counted
from plume_locator.recording.report.scene import build_scene

_SCRIPTS = ("draw.js", "room.js", "charts.js", "report.js")
_HEADLINES = {
    "found": "Source found",
    "uncertain": "Gas, but no firm source",
    "no_gas": "No gas found",
    "searching": "Search not finished",
}


def check_report_path(path: str | Path) -> Path:
    """Refuses a name that could be the recording itself."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"the report cannot be written to {path}; give a file name that ends in .html")
    return path


def write_report(
    path: str | Path,
    readings: Readings,
    estimate: Estimate,
    *,
    steps: Iterable[Step] = (),
    bounds: ArrayLike | None = None,
    plan: FloorPlan | None = None,
    truth_m: ArrayLike | None = None,
    title: str = "",
    notes: Sequence[str] = (),
    sensor_names: Sequence[str] = (),
) -> None:
    """`truth_m` is the true source, where a simulation knows it."""
    path = check_report_path(path)
    steps = list(steps)
    assets = files("plume_locator.recording.report.page")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.from_string((assets / "report.html").read_text("utf-8")).render(
        title=title,
        status=estimate.status,
        headline=_HEADLINES[estimate.status],
        sentence=describe(estimate),
        figures=_figures(readings, estimate, steps, truth_m),
        notes=notes,
        scene=build_scene(readings, estimate, steps, bounds, plan, truth_m, sensor_names),
        style=(assets / "report.css").read_text("utf-8"),
        script="\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS),
    )
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def describe(estimate: Estimate) -> str:
    """What was found and how sure it is, in plain words."""
    place = "x = {:.2f}, y = {:.2f}, z = {:.2f} m".format(*estimate.position)
    radius = f"{estimate.radius95:.2f} m"
    if estimate.status == "found":
        return f"With 95 % probability, the source is within {radius} of {place}."
    if estimate.status == "uncertain":
        return f"The readings do not pin the source down. The best guess, {place}, may well be {radius} off."
    if estimate.status == "no_gas":
        return "Nothing stood out from the sensors' background. That does not prove that there is no gas."
    return f"The search ended before it had settled. Its guess by then was {place}, give or take {radius}."


def _figures(
    readings: Readings, estimate: Estimate, steps: Sequence[Step], truth_m: ArrayLike | None
) -> dict[str, str]:
    figures = {}
    if estimate.status != "no_gas":
        figures["95 % radius"] = f"{estimate.radius95:.2f} m"
        if truth_m is not None:
            figures["From the true source"] = f"{math.dist(estimate.position, np.asarray(truth_m)):.2f} m"
    if readings.t_s is not None and len(readings):
        minutes, seconds = divmod(round(np.ptp(readings.t_s)), 60)
        long = f"{minutes // 60} h {minutes % 60} min"
        figures["Duration"] = long if minutes >= 60 else f"{minutes} min {seconds} s"
    if steps:
        figures["Waypoints"] = f"{sum(step.waypoint is not None for step in steps):,}"
    sensors = 1 if readings.sensor is None else len(np.unique(readings.sensor))
    figures[f"Readings, {counted(sensors, 'sensor')}"] = f"{len(readings):,}"
    return figures
