"""Times keep their spacing however they are written, and over a restart of the clock."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recording.surveys import (
    PPM,
    START,
    STEP,
    T_S,
    TIMES,
    Y_M,
    assert_is_the_survey,
    reusing_a_file,
    table,
)

from plume_common.errors import InputError


@pytest.mark.parametrize("name", TIMES)
def test_times_keep_their_spacing_however_they_are_written(read, name):
    header, cells = TIMES[name]

    def row(r):
        return f"{cells.format(**vars(r)) if isinstance(cells, str) else cells(r)},{r.x},{r.y},{r.c}"

    assert_is_the_survey(read(table(f"{header},x,y,ppm", row)))


@reusing_a_file
@given(
    st.datetimes(datetime(2013, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%H%M%S", "%Y%m%d%H%M%S", "%T UTC"]),
)
def test_a_log_may_start_at_any_time(read, start, form):
    text = table(
        "time,x,y,c", lambda r: f"{r.at:{form}},{r.x},{r.y},{r.c}", start=start.replace(microsecond=0)
    )
    try:
        assert_is_the_survey(read(text))
    except InputError as error:  # just after midnight
        assert "skips from 59 to 100" in str(error)
        assert_is_the_survey(read(text, time_unit="hhmmss"))


def test_a_clock_and_its_milliseconds_add_up(read):
    text = table(
        "Time,ms,x,y,c", lambda r: f"{START + timedelta(seconds=r.n // 4):%T},{r.n % 4 * 250},{r.x},{r.y},1"
    )
    np.testing.assert_allclose(read(text).readings.t_s, STEP / 4)


@pytest.mark.parametrize("prefix", ["{at:%T}.120 -> ", "{at:%T}.120 > ", "[{at:%F %T}.120] "])
def test_a_serial_monitors_stamps_are_the_time(read, prefix):
    start = prefix.format(at=START)
    assert_is_the_survey(read(table(f"{start}MQ-3 ready\n{start}x,y,ppm", prefix + "{x},{y},{c}")))
    assert_is_the_survey(read(table("x y ppm", prefix + "{x} {y} {c}")))
    assert_is_the_survey(
        read(table("", prefix + "{x},{y},{c}"), x_column="1", y_column="2", value_columns="3")
    )


def test_a_reboot_is_bridged_for_every_sensor_and_named(read):
    def row(r):
        again = "millis,x,y,z,ppm\n" * (r.n == 150)
        return again + "\n".join(f"{r.n % 150 * 2000},{r.x},{r.y},{z},{r.c}" for z in (0.3, 0.9))

    recording = read(table("millis,x,y,z,ppm", row))
    np.testing.assert_allclose(recording.readings.t_s, np.repeat(T_S, 2))
    assert "the clock starts again (line 303)" in recording.notes[0]


@pytest.mark.parametrize(
    "order",
    [
        np.argsort(Y_M, kind="stable"),
        np.argsort(PPM),
        np.roll(STEP, 99),
        np.r_[:50, 90:272, 50:90],
        STEP[::-1],
    ],
    ids=["by y", "by value", "halves swapped", "a block moved", "newest first"],
)
def test_rows_in_another_order_are_no_restart(read, order):
    rows = np.array(table("", "{t},{x},{y},{c}").splitlines())
    assert_is_the_survey(read("t_s,x,y,c\n" + "\n".join(rows[order])))


@pytest.mark.parametrize("place", ["{x},{y},Z", "Z,0,1"])
def test_one_sensor_after_another_is_no_restart(read, place):
    text = "".join(table("", f"{{t}},{place.replace('Z', z)},{{c}}") for z in "12")
    np.testing.assert_allclose(read("t,x,y,z,c\n" + text).readings.t_s, np.repeat(T_S, 2))


def test_a_time_that_is_not_used_is_named(read):
    assert (
        "if 'ticks' is one, name it with --time-column"
        in read(table("ticks,x,y,c", "{t},{x},{y},{c}")).notes[0]
    )
    assert "ignored the time" in read(table("t,x,y,c", "0,{x},{y},{c}")).notes[-1]
