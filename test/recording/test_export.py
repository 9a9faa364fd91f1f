import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from fixed_site import Leak, fence
from PIL import Image

from plume_common.errors import InputError
from plume_locator.cli import main
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import UNKNOWN
from plume_locator.core.source import Source
from plume_locator.recording.export import write_export
from plume_locator.recording.geography import Origin
from plume_locator.recording.maps import load_map
from plume_locator.recording.result import Result

FOUND = Estimate.round((1, 2, 0.4), 0.3, "found")


def test_the_nav2_maps_and_the_tables_agree(tmp_path, sweep):
    write_export(tmp_path, Result(sweep.select(sweep.sensor == 0), FOUND, gas_unit="ppm"))
    for name, column in [("gas_map", "gas"), ("source_probability", "probability")]:
        table = pd.read_csv(tmp_path / f"{name}.csv")
        header = yaml.safe_load((tmp_path / f"{name}.yaml").read_text())
        cells = ((table[["x_m", "y_m"]] - header["origin"][:2]) // header["resolution"]).astype(int)
        percent = np.asarray(Image.open(tmp_path / header["image"]))[::-1][cells.y_m, cells.x_m]
        assert percent == pytest.approx(100 * table[column].to_numpy() / header["value_at_100"], abs=0.51)
        assert tuple(table.loc[table[column].idxmax(), ["x_m", "y_m"]]) == pytest.approx((1, 2), abs=0.4)
        assert header["version"] == 1 and set(table.format_version) == {1}
    assert load_map(tmp_path / "gas_map.yaml").cells[0, 0] == UNKNOWN


def test_names_stay_text_in_spreadsheets(tmp_path, sweep):
    names = ["=1+1", " @SUM(A1)", "-2", '+x";=1', "Küche, links"]
    estimate = replace(FOUND, described=(Source(FOUND.position, 0.3, candidates=dict.fromkeys(names, 0.2)),))
    write_export(tmp_path, Result(sweep, estimate, sensor_names=names))
    expected = [*(f"'{name}" for name in names[:4]), names[4]]
    assert list(pd.read_csv(tmp_path / "candidate_probabilities.csv").name) == expected
    assert list(pd.read_csv(tmp_path / "sensor_summary.csv").name) == expected[:2]


def test_an_export_replaces_an_earlier_one_whole_but_no_other_file(tmp_path, sweep):
    write_export(tmp_path, Result(sweep, FOUND, origin=Origin(50, 10)))
    write_export(tmp_path, Result(sweep, replace(FOUND, status="uncertain", gas_seen=False)))
    assert not (tmp_path / "result.geojson").exists()
    assert pd.read_csv(tmp_path / "sources.csv").empty
    assert pd.read_csv(tmp_path / "source_probability.csv").empty
    assert np.all(load_map(tmp_path / "source_probability.yaml").cells == UNKNOWN)
    (tmp_path / "result.geojson").write_text("mine")
    with pytest.raises(InputError, match=r"result\.geojson is not from an earlier export"):
        write_export(tmp_path, Result(sweep, FOUND))
    assert (tmp_path / "result.geojson").read_text() == "mine"


def test_locate_exports_degrees_as_geojson(tmp_path, capsys):
    readings, origin = fence(2, Leak(0.5, 2)), Origin(50, 10)
    degrees = origin.longitudes_latitudes(readings.position_m[:, :2])
    rows = np.column_stack(
        [readings.t_s, degrees, readings.position_m[:, 2], readings.value, readings.wind_m_s]
    )
    np.savetxt(
        tmp_path / "in.csv", rows, "%.8f", ",", header="t_s,lon,lat,z_m,ppm,wind_u,wind_v", comments=""
    )
    (tmp_path / "places.csv").write_text("name,lat,lon\n<b>Tank,49.999928,10.000168\n")
    flags = ["--json", "--gas=CH4", f"--candidates={tmp_path}/places.csv", f"--export={tmp_path}/out"]
    assert main(["locate", str(tmp_path / "in.csv"), *flags]) == 0
    answer = json.loads(capsys.readouterr().out)
    collection = json.loads((tmp_path / "out/result.geojson").read_text(), parse_constant=pytest.fail)
    last = {feature["properties"]["kind"]: feature for feature in collection["features"]}
    assert set(last) == {"gas", "source_probability", "sensor", "candidate", "radius95", "source"}
    place = pytest.approx([answer["longitude"], answer["latitude"]], abs=1e-7)
    assert last["source"]["geometry"]["coordinates"] == place
    assert list(pd.read_csv(tmp_path / "out/sources.csv").loc[0, ["longitude", "latitude"]]) == place
    assert last["source"]["properties"]["rate_g_h"] == answer["sources"][0]["rate_g_h"] > 0
    assert last["candidate"]["properties"]["name"] == "<b>Tank"
    (ring,) = last["radius95"]["geometry"]["coordinates"]
    radii_m = np.linalg.norm(Origin(answer["latitude"], answer["longitude"]).metres(np.array(ring)), axis=1)
    assert ring[0] == ring[-1] and radii_m == pytest.approx(answer["radius95_m"], rel=0.01)
