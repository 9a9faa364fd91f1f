"""What a column's name says about it: `X (cm)` is x in centimetres, `ppm_left` a gas reading."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from plume_locator.recording.settings import METRES_PER_UNIT, SECONDS_PER_UNIT

METRES_PER_SECOND_PER_UNIT = {"mps": 1.0, "cmps": 0.01, "kmh": 1 / 3.6, "mph": 0.44704, "kn": 0.514444}
RADIANS_PER_UNIT = {"rad": 1.0, "deg": 0.017453292519943295}

#: For each role that has units, their size in SI.
UNITS = {
    **dict.fromkeys(("x", "y", "z"), METRES_PER_UNIT),
    **dict.fromkeys(("wind_u", "wind_v", "wind_speed"), METRES_PER_SECOND_PER_UNIT),
    "time": SECONDS_PER_UNIT,
    "wind_direction": RADIANS_PER_UNIT,
}


def _vocabulary(words: str) -> set[str]:
    return set(words.split())


def _table(spellings: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


_UNIT_SPELLINGS = _table(
    {
        "m": "metre metres meter meters",
        "cm": "centimetres centimeters",
        "mm": "millimetres millimeters",
        "ft": "feet foot",
        "in": "inch inches",
        "s": "sec secs second seconds",
        "ms": "msec millis milliseconds",
        "us": "μs usec micros microseconds",
        "ns": "nsec nanosec nanoseconds",
        "min": "mins minute minutes",
        "h": "hr hrs hour hours",
        "d": "days",
        "kn": "kt kts knots",
        "kmh": "kph",
        "deg": "degree degrees",
        "rad": "radian radians",
    }
)
_COMPOUND_UNITS = {r"m[/_ ]s|m ?s-1": "mps", r"cm[/_ ]s": "cmps", r"km[/_ ]h": "kmh"}
_ROLE_WORDS = _table(
    {
        "x": "x px posx xpos east easting",
        "y": "y py posy ypos north northing",
        "z": "z pz posz zpos height altitude alt elevation",
        "latitude": "lat latitude",
        "longitude": "lon lng long longitude",
        "time": "t time timestamp stamp datetime elapsed epoch clock zeit",
        "date": "date datum",
        "saturated": "saturated",
    }
)
_WIND_WORDS = _table(
    {
        "wind_u": "u x vx east eastward",
        "wind_v": "v y vy north northward",
        "wind_speed": "speed spd velocity",
        "wind_direction": "direction dir angle bearing from to",
    }
)
_WHOLE_NAMES = _table(
    {
        "z": "up upm",
        "wind_u": "u",
        "wind_v": "v",
        "wind_speed": "ws wspd windspeed",
        "wind_direction": "wd wdir winddir winddirection",
        "sensor": "sensor sensorid sensorname sensorno sensornr sensornumber sensorindex channel channelid "
        "node nodeid device deviceid station stationid probe",
    }
)
_FILLERS = _vocabulary(
    "pos position pose coord coordinate location loc axis robot drone uav odom map local field "
    "sensor gps utm utc unix header of the"
)
_CHEMICAL = r"mq\d+|tgs\d+|ch4|co2|h2s|nh3|no2|so2"
_GAS_WORDS = re.compile(
    _CHEMICAL + "|value|values|val|concentration|conc|konzentration|c|ppm|ppb|gas|reading|signal|response"
    "|mox|pid|voc|tvoc|methane|ethanol|alcohol|sensor"
)
_RAW_WORDS = {"raw", "adc", "counts", "analog", "volts", "voltage", "mv"}
_TEMPERATURE_UNITS = {"deg", "degc", "c", "f", "k", "celsius"}
_NUMBERED_WORDS = {"s", "a", "ch", "channel"}
_NOT_GAS_WORDS = _vocabulary(
    "temp temperature humidity rh pressure battery yaw heading theta roll pitch speed wind id index row seq "
    "std sd stdev var variance err error flag baseline background rs ohm ohms kohm resistance ratio"
)
_PLACE_WORDS = _vocabulary(
    "left right front rear back low lower high upper top bottom mid middle centre center a b l r"
)
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_HEIGHT = re.compile(r"(?<![a-z\d.,])(?:[zh]?(\d+(?:[.,]\d+)?) ?(mm|cm|m)|[zh][_=]?(\d+[.,]\d+))(?![a-z\d])")


@dataclass(frozen=True)
class Header:
    name: str
    role: str  # a key of UNITS, or latitude, longitude, date, sensor, saturated, value, raw, other, unknown
    unit: str  # as stated, so perhaps not one that we know
    words: frozenset[str]  # those that state neither role nor unit, such as "left"
    height_m: float | None = None  # as in `ppm_0.3m`

    @property
    def family(self) -> frozenset[str]:
        """The same for columns that differ only in which sensor they are from."""
        lettered = "sensor" in self.words
        return frozenset(
            w for w in self.words - _PLACE_WORDS if not (w.isdigit() or (lettered and len(w) == 1))
        )


def plain(text: str) -> str:
    """Lower case, with typographic forms and surrounding space removed."""
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower()


def unit_of(text: str) -> str:
    return " ".join(_words(plain(text)))


@lru_cache(maxsize=1024)
def parse_header(name: str) -> Header:
    text = plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))
    height = _HEIGHT.search(text)
    height_m = None
    if height:
        height_m = float((height[1] or height[3]).replace(",", ".")) * METRES_PER_UNIT[height[2] or "m"]
    text = _HEIGHT.sub(" ", text)
    all_words = _words(text)
    words = _words(_BRACKETS.sub(" ", text))
    role, rest = _role(words)
    if not role or (role == "time" and _TEMPERATURE_UNITS.intersection(all_words) and "t" in words):
        return Header(
            name, _gas_role(all_words), _stated_unit(text, all_words), frozenset(all_words), height_m
        )
    unit = next((word for word in reversed(all_words) if word in UNITS.get(role, ())), "")
    if not unit and role in ("x", "y", "z"):
        unit = _stated_unit(text, [])
    rest = [word for word in rest if word != unit and word not in _FILLERS and _ROLE_WORDS.get(word) != role]
    return Header(name, role, unit, frozenset(rest))


def _words(text: str) -> list[str]:
    for pattern, unit in _COMPOUND_UNITS.items():
        text = re.sub(rf"(?<![a-z])(?:{pattern})(?![a-z])", unit, text)
    text = re.sub(r"(?<![a-z])(mq|tgs)[- ](?=\d)", r"\1", text).replace("°", " deg ")
    return [_UNIT_SPELLINGS.get(word, word) for word in re.findall(_CHEMICAL + r"|[^\W\d_]+|\d+", text)]


def _role(words: list[str]) -> tuple[str, list[str]]:
    """The role of a column that is not a gas reading, and the words left over."""
    unitless = [word for word in words if word not in {*METRES_PER_SECOND_PER_UNIT, *RADIANS_PER_UNIT}]
    if "".join(unitless) in _WHOLE_NAMES:
        return _WHOLE_NAMES["".join(unitless)], []
    if "wind" in words:
        role = next((_WIND_WORDS[word] for word in words if word in _WIND_WORDS), "")
        return role, [word for word in words if word != "wind" and word not in _WIND_WORDS]
    if {"date", "time"} <= set(words) or words in (["s"], ["ms"], ["us"], ["min"]):
        return "time", []
    return next((_ROLE_WORDS[word] for word in words if word in _ROLE_WORDS), ""), words


def _gas_role(words: list[str]) -> str:
    if not words or words[0] == "t" or _NOT_GAS_WORDS.intersection(words):
        return "other"
    if _RAW_WORDS.intersection(words):
        return "raw"
    numbered = len(words) == 2 and words[0] in _NUMBERED_WORDS and words[1].isdigit()
    placed = _PLACE_WORDS.issuperset(words) and len(words[0]) > 1
    return "value" if numbered or placed or any(map(_GAS_WORDS.fullmatch, words)) else "unknown"


def _stated_unit(text: str, words: list[str]) -> str:
    """The text in brackets, or else a last word that is a unit."""
    if bracketed := _BRACKETS.search(text):
        return unit_of(bracketed[1])
    return words[-1] if len(words) > 1 and any(words[-1] in units for units in UNITS.values()) else ""
