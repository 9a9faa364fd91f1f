"""What a label in a sketch's output says about its value."""

import re
from enum import Enum
from functools import lru_cache


class Meaning(Enum):
    GAS = "gas"
    BOARD_MS = "board time"
    OTHER = "something else"
    UNKNOWN = "unknown"


UNIT_WORDS = {
    "ppm": "ppm",
    "mg/l": "mg/L",
    "mgl": "mg/L",
    "mv": "millivolts",
    "millivolts": "millivolts",
    **dict.fromkeys(("v", "volt", "volts", "voltage", "vout"), "volts"),
    **dict.fromkeys(("adc", "counts", "raw"), "counts"),
}
_GAS = re.compile(
    "mq|gas|alcohol|alkohol|ethanol|sensor|analog|analogue|analogread|value|values|val|reading|readings|level|"
    "concentration|output|out|ao|data|channel|ch|s|left|right|l|r|front|rear|back|top|bottom|upper|lower|"
    "low|high|mid|middle"
)
_OTHER = re.compile(
    r"temp\w*|hum\w*|rh|press\w*|t|time\w*|uptime|micros|us|sec\w*|count|counter|seq|id|index|rs|ro|rl|ratio|"
    r"resist\w*|bac|thresh\w*|limit|digital|dout|state|status|alarm|led|(?:pre)?(?:warm|heat)\w*|calib\w*|wait\w*|"
    r"start\w*|ready|init\w*|remain\w*|base\w*|offset|supply|vcc|ref|vref|bat\w*|baud\w*|rate|bits|resolution|"
    r"pin|date|day|year|month|hours?|minutes?|ver\w*|range|min|max|dist\w*"
)
#: A sketch may work several of these out from one sensor. Only the earliest here is read.
_SPECIES = "lpg propane butane methane smoke co2 co h2 hydrogen benzene hexane toluene acetone nh3 nh4"


@lru_cache(maxsize=256)
def species_rank(label: str) -> int:
    """From 1, for a label that names a gas other than alcohol; else 0."""
    words = re.findall(r"[a-z]+\d?", label.lower())
    return next((rank for rank, name in enumerate(_SPECIES.split(), 1) if name in words), 0)


@lru_cache(maxsize=256)
def read_label(label: str) -> tuple[Meaning, str | None]:
    """The label's meaning, and its unit if it names one."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", label).lower()
    text = re.sub(r"\br0\b", "ro", re.sub(r"\ba(?=\d)", "analog", text.replace("_", " ")))
    words = re.findall(r"mg/l|[^\W\d]+", text)
    unit = next((UNIT_WORDS[word] for word in words if word in UNIT_WORDS), None)
    if {"ms", "millis"} & set(words) and set(words) <= {"ms", "millis", "t", "time", "timestamp", "uptime"}:
        return Meaning.BOARD_MS, None
    if any(_OTHER.fullmatch(word) for word in words):
        return Meaning.OTHER, None
    if len(words) > 1 and len(words[-1]) == 1:  # as in "Sensor A"
        words.pop()
    if words and all(word in UNIT_WORDS or _GAS.fullmatch(word) for word in words):
        return Meaning.GAS, unit
    return Meaning.UNKNOWN, unit
