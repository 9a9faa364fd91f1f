import json
import re
from dataclasses import replace

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.health import SensorHealth
from plume_locator.core.readings import Readings
from plume_locator.core.source import Source
from plume_locator.core.trace import Step
from plume_locator.recording.display import ColourScale, above_background, thinned_tracks
from plume_locator.recording.report import describe, write_report

FOUND = Estimate.round((1, 2, 0.4), 0.12, "found")


@pytest.fixture
def written(tmp_path):
    """A report's text without its script and style, and the scene that it draws."""

    def written(*arguments, **options):
        write_report(tmp_path / "r.html", *arguments, **options)
        text, _, rest = (tmp_path / "r.html").read_text().partition('application/json">')
        return text.partition("</style>")[2], json.loads(rest.partition("</script>")[0])

    return written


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


def test_walls_are_few_rectangles_and_the_room_behind_them_is_not_searched(written, sweep):
    cells = np.zeros((40, 200))
    cells[:, 50:52] = cells[10, 52:] = 100
    _, scene = written(
        sweep, FOUND, bounds=((0, 0, 0), (8, 4, 2)), plan=FloorPlan.checked(cells, 0.1, (0, 0))
    )
    assert scene["walls"] == [[[5, 0], [5.2, 4]], [[5.2, 1], [8.3, 1.1]]]
    corners_m = np.array(scene["unsearched"])
    assert corners_m[..., 0].min() > 5 and np.ptp(corners_m, axis=1).prod(axis=1).sum() > 9


@pytest.mark.parametrize(
    ("estimate", "headline"),
    [
        (replace(FOUND, status="no_gas"), "No gas found"),
        (replace(FOUND, status="uncertain", gas_seen=False), "A leak is not ruled out"),
    ],
)
def test_without_gas_nothing_points_to_a_place(written, sweep, estimate, headline):
    steps = [Step(150.0, (1, 1, 0), np.ones((4, 3)), replace(FOUND, status="searching"))]
    text, scene = written(sweep, estimate, steps=steps)
    assert headline in text and not re.search("Clusters|Closing in|radius|guess", text)
    assert not any([scene["sources"], scene["likely"], *map(scene["steps"][0].get, ("regions", "sources"))])


def test_every_source_is_told_with_its_rate_and_candidates_beside_health_and_notes(written, sweep):
    sources = Source((1, 2, 0.4), 0.12, 581.0, (210.0, 1590.0), "", {"Tank": 0.97}), Source((3, 1, 1), 0.5)
    health = SensorHealth(0), SensorHealth(1, "deaf", failed_at_s=65.0)
    text, scene = written(sweep, replace(FOUND, described=sources, sensors=health, notes=("it was windy",)))
    told = "2 sources", "580 g/h, 95 % within 210 to 1,600", "97 %", "deaf since 0:01:05", "It was windy"
    assert [words for words in told if words not in text] == []
    assert [(source["radius"], source["rate"]) for source in scene["sources"]] == [
        (0.12, "580 g/h"),
        (0.5, ""),
    ]


def test_a_glitch_that_the_estimate_left_out_does_not_set_the_scale(written, sweep):
    highest = sweep.value.max()
    sweep.value[20] = 1e4
    _, scene = written(sweep, replace(FOUND, sensors=(SensorHealth(0, "glitchy", 0.99), SensorHealth(1))))
    assert scene["scale"]["high"] < highest
