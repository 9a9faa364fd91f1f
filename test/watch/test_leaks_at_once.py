import json
import math
from dataclasses import replace

import numpy as np
import pytest
from fixed_site import HOUR_S, Leak, fence, write_table

from plume_locator.cli import main
from plume_locator.commands.output import print_result
from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.core.source import Candidate, Source
from plume_locator.estimation.sources import Facts
from plume_locator.recording.geography import Origin
from plume_locator.search.locate import locate

EAST, WEST = Leak(1, 7, (12.0, -8.0, 2.0), 2000.0), Leak(1, 7, (-15.0, 14.0, 2.0), 1200.0)
PLACES = [
    Candidate(name, leak.position_m, leak.position_m) for name, leak in (("east", EAST), ("west", WEST))
]
FACTS = Facts("methane", "ppm", PLACES)


def test_each_of_two_leaks_has_its_own_place_rate_and_candidate():
    estimate = locate(fence(8, EAST, WEST), facts=FACTS)
    assert not estimate.unexplained_gas
    for source, leak, name in zip(estimate.sources, (EAST, WEST), ("east", "west"), strict=True):
        assert math.dist(source.position, leak.position_m) < min(3, source.radius95)
        assert 0.65 < source.rate_g_h / leak.rate_g_h < 1.5 and source.candidates[name] > 0.8


@pytest.mark.parametrize(
    ("leaks", "turn_rad"),
    [
        ([EAST], 0.3),
        ([EAST, EAST._replace(start_h=4, rate_g_h=10_000.0)], 0.0),
        ([EAST._replace(end_h=3), EAST._replace(start_h=5)], 0.0),
    ],
    ids=["turned anemometer", "growing", "pausing"],
)
def test_one_leak_that_fits_badly_is_still_one(leaks, turn_rad):
    readings, cos, sin = fence(8, *leaks), math.cos(turn_rad), math.sin(turn_rad)
    estimate = locate(replace(readings, wind_m_s=readings.wind_m_s @ [[cos, sin], [-sin, cos]]))
    assert len(estimate.sources) == 1 and not estimate.unexplained_gas


def test_gas_at_one_sensor_alone_is_unexplained_and_is_not_listed():
    readings = fence(8, EAST)
    beside = (readings.sensor == 3) & (readings.t_s > HOUR_S) & (readings.t_s % 1200 < 900)
    estimate = locate(replace(readings, value=readings.value + 15 * beside))
    (source,) = estimate.sources
    assert estimate.unexplained_gas and math.dist(source.position, EAST.position_m) < 4


def test_a_survey_lists_both_leaks():
    places_m = np.mgrid[0:10:21j, 0:10:21j, 0.5:0.5:1j].reshape(3, -1).T
    leaks_m, value = [(2.2, 2.6), (4.1, 7.4)], np.random.default_rng(0).normal(2, 0.02, len(places_m))
    for leak_m in leaks_m:
        along_m, across_m = (places_m[:, :2] - leak_m).T
        wide_m = 0.15 + 0.12 * np.abs(along_m)
        value += (along_m > 0) * 5 * np.exp(-0.5 * (across_m / wide_m) ** 2) / wide_m**2
    found = sorted(source.position[:2] for source in locate(Readings(places_m, value)).sources)
    assert np.array(found) == pytest.approx(np.array(leaks_m), abs=0.7)


def test_each_leak_is_also_placed_in_degrees(capsys):
    leaks = (Source((0, 0, 0), 1.0), Source((0, 1112, 0), 1.0))
    estimate, origin = replace(Estimate.round((0, 0, 0), 1.0, "found"), described=leaks), Origin(50, 10)
    print_result(estimate, True, origin)
    latitudes = [source["latitude"] for source in json.loads(capsys.readouterr().out)["sources"]]
    assert latitudes == pytest.approx([50, 50.01], abs=1e-4)
    print_result(estimate, False, origin)
    assert capsys.readouterr().out.count("latitude") == 2


def test_a_watch_lists_leaks_that_overlap_in_time(tmp_path, capsys):
    later = WEST._replace(start_h=4, end_h=10)
    command = ["watch", write_table(tmp_path / "fence.csv", fence(12, EAST, later)), "--gas", "methane"]
    main([*command, "--json"])
    (event,) = json.loads(capsys.readouterr().out)["events"]
    assert event["position"] == event["sources"][0]["position"] and not event["unexplained_gas"]
    for source, leak in zip(event["sources"], (EAST, later), strict=True):
        assert math.dist(source["position"], leak.position_m) < 3
        assert source["rate95_g_h"][0] < leak.rate_g_h < source["rate95_g_h"][1]
    main([*command, "--report", str(tmp_path / "watch.html")])
    scene = (tmp_path / "watch.html").read_text().partition('application/json">')[2].partition("</script>")[0]
    assert [source["number"] for source in json.loads(scene)["sources"]] == [1, 1]
    text = capsys.readouterr().out
    assert "Leak 2:" in text and text.count("g/h") == 2
