"""What a table says about the unit of its gas readings. Only a rate depends on it."""

import re
from collections.abc import Sequence

_RAW = re.compile(r"(?<![a-z])(s?raw|adc|counts?|analog|volts?|voltage|m?v|a\d)(?![a-z])")
_UNCALIBRATED = re.compile(r"(?<![a-z])(mq[-_ ]?\d|uncal|relative|a\.?u(?![a-z]))")
_OTHER_UNIT = re.compile(r"%|percent|(?<![a-z])(lel|vol|ppt|[mµμu]g)(?![a-z])")


def stated_gas_unit(column: str, response: str, sensor_names: Sequence[str]) -> str:
    """As `Recording.gas_unit`. `response` is the setting that the column was read with."""
    column = column.lower()
    parts_per = re.search("pp[mb]", column)
    if response not in ("auto", "rising") or (not parts_per and _RAW.search(column)):
        return "raw"
    if _OTHER_UNIT.search(column) or any(_UNCALIBRATED.search(n.lower()) for n in (column, *sensor_names)):
        return "relative"
    return parts_per[0] if parts_per else ""
