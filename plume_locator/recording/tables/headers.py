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
        "cm": "centimetre centimetres centimeter centimeters",
        "mm": "millimetre millimetres millimeter millimeters",
        "km": "kilometre kilometres kilometer kilometers",
        "ft": "feet foot",
        "in": "inch inches",
        "s": "sec secs second seconds sek sekunde sekunden segundos secondes",
        "ms": "msec msecs milli millis millisec millisecs millisecond milliseconds millisekunden",
        "us": "μs usec usecs micro micros microsec microsecs microsecond microseconds",
        "ns": "nsec nsecs nano nanos nanosec nanosecs nanosecond nanoseconds",
        "min": "mins minute minutes minuten minutos",
        "h": "hr hrs hour hours stunde stunden horas heures",
        "d": "day days",
        "kn": "kt kts knots",
        "kmh": "kph",
        "deg": "degree degrees",
        "rad": "radian radians",
    }
)
_COMPOUND_UNITS = {
    r"m[/_ ]s|m ?s-1|met(re|er)s? per second": "mps",
    r"cm[/_ ]s": "cmps",
    r"km[/_ ]h|kilomet(re|er)s? per hour": "kmh",
    r"miles? per hour": "mph",
    r"milli[- _]sec(ond)?s?": "ms",
    r"micro[- _]sec(ond)?s?": "us",
    r"nano[- _]sec(ond)?s?": "ns",
}
_ROLE_WORDS = _table(
    {
        "x": "x px posx xpos east easting",
        "y": "y py posy ypos north northing",
        "z": "z pz posz zpos height altitude alt elevation",
        "latitude": "lat latitude",
        "longitude": "lon lng long longitude",
        "time": "t time timestamp stamp datetime elapsed epoch clock zeit uhrzeit uptime runtime hhmmss",
        "date": "date datum",
        "saturated": "saturated",
    }
)
_WIND_WORDS = _table(
    {
        "wind_u": "u x vx east eastward",
        "wind_v": "v y vy north northward",
        "wind_e": "e",
        "wind_n": "n",
        "wind_speed": "speed spd velocity",
        "wind_direction": "direction dir angle bearing from to",
    }
)
_WHOLE_NAMES = _table(
    {
        "z": "up upm",
        "time": "utc gmt ts tow timer tiempo hora heure tijd unixtime",
        "wind_u": "u",
        "wind_v": "v",
        "wind_speed": "ws wspd windspeed",
        "wind_direction": "wd wdir winddir winddirection",
        "sensor": "sensor sensorid sensorname sensorno sensornr sensornumber sensorindex channel channelid "
        "node nodeid device deviceid station stationid probe",
    }
)
_TIME_PARTS = _table(
    {
        "year": "year yr yy yyyy jahr",
        "month": "month mon mo monat",
        "day": "d dd doy tag",
        "h": "h hh",
        "min": "min mi mn",
        "m": "m mm",  # a month or a minute
        "s": "s ss",
        **{unit: unit for unit in ("ms", "us", "ns")},
    }
)
_STATISTIC_WORDS = _vocabulary("std sd sdev stdev stddev sigma var variance err error gust max min")
_FILLERS = _vocabulary(
    "pos position pose coord coordinate location loc axis robot drone uav odom map local field "
    "sensor gps utm utc unix header of the fix"
)
_CHEMICAL = r"mq\d+|tgs\d+|ch4|co2|h2s|nh3|no2|so2"
_GAS_WORDS = re.compile(
    _CHEMICAL + "|value|values|val|concentration|conc|konzentration|c|ppm|ppb|gas|reading|signal|response"
    "|mox|pid|voc|tvoc|methane|ethanol|alcohol|sensor"
)
_RAW_WORDS = {"raw", "sraw", "adc", "counts", "analog", "volts", "voltage", "mv"}
_RESISTANCE_WORDS = {"rs", "ohm", "ohms", "kohm", "kohms", "ω", "kω", "resistance", "widerstand"}
_CONCENTRATION_WORDS = {"ppm", "ppb", "tvoc"}
_TEMPERATURE_UNITS = {"deg", "degc", "c", "f", "k", "celsius"}
_NUMBERED_WORDS = {"s", "a", "ch", "channel"}
_NOT_GAS_WORDS = _vocabulary(
    "temp temperature humidity rh pressure battery yaw heading theta roll pitch speed wind id index row seq "
    "std sd sdev stdev var variance err error flag baseline background ratio calib units "
    "technology manufacturer mpn frame covariance orientation twist stamp"
)
_PLACE_WORDS = _vocabulary(
    "left right front rear back low lower high upper top bottom mid middle centre center a b l r"
)
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_HEIGHT = re.compile(r"(?<![a-z\d.,])(?:[zh]?(\d+(?:[.,]\d+)?) ?(mm|cm|m)|[zh][_=]?(\d+[.,]\d+))(?![a-z\d])")


@dataclass(frozen=True)
class Header:
    name: str
    #: A key of UNITS; one of value, raw, resistance and unknown for what may be gas; or else latitude,
    #: longitude, date, sensor, saturated, wind_e, wind_n or other.
    role: str
    unit: str  # as stated, so perhaps not one that we know
    words: frozenset[str]  # those that state neither role nor unit, such as "left"
    height_m: float | None = None  # as in `ppm_0.3m`
    time_part: str = ""  # a meaning in _TIME_PARTS, if the name says no more than that

    @property
    def response(self) -> str:
        """How a gas column answers to gas, in the words of the setting; empty if its name does not say."""
        if self.words & _CONCENTRATION_WORDS:
            return "rising"
        if self.words & _RESISTANCE_WORDS:
            return "resistance"
        is_sgp_signal = "sgp" in self.words and self.words & {"raw", "signal", "ethanol", "h"}
        return "sgp30" if is_sgp_signal or "sraw" in self.words else ""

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
    bare = [
        word for word in words if word not in _FILLERS and word != "rtc" and _ROLE_WORDS.get(word) != "time"
    ]
    part = _TIME_PARTS.get(bare[0], "") if len(bare) == 1 else ""
    if not role or (role == "time" and _TEMPERATURE_UNITS.intersection(all_words) and "t" in words):
        unit = _stated_unit(text, all_words)
        return Header(name, _gas_role(all_words), unit, frozenset(all_words), height_m, part)
    unit = next((word for word in reversed(all_words) if word in UNITS.get(role, ())), "")
    is_scaled = role == "time" and re.search(r"[(\[](1/|0[.,])?\d+ ?m?s", text)  # as (1/100 s)
    if is_scaled or (not unit and role in ("x", "y", "z")):
        unit = _stated_unit(text, [])
    rest = [word for word in rest if word != unit and word not in _FILLERS and _ROLE_WORDS.get(word) != role]
    return Header(name, role, unit, frozenset(rest), time_part=part)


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
        if _STATISTIC_WORDS.intersection(words):
            return "", words
        roles = [_WIND_WORDS[word] for word in words if word in _WIND_WORDS]
        role = min(roles, key=lambda role: role in ("wind_e", "wind_n"), default="")
        return role, [word for word in words if word != "wind" and word not in _WIND_WORDS]
    is_count = words[:1] in (["s"], ["ms"], ["us"], ["ns"], ["min"]) and words[1:2] in ([], ["since"], ["of"])
    if {"date", "time"} <= set(words) or is_count:
        return "time", []
    role = next((_ROLE_WORDS[word] for word in words if word in _ROLE_WORDS), "")
    return role or "time" * (words[-1:] == ["utc"]), words


def _gas_role(words: list[str]) -> str:
    is_resistance = bool(_RESISTANCE_WORDS.intersection(words))
    not_gas = _NOT_GAS_WORDS - {"ratio"} if is_resistance else _NOT_GAS_WORDS
    if not words or words[0] == "t" or not_gas.intersection(words) or words[-2:] == ["raw", "air"]:
        return "other"
    if is_resistance:
        return "resistance"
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
