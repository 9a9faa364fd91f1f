"""Tables whose header says too little, or whose text is damaged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recording.surveys import (
    SOUTH_WEST,
    TIMES,
    assert_is_the_survey,
    assert_survives_mangling,
    reusing_a_file,
    table,
)

from plume_common.errors import InputError


def test_north_and_east_winds_wait_to_be_told_their_sense(read):
    text = table("t x y CH4 WIND_N WIND_E WIND_DIR_SDEV", "{t} {x} {y} {c} 0.5 -1.5 11")
    assert read(text).readings.wind_m_s is None
    assert "'WIND_E', 'WIND_N'" in read(text).notes[0]
    assert read(text, wind_convention="compass_from").readings.wind_m_s[0].tolist() == [1.5, -0.5]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_table_without_a_header_is_read_by_column_numbers(read, separator):
    text = table("Logger 2 started, card OK", "{at:%F},{at:%T},{lat},{lon},21.5,{c}".replace(",", separator))
    with pytest.raises(InputError, match=r"no line names the columns.*--latitude-column.*6: 20"):
        read(text)
    assert_is_the_survey(read(text, latitude_column="3", longitude_column="4", value_columns="6"))
    assert_is_the_survey(read(text, x_column="4", y_column="3", time_column="2", value_columns="6"))


@settings(reusing_a_file, max_examples=120)
@given(
    st.sampled_from(list(TIMES.values())),
    st.sampled_from(list(SOUTH_WEST.values())),
    st.lists(st.tuples(st.integers(0, 900), st.text("0123456789,;.:-/ NSWe°'\n", max_size=5)), max_size=5),
)
def test_a_mangled_log_gives_finite_readings_or_a_one_line_message(read, time, place, edits):
    def row(r):
        stamp = time[1].format(**vars(r)) if isinstance(time[1], str) else time[1](r)
        return f"{stamp},{place[1](r)},{r.c}" * (r.n < 14)

    text = table(f"{time[0]},{place[0]},c", row, latitude=-33.45, longitude=-70.66)
    assert_survives_mangling(read, text, edits)
