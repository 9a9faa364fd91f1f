"""Finds the gas channels in a stream of lines, by their labels and by which shape of line keeps coming."""

import itertools
import math
import re
from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

from plume_locator.board.labels import Meaning, read_label
from plume_locator.board.lines import Field, Line, Skip
from plume_locator.board.settings import UNITS, GasSensorSettings

_LINES_REMEMBERED = 48
_REPEATS_TO_TRUST = 5
_MOST_VOLTS_OVER_SUPPLY = 1.1
_CLOCK_HEADING = re.compile(r"(t|time|timestamp|ms|millis|seconds|index|sample)([ _(\[].*)?", re.IGNORECASE)


class Shape(NamedTuple):
    """What the lines of one print statement have in common."""

    style: str
    labels: tuple[str, ...]
    unit: str | None
    is_known: bool

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Lower is better. A value with no unit is most likely counts."""
        return (self.style != "firmware", not self.is_known, UNITS.index(self.unit or "counts"))


class Values(NamedTuple):
    raw: tuple[float, ...]
    unit: str
    board_ms: float | None


class ChannelFinder:
    def __init__(self, settings: GasSensorSettings) -> None:
        #: The channels being read, in order, and the style of their lines.
        self.labels: tuple[str, ...] = ()
        self.style = ""
        #: Why the last ambiguous line was so, with the cure.
        self.ambiguity = ""
        self._settings = settings
        self._wanted = [name.casefold() for name in settings.channels]
        self._shapes: deque[Shape] = deque(maxlen=_LINES_REMEMBERED)
        self._first_values: deque[float] = deque(maxlen=_REPEATS_TO_TRUST)
        self._gathered: dict[str, Field] = {}
        self._guessed_unit = self._last_hint = ""
        self._clock_columns = 0  # the width of the lists whose first column is a clock

    def read(self, line: Line) -> Values | Skip | None:
        """None while a reading that is spread over several lines is incomplete."""
        fields, is_known = self._gas_fields(line)
        if not fields:
            return Skip.AMBIGUOUS if self._wanted and not self.labels else Skip.OTHER_VALUES
        shape = Shape(line.style, tuple(field.label for field in fields), _unit_of(fields[0]), is_known)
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
        return self._values(fields, shape, line)

    def read_heading(self, text: str) -> None:
        """Learn from a line such as "time,left,right" that the first column is not gas."""
        cells = re.split(r"[,;\t]", text.strip())
        if len(cells) > 1 and _CLOCK_HEADING.fullmatch(cells[0].strip()):
            self._clock_columns = len(cells)

    def _values(self, fields: list[Field], shape: Shape, line: Line) -> Values | Skip:
        raw = tuple(field.value for field in fields)
        if not all(map(math.isfinite, raw)):
            return Skip.NOT_A_NUMBER
        if not self._wanted and shape.style == "list" and len({field.has_decimals for field in fields}) > 1:
            self.ambiguity = "it mixes whole numbers and decimals; set channels to the gas columns, as ['1']"
            return Skip.AMBIGUOUS
        self.labels, self.style = tuple(field.label for field in fields), shape.style
        clocks = (field.value for field in line.fields if read_label(field.label)[0] is Meaning.BOARD_MS)
        board_ms = next(filter(math.isfinite, clocks), line.board_ms)
        return Values(raw, "counts" if shape.style == "firmware" else self._unit(fields, shape), board_ms)

    def _gas_fields(self, line: Line) -> tuple[list[Field], bool]:
        """The line's best candidates, and whether we are sure that they are gas."""
        if self._wanted:
            found = ", ".join(field.label for field in line.fields)
            self.ambiguity = f"channels names a value that it lacks; choose from: {found}"
            return [field for field in line.fields if field.label.casefold() in self._wanted], True
        if line.style in ("firmware", "list"):
            return line.fields[1:] if self._starts_with_clock(line) else line.fields, True
        for meaning in (Meaning.GAS, Meaning.UNKNOWN):
            fields = [f for f in line.fields if read_label(f.label)[0] is meaning and f.unit != "other"]
            if fields:
                best = min(UNITS.index(_unit_of(field) or "counts") for field in fields)
                is_known = meaning is Meaning.GAS and line.style != "tagged"  # "Sensor 1" may be a heading
                return [f for f in fields if (_unit_of(f) or "counts") == UNITS[best]], is_known
        return [], False

    def _starts_with_clock(self, line: Line) -> bool:
        """A first column that has climbed past the ADC's range alone, in equal steps, is a clock."""
        if line.style != "list" or len(line.fields) < 2:
            return False
        first, *others = (field.value for field in line.fields)
        self._first_values.append(first)
        if first > self._settings.full_scale_counts >= max(others) and counts_up(self._first_values):
            if not self._clock_columns:
                self._shapes.clear()
            self._clock_columns = len(line.fields)
        elif sum(b < a for a, b in itertools.pairwise(self._first_values)) > 1:
            self._clock_columns = 0  # a reset falls once; this is a sensor on a wider ADC
        return len(line.fields) == self._clock_columns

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


def counts_up(values: Iterable[float]) -> bool:
    """Whether they rise in equal steps, as a clock does."""
    steps = [b - a for a, b in itertools.pairwise(values)]
    return len(steps) > 1 and 0 < max(steps) < 1.2 * min(steps)


def _unit_of(field: Field) -> str | None:
    return field.unit if field.unit in UNITS else read_label(field.label)[1]


def _natural_order(label: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(4), label.casefold())
