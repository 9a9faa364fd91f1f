import json
import re
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.readings import Readings
from plume_locator.recording.report import describe, write_report
from plume_locator.recording.report.display import ColourScale, above_background, thinned_tracks
from plume_locator.recording.report.gas_maps import gas_maps

FOUND = Estimate.round((1, 2, 0.4), 0.12, "found")


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("found", "95 % probability, the source is within 0.12 m of x = 1.00, y = 2.00, z = 0.40 m"),
        ("uncertain", "do not pin the source down"),
        ("no_gas", "does not prove that there is no gas"),
        ("searching", "before it had settled"),
    ],
)
def test_the_sentence_says_what_was_found_and_how_sure_it_is(status, words):
    assert words in describe(Estimate.round(FOUND.position, 0.12, status))


def test_a_long_recording_gives_a_small_page_that_keeps_its_peak(tmp_path):
    rng, count = np.random.default_rng(0), 400_000
    sensor, value = np.arange(count) % 27, rng.random(count)
    value[123_457] = 50
    write_report(
        tmp_path / "new/r.html",
        Readings(rng.random((27, 3))[sensor], value, np.arange(count) / 54, sensor),
        FOUND,
    )
    page = (tmp_path / "new/r.html").read_text()
    scene = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert len(page) < 500_000
    assert {track["kind"] for track in scene["tracks"]} == {"fixed"}
    assert max(scene["tracks"][123_457 % 27]["level"]) == 1


def test_a_report_cannot_replace_a_recording(tmp_path, sweep):
    (tmp_path / "run.csv").write_text("data")
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report(tmp_path / "run.csv", sweep, FOUND)
    assert (tmp_path / "run.csv").read_text() == "data"


def test_each_sensor_height_gets_a_map_that_is_blank_where_nothing_was_measured(sweep):
    low, high = gas_maps(sweep, np.array([[0, 0, 0], [8, 4, 2.0]]))
    assert (low.low_z_m, high.low_z_m) == pytest.approx((0.3, 0.9))
    row, column = np.unravel_index(np.nanargmax(low.mean), low.mean.shape)
    assert np.array([column, row]) / 12 == pytest.approx([1.2, 2], abs=0.3)
    assert np.isnan(low.mean[:, 72:]).all()


def test_thinning_keeps_each_sensors_order_and_highest_reading(sweep):
    for sensor, rows in thinned_tracks(sweep, 60).items():
        assert len(rows) <= 30 and np.all(np.diff(rows) > 0) and np.all(sweep.sensor[rows] == sensor)
        assert sweep.value[rows].max() == sweep.value[sweep.sensor == sensor].max()


def test_a_sensors_own_background_does_not_colour_its_path(sweep):
    shifted = replace(sweep, value=sweep.value + 5 * sweep.sensor)
    assert above_background(shifted).value == pytest.approx(above_background(sweep).value)


def test_noise_in_clean_air_is_not_coloured_like_gas():
    noise = np.random.default_rng(0).normal(0, 0.01, 500)
    assert ColourScale.fit(noise, gas_seen=False).level(noise).max() < 0.25
    scale = ColourScale.fit(noise)
    assert scale.level(scale.value([0, 0.4, 1])) == pytest.approx([0, 0.4, 1])


def test_the_plans_walls_are_drawn_as_few_rectangles_inside_the_box(tmp_path, sweep):
    cells = np.zeros((40, 200))
    cells[:, 20:22] = cells[10, 22:] = 100
    plan = FloorPlan.checked(cells, 0.1, (0, 0))
    write_report(tmp_path / "r.html", sweep, FOUND, bounds=((0, 0, 0), (8, 4, 2)), plan=plan)
    scene = json.loads(re.search(r'application/json">(.*?)</script>', (tmp_path / "r.html").read_text())[1])
    assert scene["walls"] == [[[2, 0], [2.2, 4]], [[2.2, 1], [8, 1.1]]]
