"""Finds the gas channels in a stream of lines, by their labels and by which shape of line keeps coming."""

import itertools
import math
import re
from collections import Counter, deque
from typing import NamedTuple

from plume_locator.board.columns import ListColumns
from plume_locator.board.labels import Meaning, read_label, species_rank
from plume_locator.board.lines import Field, Line, Skip
from plume_locator.board.settings import UNITS, GasSensorSettings

_LINES_REMEMBERED = 48
_REPEATS_TO_TRUST = 5
_MOST_VOLTS_OVER_SUPPLY = 1.1
_MOST_LINES_BETWEEN = 3


class Shape(NamedTuple):
    """What the lines of one print statement have in common."""

    style: str
    labels: tuple[str, ...]
    unit: str | None
    is_known: bool

    @property
    def rank(self) -> tuple[bool, bool, bool, int, int]:
        """Lower is better. A value with no unit is most likely counts."""
        unit = UNITS.index(self.unit or "counts")
        return (
            self.style != "firmware",
            not self.is_known,
            self.style == "list",
            unit,
            species_rank(self.labels[0]),
        )


class Values(NamedTuple):
    raw: tuple[float, ...]
    unit: str
    board_ms: float | None


class ChannelFinder:
    def __init__(self, settings: GasSensorSettings) -> None:
        #: The channels being read, in order, and the style of their lines.
        self.labels: tuple[str, ...] = ()
        self.style = ""
        self.states_unit = False
        #: Why the last ambiguous line was so, with the cure.
        self.ambiguity = ""
        #: What `channels` could be set to, going by the last line that had numbers.
        self.choices: list[str] = []
        self._settings = settings
        self._wanted = [name.casefold() for name in settings.channels]
        self._shapes: deque[Shape] = deque(maxlen=_LINES_REMEMBERED)
        self._first_values: deque[float] = deque(maxlen=_REPEATS_TO_TRUST)
        self._gathered: dict[str, Field] = {}
        self._guessed_unit = self._last_hint = ""
        self._columns = ListColumns(settings.full_scale_counts)
        self._awaited: list[Shape] = []

    def read(self, line: Line) -> Values | Skip | None:
        """None while a reading that is spread over several lines is incomplete."""
        named = self._columns.named(line)
        self.choices = [field.label for field in named.fields]
        fields, is_known = self._gas_fields(line)
        if not fields:
            return Skip.AMBIGUOUS if self._wanted and not self.labels else Skip.OTHER_VALUES
        shape = _shape(line, fields, is_known)
        if self._awaited and shape.rank > self._awaited.pop().rank:
            return Skip.OTHER_VALUES
        self._remember(shape)
        chosen = self._choose_shapes()
        if shape not in chosen:
            return Skip.FRAGMENT if shape.rank <= chosen[0].rank else Skip.OTHER_VALUES
        if not is_known and not self._repeats(shape, fields[0].value):
            return Skip.TEXT
        is_repeat = fields[0].label in self._gathered
        self._gathered.update((field.label, field) for field in fields)
        labels = self._in_order(chosen)
        if not all(label in self._gathered for label in labels):
            return (Skip.AMBIGUOUS if self._wanted else Skip.FRAGMENT) if is_repeat else None
        fields, self._gathered = [self._gathered[label] for label in labels], {}
        return self._values(fields, shape, named)

    def read_heading(self, text: str) -> None:
        self._columns.read_heading(text)

    def read_fragment(self, line: Line) -> None:
        """A line that may have lost its start still shows that worse lines should wait for its like."""
        fields, is_known = self._gas_fields(line)
        if fields and line.style == "labelled" and not self._wanted:
            self._awaited = [_shape(line, fields, is_known)] * _MOST_LINES_BETWEEN

    def _values(self, fields: list[Field], shape: Shape, line: Line) -> Values | Skip:
        raw = tuple(field.value for field in fields)
        if not all(map(math.isfinite, raw)):
            return Skip.NOT_A_NUMBER
        if not self._wanted and line.width and len({field.has_decimals for field in fields}) > 1:
            whole = [
                f.label for f in fields if not f.has_decimals and f.value <= self._settings.full_scale_counts
            ]
            example = f", as {whole[:1]}" if whole else ""
            self.ambiguity = f"it mixes whole numbers and decimals; set channels to the gas columns{example}"
            return Skip.AMBIGUOUS
        self.labels, self.style = tuple(field.label for field in fields), shape.style
        self.states_unit = shape.unit is not None
        clocks = (field.value for field in line.fields if read_label(field.label)[0] is Meaning.BOARD_MS)
        board_ms = next(filter(math.isfinite, clocks), line.board_ms)
        return Values(raw, "counts" if shape.style == "firmware" else self._unit(fields, shape), board_ms)

    def _gas_fields(self, line: Line) -> tuple[list[Field], bool]:
        """The line's best candidates, and whether we are sure that they are gas."""
        if self._wanted:
            self.ambiguity = f"channels names a value that it lacks; choose from: {', '.join(self.choices)}"
            by_label = {f.label: f for f in (*line.fields, *self._columns.named(line).fields)}
            return [field for label, field in by_label.items() if label.casefold() in self._wanted], True
        known_clocks = len(self._columns.clocks)
        line = self._columns.named(self._columns.without_clocks(line))
        if len(self._columns.clocks) > known_clocks:
            self._shapes.clear()
        if line.style == "firmware":
            return line.fields, True
        usable = [field for field in line.fields if field.unit != "other"]
        for meaning in (Meaning.GAS, Meaning.UNKNOWN):
            if fields := [field for field in usable if read_label(field.label)[0] is meaning]:
                ranks = [(UNITS.index(_unit_of(f) or "counts"), species_rank(f.label)) for f in fields]
                fields = [field for field, rank in zip(fields, ranks, strict=True) if rank == min(ranks)]
                is_gas = meaning is Meaning.GAS or bool(species_rank(fields[0].label) and _unit_of(fields[0]))
                # A tagged line such as "Sensor 1" may be a heading.
                return fields, line.style == "list" or (is_gas and line.style != "tagged")
        return [], False

    def _remember(self, shape: Shape) -> None:
        self._shapes.append(shape)
        latest = list(itertools.islice(reversed(self._shapes), _REPEATS_TO_TRUST))
        if shape.is_known and latest.count(shape) == _REPEATS_TO_TRUST:
            self._shapes = deque(latest, maxlen=_LINES_REMEMBERED)  # whatever else came has stopped

    def _choose_shapes(self) -> list[Shape]:
        """The best shape among those that keep coming, and any others that label further channels."""
        counts = Counter(self._shapes)
        best_kind = min(shape.rank[:2] for shape in counts)
        rivals = [(shape, count) for shape, count in counts.most_common() if shape.rank[:2] == best_kind]
        regulars = [shape for shape, count in rivals if 3 * count >= rivals[0][1]]
        chosen = [min(regulars, key=lambda shape: shape.rank)]
        for shape in regulars:
            is_sibling = (shape.style, shape.unit) == (chosen[0].style, chosen[0].unit)
            is_sibling &= bool(self._wanted) or shape.rank == chosen[0].rank  # not another gas of one sensor
            is_new = not any(label in other.labels for other in chosen for label in shape.labels)
            # A banner comes once, so a line must come again before it counts as a channel of its own.
            if is_sibling and is_new and (counts[shape] > 1 or self._wanted):
                chosen.append(shape)
        return chosen

    def _in_order(self, chosen: list[Shape]) -> list[str]:
        labels = [label for shape in chosen for label in shape.labels]
        if self._wanted:
            spelling = {label.casefold(): label for label in labels}
            return [spelling.get(name, name) for name in self._wanted]
        # Which line comes first depends on when we began to listen; the order of their names does not.
        return labels if len(chosen) == 1 else sorted(labels, key=_natural_order)

    def _repeats(self, shape: Shape, value: float) -> bool:
        """Whether a label that we do not know keeps coming, and not as a countdown."""
        if shape.labels[0] in self.labels:
            return True
        self._first_values.append(value)
        steps = {b - a for a, b in itertools.pairwise(self._first_values)}
        return self._shapes.count(shape) >= _REPEATS_TO_TRUST and (len(steps) > 1 or steps == {0})

    def _unit(self, fields: list[Field], shape: Shape) -> str:
        if shape.unit or self._settings.unit != "auto":
            return shape.unit or self._settings.unit
        hint = self._guessed_unit
        if max(field.value for field in fields) > _MOST_VOLTS_OVER_SUPPLY * self._settings.supply_v:
            hint = "counts"
        elif any(field.value % 1 or (field.has_decimals and not hint) for field in fields):
            hint = "volts"
        # One odd value may be two lines run together, so it takes two to change our mind.
        if hint == self._last_hint or not self._guessed_unit:
            self._guessed_unit = hint
        self._last_hint = hint
        return self._guessed_unit or "counts"


def _shape(line: Line, fields: list[Field], is_known: bool) -> Shape:
    """A concentration outranks bare numbers even under a label that has yet to prove itself."""
    unit = _unit_of(fields[0])
    return Shape(
        line.style, tuple(field.label for field in fields), unit, is_known or unit in ("ppm", "mg/L")
    )


def _unit_of(field: Field) -> str | None:
    return field.unit if field.unit in UNITS else read_label(field.label)[1]


def _natural_order(label: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(4), label.casefold())
