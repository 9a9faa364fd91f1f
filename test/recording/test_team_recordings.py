import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from plume_common.errors import InputError
from plume_locator import Search, cli
from plume_locator.core.stream import Reading, stream_from
from plume_locator.recording.load import load_recording
from plume_locator.recording.log.format import MissionHeader
from plume_locator.recording.log.mission_log import MissionLog
from plume_locator.recording.settings import LogSettings

MISSION = MissionHeader(((0, 0, 0), (5, 4, 2)), (0.3, 0.9), "map")


def logged(folder, stream, mission=MISSION):
    log = MissionLog.start(LogSettings(log_folder=str(folder)), mission)
    for reading in stream:
        log.write(Reading(*reading))
    log.close()
    return log.path


def another(readings):
    """Mirrored, more sensitive, and on a clock of its own."""
    position_m = readings.position_m * (1, -1, 1) + (0, 4, 0)
    return replace(readings, position_m=position_m, value=7 * readings.value, t_s=readings.t_s + 5000)


def test_several_logs_are_several_robots(tmp_path, sweep, capsys, monkeypatch):
    paths = [str(logged(tmp_path, stream_from(own))) for own in (sweep, another(sweep))]
    outputs = ["--json", "--export", str(tmp_path / "out"), "--report", str(tmp_path / "out.html")]
    monkeypatch.setattr("sys.argv", ["plume-locator", "locate", *paths, *outputs])
    assert not cli.main()
    printed = capsys.readouterr()
    result, pairs = json.loads(printed.out), [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert [[each["robot"], each["sensor"]] for each in result["sensors"]] == pairs
    assert (
        result["position"] == pytest.approx((1, 2, 0.4), abs=0.6) and f"{paths[1]} is robot 1" in printed.err
    )
    assert pd.read_csv(tmp_path / "out/sensor_summary.csv")[["robot", "sensor"]].to_numpy().tolist() == pairs
    assert "R1 sensor 0" in (tmp_path / "out.html").read_text()
    with pytest.raises(InputError, match="too many robots"):
        load_recording([logged(tmp_path, []) for _ in range(17)])


def test_tables_are_robots_when_asked(read):
    table = "t,x,y,z,ppm\n" + "".join(f"{t},{t / 10},1,0.3,{1 + t % 3}\n" for t in range(20))
    assert np.bincount(read(table, table, robot_per_file=True).readings.robot).tolist() == [20, 20]


def test_a_teams_log_is_version_2_and_resumes_with_its_robots_apart(tmp_path, sweep):
    second = (reading._replace(robot=1) for reading in stream_from(another(sweep)))
    stream = [reading for pair in zip(stream_from(sweep), second, strict=True) for reading in pair]
    team, search = replace(MISSION, team=("ada", "bob")), Search(MISSION.bounds)
    path = logged(tmp_path, stream, team)
    assert json.loads(path.read_text().partition("\n")[0])["version"] == 2
    MissionLog.resume(LogSettings(log_folder=str(tmp_path)), team, search).close()
    opened = load_recording(path).readings
    assert np.bincount(opened.robot).tolist() == [800, 800] and np.ptp(opened.t_s) < 201
    assert np.array_equal(search.readings().channels(), opened.channels())
