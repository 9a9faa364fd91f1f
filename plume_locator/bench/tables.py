"""The rows, summed up as tables of text."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plume_locator.bench import intervals
from plume_locator.bench.rows import FAILED, Row
from plume_locator.bench.scoring import FAR_OFF_M, SUCCESS_M

ALL = "all"
UNFINDABLE = {"saturated", "zero", "source_stops"}
MOST_FAILURES_SHOWN = 20

Test = Callable[[Row], bool]


class Table(NamedTuple):
    title: str
    note: str
    columns: Sequence[str]
    lines: Sequence[Sequence[str]]


class Part(NamedTuple):
    """All runs, or those of one scene or trouble."""

    name: str
    by_strategy: dict[str, list[Row]]  # each in the same order of scenes, troubles and seeds


def error_m(row: Row) -> float:
    return math.inf if row.error_m is None else row.error_m


def time_s(row: Row) -> float:
    return math.inf if row.time_s is None else row.time_s


def goals(rows: Sequence[Row]) -> dict[str, Test]:
    """What counts as doing well. The first is success."""
    leaks = max(row.leaks for row in rows)
    if not leaks:
        return {"Called no_gas": lambda row: row.status == "no_gas" and not row.false_no_gas}
    tests: dict[str, Test] = {
        f"Found within {SUCCESS_M:g} m": lambda row: row.success,
        f"Within {FAR_OFF_M:g} m, any status": lambda row: error_m(row) <= FAR_OFF_M,
    }
    if leaks > 1:
        tests[f"All leaks found within {FAR_OFF_M:g} m"] = lambda row: row.leaks_found == row.leaks
    return tests


def parts(rows: Sequence[Row]) -> list[Part]:
    chosen = [(ALL, list(rows))]
    for column in ("scene", "troubles"):
        names = dict.fromkeys(getattr(row, column) for row in rows)
        if len(names) > 1:
            chosen += [(name, [row for row in rows if getattr(row, column) == name]) for name in names]
    strategies = dict.fromkeys(row.strategy for row in rows)
    return [
        Part(name, {s: [row for row in some if row.strategy == s] for s in strategies})
        for name, some in chosen
    ]


def tables(rows: Sequence[Row]) -> list[Table]:
    every_part, tests = parts(rows), goals(rows)
    has_leak = any(row.leaks for row in rows)

    def table(
        title: str, note: str, cells: Callable[[list[Row], list[Row]], dict[str, str]], skip: int = 0
    ) -> Table:
        lines = [
            {"Strategy": strategy, "Runs of": part.name, **cells(own, next(iter(part.by_strategy.values())))}
            for part in every_part
            for strategy, own in list(part.by_strategy.items())[skip:]
        ]
        return Table(title, note, list(lines[0]) if lines else [], [list(line.values()) for line in lines])

    made = [
        table(
            "Results",
            "In brackets: 95 % confidence intervals. A failed run counts as infinitely far off and slow.",
            lambda own, _: _results(own, tests, has_leak),
        ),
        table(
            f"Against {rows[0].strategy}",
            "Differences between runs with the same seed, scene and trouble. * marks an interval without 0.",
            lambda own, first: _differences(own, first, tests, has_leak),
            skip=1,
        ),
        table("Verdicts", "Counts of runs.", lambda own, _: _verdicts(own)),
        table("Contacts and cost", "Counts of runs, and CPU time.", lambda own, _: _contacts_and_cost(own)),
        _failures(rows),
    ]
    return [each for each in made if each.lines]


def as_markdown(every_table: Sequence[Table]) -> str:
    return "\n".join(line for table in every_table for line in _markdown_lines(table))


def _results(rows: list[Row], tests: dict[str, Test], has_leak: bool) -> dict[str, str]:
    seeds = [row.seed for row in rows]
    cells = {"Runs": str(len(rows)), "Failed": _count(rows, lambda row: row.status == FAILED)}
    for name, test in tests.items():
        cells[f"{name} (%)"] = _shown(intervals.share(list(map(test, rows)), seeds), ".1f", 100)
    if has_leak:
        cells["Median error (m)"] = _shown(intervals.median(list(map(error_m, rows)), seeds), ".2f")
    return {**cells, "Median time (s)": _shown(intervals.median(list(map(time_s, rows)), seeds), ".0f")}


def _differences(rows: list[Row], first: list[Row], tests: dict[str, Test], has_leak: bool) -> dict[str, str]:
    seeds = [row.seed for row in rows]

    def less(measure: Callable[[Row], float]) -> list[float]:
        pairs = zip(map(measure, rows), map(measure, first), strict=True)
        return [0 if own == other else own - other for own, other in pairs]  # both may be infinite

    def starred(interval: intervals.Interval, form: str, factor: float = 1) -> str:
        return _shown(interval, form, factor) + " *" * bool(interval.low > 0 or interval.high < 0)

    cells = {
        f"{name} (points)": starred(intervals.share_difference(less(test), seeds), "+.1f", 100)
        for name, test in tests.items()
    }
    if has_leak:
        cells["Error, median (m)"] = starred(intervals.median(less(error_m), seeds), "+.2f")
    return {**cells, "Time, median (s)": starred(intervals.median(less(time_s), seeds), "+.0f")}


def _verdicts(rows: list[Row]) -> dict[str, str]:
    leaking = [row for row in rows if row.leaks]
    findable = [row for row in leaking if not UNFINDABLE & set(row.troubles.split("+"))]
    on_the_way = [row.inside_radius_share for row in leaking]
    return {
        "False found": _count(rows, lambda row: row.false_found),
        "Phantoms": _count(rows, lambda row: row.phantoms > 0),
        "no_gas": _count(rows, lambda row: row.status == "no_gas"),
        "False no_gas": _count(rows, lambda row: row.false_no_gas),
        "Findable, and found": _of(findable, lambda row: row.status == "found" and not row.false_found),
        "Inside the radius": _of(leaking, lambda row: row.inside_radius),
        "Where gas was seen": _of([row for row in leaking if row.gas_seen], lambda row: row.inside_radius),
        "On the way (%)": f"{100 * np.mean(on_the_way):.1f}" if leaking else "",
    }


def _contacts_and_cost(rows: list[Row]) -> dict[str, str]:
    def summed_up(column: str, summary: Callable[[list[float]], float], form: str) -> str:
        values = [getattr(row, column) for row in rows if row.status != FAILED]
        return format(summary(values), form) if values else ""

    return {
        "Any contact": _count(rows, lambda row: row.contacts > 0),
        "Between robots": _count(rows, lambda row: row.robot_contacts > 0),
        "Source hit fast": _count(rows, lambda row: row.fast_source_hits > 0),
        "Median step (ms)": summed_up("cpu_step_median_ms", np.median, ".0f"),
        "Longest step (ms)": summed_up("cpu_step_longest_ms", max, ".0f"),
        "Mean run (s)": summed_up("cpu_s", np.mean, ".2f"),
    }


def _failures(rows: Sequence[Row]) -> Table:
    counts = Counter((row.strategy, row.failure) for row in rows if row.status == FAILED)
    lines = [(name, cause, str(count)) for (name, cause), count in counts.most_common(MOST_FAILURES_SHOWN)]
    return Table(
        "Failures", "The commonest. bench.csv has each one's seed.", ("Strategy", "It", "Runs"), lines
    )


def _count(rows: list[Row], test: Test) -> str:
    return str(sum(map(test, rows)))


def _of(rows: list[Row], test: Test) -> str:
    return f"{_count(rows, test)} of {len(rows)}" if rows else ""


def _shown(interval: intervals.Interval, form: str, factor: float = 1) -> str:
    value, low, high = (format(factor * number, form) for number in interval)
    return value if math.isnan(interval.low) else f"{value} ({low} to {high})"


def _markdown_lines(table: Table) -> Iterator[str]:
    header, *lines = ([_as_text(cell) for cell in line] for line in (table.columns, *table.lines))
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    yield f"## {_as_text(table.title)}\n\n{table.note}\n"
    for line in (header, ["-" * width for width in widths], *lines):
        yield f"| {' | '.join(map(str.ljust, line, widths))} |"
    yield ""


def _as_text(cell: str) -> str:
    """So that no name or message can end its cell, or become a tag or a link."""
    return re.sub(r"[\\|<\[`&]", r"\\\g<0>", cell)
