"""The syntax of one line from the sensor board: our firmware's, and those of other sketches."""

import json
import math
import operator
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import reduce
from typing import Any, NamedTuple

from plume_locator.board.labels import UNIT_WORDS

LONGEST_LINE_BYTES = 512

_FIRMWARE = re.compile(
    rb"\$(?P<body>MQ3,(?P<ms>\d{1,10})(?P<counts>(?:,\d{1,8})+))\*(?P<checksum>[0-9A-F]{2})\s*$"
)
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|nan|inf|ovf)"
_LIST = re.compile(rf"[\[(<]?\s*({_NUMBER}(?:(?:\s*[,;|]\s*|\s+){_NUMBER})*)[\s,;]*[\])>]?", re.IGNORECASE)
_UNIT = r"(?:ppm|mg/l|mv|v|volts?|counts|ms|s|sec|seconds|%|°?[cf])"
_VALUE = rf"(?P<value>{_NUMBER})(?:\s*(?P<unit>{_UNIT})(?!\w|\s*[:=]))?(?![\w.])"
_MORE_VALUES = rf"(?P<more>(?:[,;\t] *{_NUMBER}(?=\s*(?:[,;\t]|$)))*)"
_LABELLED = re.compile(rf"(?P<label>[^\W\d][^:=,;|\t]*?)\s*[:=]\s*{_VALUE}{_MORE_VALUES}", re.IGNORECASE)
_UNIT_ONLY = re.compile(rf"(?:^|[,;|\t])\s*{_VALUE}\s*(?=$|[,;|\t])", re.IGNORECASE)
_TAGGED = re.compile(rf"(?P<label>[^\W\d][\w -]*?)[,;\t ]+(?P<values>{_NUMBER}(?:[,;\t ]+{_NUMBER})*)")
_DATE = r"\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d\d(?:\d\d)?"
_CLOCK = r"\d+:\d\d?:\d\d?(?:[.:]\d+)?(?: ?[AP]M|Z|[-+]\d\d:\d\d)?|(?<!:)\d\d?:\d\d(?=[,;\t ])"
_STAMP = re.compile(
    rf"(?<![\w.])[\[(]?(?:(?:(?:{_DATE})[ T])?(?:{_CLOCK})|{_DATE})[\])]?(?: -?>| - |:(?= ))?"
)
_PLX_DAQ_WORD = re.compile(r"DATA|DATE|TIMER?")  # the spreadsheet fills these in
_LIBRARY_TABLE = re.compile(rf"\|\s*({_NUMBER})\s*\|\s*v = ADC")  # MQSensorsLib's serialDebug


class Skip(Enum):
    """Why a line gave no reading."""

    TEXT = "text"
    JUNK = "junk"
    CHECKSUM = "bad checksum"
    FRAGMENT = "fragment"
    NOT_A_NUMBER = "nan or ovf"
    OUT_OF_RANGE = "out of range"
    AMBIGUOUS = "ambiguous"
    OTHER_VALUES = "other values"


class Field(NamedTuple):
    label: str  # the column number, from 1, where the line has no labels
    value: float
    unit: str | None = None  # as written after the value; "other" if that is no unit of gas
    has_decimals: bool = False


class Line(NamedTuple):
    style: str  # "firmware", "list", "labelled", "tagged" or "JSON"
    fields: list[Field]
    board_ms: float | None = None
    width: int = 0  # of a list, with the cells that are not numbers


def format_line(board_ms: int, counts: Sequence[int]) -> bytes:
    """What firmware/mq3_stream sends."""
    body = ",".join(["MQ3", str(board_ms % 2**32), *map(str, counts)]).encode()
    return b"$%s*%02X\r\n" % (body, _checksum(body))


def parse_line(line: bytes) -> Line | Skip:
    if len(line) > LONGEST_LINE_BYTES:
        return Skip.JUNK
    if ours := _FIRMWARE.search(line):  # the checksum vouches for it, whatever came before the $
        if _checksum(ours["body"]) != int(ours["checksum"], 16):
            return Skip.CHECKSUM
        return Line("firmware", _columns(ours["counts"].decode().split(",")[1:]), int(ours["ms"]))
    text = line.decode(errors="replace").strip(" \t\r\n")
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f\ufffd]", text):
        return Skip.JUNK
    if re.search(r"\$MQ3|\d\*[0-9A-F]{0,2}$", text):
        return Skip.CHECKSUM
    if re.search(r'[{}"]', text):
        return _parse_json(text)
    if match := _LIST.fullmatch(text) or _LIBRARY_TABLE.match(text):
        numbers = re.findall(_NUMBER, match[1], re.IGNORECASE)
        return Line("list", _columns(numbers), width=len(numbers))
    masked, text = _STAMP.sub("@", text), _STAMP.sub("", text).strip(" ,;\t")
    if row := _stamped_list(masked):
        return row
    if match := _TAGGED.fullmatch(text):
        return Line("tagged", _named(match["label"], match["values"]))
    if fields := list(_labelled_fields(text)):
        return Line("labelled", fields)
    return _worded_list(masked) or Skip.TEXT


def _stamped_list(text: str) -> Line | None:
    """Numbers beside nothing but dates and times, which are @ by now, or PLX-DAQ's words for those."""
    cells = re.split(r" *[,;|\t] *| +", re.sub(r",AUTOSCROLL_\d+$", "", text).rstrip(",; \t"))
    fields = _columns(cells)
    words = [cell for cell in cells if not _is_number(cell) and cell not in ("", "@")]
    is_plain = not words or (text.startswith("DATA,") and all(map(_PLX_DAQ_WORD.fullmatch, words)))
    return Line("list", fields, width=len(cells)) if fields and is_plain else None


def _worded_list(text: str) -> Line | None:
    """As "287,301,OK", or as "T,22.5,MQ3,287", where each word labels a number."""
    cells = re.split(r" *[,;|\t] *", text.rstrip(",; \t"))
    named = [cell for cell in cells if cell != "@"]
    if len(named) > 2 and [*map(_is_number, named)] == [False, True] * (len(named) // 2):
        return Line("tagged", [_field(*pair) for pair in zip(named[::2], named[1::2], strict=True)])
    return Line("tagged", fields, width=len(cells)) if (fields := _columns(cells)) else None


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(_NUMBER, cell, re.IGNORECASE))


def _checksum(body: bytes) -> int:
    return reduce(operator.xor, body)


def _field(label: str, number: str, unit: str | None = None) -> Field:
    value = math.nan if "ovf" in number.lower() else float(number)
    return Field(label, value, unit and UNIT_WORDS.get(unit.lower(), "other"), "." in number)


def _columns(cells: list[str]) -> list[Field]:
    return [_field(str(column), cell) for column, cell in enumerate(cells, 1) if _is_number(cell)]


def _named(label: str, values: str, unit: str | None = None) -> list[Field]:
    """Several values under one label are numbered."""
    numbers = re.findall(_NUMBER, values, re.IGNORECASE)
    return [
        _field(f"{label} {column}" if len(numbers) > 1 else label, number, unit)
        for column, number in enumerate(numbers, 1)
    ]


def _labelled_fields(text: str) -> Iterator[Field]:
    for match in _LABELLED.finditer(text):
        yield from _named(match["label"], match["value"] + match["more"], match["unit"])
    with_units = [match for match in _UNIT_ONLY.finditer(text) if match["unit"]]
    for column, match in enumerate(with_units, 1):
        yield _field(f"value {column}", match["value"], match["unit"])


def _parse_json(text: str) -> Line | Skip:
    # Sketches build their JSON with print, which writes these words bare.
    repaired = re.sub(r"(?<=[:,\[])\s*-?(?:nan|inf|ovf)\b", "null", text)
    try:
        tree = json.loads(repaired, parse_int=str, parse_float=str)
    except ValueError:
        return Skip.FRAGMENT
    fields = list(_json_fields("", tree)) if isinstance(tree, dict) else []
    return Line("JSON", fields) if fields else Skip.TEXT


def _json_fields(label: str, value: Any) -> Iterator[Field]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _json_fields(f"{label} {key}".strip(), item)
    elif value is None or isinstance(value, float):  # null, NaN or Infinity
        yield Field(label, math.nan)
    elif isinstance(value, str) and re.fullmatch(rf"{_NUMBER}|-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+", value):
        yield _field(label, value)
