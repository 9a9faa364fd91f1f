"""Warm-up, and the stamps that readings get."""

import math

import pytest
from sensing.streams import feed, new_stream

from plume_locator.board.lines import format_line


def warm_up_s(counts_at, board_start_s=0, **settings):
    lines = [format_line(1000 * board_start_s + 200 * i, [round(counts_at(i / 5))]) for i in range(1500)]
    flags = [reading.warming_up for reading in feed(new_stream(**settings), lines, period_s=0.2)]
    assert flags == sorted(flags, reverse=True)
    return sum(flags) / 5


def test_warm_up_lasts_while_the_readings_fall():
    assert warm_up_s(lambda t_s: 40) == 20
    assert 120 < warm_up_s(lambda t_s: 40 + 200 * math.exp(-t_s / 25)) < 170
    assert warm_up_s(lambda t_s: 900 * 0.99**t_s) == 180


def test_a_board_that_has_long_been_on_needs_no_warm_up():
    assert warm_up_s(lambda t_s: 900 * 0.99**t_s, board_start_s=600) == 0
    assert warm_up_s(lambda t_s: 900 * 0.99**t_s, warm_up_s=0) == 0


def test_without_board_time_warm_up_counts_from_each_connection():
    stream = new_stream()
    for start_s in (100, 200):
        stream.connect()
        assert sum(r.warming_up for r in feed(stream, ["40"] * 30, start_s, period_s=1)) == 20


def test_a_board_reset_is_a_new_warm_up_on_the_same_scale_but_a_wrap_of_millis_is_not():
    stream = new_stream()
    readings = feed(stream, [format_line(ms, [500]) for ms in (2**32 - 50, 50, 150, 0)])
    assert [reading.warming_up for reading in readings] == [False, False, False, True]
    assert [reading.t_s for reading in readings] == pytest.approx([100, 100.1, 100.2, 100.3])
    assert (len({reading.ppm for reading in readings}), stream.clock.resets) == (1, 1)


def test_lines_held_up_by_a_stall_keep_their_true_times():
    stream, lines = new_stream(), [format_line(100 * step, [40]) for step in range(40)]
    feed(stream, lines[:10])
    stamps_s = [reading.t_s for reading in stream.feed(b"".join(lines[10:]), 109.0)]
    assert stamps_s == pytest.approx([100 + step / 10 for step in range(10, 40)])


def test_a_simulated_clock_heard_late_does_not_shift_the_stamps():
    stream = new_stream()
    for step in range(100):
        now_s = 100 + (step + {3: -1, 4: -2, 6: 2, 7: 1}.get(step % 10, 0)) / 10
        (reading,) = stream.feed(format_line(100 * step, [40]), now_s)
        assert reading.t_s == pytest.approx(100 + step / 10)


@pytest.mark.parametrize("step_s", [-50, 5000])
def test_stamps_follow_a_step_of_the_clock(step_s):
    stream, lines = new_stream(), [format_line(100 * step, [40]) for step in range(80)]
    feed(stream, lines[:40])
    assert feed(stream, lines[40:], 104 + step_s)[-1].t_s == pytest.approx(107.9 + step_s)


def test_one_damaged_board_time_does_not_derail_the_stamps():
    readings = feed(new_stream(), [f"ms: {ms} gas: 40" for ms in (0, 100, 200, "9" * 300, 400, 500)])
    assert [reading.t_s for reading in readings] == pytest.approx([100 + step / 10 for step in range(6)])


def test_stamps_follow_a_board_whose_clock_runs_fast():
    readings = feed(new_stream(), [format_line(round(100.5 * step), [40]) for step in range(3000)])
    assert readings[-1].t_s == pytest.approx(100 + 299.9, abs=0.02)
