"""Finding the gas in the lines of other people's sketches."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensing.streams import counts_lists, feed, new_stream, raws

from plume_locator.board.lines import format_line
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasStream


@pytest.mark.parametrize(
    ("line", "raw", "unit"),
    [
        ("287", (287,), "counts"),
        ("287.00", (287,), "counts"),
        ("1.4023", (1.4023,), "volts"),
        ("287,301", (287, 301), "counts"),
        (" 287, 301, 12,", (287, 301, 12), "counts"),
        ("287\t301", (287, 301), "counts"),
        ("287 301", (287, 301), "counts"),
        ("287;301", (287, 301), "counts"),
        ("[287, 301]", (287, 301), "counts"),
        ("Sensor Value: 287", (287,), "counts"),
        ("sensorValue = 287", (287,), "counts"),
        ("MQ3:287.00", (287,), "counts"),
        ("MQ-3: 287, 301", (287, 301), "counts"),
        ("A0=287 A1=301", (287, 301), "counts"),
        ("Sensor 1: 287, Sensor 2: 301", (287, 301), "counts"),
        ("s1: 287 s2: 301", (287, 301), "counts"),
        ("mq3_left:287\tmq3_right:301\ttemp:nan", (287, 301), "counts"),
        ("Sensor A: 287, Sensor B: 301", (287, 301), "counts"),
        (">mq3:287", (287,), "counts"),
        ("Analog Value: 287 | Voltage: 1.40", (287,), "counts"),
        ("Gas: 287  Temp: 22.5 °C", (287,), "counts"),
        ("MQ3: 1400 mV", (1400,), "millivolts"),
        ("sensor_volt = 1.40V", (1.4,), "volts"),
        ("Alcohol: 0.12 mg/L", (0.12,), "mg/L"),
        ("Alcohol-Level: 0.12 mg/L ; 60ppm ; 0.02% BAC", (60,), "ppm"),
        (
            "|287| v = ADC*5.00/1023.00 | 1.40 | RS = ((5.00*RL)/Voltage) - RL| 25.6 | 0.03 |",
            (287,),
            "counts",
        ),
        ('{"left":287,"right":301}', (287, 301), "counts"),
        ('{"t": 5000, "mq3": [287, 301], "temp": nan, "ok": true}', (287, 301), "counts"),
        ('{"gas": {"raw": 287, "ppm": 12.5}}', (287,), "counts"),
    ],
)
def test_common_sketches_are_read_from_their_first_whole_line(line, raw, unit):
    stream = new_stream()
    assert raws(stream, [line]) == [raw]
    assert stream.unit == unit


BANNERS = [
    "MQ3 heating...",
    "MQ-3 sensor v1.2",
    "Warming up: 20",
    "Sensor ready in 5 seconds",
    "Sensors: 2",
    "Sensor 1",
    "Sensor pin: 0",
    "Baud: 9600",
    "R0 = 0.52",
    "Supply voltage: 5.00 VDC",
    "ADC Resolution: 10 Bits",
    "Model: Exponential | a:0.39 | b:-1.50",
    "Detection range 25-500ppm",
    "✅ Sober ----------",
    "time,left,right",
    '"right":301}',
    "87,301*5A",
    "Sensor Value: 28MQ3 heating...",
]


@pytest.mark.parametrize("line", ["287,301", "Value: 287", format_line(5, [287])])
def test_banners_are_counted_and_never_taken_for_gas(line):
    stream = new_stream()
    assert [raw[0] for raw in raws(stream, [*BANNERS, line, *BANNERS, line])] == [287, 287]
    assert stream.skipped.total() == 2 * len(BANNERS)


@pytest.mark.parametrize(
    ("cycle", "raw"),
    [
        (["MQ3:287.00", "TEMP:22.10"], (287,)),
        (["sensor_volt = 1.40", "RS_ratio = 2.57", "Rs/R0 = 9.12", "", ""], (1.4,)),
        (["Voltage: 1.40", "Analog Value: 287", "PPM: 12"], (287,)),
        (["Distance: 80", "Speed: 3", "Gas: 287"], (287,)),
        (["left: 287", "right: 301"], (287, 301)),
        (["right: 301", "left: 287"], (287, 301)),
    ],
)
def test_a_reading_spread_over_lines_gives_one_message_a_cycle(cycle, raw):
    stream = new_stream()
    feed(stream, cycle * 3)
    assert raws(stream, cycle * 30) == [raw] * 30


def test_an_unknown_label_must_keep_coming_and_not_count_down():
    assert raws(new_stream(), [f"Aufheizen: {left}" for left in range(20, 0, -1)]) == []
    assert raws(new_stream(), [f"Nase: {value}" for value in (40, 41, 41, 40, 42, 43)]) == [(42,), (43,)]


@pytest.mark.parametrize("start_ms", [0, 5000, 10**7])
def test_a_first_column_of_milliseconds_is_not_gas(start_ms):
    stream = new_stream()
    readings = feed(stream, [f"{start_ms + 100 * step},287,301" for step in range(40)])
    assert {reading.raw for reading in readings[-25:]} == {(287, 301)}
    assert all(reading.warming_up for reading in readings if len(reading.raw) == 3)


def test_a_label_without_a_colon_must_keep_coming():
    assert raws(new_stream(), ["MQ3,287,301"] * 5) == [(287, 301)]
    assert raws(new_stream(), ["Sensor value 287"] * 5) == [(287,)]


def test_a_rising_sensor_on_a_wider_adc_is_not_kept_for_a_clock():
    stream = new_stream()
    feed(stream, [f"{counts},300" for counts in range(900, 1400, 50)])
    feed(stream, [f"{1400 + step % 2},300" for step in range(20)])
    assert "set adc_bits to 12" in stream.line_problem()


def test_a_slow_clock_column_is_left_out_if_it_has_a_heading_and_named_if_not():
    lines = [f"{second},287" for second in range(25)]
    assert raws(GasStream(GasSensorSettings()), ["Time (s), MQ3", *lines]) == [(287,)] * 25
    stream = new_stream()
    feed(stream, lines)
    assert "like a clock; set channels" in stream.sensor_problems()[0]


def test_channels_picks_and_orders_the_values():
    assert raws(new_stream(channels=("3", "1")), ["287,1.40,301"]) == [(301, 287)]
    assert raws(new_stream(channels=("B", "a")), ["a: 40", "c: 7", "b: 50"]) == [(50, 40)]


def test_another_sketch_takes_over_after_an_upload():
    stream = new_stream()
    feed(stream, [format_line(step, [287, 301]) for step in range(100)])
    stream.connect()
    assert raws(stream, ["55"] * 3) == [(55,), (55,)]
    feed(stream, ["55"] * 100)
    assert raws(stream, ["55,66"] * 6) == [(55, 66), (55, 66)]


def test_a_stream_keeps_its_unit_through_odd_values():
    counts, volts = new_stream(), new_stream()
    low, lower = feed(counts, ["40.00", "3.00"])
    assert lower.ppm < low.ppm
    assert feed(new_stream(), ["10", "9", "1.5", "1.5"])[-1].share == (0.3,)
    assert [reading.share for reading in feed(volts, ["1.5", "1", "11.5", "2"])] == [(0.3,), (0.2,), (0.4,)]


LEVELS = [200, 207, 231, 268, 254, 222, 209, 204] * 4


def printed(*forms):
    return [
        form.format(v=v, w=v + 20, n=n, ms=40_000 + 500 * n) for n, v in enumerate(LEVELS) for form in forms
    ]


@pytest.mark.parametrize(
    ("start", "form"),
    [
        (["CLEARDATA", "LABEL,Time,Timer,low,high", "RESETTIMER"], "DATA,TIME,TIMER,{v},{w}"),
        ([], "DATA,DATE,TIME,{v},{w},AUTOSCROLL_20"),
        (["LABEL,Time,millis,Temp,MQ3 A,MQ3 B"], "DATA,TIME,{ms},21.50,{v},{w}"),
        (["Date,humidity,left,right"], "06/05/2025,48,{v},{w}"),
        ([], "2025-05-06 09:57:{n:02},{v},{w}"),
        ([], "2025/5/6;9:57:{n};{v};{w}"),
        ([], "6.5.2025 9:57:{n:02} PM {v} {w}"),
        ([], "{v}\t{w}\t2025-05-06T09:57:{n:02}.120Z"),
        ([], "09:57:{n:02}.120 -> {v},{w}"),
        ([], "[09:57:{n:02}] left: {v} right: {w}"),
        ([], "Date: 06/05/2025, Time: 09:57:{n:02}, left: {v}, right: {w}"),
    ],
)
def test_dates_and_spreadsheet_words_among_the_numbers_are_passed_over(start, form):
    assert raws(new_stream(), start + printed(form)) == [(v, v + 20) for v in LEVELS]


@pytest.mark.parametrize(
    "form",
    [
        "{v},{w},OK",
        "node-a;09:57:{n:02};{v};{w}",
        "T,21.5,left,{v},right,{w}",
        "{v},{w},{ms}",
        "1746525420,{v},{w}",
    ],
)
def test_other_fields_among_the_numbers_are_passed_over_once_they_have_shown_themselves(form):
    found = raws(new_stream(), printed(form))
    assert len(found) >= len(LEVELS) - 4
    assert found == [(v, v + 20) for v in LEVELS[-len(found) :]]


@pytest.mark.parametrize(
    "cycle",
    [
        ["LPG:{v}.00ppm  CO:-1800.00ppm", "0.00", "TIME MILLIS: {ms}"],
        ["LPG: {v} ppm", "CO: 3 ppm", "Smoke: 12 ppm", "1"],
        ["Gas: {v}", "0"],
        ["Sensor: {v}", "21.50", "48.00"],
        ["Nase: {v} ppm", "0.00"],
        ["Temp: 21.5", "{v}"],
        ["Temperature:", "21.50", "Gas = ", "{v}"],
    ],
)
@pytest.mark.parametrize("trusts_first_line", [True, False])
def test_a_bare_number_between_labelled_lines_is_gas_only_if_they_are_not(cycle, trusts_first_line):
    found = raws(new_stream() if trusts_first_line else GasStream(GasSensorSettings()), printed(*cycle))
    assert len(found) >= len(LEVELS) - 5
    assert found == [(v,) for v in LEVELS[-len(found) :]]


@pytest.mark.parametrize(
    ("start", "form", "name"),
    [
        ([], "Heater: {v}", "Heater"),
        ([], "1.25,{v}", "2"),
        ([], "DATA,TIME,21.50,{v}", "4"),
        ([], "2025,5,6,{v}", "4"),
        ([], "{v},-67", "1"),
        (["LABEL,Time,Nase,Spannung"], "DATA,TIME,{v},1.25", "Nase"),
    ],
)
def test_the_channel_that_a_message_offers_can_be_read(start, form, name):
    stream = new_stream()
    assert raws(stream, start + printed(form)) == []
    assert repr(name) in stream.line_problem().partition("set channels")[2]
    assert raws(new_stream(channels=[name]), start + printed(form)) == [(v,) for v in LEVELS]


def test_no_channel_is_offered_where_there_is_none():
    stream = new_stream()
    feed(stream, ["Sober"] * 25)
    assert "channels" not in stream.line_problem()


@given(
    st.datetimes(), st.sampled_from(["%F %T", "%T", "%d.%m.%y", "%x %I:%M:%S %p"]), counts_lists, st.data()
)
def test_a_date_in_any_column_changes_no_reading(when, form, counts, data):
    cells = [*map(str, counts)]
    cells.insert(data.draw(st.integers(0, len(cells))), when.replace(year=2024).strftime(form))
    assert raws(new_stream(), [data.draw(st.sampled_from(",;\t")).join(cells)]) == [tuple(counts)]
