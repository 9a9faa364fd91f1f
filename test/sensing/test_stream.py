"""From bytes to concentrations, and what is said of lines and sensors that fail."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensing.streams import counts_lists, feed, new_stream, raws

from plume_locator.board import mq3
from plume_locator.board.calibration import SensorCalibration
from plume_locator.board.lines import Skip, format_line
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasStream


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("ovf,301", Skip.NOT_A_NUMBER),
        ("287,nan", Skip.NOT_A_NUMBER),
        ("inf,-inf", Skip.NOT_A_NUMBER),
        ("301", Skip.FRAGMENT),
        ("287,3287,301", Skip.FRAGMENT),
        ("28287,301", Skip.OUT_OF_RANGE),
        ("-1,301", Skip.OUT_OF_RANGE),
        (b"28\xff7,301\r\n", Skip.JUNK),
        (b"\x007,301\r\n", Skip.JUNK),
        (b"1," * 5000 + b"1\n", Skip.JUNK),
        (b"$MQ3,100,287,301*00\r\n", Skip.CHECKSUM),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_damaged_line_is_skipped_for_its_reason(line, reason):
    stream = new_stream()
    assert raws(stream, ["287,301", line, "288,302"]) == [(287, 301), (288, 302)]
    assert stream.skipped == {reason: 1}


def test_a_first_line_is_trusted_only_if_it_proves_itself_whole():
    assert raws(GasStream(GasSensorSettings()), ["7,298", "287,298"]) == [(287, 298)]
    assert raws(GasStream(GasSensorSettings()), [b"\xf0" + format_line(0, [287])]) == [(287,)]


def test_only_checksummed_lines_count_once_there_is_one():
    assert raws(new_stream(), [format_line(0, [287, 301]), "87,30", "87,30"]) == [(287, 301)]


@pytest.mark.parametrize(
    ("settings", "line", "advice"),
    [
        ({}, b"\xf8\x80\x00\xe6\x98", "at 9600 baud, so the baud rate is probably wrong; set baud_rate"),
        ({}, b"\xf8x\x80\n", "the baud rate is probably wrong"),
        ({}, "2870,3010", "3010 does not fit a 10-bit ADC; set adc_bits to 12"),
        ({}, format_line(1, [20000]), "set adc_bits to 16"),
        ({}, "287,1.40", "mixes whole numbers and decimals; set channels"),
        ({}, "Temp: 22", "no gas value in lines such as 'Temp: 22'; set channels"),
        ({}, b"$MQ3,1,2*00\n", "many lines fail their checksum"),
        ({"channels": ("nose",)}, "left: 1, right: 2", "choose from: left, right"),
        ({"channels": ("1", "3")}, "10,20", "choose from: 1, 2"),
        ({"unit": "volts"}, "287", "'287' is out of range as volts"),
    ],
)
def test_an_unreadable_stream_is_explained(settings, line, advice):
    stream = new_stream(**settings)
    assert feed(stream, [line] * 25) == []
    assert advice in stream.line_problem()


def test_pinned_sensors_are_named():
    stream = new_stream(adc_bits=12)
    feed(stream, ["0,4095,1023,300"] * 6)
    problems = stream.sensor_problems()
    assert list(problems) == [0, 1, 2]
    assert "reads 0" in problems[0]
    assert "saturated" in problems[1]
    assert "set adc_bits to 10" in problems[2]


def test_every_unit_gives_the_same_concentration():
    lines = ["Value: 341", "Value: 1.6667 V", "Value: 1666.7 mV"]
    expected = mq3.ppm_from_resistance(2.0)
    assert [feed(new_stream(), [line])[0].ppm[0] for line in lines] == pytest.approx([expected] * 3, rel=1e-3)
    assert feed(new_stream(), ["Value: 2 mg/L"])[0].ppm == (1044,)


def test_the_stored_baseline_reads_as_clean_air():
    stream = GasStream(GasSensorSettings(), (SensorCalibration(clean_air_resistance=2.0),))
    assert feed(stream, [format_line(0, [341, 40])])[0].ppm == pytest.approx([mq3.CLEAN_AIR_PPM] * 2)


@given(st.integers(0, 2**32 - 1), counts_lists, st.integers(0, 80))
def test_firmware_lines_survive_any_split(board_ms, counts, split):
    line = format_line(board_ms, counts)
    (reading,) = feed(GasStream(GasSensorSettings()), [line[:split], line[split:]])
    assert (reading.raw, reading.uptime_s) == (tuple(counts), board_ms / 1000)


@given(counts_lists, st.data())
def test_one_changed_byte_never_changes_a_reading(counts, data):
    line = bytearray(format_line(1234, counts))
    line[data.draw(st.integers(0, len(line) - 3))] = data.draw(st.integers(0, 255))
    assert set(raws(new_stream(), [format_line(1, counts), bytes(line)])) == {tuple(counts)}


pieces = st.sampled_from(
    [*'0123456789.,-:= \t\n\n{}[]"*e', "nan", "ovf", "gas", "ms", "ppm", "V", "foo", "9" * 400]
)


@given(st.lists(st.binary(max_size=30) | st.lists(pieces).map(lambda p: "".join(p).encode() + b"\n")))
def test_any_bytes_give_only_finite_readings_in_order(chunks):
    stream = new_stream()
    readings = feed(stream, chunks)
    assert all(math.isfinite(value) and value >= 0 for r in readings for value in (r.t_s, *r.raw, *r.ppm))
    assert [r.t_s for r in readings] == sorted({r.t_s for r in readings})
    assert "\n" not in (stream.line_problem() or "")
