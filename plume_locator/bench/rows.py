"""What is recorded of one run, and its line in the CSV file."""

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, get_args, get_type_hints

FAILED = "failed"
LONGEST_TEXT = 1000
_ESCAPED_STARTS = ("=", "+", "-", "@", "'", " ")  # a spreadsheet would take the text for a formula


class Key(NamedTuple):
    strategy: str
    scene: str
    troubles: str
    seed: int


@dataclass(frozen=True)
class Row:
    """docs/bench.md explains the columns. A failed run has the defaults."""

    strategy: str
    scene: str
    troubles: str
    seed: int
    leaks: int
    anemometer: bool
    status: str = FAILED
    success: bool = False
    error_m: float | None = None
    time_s: float | None = None
    radius95_m: float | None = None
    inside_radius: bool = False
    inside_radius_share: float = 0.0
    gas_seen: bool = False
    false_found: bool = False
    false_no_gas: bool = False
    leaks_found: int = 0
    phantoms: int = 0
    contacts: int = 0
    robot_contacts: int = 0
    fast_source_hits: int = 0
    steps: int = 0
    notes: str = ""
    failure: str = ""
    # Only these differ when a run is repeated.
    cpu_step_median_ms: float | None = None
    cpu_step_longest_ms: float | None = None
    cpu_s: float | None = None

    @property
    def key(self) -> Key:
        return Key(self.strategy, self.scene, self.troubles, self.seed)

    def as_line(self) -> str:
        return _line(map(_as_cell, astuple(self)))

    @classmethod
    def from_line(cls, line: str) -> "Row":
        """Raises ValueError for a line that is no row."""
        try:
            (cells,) = csv.reader([line], strict=True)
        except csv.Error as error:
            raise ValueError(error) from None
        return cls(*(_from_cell(*each) for each in zip(cells, _KINDS.values(), strict=True)))


def one_line(text: str) -> str:
    """With line breaks, a terminal's control codes and undecodable bytes spelt out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[:LONGEST_TEXT])


def _line(cells: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _as_cell(value: Any) -> str:
    if isinstance(value, str):
        return "'" * value.startswith(_ESCAPED_STARTS) + value
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _from_cell(cell: str, kind: Any) -> Any:
    if kind is str:
        return cell.removeprefix("'")
    if get_args(kind):
        return float(cell) if cell else None
    return bool(int(cell)) if kind is bool else kind(cell)


_KINDS = get_type_hints(Row)
HEADER = _line(_KINDS)
