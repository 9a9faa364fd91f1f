import gzip
import re
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from recording.surveys import assert_survives_mangling

from plume_common.errors import InputError
from plume_locator.recording.load import load_recording
from plume_locator.recording.settings import RecordingSettings
from plume_locator.recording.tables import sheet

CLEAN = "t_s,x_m,y_m,z_m,value\n0,1.5,-2,0.3,10.25\n30,1.75,2.5,0.3,1200.5\n60,2,3,0.9,0.125\n"
POSITIONS_M = [[1.5, -2, 0.3], [1.75, 2.5, 0.3], [2, 3, 0.9]]
VALUES = [10.25, 1200.5, 0.125]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
reusing_a_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_recording(tmp_path / name, RecordingSettings(**options))

    return read


def headed(header):
    return header + "\n" + CLEAN.partition("\n")[2]


def stamped(*stamps, header="Time"):
    rows = [row.partition(",")[2] for row in CLEAN.splitlines()]
    return "\n".join(f"{stamp},{row}" for stamp, row in zip((header, *stamps), rows, strict=True))


def assert_clean(recording):
    np.testing.assert_allclose(recording.readings.position_m, POSITIONS_M)
    np.testing.assert_allclose(recording.readings.value, VALUES)
    np.testing.assert_allclose(recording.readings.t_s, [0, 30, 60])
    assert recording.notes == []


SAME_TABLE = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200,5", "1.200,5"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": "# " + CLEAN.replace(",", "   "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Survey of x, y and z,,\nExported: 2024-05-31\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "reversed columns": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.splitlines()),
    "newest first": "\n".join(CLEAN.splitlines()[i] for i in (0, 3, 2, 1)),
    "worded headers": headed("Time (s),X (m),Y (m),Height [m],Concentration"),
    "ROS headers": headed("time_sec,pose.position.x,pose.position.y,pose.position.z,gasPpm"),
    "units row": "t,x,y,z,CH4\nmin,cm,mm,m,ppm\n"
    "0,150,-2000,.3,10.25\n.5,175,2500,.3,1200.5\n1,200,3e3,.9,.125",
    "units in headers": "millis,x_cm,y_cm,z_cm,MQ-3\n"
    "0,150,-200,30,10.25\n30000,175,250,30,1200.5\n60000,200,300,90,.125",
    "units in cells": CLEAN.replace(",0.3,", ",30 cm,").replace(",0.9,", ",90cm,"),
    "typographic minus": CLEAN.replace("-", "−"),
    "other columns": CLEAN.replace("value", "value,T (°C),raw,source_x,note").replace(
        "5\n", "5,21,287,4,ok\n"
    ),
    "ISO stamps": stamped("2024-05-31T23:59:30Z", "2024-06-01T02:00:00+02:00", "2024-06-01 00:00:30.000Z"),
    "German stamps": stamped("01.02.2024 23:59:30", "02.02.2024 00:00:00", "02.02.2024 00:00:30"),
    "American stamps": stamped("1/2/2024 11:59:30 AM", "1/2/2024 12:00:00 PM", "1/2/2024 12:00:30 PM"),
    "named months": stamped("31 May 2024 23:59:30", "1 Jun 2024 00:00:00", "1 Jun 2024 00:00:30"),
    "date and time": stamped(
        "31/05/24,23:59:30", "01/06/24,00:00:00", "01/06/24,00:00:30", header="Date,Time"
    ),
    "clock past midnight": stamped("23:59:30", "00:00:00", "00:00:30"),
    "minutes and seconds": stamped("00:30.5", "01:00.5", "01:30.5"),
    "Unix seconds": stamped(1717200000, 1717200030, 1717200060),
    "Unix milliseconds": stamped(1717200000000, 1717200030000, 1717200060000),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert_clean(read(text))


def test_compressed_and_otherwise_encoded_tables_read_the_same(read):
    assert_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    assert_clean(read(("Büro\n" + CLEAN).encode("cp1252")))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))


@pytest.mark.parametrize("start", [datetime(2024, 5, 31, 23, 59, 30), timedelta(0)])
def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path, start):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "about", "it"])
    table = book.create_sheet("Run 1")
    for row in (["Survey"], [], ["Time", "X (m)", "Y (m)", "Z (m)", "Concentration\n(ppm)"]):
        table.append(row)
    for step, (position_m, value) in enumerate(zip(POSITIONS_M, VALUES, strict=True)):
        table.append([start + timedelta(seconds=30 * step), *position_m, value])
    book.save(path := tmp_path / "book.XLSX")
    assert_clean(load_recording(path))

    book.copy_worksheet(table).title = "Run 2"
    book.save(path)
    with pytest.raises(InputError, match="sheets Run 1, Run 2; choose one with --sheet"):
        load_recording(path)
    assert_clean(load_recording(path, RecordingSettings(sheet="Run 2")))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("t,x,y,z,sensor,ppm\n0,1,2,.9,s10,7\n0,1,2,.3,s2,5\n1,3,4,.3,s2,6\n1,3,4,.9,S10,8", {}),
        ("t,x,y,sensor,c\n0,1,2,10,7\n0,1,2,9,5\n1,3,4,9,6\n1,3,4,10,8", {"sensor_heights": (0.3, 0.9)}),
        ("t,x,y,ppm_0.3m,ppm_90cm\n0,1,2,5,7\n1,3,4,6,8", {}),
        ("t,x,y,c_z0.9,c_z0.3\n0,1,2,7,5\n1,3,4,8,6", {}),
        ("t,x,y,z_low,z_high,mq3_low,mq3_high\n0,1,2,.3,.9,5,7\n1,3,4,.3,.9,6,8", {}),
        ("t,x1,y1,z1,c1,x2,y2,z2,c2\n0,1,2,.3,5,1,2,.9,7\n1,3,4,.3,6,3,4,.9,8", {}),
        ("t,x,y,Sensor 1,Sensor 2\n0,1,2,5,7\n1,3,4,6,8", {"sensor_heights": (0.3, 0.9)}),
        ("t,x,y,z,left,right\n0,1,2,.1,5,7\n1,3,4,.1,6,8", {"sensor_heights": (0.2, 0.8)}),
    ],
)
def test_sensors_may_have_a_row_or_a_column_each(read, text, options):
    readings = read(text, **options).readings
    np.testing.assert_allclose(readings.position_m, [[1, 2, 0.3], [1, 2, 0.9], [3, 4, 0.3], [3, 4, 0.9]])
    assert readings.value.tolist() == [5, 7, 6, 8]
    assert readings.sensor.tolist() == [0, 1, 0, 1]
    assert readings.t_s.tolist() == [0, 0, 1, 1]


def test_unnamed_sensors_are_told_apart_but_one_moving_sensor_stays_one(read):
    def sensors(rows):
        return read("t,x,y,z,c\n" + "\n".join("{},{},0,{},1".format(*row) for row in rows)).readings.sensor

    assert sensors((t, t % 3, 2) for t in range(30)).tolist() == [0, 1, 2] * 10
    assert sensors((t, t / 10, z) for t in range(15) for z in (0.3, 0.9)).tolist() == [0, 1] * 15
    assert sensors((t, t // 10, 1) for t in range(30)) is None
    assert sensors((t, t / 10, t % 2) for t in range(30)) is None


def test_numbered_stops_are_not_taken_for_sensors(read):
    recording = read("station,x,y,z,c\n" + "\n".join(f"{i},{i},0,0,1" for i in range(20)))
    assert recording.readings.sensor is None
    assert "ignored the sensor column" in recording.notes[0]


def test_readings_faster_than_the_clock_are_spread_over_its_ticks(read):
    recording = read("t,x,y,z,c\n" + "\n".join(f"{i // 4},{i},0,0,1" for i in range(12)))
    np.testing.assert_allclose(recording.readings.t_s, np.arange(12) / 4)
    assert "spread them evenly" in recording.notes[0]


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("wind_u,wind_v", "0,-2", {}),
        ("U (cm/s),V (cm/s)", "0,-200", {}),
        ("Wind speed (km/h),Wind direction (°)", "7.2,0", {"wind_convention": "compass_from"}),
        ("ws,wd", "2,270", {"wind_convention": "downwind"}),
        ("wind_speed_m_s,wind_dir_rad", f"2,{np.pi / 2}", {"wind_convention": "upwind"}),
    ],
)
def test_wind_comes_out_as_a_downwind_vector(read, header, cells, options):
    text = f"x,y,z,c,{header}\n0,0,0,1,{cells}\n1,0,0,2,-9999,"
    np.testing.assert_allclose(read(text, **options).readings.wind_m_s, [[0, -2], [np.nan] * 2], atol=1e-9)
    assert read(text, use_wind=False).readings.wind_m_s is None


def test_latitude_and_longitude_become_metres_from_the_first_fix(read):
    recording = read("lat,lon,alt,ppm\n0,0,5,1\n60,10,5,1\n60.001,10.001,5,2")
    np.testing.assert_allclose(recording.readings.position_m, [[0, 0, 5], [55.6, 111.2, 5]], atol=0.1)
    assert "east and north of latitude 60.0, longitude 10.0" in recording.notes[0]


def test_saturation_flags_are_kept(read):
    assert read("x,y,z,c,saturated\n0,0,0,1,False\n1,0,0,9,TRUE").readings.saturated.tolist() == [False, True]


def test_rows_left_out_are_counted_by_cause_and_line(read):
    recording = read(CLEAN + "70,n/a,1,1,1\n\n80,1,1,1,ovf\n90,1,1,1,-9999\n,1,1,1,1\n95,1,5,1,1,1,1\n")
    assert recording.readings.value.tolist() == VALUES
    assert recording.notes == [
        "left out 1 row with more cells than the header (line 10)",
        "left out 1 row with no usable position (line 5)",
        "left out 2 rows with no usable gas value (lines 7, 8)",
        "left out 1 row with no usable time (line 9)",
    ]


@pytest.mark.parametrize(
    ("text", "message", "cure"),
    [
        ("x;y;z;c\n1;2;3;1,234", "'1,234' in column 'c', line 2.*--decimal-mark", {"decimal_mark": "comma"}),
        ("x,y,z,ch4,co2\n1,2,3,4,5", "'ch4', 'co2'.*--value-columns", {"value_columns": ["CH4"]}),
        ("x,y,z,ratio\n1,2,3,4", "'ratio'.*--value-columns", {"value_columns": ["ratio"]}),
        ("x,y,z,height,c\n1,2,3,4,5", "'z', 'height'.*--z-column", {"z_column": "height"}),
        ("rechts,y,z,c\n1,2,3,4", "'rechts'.*--x-column", {"x_column": "rechts"}),
        ("x,y,c1,c2\n1,2,3,4", "'c1', 'c2'.*--sensor-heights", {"sensor_heights": (0.3, 0.9)}),
        ("x,y,sensor,c\n1,2,b,4\n1,2,a,4", "'a', 'b'.*--sensor-heights", {"sensor_heights": (0.3, 0.9)}),
        ("x_cm,y_cm,z,c\n1,2,3,4", "'z' states no unit.*--length-unit", {"length_unit": "cm"}),
        ("x,y,z,c,ws,wd\n1,2,3,4,1,90", "'wd'.*--wind-convention", {"wind_convention": "upwind"}),
        (stamped(21, 22, 20, header="T"), "'T' goes up and down.*--time-column", {"time_column": "T"}),
        ("x,y,z,sensor\n1,2,3,4", "--value-columns", {"value_columns": ["sensor"]}),
        (stamped(0, 100, 200), "'Time' counts in steps of 100.*--time-unit", {"time_unit": "ms"}),
        (stamped(45000.1, 45000.1001, 45000.1002), "--time-unit, probably to s or d", {"time_unit": "d"}),
        (stamped("10:01", "10:02", "10:03"), "'10:01' in column 'Time'.*--time-unit", {"time_unit": "min"}),
        (
            stamped("1/2/24 23:59", "1/3/24 0:00", "1/3/24 0:01"),
            "'Time'.*--date-order",
            {"date_order": "mdy"},
        ),
    ],
)
def test_what_is_ambiguous_names_the_column_and_the_option_that_settles_it(read, text, message, cure):
    with pytest.raises(InputError, match=message):
        read(text)
    assert len(read(text, **cure).readings) > 0


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("x,y,z,c\n", "a.csv", "a header but no rows"),
        ("1,2,3,4\n5,6,7,8", "a.csv", "no line names the columns"),
        ("x,y,z,c\n1,5,2,5,0,3,7,1", "a.csv", "line 2 .* more cells than the header"),
        ('x,y,z,c\n1,"2,3,4\n1,2,3,4', "a.csv", "never closed"),
        ("x (px),y (px),z,c\n1,2,3,4", "a.csv", r"'x \(px\)' is in 'px'"),
        ("x,y,z,c\n1,2,3,4 ppm\n1,2,3,4 ppb", "a.csv", "mixes the units ppb and ppm"),
        ("x,y,z,c\n1,2,3,4\n" + "1,2,3,<0.5\n" * 3, "a.csv", "'<0.5' in column 'c', line 3, is not a number"),
        ("x,y,z,c\n1,,3,4\n1,2,3,", "a.csv", "no usable row"),
        (CLEAN.encode("utf-16"), "a.txt", "--encoding utf-16"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "is damaged"),
        (CLEAN, "a.xlsx", "not a readable workbook"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(read, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(content, name)


def test_missing_and_oversized_files_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        load_recording(tmp_path / "absent.csv")
    monkeypatch.setattr(sheet, "MAX_CHARACTERS", 20)
    with pytest.raises(InputError, match="thin it out or split it"):
        read(CLEAN)


@reusing_a_file
@given(
    rows=st.lists(st.lists(st.floats(-900, 1e6), min_size=4, max_size=4), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";,", "\t,", "\t.", "|."]),
    order=st.permutations(range(4)),
)
def test_any_numbers_survive_any_separator_and_column_order(read, rows, marks, order):
    lines = [["x", "y", "z", "c"], *([f"{n:.4f}".replace(".", marks[1]) for n in row] for row in rows)]
    readings = read("\n".join(marks[0].join(line[i] for i in order) for line in lines)).readings
    np.testing.assert_allclose(np.column_stack([readings.position_m, readings.value]), rows, atol=6e-5)


@settings(reusing_a_file, max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 200), st.text('0123456789,;.:-/eE"() \n\txm', max_size=6)), max_size=4),
    st.sampled_from(list(SAME_TABLE.values())),
)
def test_a_mangled_table_gives_finite_readings_or_a_one_line_message(read, edits, text):
    assert_survives_mangling(read, text, edits)
