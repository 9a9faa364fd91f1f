"""Writes a search or a watch as one self-contained HTML page."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from plume_common.errors import InputError
from plume_common.files import written_whole
from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.core.trace import Step
from plume_locator.recording.report.scene import build_scene
from plume_locator.recording.report.words import FILTERS, describe, summarise
from plume_locator.recording.result import Result, Watch

__all__ = ["check_report_path", "describe", "write_page", "write_report"]

_SCRIPTS = ("draw.js", "marks.js", "plan.js", "room.js", "charts.js", "gestures.js", "report.js")


def check_report_path(path: str | Path) -> Path:
    """Refuses a name that could be the recording itself."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"the report cannot be written to {path}; give a file name that ends in .html")
    return path


def write_report(
    path: str | Path, readings: Readings, estimate: Estimate, *, steps: Iterable[Step] = (), **details: Any
) -> None:
    """`details` are further fields of a `Result`, such as `bounds`, `plan`, `truth_m` and `title`."""
    write_page(path, Result(readings, estimate, list(steps), **details))


def write_page(path: str | Path, result: Result) -> None:
    path = check_report_path(path)
    assets = files("plume_locator.recording.report.page")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(FILTERS)
    page = environment.from_string((assets / "report.html").read_text("utf-8")).render(
        result=result,
        watch=result.outcome if isinstance(result.outcome, Watch) else None,
        summary=summarise(result),
        scene=build_scene(result),
        style=(assets / "report.css").read_text("utf-8"),
        script="\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS),
    )
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
