"""Markers for missing values, and signals that fall with gas."""

import numpy as np
import pytest
from recording.surveys import PLUME, PPM, STEP, assert_is_the_survey, table

from plume_common.errors import InputError
from plume_locator.cli import main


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
