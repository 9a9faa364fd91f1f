"""One survey, written as loggers, receivers and people write it, gives the same readings."""

import json
import re
import shlex
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_locator.cli import main
from plume_locator.recording.load import load_recording
from plume_locator.recording.settings import RecordingSettings

STEP = np.arange(272)
T_S = 2.0 * STEP
X_M = 2.0 * (STEP // 17)
Y_M = np.where(STEP // 17 % 2, 16.0 - STEP % 17, STEP % 17)
WIDTH_M = 0.5 + 0.25 * np.abs(X_M - 11)
PLUME = 60 * np.exp(-((Y_M - 8) ** 2) / (2 * WIDTH_M**2)) / WIDTH_M * (X_M > 11)
PPM = np.round(20 + PLUME + np.random.default_rng(0).normal(0, 0.3, len(STEP)), 2)
START = datetime(2025, 5, 31, 23, 57)
M_PER_DEGREE = 6_371_000 * np.pi / 180
reusing_a_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


def survey(latitude=50.0, longitude=10.0, start=START):
    for step, t, x, y, c in zip(STEP.tolist(), T_S.tolist(), X_M, Y_M, PPM.tolist(), strict=True):
        lon = longitude + x / M_PER_DEGREE / np.cos(np.radians(latitude))
        at = start + timedelta(seconds=t)
        yield SimpleNamespace(n=step, t=t, x=x, y=y, c=c, at=at, lat=latitude + y / M_PER_DEGREE, lon=lon)


def table(header, row, **where):
    """`row` is a function of a reading, or a format with its fields."""
    rows = (row.format(**vars(r)) if isinstance(row, str) else row(r) for r in survey(**where))
    return "\n".join([*[header] * bool(header), *filter(None, rows)]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abc"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return load_recording(paths, RecordingSettings(**options))

    return read


def assert_is_the_survey(recording, kept=STEP, value=PPM):
    readings = recording.readings
    np.testing.assert_allclose(readings.position_m[:, :2], np.c_[X_M, Y_M][kept], atol=0.15)
    np.testing.assert_allclose(readings.value, value[kept], rtol=1e-6)
    np.testing.assert_allclose(readings.t_s, T_S[kept] - T_S[kept][0], atol=1e-4)


def nmea(degrees):
    return f"{int(abs(degrees)) * 100 + abs(degrees) % 1 * 60:011.5f}"


def dms(degrees, form):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return form.format(*divmod(int(minutes), 60), seconds)


SOUTH_WEST = {
    "signed": ("lat,lon", lambda r: f"{r.lat},{r.lon}"),
    "letters after": ("lat,lon", lambda r: f"{-r.lat:.7f}S,{-r.lon:.7f} w"),
    "letters before": ("lat,lon", lambda r: f"S{-r.lat:.7f},W {-r.lon:.7f}"),
    "words": ("lat,lon", lambda r: f"{-r.lat:.7f}° South,{-r.lon:.7f}° West"),
    "letters in columns": ("lat,N/S,lon,E/W", lambda r: f"{-r.lat},S,{-r.lon},W"),
    "letters in named columns": ("lat_ref,lon_ref,lat,lon", lambda r: f"S,W,{-r.lat},{-r.lon}"),
    "letters in the header": ("Latitude (°S),lon_W", lambda r: f"{-r.lat},{-r.lon}"),
    "NMEA": ("lat,lon", lambda r: f"-{nmea(r.lat)},-{nmea(r.lon)}"),
    "NMEA with letters": ("lat,,lon,", lambda r: f"{nmea(r.lat)},S,{nmea(r.lon)},W"),
    "NMEA with letters run on": ("lat,lon", lambda r: f"{nmea(r.lat)}S,{nmea(r.lon)}W"),
    "seconds": ("lat,lon", lambda r: dms(r.lat, "{}°{}'{:.3f}\"S,") + dms(r.lon, "{}º {}′ {:.3f}″ W")),
    "colons": ("lat,lon", lambda r: dms(r.lat, "-{}:{}:{:.3f},") + dms(r.lon, "-{}:{}:{:.3f}")),
    "minutes": ("lat,lon", lambda r: f"S 33 {-r.lat % 1 * 60:.5f},W 70° {-r.lon % 1 * 60:.5f}'"),
    "MAVLink": ("lat,lon", lambda r: f"{r.lat * 1e7:.0f},{r.lon * 1e7:.0f}"),
    "stated scale": ("lat_e6,lon_e6", lambda r: f"{r.lat * 1e6:.0f},{r.lon * 1e6:.0f}"),
    "radians": ("lat (rad),lon (rad)", lambda r: f"{np.radians(r.lat)},{np.radians(r.lon)}"),
    "0 to 360": ("lat,lon", lambda r: f"{r.lat},{r.lon + 360}"),
    "a GIS's x and y": ("X,Y", lambda r: f"{r.lon},{r.lat}"),
}


@pytest.mark.parametrize(("header", "cells"), SOUTH_WEST.values(), ids=SOUTH_WEST)
def test_coordinates_keep_their_place_however_they_are_written(read, header, cells):
    text = table(f"t,{header},ppm", lambda r: f"{r.t},{cells(r)},{r.c}", latitude=-33.45, longitude=-70.66)
    recording = read(text)
    assert_is_the_survey(recording)
    assert recording.origin.degrees((0, 0, 0)) == pytest.approx({"latitude": -33.45, "longitude": -70.66})


@reusing_a_file
@given(st.floats(2, 80), st.floats(2, 179), st.sampled_from("NS"), st.sampled_from("EW"), st.booleans())
def test_any_place_survives_letters_and_nmea(read, latitude, longitude, north, east, as_nmea):
    spell = nmea if as_nmea else "{:.7f}".format
    place = {
        "latitude": latitude * (1 - 2 * (north == "S")),
        "longitude": longitude * (1 - 2 * (east == "W")),
    }

    def row(r):
        return f"{r.t},{spell(abs(r.lat))}{north},{spell(abs(r.lon))}{east},{r.c}"

    recording = read(table("t,lat,lon,ppm", row, **place))
    assert_is_the_survey(recording)
    assert recording.origin._asdict() == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize("rows", [[0], [30], [30, 31, 32, 200], list(range(60))], ids=len)
@pytest.mark.parametrize(
    "fix", ["50.0,0.1", "0,0", "0,10.0", "1000,1000", "-9999,-9999", "91,10", "5.0,10.0"]
)
def test_a_stray_fix_is_left_out_and_named(read, fix, rows):
    recording = read(
        table("t,lat,lon,c", lambda r: f"{r.t},{fix if r.n in rows else f'{r.lat},{r.lon}'},{r.c}")
    )
    kept = np.delete(STEP, rows)
    np.testing.assert_allclose(recording.readings.value, PPM[kept])
    assert np.ptp(recording.readings.position_m, axis=0).max() < 31
    assert re.search(rf"left out {len(rows)} rows? .*lines? {rows[0] + 2}\b", recording.notes[-1])


def test_a_far_sensor_and_a_long_wait_at_the_start_are_not_strays(read):
    rows = [f"{t},s{n},{900 if n == 0 else n},{n % 3},{t % 3}" for t in range(9) for n in range(30)]
    assert len(read("t,sensor,x,y,c\n" + "\n".join(rows)).readings) == 270
    rows = [f"{t},{max(t - 970, 0) * 5},0,{t % 3}" for t in range(1000)]
    assert len(read("t,x,y,c\n" + "\n".join(rows)).readings) == 1000


TIMES = {
    "parts": ("Day,Hour,Minute,Second", lambda r: f"{31 + (r.at.day == 1)},{r.at:%H,%M,%S}"),
    "all parts": ("Year,Month,Day,Hour,Minute,Second", "{at:%Y,%m,%d,%H,%M,%S}"),
    "short parts": ("yy,mm,dd,hh,mm,ss", "{at:%y,%m,%d,%H,%M,%S}"),
    "clock parts": ("gps_hour,gps_min,gps_sec", "{at:%H,%M,%S}"),
    "date and parts": ("Date,H,M,S", "{at:%d.%m.%Y,%H,%M,%S}"),
    "minutes and seconds": ("min,sec", lambda r: f"{r.t // 60},{r.t % 60}"),
    "seconds alone": ("Second", "{at:%S}"),
    "ROS stamp": ("header.stamp.sec,header.stamp.nanosec", lambda r: f"{1.7e9 + r.t:.0f},{r.n * 7}"),
    "two whole clocks": ("time_s,time_ms", lambda r: f"{r.t},{r.t * 1000}"),
    "date and seconds of the day": ("Date,Time (s)", lambda r: f"{r.at:%F},{(86220 + r.t) % 86400}"),
    "packed": ("time", "{at:%H%M%S}"),
    "packed with date": ("date,UTC", "{at:%d%m%y,%H%M%S}.00"),
    "packed with hundredths": ("time", "{at:%H%M%S}00"),
    "all packed": ("timestamp", "{at:%Y%m%d%H%M%S}"),
    "all packed, short year": ("timestamp", "{at:%y%m%d%H%M%S}"),
    "all packed with milliseconds": ("timestamp", "{at:%Y%m%d%H%M%S}120"),
    "basic ISO": ("time", "{at:%Y%m%dT%H%M%SZ}"),
    "as in a file name": ("time", "{at:%Y-%m-%d_%H-%M-%S}"),
    "points": ("Date,Time", "{at:%d.%m.%Y,%H.%M.%S}"),
    "points alone": ("Time", "{at:%H.%M.%S}"),
    "unpadded": ("time", "{at.hour}:{at.minute}:{at.second}"),
    "unpadded with date": ("time", "{at.year}/{at.month}/{at.day} {at.hour}:{at.minute}:{at.second}"),
    "unpadded ISO": ("time", "{at.year}-{at.month}-{at.day}T{at.hour}:{at.minute}:{at.second}"),
    "zone": ("time", "{at:%F %T} MESZ"),
    "zone alone": ("time", "{at:%T} PDT"),
    "zone in brackets": ("time", "{at:%FT%T}+02:00[Europe/Berlin]"),
    "zone by place": ("time", "{at:%F %T} Europe/Berlin"),
    "date(1)": ("time", "{at:%a %b %d %T} CEST {at:%Y}"),
    "JavaScript": ("time", "{at:%a %b %d %Y %T} GMT+0200 (Central European Summer Time)"),
    "a.m.": ("time", lambda r: f"{r.at:%m/%d/%Y %I:%M:%S} {'p.m.' if r.at.hour else 'a.m.'} EDT"),
    "end of summer time": (
        "time",
        lambda r: f"{r.at - timedelta(hours=r.n > 99):%F %T} CE{'S' * (r.n < 100)}T",
    ),
    "the same, unsaid": ("time", lambda r: f"{r.at - timedelta(seconds=300 * (r.n > 199)):%F %T}"),
    "units spelt out": ("Time (Millisecond)", lambda r: r.t * 1000),
    "units in words": ("Elapsed time in minutes", lambda r: r.t / 60),
    "since": ("seconds since start", "{t}"),
    "hours": ("Hours", lambda r: r.t / 3600),
    "units in cells": ("Time", "{t} seconds"),
    "durations": ("Time", lambda r: f"{r.t // 60:.0f} min {r.t % 60:.0f} s" if r.t > 59 else f"{r.t:.0f} s"),
    "pandas durations": ("elapsed", lambda r: f"0 days {timedelta(seconds=r.t)}"),
    "an unknown name": ("Aika", "{at:%F %T}"),
    "two unknown names": ("Fecha,Momento", "{at:%d/%m/%Y,%T}"),
    "no name": ("", "{at:%F %T}"),
    "Unix time under any name": ("when", lambda r: 1.7e12 + r.t * 1000),
    "millis wrap": ("millis", lambda r: (2**32 - 99_000 + r.t * 1000) % 2**32),
    "ICARTT": ("Start_UTC", "{t}"),
    "spaced": ("time", "{at.hour} : {at.minute} : {at.second}"),
    "a flat battery": ("time", lambda r: r.at - timedelta(days=9000 * (r.n > 150))),
    "reboots": ("millis", lambda r: 700 + r.n % 100 * 2000),
}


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


@pytest.mark.parametrize(
    "marker",
    ["-99999999", "-999.99", "-99", "-1", "-200", "0", "-7777", "9999", "999.9", "65535", "3.4e38", "-32768"],
)
def test_a_missing_value_marker_is_no_reading(read, marker):
    recording = read(table("t,x,y,CH4", lambda r: f"{r.t},{r.x},{r.y},{r.c if r.n % 40 != 7 else marker}"))
    assert_is_the_survey(recording, STEP[STEP % 40 != 7])
    assert "left out 7 rows with no usable gas value" in recording.notes[-1]


def test_markers_in_other_columns_and_those_of_ones_own(read):
    text = table(
        "t,x,y,z,c", lambda r: f"{r.t},{r.x},{r.y},{1 if r.n != 5 else -9999},{r.c if r.n != 9 else 77}"
    )
    assert_is_the_survey(read(text, missing_values=[77]), np.delete(STEP, [5, 9]))


@pytest.mark.parametrize(
    "value", [np.round(PLUME), PPM - 20, np.minimum(PPM * 30, 999)], ids=["zeros", "signed", "full"]
)
def test_real_readings_are_not_markers(read, value):
    assert_is_the_survey(read(table("t,x,y,c", lambda r: f"{r.t},{r.x},{r.y},{value[r.n]}")), value=value)


OHMS, SGP30 = 5e4 * (PPM / 20) ** (-1 / 1.504), 19_000 - 512 * np.log(PPM / 20)


@pytest.mark.parametrize(
    ("name", "signal"),
    [
        ("Rs (kΩ)", OHMS),
        ("gas_resistance", OHMS),
        ("Rs/R0", OHMS),
        ("mq3_ohm", OHMS),
        ("SGP30 raw ethanol", SGP30),
    ],
)
def test_a_sensor_that_is_known_to_fall_is_turned_over(read, name, signal):
    recording = read(table(f"t,x,y,{name}", lambda r: f"{r.t},{r.x},{r.y},{signal[r.n]}"))
    assert_is_the_survey(recording, value=PPM * recording.readings.value[0] / PPM[0])
    assert "--gas-response" in recording.notes[-1]


@pytest.mark.parametrize("signal", [OHMS, SGP30, 1023 - 5 * PPM, SGP30 + 4 * STEP])
def test_a_signal_that_only_dips_names_the_option(read, signal):
    text = table("t,x,y,Gas", lambda r: f"{r.t},{r.x},{r.y},{signal[r.n]}")
    with pytest.raises(InputError, match=r"'Gas' dips.*--gas-response"):
        read(text)
    assert np.diff(read(text, gas_response="falling").readings.value).argmax() == np.diff(signal).argmin()
    assert_is_the_survey(read(text, gas_response="rising"), value=signal)


def test_clean_air_and_a_room_that_fills_do_not_dip(read):
    for value in (PPM - PLUME, PPM - PLUME + 50 - 50 * np.exp(-STEP / 20)):
        assert_is_the_survey(
            read(table("t,x,y,c", lambda r, v=value: f"{r.t},{r.x},{r.y},{v[r.n]}")), value=value
        )


@pytest.mark.parametrize(("gas", "code"), [(1, 2), (0, 0)])
def test_dips_in_a_drifting_signal_are_never_answered_with_no_gas(tmp_path, capsys, gas, code):
    unrecovered = np.maximum.accumulate(PLUME * 0.99**-STEP) * 0.99**STEP
    signal = 900 + 20 * np.exp(-STEP / 50) - (PPM - PLUME) - gas * unrecovered / 2
    (path := tmp_path / "a.csv").write_text(table("t,x,y,Gas", lambda r: f"{r.t},{r.x},{r.y},{signal[r.n]}"))
    assert main(["locate", str(path)]) == code
    said = capsys.readouterr()
    assert ("--gas-response" in said.err, "no_gas" in said.out) == (gas, not gas)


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


def poses(form):
    """Twice as often as the gas, and never at the same time."""
    t_s = np.arange(-0.5, 544)
    x, y = np.interp(t_s, T_S, X_M), np.interp(t_s, T_S, Y_M)
    return [
        form.format(t=t, x=x, y=y, at=START + timedelta(seconds=t)) for t, x, y in zip(t_s, x, y, strict=True)
    ]


def assert_is_paired(recording):
    np.testing.assert_allclose(recording.readings.position_m[:, :2], np.c_[X_M, Y_M], atol=0.3)
    np.testing.assert_allclose(np.c_[recording.readings.t_s, recording.readings.value], np.c_[T_S, PPM])


def test_pose_gas_and_wind_may_have_rows_of_their_own(read):
    pose = "/amcl/pose/position/x,/amcl/pose/position/y,/amcl/pose/orientation/x"
    rows = poses("{t},,{x},{y},0,,") + table("", "{t},{c},,,,,\n{t}1,,,,,1.5,0").splitlines()
    rows.sort(key=lambda row: float(row.partition(",")[0]))
    recording = read(f"__time,/gas/data,{pose},wind_u,wind_v\n" + "\n".join(rows))
    assert_is_paired(recording)
    assert recording.readings.wind_m_s[9].tolist() == [1.5, 0]


def test_gas_in_a_gap_of_the_poses_is_left_out(read):
    rows = poses("{t},{x},{y}")
    recording = read("t,x,y\n" + "\n".join(rows[:100] + rows[110:]), table("t,c", "{t},{c}"))
    assert "left out 5 rows with no usable position (lines 52 of b.csv" in recording.notes[-1]


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("time,ppm", "{at:%F %T},{c}", {}),
        ("Uhrzeit;Nase", lambda r: f"{r.at:%T};{r.c}".replace(".", ","), {}),
        ("stamp CO2 CH4", lambda r: f"{1748735820 + r.t} 400 {r.c}", {"value_columns": ["CH4"]}),
        ("", "{at:%F %T},{c}", {"value_columns": ["2"]}),
        ("t,ppm,altitude", "{t},{c},55", {"gas_time_offset_s": 1748735820 % 86400 - 86400}),
    ],
)
def test_pose_and_gas_may_have_files_of_their_own(read, header, row, options):
    files = "time,x,y,hdop\n" + "\n".join(poses("{at:%FT%T.%f},{x},{y},0.9")), table(header, row)
    assert_is_paired(read(*files, **options))
    assert_is_paired(read(*files[::-1], **options))


def test_files_on_different_clocks_are_refused_with_an_offset_that_works(read):
    files = (
        table("time,x,y", "{at},{x},{y}"),
        table("time,ppm", lambda r: f"{r.at + timedelta(hours=2)},{r.c}"),
    )
    with pytest.raises(InputError, match=r"--gas-time-offset-s, to -7200\.0 "):
        read(*files)
    assert_is_the_survey(read(*files, gas_time_offset_s=-7200))
    rebooted = table("millis,ppm", lambda r: f"{r.n % 200 * 2000},{r.c}")
    with pytest.raises(InputError, match=r"starts again \(line 202 of b.csv\)"):
        read(table("t,x,y", "{t},{x},{y}"), rebooted)


def test_each_sensor_may_have_a_file_or_a_line_in_a_list(read):
    files = table("t,x,y", "{t},{x},{y}"), table("t,ppm", "{t},{c}"), table("t,ppm", "{t},1")
    with pytest.raises(InputError, match="'b', 'c'; give them with --sensor-heights"):
        read(*files)
    readings = read(*files, sensor_heights=(0.9, 0.3)).readings
    assert np.c_[readings.position_m, readings.value][2:4].tolist() == [[0, 1, 0.3, 1], [0, 1, 0.9, PPM[1]]]
    readings = read("sensor,x,y,z\nA,1,2,3\nB,4,5,6", table("t,sensor,ppm", "{t},b,{c}\n{t},a,1")).readings
    assert np.c_[readings.position_m, readings.value][:2].tolist() == [[1, 2, 3, 1], [4, 5, 6, PPM[0]]]


@pytest.mark.parametrize("restart", [272, 136])
def test_the_parts_of_a_log_are_one_log(read, restart):
    rows = table("", lambda r: f"{r.n % restart * 2},{r.x},{r.y},{r.c}").splitlines()
    assert_is_the_survey(read(*("t,x,y,c\n" + "\n".join(part) for part in (rows[:136], rows[136:]))))


@pytest.mark.parametrize(
    ("row", "where", "advice"),
    [
        (
            lambda r: f"{r.lon},{r.lat}",
            {"longitude": 116.4},
            "--latitude-column 'lon' --longitude-column 'lat'",
        ),
        (lambda r: f"{r.lat * 1e6:.0f},{r.lon * 1e6:.0f}", {}, "--coordinate-format to e6"),
    ],
)
def test_what_cannot_be_a_latitude_is_refused_with_advice_that_works(read, row, where, advice):
    text = table("t,lat,lon,c", lambda r: f"{r.t},{row(r)},{r.c}", **where)
    with pytest.raises(InputError, match=f"is no latitude.*{advice}"):
        read(text)
    words = shlex.split(advice.replace(" to ", " "))
    assert_is_the_survey(
        read(text, **{k[2:].replace("-", "_"): v for k, v in zip(words[::2], words[1::2], strict=True)})
    )


def test_map_coordinates_under_the_name_of_degrees_are_refused(read):
    text = table("t,lat,lon,c", lambda r: f"{r.t},{5540000.5 + r.y},{571000.5 + r.x},{r.c}")
    with pytest.raises(InputError, match=r"is no latitude.*lengths"):
        read(text)
    assert read(text, coordinate_format="lengths").readings.position_m[1].tolist() == [571000.5, 5540001.5, 0]


def test_degrees_are_answered_in_degrees(tmp_path, capsys):
    (tmp_path / "gps.csv").write_text(table("t,lat,lon", "{t},{lat},{lon}", longitude=-10.0))
    (tmp_path / "gas.csv").write_text(table("t,ppm", "{t},{c}"))
    command = ["locate", str(tmp_path / "gps.csv"), str(tmp_path / "gas.csv")]
    assert main([*command, "--json"]) == main(command) == 0
    first, *words = capsys.readouterr().out.splitlines()
    result = json.loads(first)
    east_m = (result["longitude"] + 10) * M_PER_DEGREE * np.cos(np.radians(50))
    assert (east_m, (result["latitude"] - 50) * M_PER_DEGREE) == pytest.approx((11, 8), abs=1.5)
    assert f"Place:    latitude {result['latitude']:.7f}, longitude {result['longitude']:.7f}" in words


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
    for at, typed in edits:
        text = text[:at] + typed + text[at + 1 :]
    try:
        readings = read(text).readings
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(readings.position_m).all() and np.isfinite(readings.value).all()
