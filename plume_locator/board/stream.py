"""From the board's bytes to stamped concentrations, and what is wrong when none come."""

import math
import re
from collections import Counter, deque
from typing import NamedTuple

from plume_locator.board import mq3
from plume_locator.board.calibration import (
    SATURATED_SHARE,
    Calibration,
    baselines,
    for_channels,
    resistance_from_share,
)
from plume_locator.board.channels import ChannelFinder, Values
from plume_locator.board.columns import counts_up
from plume_locator.board.lines import LONGEST_LINE_BYTES, Skip, parse_line
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.timing import BoardClock, WarmUp

_OUTCOMES_KEPT = 20
_FEWEST_TO_JUDGE = 5
_JUNK_BYTES_TO_JUDGE = 16
_ADC_WIDTHS = (10, 12, 14, 16, 24)
_PPM_PER_UNIT = {"ppm": 1.0, "mg/L": mq3.PPM_PER_MG_L}


class GasReading(NamedTuple):
    t_s: float
    uptime_s: float  # of the board
    raw: tuple[float, ...]
    ppm: tuple[float, ...]
    saturated: tuple[bool, ...]
    warming_up: bool
    share: tuple[float, ...] | None  # of full scale; None if the sketch sends concentrations


class GasStream:
    """The ppm scale comes from `calibration` alone: a baseline learnt here might be a plume."""

    def __init__(self, settings: GasSensorSettings, calibration: Calibration = ()) -> None:
        self.calibration = calibration
        self.clock = BoardClock()
        self.unit = ""
        self.skipped: Counter[Skip] = Counter()
        self.good_lines = 0
        self._settings = settings
        self.connect()

    def connect(self) -> None:
        """Call when the port has been opened again."""
        self.channels = ChannelFinder(self._settings)
        self.clock.forget_offset()
        self._unfinished = b""
        self._at_first_line = True
        self._lone_label = b""
        self._junk_bytes = 0
        self._outcomes: deque[Skip | None] = deque(maxlen=_OUTCOMES_KEPT)
        self._last_skipped = self._last_out_of_range = ""
        self._out_of_range: deque[Values] = deque(maxlen=_FEWEST_TO_JUDGE)
        self._recent: deque[GasReading] = deque(maxlen=_OUTCOMES_KEPT)
        self._uptime_s = 0.0
        self._restart_warm_up()

    def feed(self, data: bytes, now_s: float) -> list[GasReading]:
        """The readings that these bytes complete."""
        self._junk_bytes += len(re.findall(rb"[^\t\n\r -~]", data))
        *lines, unfinished = re.split(rb"[\r\n]", self._unfinished + data)
        self._unfinished = unfinished[-LONGEST_LINE_BYTES - 1 :]
        found = [values for line in lines if (values := self._read(line))]
        if not found:
            return []
        uptimes_s = [None if v.board_ms is None else self.clock.uptime_s(v.board_ms) for v in found]
        stamps_s = self.clock.stamps_s(uptimes_s, now_s)
        return [self._convert(*each) for each in zip(found, stamps_s, uptimes_s, strict=True)]

    @property
    def layout(self) -> str:
        """What is being read, in words."""
        return f"{self.unit} from {self.channels.style} lines, channels: {', '.join(self.channels.labels)}"

    def silence_problem(self, port: str) -> str:
        """What to say when an open port has given no reading for a while."""
        heard = f"only {self._last_skipped!r}" if self._outcomes and self._outcomes[-1] else "nothing"
        return f"{port} sends {heard}; check port and baud_rate, and that the sketch is uploaded"

    def line_problem(self) -> str | None:
        """Why most recent lines give no reading, if that is so."""
        wrong_baud = (
            f"unreadable bytes at {self._settings.baud_rate} baud, so the baud rate is probably wrong; "
            "set baud_rate to the sketch's Serial.begin (usually 9600 or 115200)"
        )
        outcomes = Counter(self._outcomes)
        if outcomes[Skip.OUT_OF_RANGE] >= _FEWEST_TO_JUDGE:
            return self._range_problem()
        if outcomes[Skip.CHECKSUM] >= _FEWEST_TO_JUDGE:
            return "many lines fail their checksum; try another USB cable, and close any serial monitor"
        if outcomes[None]:
            return None
        if outcomes[Skip.AMBIGUOUS] >= _FEWEST_TO_JUDGE:
            return f"cannot tell what to read from {self._last_skipped!r}: {self.channels.ambiguity}"
        if self._junk_bytes >= _JUNK_BYTES_TO_JUDGE and outcomes[Skip.JUNK] >= len(self._outcomes) / 2:
            return wrong_baud
        if len(self._outcomes) == _OUTCOMES_KEPT:
            cure = "make the sketch print its readings, or upload firmware/mq3_stream"
            if self.channels.choices:
                cure = f"set channels to the gas among {self.channels.choices}, or upload firmware/mq3_stream"
            return f"no gas value in lines such as {self._last_skipped!r}; {cure}"
        return None

    def sensor_problems(self) -> dict[int, str]:
        """The channels that are pinned to an end of their range, or are no sensor at all."""
        problems = {}
        if len(self._recent) >= _FEWEST_TO_JUDGE and self._recent[-1].share:
            for sensor, levels in enumerate(zip(*(reading.raw for reading in self._recent), strict=True)):
                bits = math.log2(levels[0] + 1)
                if max(levels) == 0:
                    problems[sensor] = "reads 0; check its power and the wire from its AO pin"
                elif self._recent[-1].saturated[sensor]:
                    problems[sensor] = (
                        "is saturated; if there is little gas, check its ground wire and trimmer"
                    )
                elif self.unit == "counts" and bits in _ADC_WIDTHS and min(levels) == max(levels):
                    problems[sensor] = f"stays at {levels[0]:g}, an ADC's top; set adc_bits to {bits:g}"
                elif (
                    self.channels.style != "firmware" and len(levels) == _OUTCOMES_KEPT and counts_up(levels)
                ):
                    problems[sensor] = "climbs in equal steps, like a clock; set channels to the gas columns"
        return problems

    def _read(self, line: bytes) -> Values | None:
        is_first, self._at_first_line = self._at_first_line, False
        if not line.strip():
            return None
        parsed = parse_line(line)
        if self._lone_label and not isinstance(parsed, Skip) and parsed.width == 1:
            parsed = parse_line(line := self._lone_label + line)  # println where print was meant
        self._lone_label = line if parsed is Skip.TEXT and line.rstrip().endswith((b":", b"=")) else b""
        if isinstance(parsed, Skip):
            outcome: Values | Skip | None = parsed
            self.channels.read_heading(line.decode(errors="replace"))
        elif is_first and parsed.style not in ("firmware", "JSON"):
            outcome = Skip.FRAGMENT  # the tail of "287,301" is a good line too
            self.channels.read_fragment(parsed)
        else:
            outcome = self.channels.read(parsed)
        if isinstance(outcome, Values):
            if min(outcome.raw) >= 0 and max(outcome.raw) <= self._highest_value(outcome.unit):
                self._outcomes.append(None)
                self.good_lines += 1
                self._junk_bytes = 0
                return outcome
            self._out_of_range.append(outcome)
            self._last_out_of_range = line.decode(errors="replace")[:80]
            outcome = Skip.OUT_OF_RANGE
        if outcome is not None:
            self._outcomes.append(outcome)
            self.skipped[outcome] += 1
            self._last_skipped = line.decode(errors="replace")[:80]
        return None

    def _full_scale(self, unit: str) -> float:
        supply_v = self._settings.supply_v
        return {"volts": supply_v, "millivolts": 1000 * supply_v}.get(unit, self._settings.full_scale_counts)

    def _highest_value(self, unit: str) -> float:
        return 1e6 / _PPM_PER_UNIT[unit] if unit in _PPM_PER_UNIT else self._full_scale(unit)

    def _range_problem(self) -> str:
        highest = sorted(max(values.raw) for values in self._out_of_range)[len(self._out_of_range) // 2]
        unit = self._out_of_range[-1].unit
        bits = next((bits for bits in _ADC_WIDTHS if highest < 2**bits), 0)
        labels, last = self.channels.labels, self._out_of_range[-1].raw
        fitting = [
            name for name, value in zip(labels, last, strict=False) if 0 <= value <= self._highest_value(unit)
        ]
        choose = f"; if that is no sensor, set channels to the gas among {fitting}" if fitting else ""
        if unit == "counts" and bits > self._settings.adc_bits:
            return (
                f"a reading of {highest:g} does not fit a {self._settings.adc_bits}-bit ADC; "
                f"set adc_bits to {bits}, or to whatever the board has{choose}"
            )
        cure = "correct supply_v, or the sketch" if self.channels.states_unit else "correct unit or supply_v"
        return f"{self._last_out_of_range!r} is out of range as {unit}; {cure}{choose}"

    def _restart_warm_up(self) -> None:
        self._warm_up = WarmUp(self._settings.warm_up_s, self._settings.warm_up_limit_s)

    def _convert(self, values: Values, t_s: float, uptime_s: float | None) -> GasReading:
        self.unit = values.unit
        if values.unit in _PPM_PER_UNIT:
            share, saturated = None, (False,) * len(values.raw)
            ppm = tuple(value * _PPM_PER_UNIT[values.unit] for value in values.raw)
        else:
            share = tuple(value / self._full_scale(values.unit) for value in values.raw)
            saturated = tuple(level >= SATURATED_SHARE for level in share)
            clean_air = baselines(for_channels(self.calibration, len(share)))
            ppm = tuple(mq3.ppm_from_resistance(resistance_from_share(share), clean_air).tolist())
        if uptime_s is None:  # opening the port started the board, as far as we can tell
            # A simulated clock reads zero until it is heard, and then leaps.
            started = self._recent and self._recent[-1].t_s > 1
            uptime_s = self._uptime_s + (max(t_s - self._recent[-1].t_s, 0.0) if started else 0.0)
        elif uptime_s < self._uptime_s:
            self._restart_warm_up()
        self._uptime_s = uptime_s
        if self._recent and len(self._recent[-1].raw) != len(values.raw):
            self._recent.clear()
        warming_up = self._warm_up.update(uptime_s, ppm)
        self._recent.append(GasReading(t_s, uptime_s, values.raw, ppm, saturated, warming_up, share))
        return self._recent[-1]
