"""Latitudes and longitudes give the same places however they are written."""

import json
import re
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recording.surveys import (
    M_PER_DEGREE,
    PPM,
    SOUTH_WEST,
    STEP,
    assert_is_the_survey,
    nmea,
    reusing_a_file,
    table,
)

from plume_common.errors import InputError
from plume_locator.cli import main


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
