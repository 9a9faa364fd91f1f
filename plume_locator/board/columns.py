"""What the unlabelled columns of a list hold, going by its heading and by how they change."""

import itertools
import re
from collections import deque
from collections.abc import Iterable

from plume_locator.board.labels import Meaning, read_label
from plume_locator.board.lines import Line

_ROWS_REMEMBERED = 5
_WIDEST_ADC_COUNTS = 2**24
_CLOCK_HEADING = re.compile(r"(t|time|timestamp|ms|millis|seconds|index|sample)([ _(\[].*)?", re.IGNORECASE)
_ONE_WORD = re.compile(r"[^\W\d][\w-]*( ?[(\[].*[)\]])?")


class ListColumns:
    def __init__(self, full_scale_counts: int) -> None:
        #: The columns that are clocks, each as the width of its list and its number.
        self.clocks: set[tuple[int, str]] = set()
        self._full_scale_counts = full_scale_counts
        self._heading: list[str] = []
        self._rows: deque[Line] = deque(maxlen=_ROWS_REMEMBERED)

    def read_heading(self, text: str) -> None:
        """Learn from a line such as "time,left,right" or PLX-DAQ's "LABEL,Time,gas". Banners are prose."""
        cells = [cell.strip() for cell in re.split(r"[,;\t]", text.strip(" ,;\t"))]
        is_timed = _CLOCK_HEADING.fullmatch(cells[0])
        is_heading = is_timed or cells[0] == "LABEL" or all(map(_ONE_WORD.fullmatch, cells))
        if is_heading and len(cells) > 1:
            self._heading = cells if len(set(cells)) == len(cells) else []
            self.clocks |= {(len(cells), "1")} if is_timed else set()

    def named(self, line: Line) -> Line:
        """With the heading's names for labels, if it fits and may name a gas."""
        if line.width != len(self._heading) or not line.width:
            return line
        fields = [field._replace(label=self._heading[int(field.label) - 1]) for field in line.fields]
        may_be_gas = any(read_label(field.label)[0] in (Meaning.GAS, Meaning.UNKNOWN) for field in fields)
        return line._replace(fields=fields) if may_be_gas else line

    def without_clocks(self, line: Line) -> Line:
        """A column that has climbed past the ADC's range, in equal steps, is a clock."""
        if not line.width or len(line.fields) < 2:
            return line
        self._rows.append(line)
        if not self.clocks and max(field.value for field in line.fields) <= self._full_scale_counts:
            return line
        alike = [row.fields for row in self._rows if len(row.fields) == len(line.fields)]
        some_fit = min(field.value for field in line.fields) <= self._full_scale_counts
        for column in zip(*alike, strict=True):
            key, values = (line.width, column[-1].label), [field.value for field in column]
            is_date = len(values) > 2 and min(values) > _WIDEST_ADC_COUNTS
            if some_fit and values[-1] > self._full_scale_counts and (counts_up(values) or is_date):
                self.clocks.add(key)
            elif sum(b < a for a, b in itertools.pairwise(values)) > 1:
                self.clocks.discard(key)  # a reset falls once; this is a sensor on a wider ADC
        return line._replace(fields=[f for f in line.fields if (line.width, f.label) not in self.clocks])


def counts_up(values: Iterable[float]) -> bool:
    """Whether they rise in equal steps, as a clock does."""
    steps = [b - a for a, b in itertools.pairwise(values)]
    return len(steps) > 1 and 0 < max(steps) < 1.2 * min(steps)
