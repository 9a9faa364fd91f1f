import argparse
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_common.settings import Settings, add_flags, from_flags, setting


@dataclass(frozen=True)
class Example(Settings):
    speed_m_s: float = setting(0.3, "Up to 100 % of it.", unit="m/s", low=0.1, high=2)
    laps: int = setting(1, "Laps.", low=0)
    mode: str = setting("a", "Mode.", choices=("a", "b"))
    corner: tuple[float, ...] = setting((0.0, 0.0), "Corner.", length=2)
    quiet: bool = setting(True, "Quiet.")


def test_whole_numbers_are_as_good_as_decimals():
    settings = Example(speed_m_s=1, laps=2.0, corner=[1, 2])
    assert (repr(settings.speed_m_s), repr(settings.laps), repr(settings.corner)) == (
        "1.0",
        "2",
        "(1.0, 2.0)",
    )


@pytest.mark.parametrize(
    ("given_values", "message"),
    [
        ({"speed_m_s": 5}, r"speed_m_s is 5; set it to a number from 0.1 to 2 \(m/s\)"),
        ({"speed_m_s": float("nan")}, "speed_m_s is nan"),
        ({"speed_m_s": True}, "speed_m_s is True"),
        ({"laps": 1.5}, "a whole number of 0 or more"),
        ({"mode": "c"}, "one of a, b"),
        ({"corner": [1]}, "a list of 2"),
        ({"quiet": "no"}, "true or false"),
    ],
)
def test_a_wrong_value_is_named_with_what_is_allowed(given_values, message):
    with pytest.raises(InputError, match=message):
        Example(**given_values)


@given(st.floats() | st.integers() | st.text() | st.none() | st.lists(st.integers()))
def test_any_value_is_refused_or_in_range(value):
    try:
        speed_m_s = Example(speed_m_s=value).speed_m_s
    except InputError as error:
        assert str(error).startswith("speed_m_s is")
    else:
        assert 0.1 <= speed_m_s <= 2


def test_flags_come_from_the_definition():
    parser = argparse.ArgumentParser()
    add_flags(parser, Example)
    arguments = parser.parse_args(["--speed-m-s", "1", "--corner", "1", "-2", "--no-quiet"])
    assert from_flags(arguments, Example) == Example(speed_m_s=1.0, corner=(1.0, -2.0), quiet=False)
    assert "100 %" in parser.format_help()
