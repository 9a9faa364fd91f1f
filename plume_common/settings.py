"""Settings defined once. ROS parameters, command-line flags and the reference page derive from them.

    @dataclass(frozen=True)
    class DriveSettings(Settings):
        speed_m_s: float = setting(0.3, "Top speed.", unit="m/s", low=0.01, high=0.7)

A setting is a bool, int, float or str, or a tuple of one of them.
"""

import argparse
import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from plume_common.errors import InputError

_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any,
    help: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    choices: tuple[Any, ...] = (),
    length: int | None = None,
) -> Any:
    """A field of a `Settings` dataclass. For a tuple, the limits apply to each item."""
    details = {"help": help, "unit": unit, "low": low, "high": high, "choices": choices, "length": length}
    return field(default=default, metadata=details)


@dataclass(frozen=True)
class Definition:
    """Everything known about one setting."""

    name: str
    kind: type
    is_list: bool
    default: Any
    help: str
    unit: str
    low: float | None
    high: float | None
    choices: tuple[Any, ...]
    length: int | None

    @property
    def allowed(self) -> str:
        """The accepted values, in words."""
        text = _KIND_NAMES[self.kind]
        if self.choices:
            text = "one of " + ", ".join(map(str, self.choices))
        elif self.low is not None and self.high is not None:
            text += f" from {self.low:g} to {self.high:g}"
        elif self.low is not None:
            text += f" of {self.low:g} or more"
        elif self.high is not None:
            text += f" up to {self.high:g}"
        if self.unit:
            text += f" ({self.unit})"
        if self.is_list:
            return f"a list of {self.length}, each {text}" if self.length else f"a list, each {text}"
        return text

    def convert(self, value: Any) -> Any:
        """The value in this setting's type, so that `1` is as good as `1.0`."""
        try:
            if not self.is_list:
                return self._convert_item(value)
            items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            converted = tuple(self._convert_item(item) for item in items)
            if self.length not in (None, len(converted)):
                raise ValueError
            return converted
        except (ValueError, OverflowError):
            raise InputError(f"{self.name} is {value!r}; set it to {self.allowed}") from None

    def _convert_item(self, value: Any) -> Any:
        if self.kind in (bool, str):
            if not isinstance(value, self.kind):
                raise ValueError
        elif isinstance(value, bool) or not isinstance(value, numbers.Real | str):
            raise ValueError
        else:
            number = float(value)
            low = -math.inf if self.low is None else self.low
            high = math.inf if self.high is None else self.high
            if not (math.isfinite(number) and low <= number <= high and self.kind(number) == number):
                raise ValueError
            value = self.kind(value if isinstance(value, numbers.Integral) else number)
        if self.choices and value not in self.choices:
            raise ValueError
        return value


@dataclass(frozen=True)
class Settings:
    """Base of every group of settings. Values are converted and checked on construction."""

    def __post_init__(self) -> None:
        for definition in definitions(type(self)):
            object.__setattr__(self, definition.name, definition.convert(getattr(self, definition.name)))


SettingsT = TypeVar("SettingsT", bound=Settings)


def definitions(group: type[Settings]) -> list[Definition]:
    hints = get_type_hints(group)
    found = []
    for item in fields(group):
        hint = hints[item.name]
        is_list = get_origin(hint) is tuple
        kind = get_args(hint)[0] if is_list else hint
        found.append(Definition(item.name, kind, is_list, item.default, **item.metadata))
    return found


def add_flags(parser: argparse.ArgumentParser, group: type[Settings], only: Iterable[str] = ()) -> None:
    """Add `--some-name` for each setting `some_name` of the group, or for those in `only`."""
    for definition in definitions(group):
        if only and definition.name not in only:
            continue
        description = f"{definition.help} [{definition.allowed}; default {as_typed(definition.default)}]"
        options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": description.replace("%", "%%")}
        if definition.kind is bool:
            options["action"] = argparse.BooleanOptionalAction
        else:
            options["metavar"] = "TEXT" if definition.kind is str else "N"
            if definition.is_list:
                options["nargs"] = definition.length or "+"
        parser.add_argument("--" + definition.name.replace("_", "-"), **options)


def from_flags(arguments: argparse.Namespace, group: type[SettingsT]) -> SettingsT:
    given = vars(arguments)
    return group(**{item.name: given[item.name] for item in fields(group) if item.name in given})


def as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(map(as_typed, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) or '""'
