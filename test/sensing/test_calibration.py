from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plume_common.errors import InputError
from plume_locator.board.calibration import (
    SensorCalibration,
    load_calibration,
    save_calibration,
    with_clean_air,
)
from plume_locator.board.puff import time_constants_s

VERSION_1 = Path(__file__).parent / "fixtures/calibration_v1.yaml"
STORED = (SensorCalibration(24.575, 2.9, 14.2), SensorCalibration(16.05))


def test_a_version_1_file_opens_and_is_written_back_the_same(tmp_path):
    assert load_calibration(VERSION_1) == STORED
    save_calibration(tmp_path / "new/file.yaml", STORED)
    assert (tmp_path / "new/file.yaml").read_text() == VERSION_1.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_opens(tmp_path, encoding):
    (tmp_path / "file").write_text(VERSION_1.read_text(), encoding=encoding, newline="\r\n")
    assert load_calibration(tmp_path / "file") == STORED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2\nsensors: []", "has version 2 and this release reads 1; update plume_locator"),
        ("version: 1\nsensors: [{clean_air_resistance: -1}]", "is not a calibration file"),
        ("version: 1\nsensors: [{clean_air_resistance: .nan}]", "is not a calibration file"),
        ("version: 1\nsensors: [{clean_air: 20}]", "is not a calibration file"),
        ("version: 1\nsensors: [3]", "is not a calibration file"),
        ("version: 1\n\tsensors: []", "line 2: found character"),
        ("", "is not a calibration file"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=message):
        load_calibration(tmp_path / "file")


def test_a_new_baseline_keeps_the_measured_lag():
    assert with_clean_air(STORED, [(0.2,)] * 8) == (SensorCalibration(pytest.approx(4), 2.9, 14.2),)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        (
            [(0.04, level) for level in np.linspace(0.1, 0.2, 50)],
            "sensor 1 moved by 5.%, so it is still warming",
        ),
        ([(0.0,)] * 9, "sensor 0 reads 0% of full scale"),
        ([(1.0,)] * 9, "sensor 0 reads 100% of full scale"),
        ([(0.04,)] * 2, "only 2 readings"),
        ([None] * 9, "the sketch sends concentrations"),
    ],
)
def test_air_that_cannot_be_clean_is_refused(shares, message):
    with pytest.raises(InputError, match=message):
        with_clean_air((), shares)


@given(st.floats(1, 5), st.floats(5, 20), st.sampled_from([2, 10]))
def test_a_noisy_puff_gives_back_its_time_constants(rise_s, recovery_s, rate_hz):
    t_s = np.arange(0, 100, 1 / rate_hz)
    level = -np.expm1(-np.clip(t_s - 7, 0, 20) / rise_s) * np.exp(-np.maximum(t_s - 27, 0) / recovery_s)
    ppm = (0.4 + 20 * level) * np.random.default_rng(0).normal(1, 0.005, len(t_s))
    assert time_constants_s(t_s, ppm, 0.4) == pytest.approx((rise_s, recovery_s), rel=0.1)


@pytest.mark.parametrize(
    ("ppm", "message"),
    [([1, 1.5, 1], "did not notice"), ([1, 9, 9], "did not recover"), ([9, 9, 1], "gas was there before")],
)
def test_a_failed_puff_is_explained(ppm, message):
    with pytest.raises(InputError, match=message):
        time_constants_s(np.arange(3.0), np.array(ppm, float), 1.0)
