import json
import math
import subprocess
import sys

import numpy as np
import pytest

from plume_locator.cli import main

PEAK_M = (3.0, 2.0, 1.0)


@pytest.fixture
def table(tmp_path):
    points_m = np.random.default_rng(0).uniform((0, 0, 0), (5, 4, 2), (2000, 3))
    value = 0.4 + 3 / (1 + 8 * np.sum((points_m - PEAK_M) ** 2, axis=1))
    path = tmp_path / "survey.csv"
    np.savetxt(path, np.column_stack([points_m, value]), delimiter=",", header="x,y,z,value", comments="")
    return str(path)


def result(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_simulate_prints_one_object_and_writes_its_files(capsys, tmp_path):
    found = result(capsys, "simulate", "--seed=5001", f"--report={tmp_path}/out.html", f"--export={tmp_path}")
    assert found["status"] == "found"
    assert found["error_m"] == math.dist(found["position"], found["truth"]) < 0.5
    assert "<html" in (tmp_path / "out.html").read_text(encoding="utf-8")
    cells = np.loadtxt(tmp_path / "source_probability.csv", delimiter=",", skiprows=1)
    assert math.dist(cells[cells[:, 3].argmax(), :3], found["position"]) < found["radius95_m"]


def test_simulate_in_clean_air_names_no_position(capsys):
    assert main(["simulate", "--world", "clean_air", "--time-budget-s", "200", "--troubles", "none"]) == 0
    printed = capsys.readouterr().out
    assert "no_gas" in printed and "Sensors:  " in printed
    assert "Estimate" not in printed


@pytest.mark.parametrize(
    "options", [("--strategy", "paper"), ("--strategy", "paper", "--seeding", "random"), ()]
)
def test_a_search_on_a_survey_ends_at_its_peak(capsys, table, options):
    assert math.dist(result(capsys, "simulate", "--survey", table, *options)["position"], PEAK_M) < 0.4


def test_locate_gives_the_peak_of_a_table(capsys, table):
    found = result(capsys, "locate", table)
    assert math.dist(found["position"], PEAK_M) < min(0.3, found["radius95_m"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["locate", "missing.csv"], "missing.csv does not exist"),
        (["simulate", "--strategy", "best"], "strategy is 'best'; set it to one of"),
        (["simulate", "--seed", "-1"], "seed is '-1'"),
    ],
)
def test_a_mistake_gives_one_line(capsys, arguments, message):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("package", ["plume_locator", "seg_nodes"])
def test_the_command_line_starts_without_heavy_libraries(package):
    program = f"import sys, {package}.cli; print(*{{'numba', 'pandas', 'scipy', 'rclpy'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
