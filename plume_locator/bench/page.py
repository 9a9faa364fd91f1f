"""One self-contained page: plots of success against time, and the tables."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np

from plume_locator.bench import intervals
from plume_locator.bench.rows import Row
from plume_locator.bench.tables import Part, Table, Test, goals, parts, time_s

WIDTH, HEIGHT = 400, 220  # of a plot's axes, in the units of its SVG
TIME_STEPS = 200
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#161c2c")  # colour-blind safe
DASHES = ("none", "7 3", "2 3", "9 3 2 3")


class Curve(NamedTuple):
    line: str  # SVG points
    band: str


class Plot(NamedTuple):
    title: str
    curves: dict[str, Curve]  # by strategy


def page_text(rows: Sequence[Row], tables: Sequence[Table], settings: Mapping[str, Any]) -> str:
    (whole, *others), tests = parts(rows), goals(rows)
    end_s = max(settings["time_budget_s"], *(row.time_s or 0 for row in rows))
    success = next(iter(tests))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string((files("plume_locator.bench") / "page.html").read_text("utf-8")).render(
        rows=rows,
        tables=tables,
        settings=settings,
        success=success,
        plots=[_plot(name, whole, test, end_s) for name, test in tests.items()],
        part_plots=[_plot(part.name, part, tests[success], end_s) for part in others],
        styles={
            name: (COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)])
            for index, name in enumerate(whole.by_strategy)
        },
        width=WIDTH,
        height=HEIGHT,
        end_s=end_s,
    )


def _plot(title: str, part: Part, test: Test, end_s: float) -> Plot:
    return Plot(title, {name: _curve(rows, test, end_s) for name, rows in part.by_strategy.items()})


def _curve(rows: list[Row], test: Test, end_s: float) -> Curve:
    """The share of runs that had ended, and passed the test, by each time."""
    passed_s = np.array([time_s(row) if test(row) else np.inf for row in rows])
    seeds, grid_s = [row.seed for row in rows], np.linspace(0, end_s, TIME_STEPS + 1)
    times_s = np.unique([0, *grid_s[np.searchsorted(grid_s, passed_s[np.isfinite(passed_s)])]])
    shares = np.array([intervals.share(passed_s <= t_s, seeds) for t_s in times_s])
    xs = np.append(times_s, end_s).repeat(2)[1:-1] * WIDTH / end_s
    line, low, high = (
        [f"{x:.1f},{y:.1f}" for x, y in zip(xs, HEIGHT * (1 - each.repeat(2)), strict=True)]
        for each in shares.T
    )
    return Curve(" ".join(line), " ".join(high + low[::-1]))
