import json
import os
import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator.core.estimate import Estimate
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.health import SensorHealth
from plume_locator.core.stream import Reading, Wind
from plume_locator.core.trace import Step
from plume_locator.recording.load import load_recording
from plume_locator.recording.log import journal, parking
from plume_locator.recording.log.format import Avoid, MissionEvent, MissionHeader, read_header, read_records
from plume_locator.recording.log.mission_log import MissionLog, log_folder
from plume_locator.recording.settings import LogSettings
from plume_locator.search.search import Search

BOUNDS = ((0, 0, 0), (5, 4, 2))
MISSION = MissionHeader(BOUNDS, (0.3, 0.9), "odom", robot="/")
FOUND = Estimate.round((1, 2, 0.4), 0.1, "found")
VERSION_1 = Path(__file__).with_name("mission_v1.jsonl")


@pytest.fixture
def settings(tmp_path):
    return LogSettings(log_folder=str(tmp_path / "logs"))


def wait_for(condition):
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


def cut_off(settings, mission=MISSION):
    log = MissionLog.start(settings, mission)
    log.write(Reading(1.0, (1, 1, 0.3), 5.0))
    log.close()
    return log


def test_a_log_reads_back_as_what_the_live_search_held(settings, sweep):
    search, log = Search(BOUNDS), MissionLog.start(settings, MISSION)
    for row in zip(sweep.t_s / 5, sweep.position_m, sweep.value, sweep.sensor, sweep.value > 20, strict=True):
        if row[0] > 30:
            search.observe_wind(row[0], (0.3, row[2]))
            log.write(Wind(row[0], (0.3, row[2])))
        search.observe(*row)
        log.write(Reading(*row))
    log.write(Step(50.0, (1.0, 2.0, 0.0), np.ones((2, 3)), replace(FOUND, radius95=np.inf)))
    log.end("found", FOUND)

    recording = load_recording(log.path)
    for name, column in vars(search.readings()).items():
        np.testing.assert_array_equal(getattr(recording.readings, name), column)
    assert (recording.bounds, recording.frame_id, recording.notes) == (BOUNDS, "odom", [])
    assert [step.waypoint for step in recording.steps] == [(1, 2, 0)]
    for line in log.path.read_text().splitlines():
        json.loads(line, parse_constant=pytest.fail)


def test_readings_that_came_during_the_last_step_are_not_used(settings):
    log = MissionLog.start(settings, MISSION)
    for t_s in (1.0, 2.0, 3.0):
        log.write(Reading(t_s, (1, 1, 0.3), 5.0))
    log.write(Step(2.0, None, np.zeros((0, 3)), FOUND))
    log.end("found", FOUND)
    assert load_recording(log.path).readings.t_s.tolist() == [1, 2]


def test_a_version_1_log_still_opens():
    recording = load_recording(VERSION_1)
    assert recording.readings.value.tolist() == [0.5, 0.25, 12.0, 3.0]
    assert recording.readings.position_m[2].tolist() == [1.5, 2.0, 0.3]
    assert recording.readings.wind_m_s[3].tolist() == [0.25, 0.0]
    assert recording.readings.saturated.tolist() == [False, False, True, False]
    assert (recording.bounds, recording.notes) == (BOUNDS, [])
    assert recording.steps[0].estimate.radius95 == 2.5


def test_every_field_and_record_of_a_version_1_log_is_read():
    assert read_header(VERSION_1) == replace(MISSION, strategy="posterior")
    _, second, step, wind, _, _, *last = read_records(VERSION_1)
    assert (second, wind) == ((100, (1, 2, 0.9), 0.25, 1, False, 0), (101, (0.25, 0), 0))
    assert (step.t_s, step.waypoint, step.regions.tolist()) == (100, (1.5, 2, 0), [[1, 2, 0.5]])
    assert (step.estimate.position, step.estimate.status) == ((2.5, 2, 1), "searching")
    np.testing.assert_array_equal(step.estimate.covariance, 0.8 * np.eye(3))
    assert last == [((2, 2, 0), 0.4), (103, "paused", {}), ("cancelled",)]


def test_a_header_may_lack_newer_fields_and_hold_unknown_ones(tmp_path):
    (tmp_path / "log.jsonl").write_text(VERSION_1.read_text().replace('"strategy"', '"from_a_later_release"'))
    assert read_header(tmp_path / "log.jsonl") == MISSION


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('"version":1', '"version":3'), "version 3; update plume_locator"),
        (lambda text: text.partition("\n")[2], "does not start like a mission log"),
        (lambda text: "", "does not start like a mission log"),
        (lambda text: text.partition("\n")[0], "holds no readings"),
    ],
)
def test_an_unusable_log_is_refused_with_its_cause(tmp_path, edit, message):
    (tmp_path / "log.jsonl").write_text(edit(VERSION_1.read_text()))
    with pytest.raises(InputError, match=message):
        load_recording(tmp_path / "log.jsonl")


def test_a_log_cut_at_any_byte_keeps_every_whole_line(tmp_path):
    whole = VERSION_1.read_bytes()
    for length in range(whole.index(b'"sensor":1'), len(whole)):
        (tmp_path / "log.jsonl").write_bytes(whole[:length])
        samples = sum(b'"sample"' in line and line.endswith(b"}") for line in whole[:length].splitlines())
        assert len(load_recording(tmp_path / "log.jsonl").readings) == samples


def test_after_kill_9_all_but_the_last_second_is_there_and_the_mission_resumes(settings):
    script = f"""
import time
from plume_locator.recording.log.mission_log import *
from plume_locator.recording.settings import LogSettings
from plume_locator.core.stream import Reading
from plume_locator.recording.log.format import MissionHeader
log = MissionLog.start({settings!r}, {MISSION!r})
for count in range(1, 10_000):
    log.write(Reading(count, (1, 1, 0.3), 5.0))
    print(count, flush=True)
    time.sleep(0.05)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        try:
            for _ in range(30):
                writer.stdout.readline()
            assert MissionLog.resume(settings, MISSION, Search(BOUNDS)) is None, "its writer is alive"
        finally:
            writer.send_signal(signal.SIGKILL)
        sent = 30 + len(writer.stdout.readlines())
    search = Search(BOUNDS)
    MissionLog.resume(settings, MISSION, search).close()
    assert sent - 20 <= len(search.readings()) <= sent + 1


def test_resuming_restores_the_search_and_appends_after_a_torn_line(settings):
    log = MissionLog.start(settings, MISSION)
    log.write(Reading(1.0, (1, 1, 0.3), 5.0))
    log.write(Avoid((2, 2, 0), 0.5))
    log.write(Step(1.0, (3.0, 3.0, 0.0), np.zeros((0, 3)), FOUND))
    log.write(MissionEvent(1.5, "paused", {"by": "service"}))
    log.close()
    with log.path.open("a") as file:
        file.write('{"type":"sample","t_s":2')
    before = log.path.read_bytes()

    search = Search(BOUNDS)
    resumed = MissionLog.resume(settings, MISSION, search)
    assert search.readings().value.tolist() == [5.0]
    assert search.arena.allows(np.array([[2.0, 2, 0], [3, 3, 0]])).tolist() == [False, True]
    assert search.steps[0].waypoint == (3, 3, 0)
    assert resumed.past_events == [(1.5, "paused", {"by": "service"})]
    resumed.write(Reading(3.0, (1, 1, 0.3), 6.0))
    resumed.close()

    assert log.path.read_bytes().startswith(before)
    recording = load_recording(log.path)
    assert recording.readings.value.tolist() == [5.0, 6.0]
    assert recording.notes == ["left out 1 damaged line", "the mission was cut off, or is still running"]


def test_only_this_robots_latest_fresh_and_unfinished_mission_is_resumed(settings):
    def resumes(mission=MISSION, settings=settings):
        log = MissionLog.resume(settings, mission, Search(BOUNDS))
        if log:
            log.close()
        return log is not None

    def age(log, seconds):
        os.utime(log.path, (time.time() - seconds,) * 2)

    assert not resumes()
    mine = cut_off(settings)
    age(mine, 301)
    assert not resumes()
    age(mine, 10)
    cut_off(settings, MissionHeader(BOUNDS, (0.3, 0.9), "odom", robot="/other"))
    assert not resumes(MissionHeader(((0, 0, 0), (9, 9, 2)), (0.3, 0.9), "odom", robot="/"))
    assert not resumes(settings=LogSettings(log_folder=settings.log_folder, resume_within_s=0))
    assert resumes()
    age(mine, 10)
    MissionLog.start(settings, MISSION).end("cancelled", FOUND)
    assert not resumes()


def test_an_old_log_is_never_overwritten(tmp_path):
    for text in "abc":
        file = journal.Journal(tmp_path / "log.jsonl")
        file.append(text)
        file.close()
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["a\n", "b\n", "c\n"]


@pytest.fixture
def limit_file_size():
    """The kernel then treats a write as on a full disk: it takes what fits, and refuses the rest."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size or usual[0], usual[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_is_reported_and_the_log_catches_up_when_there_is_room(settings, limit_file_size):
    log = MissionLog.start(settings, MISSION)
    limit_file_size(1000)
    for t_s in range(100):
        log.write(Reading(t_s, (1, 1, 0.3), 5.0))
    wait_for(lambda: log.problem)
    problem = log.problem
    limit_file_size(None)
    assert str(log.path) in problem and "free some space" in problem
    wait_for(lambda: not log.problem)
    log.end("found", FOUND)
    recording = load_recording(log.path)
    assert (len(recording.readings), recording.notes) == (100, [])


def test_a_mission_that_ends_on_a_full_disk_is_written_once_there_is_room(
    settings, limit_file_size, monkeypatch
):
    monkeypatch.setattr(journal, "MAX_BACKLOG_BYTES", 5000)
    log = MissionLog.start(settings, MISSION)
    limit_file_size(1000)
    for t_s in range(100):
        log.write(Reading(t_s, (1, 1, 0.3), 5.0))
    log.end("stopped", FOUND)
    limit_file_size(None)
    wait_for(lambda: "lacks" in log.problem)
    recording = load_recording(log.path)
    assert len(recording.readings) > 40 and recording.notes == []


def end_on_a_full_disk(settings, last_line):
    """In a process of its own. /dev/full refuses every write, and leaves other files alone."""
    script = f"""
import os, signal, time
from plume_locator.core.estimate import Estimate
from plume_locator.recording.log.mission_log import *
from plume_locator.recording.settings import LogSettings
from plume_locator.core.stream import Reading
from plume_locator.recording.log.format import MissionHeader
log = MissionLog.start({settings!r}, {MISSION!r})
log.write(Reading(0, (1, 1, 0.3), 5.0))
while "sample" not in log.path.read_text():
    time.sleep(0.01)
file = log._journal._file
class Full:
    fileno, close, write = file.fileno, file.close, open("/dev/full", "wb", buffering=0).write
log._journal._file = Full
for t_s in range(1, 100):
    log.write(Reading(t_s, (1, 1, 0.3), 5.0))
log.end("stopped", Estimate.round((1, 2, 0.4), 0.1, "found"))
{last_line}
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr


def test_what_a_full_disk_refused_until_the_exit_is_written_at_the_next_start(settings):
    assert "start the locator again" in end_on_a_full_disk(settings, "")
    (path,) = parking.parked_logs(log_folder(settings))
    with path.open("ab") as file:  # as a start that found only a little room would leave it
        file.write(parking.parked_backlog(path)[:150])
    journal.finish_parked(log_folder(settings))
    recording = load_recording(path)
    assert (recording.readings.t_s.tolist(), recording.notes) == (list(range(100)), [])
    assert not parking.parked_logs(log_folder(settings))


def test_a_log_that_was_behind_when_its_writer_died_is_not_resumed(settings):
    assert not end_on_a_full_disk(settings, "os.kill(os.getpid(), signal.SIGKILL)")
    assert MissionLog.resume(settings, MISSION, Search(BOUNDS)) is None


def test_an_unusable_folder_is_reported_and_the_backlog_is_bounded(settings, monkeypatch):
    monkeypatch.setattr(journal, "MAX_BACKLOG_BYTES", 2000)
    log_folder(settings).touch()
    log = MissionLog.start(settings, MISSION)
    for t_s in range(100):
        log.write(Reading(t_s, (1, 1, 0.3), 5.0))
    assert "check log_folder" in log.problem
    log_folder(settings).unlink()
    log.close()
    assert f"lacks {100 - len(load_recording(log.path).readings)} records" in log.problem


def test_logs_go_under_ros_home_by_default(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    assert cut_off(LogSettings()).path.parent == tmp_path / "plume_missions"


def test_a_growing_plan_takes_little_of_the_log_and_the_last_one_comes_back(settings):
    log, rng = MissionLog.start(settings, MISSION), np.random.default_rng(0)
    cells = np.full((80, 100), -1)
    for step in range(80):
        cells[step] = 100 * (rng.random(100) < 0.2)
        for tick in range(20):
            log.write(Reading(step + tick / 20, (1, 1, 0.3), 5.0))
        log.write(FloorPlan.checked(cells, 0.05, (0, 0)))
        log.write(Step(step + 1.0, (1.0, 2.0, 0.0), np.ones((0, 3)), FOUND))
    log.close()
    lines = log.path.read_text().splitlines()
    plans = [line for line in lines if '"type":"plan"' in line]
    assert len(plans) > 3 and sum(map(len, plans)) < 0.12 * sum(map(len, lines))

    with log.path.open("a") as file:
        print(plans[0].replace('"cells":"', '"cells":"AAAA'), file=file)
    recording, search = load_recording(log.path), Search(BOUNDS)
    assert "left out 1 damaged line" in recording.notes
    MissionLog.resume(settings, MISSION, search).close()
    assert np.array_equal(recording.plan.cells, cells) and np.array_equal(search.site.plan.cells, cells)


def test_an_estimate_keeps_its_sensors_and_notes(settings):
    sensors = SensorHealth(0), SensorHealth(1, "dead", 0.4, 31.0)
    estimate = replace(
        Estimate.round((1, 1, 1), 2, "uncertain"), gas_seen=False, sensors=sensors, notes=("why",)
    )
    log = MissionLog.start(settings, MISSION)
    log.write(Reading(1.0, (1, 1, 0.3), 5.0))
    log.write(Step(1.0, None, np.zeros((0, 3)), estimate))
    log.close()
    assert load_recording(log.path).steps[0].estimate == estimate
