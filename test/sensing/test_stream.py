import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plume_locator.board import mq3
from plume_locator.board.calibration import SensorCalibration
from plume_locator.board.lines import Skip, format_line
from plume_locator.board.settings import GasSensorSettings
from plume_locator.board.stream import GasStream

counts_lists = st.lists(st.integers(0, 1023), min_size=1, max_size=12)


def new_stream(**settings):
    stream = GasStream(GasSensorSettings(**settings))
    stream.feed(b"\n", 100.0)  # the first line is never trusted
    return stream


def feed(stream, lines, start_s=100.0, period_s=0.1):
    data = [line if isinstance(line, bytes) else line.encode() + b"\r\n" for line in lines]
    return [reading for i, line in enumerate(data) for reading in stream.feed(line, start_s + i * period_s)]


def raws(stream, lines):
    return [reading.raw for reading in feed(stream, lines)]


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
