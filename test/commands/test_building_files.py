import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from plume_locator.cli import main
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.recording import load, report
from plume_locator.recording.maps import load_map
from plume_locator.search import locate


def write_map(folder, origin=(0, 0, 0)):
    """Two rooms, from (0.5, 0.5) to (9.5, 4.5) m, in thick walls."""
    pixels = np.pad(np.full((40, 90), 254, np.uint8), 5)
    pixels[:30, 50] = 0
    Image.fromarray(pixels).save(folder / "flat.pgm")
    (folder / "flat.yaml").write_text(
        f"image: flat.pgm\nresolution: 0.1\norigin: {list(origin)}\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    return str(folder / "flat.yaml")


@pytest.fixture
def drive(tmp_path):
    """Round the first room."""
    t_s = np.arange(0, 120, 0.2)
    x_m, y_m = 2.7 + 1.8 * np.cos(t_s / 9), 2.5 + 1.6 * np.sin(t_s / 6)
    ppm = np.random.default_rng(0).normal(1, 0.01, len(t_s)) + 30 * np.exp(-(np.hypot(x_m - 4, y_m - 2) ** 2))
    rows = np.column_stack([t_s, x_m, y_m, np.full(len(t_s), 0.3), ppm])
    np.savetxt(tmp_path / "drive.csv", rows, delimiter=",", header="t_s,x,y,z,ppm", comments="")
    return str(tmp_path / "drive.csv")


@pytest.fixture
def reported(monkeypatch):
    details, write = {}, report.write_page
    monkeypatch.setattr(
        report, "write_page", lambda path, result: details.update(vars(result)) or write(path, result)
    )
    return details


def test_simulate_searches_a_map(tmp_path, capsys, reported):
    options = "--time-budget-s", "20", "--json", "--report", str(tmp_path / "out.html")
    assert main(["simulate", "--map", write_map(tmp_path, (20, -9, 0)), *options]) == 0
    x_m, y_m, _ = json.loads(capsys.readouterr().out)["truth"]
    assert 20.5 < x_m < 29.5
    assert -8.5 < y_m < -4.5
    assert isinstance(reported["plan"], FloorPlan)
    assert np.ptp(reported["readings"].position_m[:, :2], axis=0).max() > 0.3


def test_simulate_searches_a_scene_on_an_upper_floor(tmp_path, reported):
    free = np.pad(np.ones((25, 20, 12), bool), 1)
    wind = np.zeros((*free.shape, 3))
    np.savez(tmp_path / "loft.npz", origin=(0, 0, 5.8), cell=0.2, free=free, outlet=free & False, wind=wind)
    options = "--time-budget-s", "20", "--report", str(tmp_path / "out.html")
    assert main(["simulate", "--scene", str(tmp_path / "loft.npz"), *options]) == 0
    assert np.unique(reported["readings"].position_m[:, 2]) == pytest.approx([0.3, 0.9])
    assert np.allclose(reported["bounds"], [(0.2, 0.2, 0), (5.2, 4.2, 2.4)])
    assert 0.2 <= reported["truth_m"][0][2] <= 1


def test_locate_looks_in_the_rooms_that_were_not_visited_too(tmp_path, drive, reported, monkeypatch):
    plans, real = [], locate.locate
    monkeypatch.setattr(locate, "locate", lambda *given: plans.append(given[2]) or real(*given))
    assert main(["locate", drive, "--map", write_map(tmp_path), "--report", str(tmp_path / "out.html")]) == 0
    assert np.allclose(reported["bounds"], [(0.5, 0.5, 0), (9.5, 4.5, 2.5)])
    assert plans == [reported["plan"]]
    assert plans[0].cells.shape == (50, 100)


@pytest.mark.parametrize(
    ("origin", "message"),
    [((30, 0, 0), "not on the known part of the map"), ((0.8, 0.8, 0), "through the map's walls")],
)
def test_locate_refuses_a_map_in_another_frame(tmp_path, drive, capsys, origin, message):
    assert main(["locate", drive, "--map", write_map(tmp_path, origin)]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scene", "a.npz", "--map", "b.yaml"], "give only one"),
        (["--survey", "a.csv", "--map", "b.yaml"], "leave out --scene and --map"),
        (["--scene", "missing.npz"], "does not exist"),
        (["--map", "missing.yaml"], "is not a file"),
    ],
)
def test_simulate_names_a_mistake_in_one_line(capsys, options, message):
    assert main(["simulate", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_locate_uses_the_plan_and_the_bounds_that_a_recording_brings(tmp_path, drive, reported, monkeypatch):
    plan, bounds = load_map(write_map(tmp_path)), ((0, 0, 0), (6, 5, 2))
    recording = replace(load.load_recording(drive), plan=plan, bounds=bounds)
    monkeypatch.setattr(load, "load_recording", lambda *_: recording)
    assert main(["locate", drive, "--report", str(tmp_path / "out.html")]) == 0
    assert (reported["plan"], reported["bounds"]) == (plan, bounds)
