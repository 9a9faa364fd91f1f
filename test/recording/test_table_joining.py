"""Pose, gas and wind may have rows or files of their own."""

from datetime import timedelta

import numpy as np
import pytest
from recording.surveys import PPM, START, T_S, X_M, Y_M, assert_is_the_survey, table

from plume_common.errors import InputError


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
