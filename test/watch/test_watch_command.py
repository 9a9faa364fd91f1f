import json
import math
from dataclasses import replace

import numpy as np
import pytest
from fixed_site import Leak, fence, write_table

from plume_common.errors import InputError
from plume_locator.cli import main
from plume_locator.recording.candidates import load_candidates
from plume_locator.recording.geography import Origin

READINGS = fence(4, Leak(1, 4))
ANY_Z = (-math.inf, math.inf)


def test_events_are_told_in_words_and_in_json(tmp_path, capsys):
    (tmp_path / "places.csv").write_text("name,x,y\nTank,12,-8\nPump,-20,20\n")
    table = write_table(tmp_path / "fence.csv", replace(READINGS, t_s=READINGS.t_s + 1.7e9))
    command = ["watch", table, "--gas", "CH4", "--candidates", str(tmp_path / "places.csv")]
    assert main([*command, "--json"]) == 0
    (event,) = json.loads(capsys.readouterr().out)["events"]
    assert event["start_s"] == pytest.approx(3600, abs=600) and event["end_s"] is None
    assert math.dist(event["position"], (12, -8, 2)) < event["radius95_m"]
    assert 1000 < event["rate_g_h"] < 4000 and event["candidates"]["Tank"] > 0.8
    assert main([*command, "--report", str(tmp_path / "watch.html")]) == 0
    assert "1 leak event<" in (tmp_path / "watch.html").read_text()
    printed = capsys.readouterr().out
    assert "still going on" in printed and "g/h, 95 % within" in printed and "Likely:   Tank" in printed


def test_degrees_in_give_degrees_out(tmp_path, capsys):
    degrees_per_m = 1 / 111_195
    table = tmp_path / "fence.csv"
    columns = [READINGS.t_s, READINGS.position_m * (degrees_per_m, degrees_per_m, 1) + (10, 0, 0)]
    rows = np.column_stack([*columns, READINGS.value, READINGS.wind_m_s])
    np.savetxt(table, rows, "%.8f", ",", header="t_s,lon,lat,z_m,ppm,wind_u,wind_v", comments="")
    assert main(["watch", str(table), "--json"]) == 0
    (event,) = json.loads(capsys.readouterr().out)["events"]
    offset = np.subtract((event["longitude"], event["latitude"]), (10, 0))
    assert math.dist(offset / degrees_per_m, (12, -8)) < 6


def test_locate_gives_the_same_kind_of_source_or_none(tmp_path, capsys):
    (tmp_path / "places.csv").write_text("name,x,y\nTank,12,-8\nPump,-20,20\n")
    flags = ["--gas", "methane", "--candidates", str(tmp_path / "places.csv")]
    results = []
    for readings in (fence(12, Leak(8, 12)), fence(2)):  # hours of clean air do not water the rate down
        assert main(["locate", write_table(tmp_path / "fence.csv", readings), "--json", *flags]) == 0
        results.append(json.loads(capsys.readouterr().out))
    (source,) = results[0]["sources"]
    assert (source["position"], source["radius95_m"]) == (results[0]["position"], results[0]["radius95_m"])
    assert 1400 < source["rate_g_h"] < 2800 and source["candidates"]["Tank"] > 0.8
    assert results[1]["sources"] == []
    assert main(["locate", write_table(tmp_path / "fence.csv", READINGS, wind=False), *flags]) == 0
    assert "Rate:     none, as the wind's speed is not known\nLikely:" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("table", "factor", "flags", "missing"),
    [
        ({}, 1, [], "the gas is not named"),
        ({"wind": False}, 1, ["--gas", "methane"], "the wind's speed is not known"),
        ({"gas_column": "mq3_ppm"}, 1, ["--gas", "ethanol"], "not known to be in ppm"),
        ({"gas_column": "adc"}, 1, ["--gas", "ethanol", "--gas-unit", "ppm"], "raw signal"),
        ({}, 100, ["--gas", "ethanol"], "too much for ppm"),
        ({"gas_column": "CH4 (ppb)"}, 1000, ["--gas", "methane"], None),
    ],
)
def test_a_rate_is_given_only_where_nothing_is_missing(tmp_path, capsys, table, factor, flags, missing):
    path = write_table(tmp_path / "fence.csv", replace(READINGS, value=factor * READINGS.value), **table)
    assert main(["watch", path, "--json", *flags]) == 0
    event = json.loads(capsys.readouterr().out)["events"][0]
    if missing:
        assert event["rate_g_h"] is None and missing in event["no_rate"]
    else:
        assert 1000 < event["rate_g_h"] < 4000


@pytest.mark.parametrize(
    ("readings", "flags", "message"),
    [
        (READINGS, ["--gas", "metane"], "did you mean methane?"),
        (READINGS, ["--candidates", "absent.csv"], "does not exist"),
        (READINGS.select(slice(64)), [], "too short"),
        (replace(READINGS, value=1000 - READINGS.value), [], "--gas-response"),
        (replace(READINGS, position_m=np.outer(READINGS.t_s, (0.01, 0, 0))), [], "the sensors move"),
    ],
)
def test_what_cannot_be_watched_is_refused(tmp_path, capsys, readings, flags, message):
    assert main(["watch", write_table(tmp_path / "fence.csv", readings), *flags]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("name,x_m,y_m,z_m\nV 1,1.5,-99,3\n", [(1.5, 1.5), (-99, -99), (3, 3)]),
        (
            "\ufeffValves\r\n\r\nTag;X (cm);Y (cm);Note\r\nV 1;150,5;200;old\r\n;;;\r\n",
            [(1.505,) * 2, (2, 2), ANY_Z],
        ),
        ("id,name,xmin,xmax,ymin,ymax\n7,V 1,4,1,2,3\n8,Total,4,1,2,3\n", [(1, 4), (2, 3), ANY_Z]),
        ("x0\ty0\tz0\tx1\ty1\tz1\twhat\n1\t2\t3\t4\t5\t6\tV 1\n", [(1, 4), (2, 5), (3, 6)]),
        ("name,x,y,z,size_x,size_y\nV 1,1,2,,2,4\n", [(0, 2), (0, 4), ANY_Z]),
        ("name,lat,lon\nV 1,0.001,0.0\n", [(0, 0), (111.195, 111.195), ANY_Z]),
    ],
)
def test_candidates_are_read_as_people_save_them(tmp_path, text, spans):
    (tmp_path / "places.csv").write_text(text, encoding="utf-8")
    ((name, low_m, high_m),) = load_candidates(tmp_path / "places.csv", Origin(0.0, 0.0))
    assert name == "V 1" and np.transpose([low_m, high_m]) == pytest.approx(np.array(spans), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y\nA,1,2\nA,3,4\n", "'A' on line 3 is taken"),
        ("name,x_min,x_max,y\nA,1,2,3\nB,,2,3\n", r"line 3 \(B\) has no usable position"),
        ("name,lat,lon\nA,40.1,-105.2\n", "is in degrees"),
        ("name,row,shelf\nA,1,2\n", "has no x and y"),
    ],
)
def test_unusable_candidates_are_refused(tmp_path, text, message):
    (tmp_path / "places.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_candidates(tmp_path / "places.csv")
