import json
import math
import time

import pytest

from plume_common.errors import InputError
from plume_locator.core.floor_plan import FloorPlan
from plume_locator.core.stream import Reading
from plume_locator.mission import headway
from plume_locator.mission.observer import Observer
from plume_locator.mission.progress import PlanOffer
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.supervisor import DriveReport, Supervisor
from plume_locator.recording.log.format import MissionHeader
from plume_locator.recording.settings import LogSettings
from plume_locator.search.search import Search
from plume_locator.search.settings import SearchSettings
from plume_locator.search.strategies.informative import Informative

BOUNDS = ((0, 0, 0), (8, 6, 2.5))


class Bench:
    """A supervisor, fed by hand as the sampler and the follower would."""

    def __init__(self, folder, robot_m=(1.0, 1.0, 0.0), budget_s=600, **settings):
        self.supervisor = Supervisor(
            LocatorSettings(silence_timeout_s=60, **settings),
            SearchSettings(time_budget_s=budget_s),
            LogSettings(log_folder=str(folder)),
            MissionHeader(BOUNDS, (0.3,)),
            wake=lambda: None,
        )
        self.t_s, self.robot_m, self.drive_state, self.blocked_m = 100.0, robot_m, "driving", 0.0
        self.moves, self.ppm = True, lambda: 1.0

    @property
    def progress(self):
        return self.supervisor.progress

    def tick(self):
        if not self.progress.planning:
            self.t_s += 0.1
        if self.moves and self.drive_state == "arrived" and self.progress.waypoint:
            self.robot_m = self.progress.waypoint.position_m
        self.supervisor.add_samples(
            "odom", [Reading(self.t_s, (*self.robot_m[:2], 0.3), self.ppm(), 0, False)], self.robot_m
        )
        if self.drive_state:
            about_s = self.progress.waypoint.t_s if self.progress.waypoint else 0.0
            self.supervisor.add_drive_report(
                DriveReport(self.drive_state, "why", about_s, self.robot_m, self.blocked_m)
            )
        self.supervisor.update()

    def until(self, condition):
        deadline_s = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline_s, self.progress
            self.tick()
            time.sleep(0.002)

    def under_way(self):
        self.supervisor.start()
        self.until(lambda: self.progress.waypoint)
        return self

    def crash(self):
        self.supervisor._search.log.close()

    def records(self, kind):
        with open(self.progress.log_path) as log:  # noqa: PTH123
            return [record for record in map(json.loads, log) if record["type"] == kind]


@pytest.mark.parametrize("bounds", [(0, 0, 8, 6), (0, 0, 0, 8, 6, 0), (8, 0, 0, 0, 6, 2)])
def test_bounds_must_be_a_box(bounds):
    with pytest.raises(InputError, match=r"bounds is .*set it to \[x_min"):
        LocatorSettings(bounds=bounds)


def test_no_search_starts_without_bounds():
    supervisor = Supervisor(
        LocatorSettings(autostart=True), SearchSettings(), LogSettings(), None, lambda: None
    )
    assert supervisor.progress.state == "idle"
    with pytest.raises(InputError, match="no search area is set"):
        supervisor.start()


def test_orders_that_make_no_sense_are_refused(tmp_path):
    supervisor = Bench(tmp_path).supervisor
    for order in (supervisor.pause, supervisor.resume, supervisor.stop):
        with pytest.raises(InputError, match="no search is under way"):
            order()
    supervisor.start()
    with pytest.raises(InputError, match="already waiting"):
        supervisor.start()


def test_a_strategy_that_raises_pauses_the_mission_and_resume_tries_again(tmp_path, monkeypatch):
    bench = Bench(tmp_path).under_way()
    with monkeypatch.context() as patch:
        patch.setattr(Informative, "plan", lambda self, robot_m: 1 / 0)
        bench.drive_state = "arrived"
        bench.until(lambda: bench.progress.state == "paused")
    assert "ZeroDivisionError" in bench.progress.detail and bench.progress.waypoints == 1
    bench.supervisor.resume()
    bench.until(lambda: bench.progress.waypoints == 2)
    bench.supervisor.close()


def test_an_unreachable_waypoint_is_avoided_and_the_search_goes_on(tmp_path):
    bench = Bench(tmp_path).under_way()
    first_m = bench.progress.waypoint.position_m
    bench.drive_state, bench.blocked_m = "unreachable", 0.4
    bench.until(lambda: bench.progress.waypoints == 2)
    bench.supervisor.close()
    assert bench.progress.waypoint.position_m != first_m
    assert bench.records("avoid")[0]["position_m"] == list(first_m)


def test_a_stuck_follower_makes_the_search_wait_and_a_halted_one_pauses_it(tmp_path):
    bench = Bench(tmp_path).under_way()
    for drive_state, state in [
        ("waiting", "waiting"),
        ("driving", "running"),
        ("halted", "paused"),
        ("idle", "paused"),
    ]:
        bench.drive_state = drive_state
        bench.tick()
        taken_s = bench.progress.last_sample_s
        bench.tick()
        assert (bench.progress.state, bench.progress.last_sample_s > taken_s) == (state, state == "running")


def test_samples_are_taken_while_a_plan_is_slow(tmp_path, monkeypatch):
    bench, plan, held = Bench(tmp_path).under_way(), Search.next_waypoint, [True]

    def slow_plan(search, *robot):
        while held:
            time.sleep(0.01)
        return plan(search, *robot)

    monkeypatch.setattr(Search, "next_waypoint", slow_plan)
    bench.drive_state = "arrived"
    bench.until(lambda: bench.progress.planning)
    bench.t_s += 7
    bench.tick()
    bench.until(lambda: bench.records("sample") and bench.records("sample")[-1]["t_s"] == bench.t_s)
    assert bench.progress.planning
    held.clear()


def test_with_your_own_follower_arrival_is_judged_by_position(tmp_path):
    bench = Bench(tmp_path, own_follower=True)
    bench.drive_state = None
    bench.under_way()
    bench.robot_m = bench.progress.waypoint.position_m
    bench.until(lambda: bench.progress.waypoints == 2)
    bench.until(lambda: bench.progress.waypoints == 3)  # never reached, so given up in the end
    bench.supervisor.close()
    assert len(bench.records("avoid")) == 1


def test_a_search_ends_by_itself_with_a_log_and_a_report_and_can_start_again(tmp_path):
    bench = Bench(tmp_path, budget_s=40).under_way()
    bench.drive_state = "arrived"
    bench.until(lambda: bench.progress.state == "finished")
    # A sensor that never changes is stuck, and cannot show that the air is clean.
    assert [record["outcome"] for record in bench.records("end")] == ["uncertain"]
    (report,) = tmp_path.glob("*.html")
    assert "A leak is not ruled out" in report.read_text()
    bench.under_way().supervisor.close()
    assert len(list(tmp_path.glob("*.jsonl"))) == 2


@pytest.mark.parametrize(
    ("paused", "robot_m", "state"),
    [(False, (1.2, 1, 0), "running"), (True, (1, 1, 0), "paused"), (False, (4, 1, 0), "paused")],
)
def test_a_mission_that_broke_off_is_resumed_and_drives_on_only_if_nothing_changed(
    tmp_path, paused, robot_m, state
):
    started_s, before = time.time(), Bench(tmp_path).under_way()
    if paused:
        before.supervisor.pause()
    before.crash()
    after = Bench(tmp_path, robot_m, restart_of_s=started_s)
    after.until(lambda: after.progress.state in ("running", "paused"))
    assert (after.progress.state, after.progress.log_path) == (state, before.progress.log_path)


@pytest.mark.parametrize("restarted_since", [False, True])
def test_a_fresh_launch_drives_on_only_when_asked(tmp_path, restarted_since):
    Bench(tmp_path).under_way().crash()
    after = Bench(tmp_path, restart_of_s=time.time() * restarted_since)
    after.until(lambda: after.progress.state in ("running", "paused"))
    assert after.progress.state == "paused" and "broke off unfinished" in after.progress.detail
    after.supervisor.resume()
    after.until(lambda: after.progress.state == "running")


@pytest.mark.parametrize(
    ("waypoints", "gas", "status", "has_estimate"),
    [(1, False, "uncertain", False), (40, False, "no_gas", True), (60, True, "uncertain", True)],
)
def test_a_search_that_is_stopped_says_what_it_has(tmp_path, waypoints, gas, status, has_estimate):
    bench = Bench(tmp_path).under_way()
    bench.ppm = lambda: 1 + 0.01 * math.sin(23 * bench.t_s) + gas * 50 * (bench.progress.waypoints > 45)
    bench.drive_state = "arrived"
    bench.until(lambda: bench.progress.waypoints >= waypoints)
    bench.supervisor.stop()
    bench.until(lambda: bench.progress.state == "finished")
    estimate = bench.progress.findings.estimate
    assert (estimate.status, math.isfinite(estimate.radius95)) == (status, has_estimate)
    assert bench.records("end")[0]["estimate"]["status"] == status


@pytest.mark.parametrize(("drive_state", "blocked_m"), [("unreachable", 0.4), ("arrived", 0.0)])
def test_a_robot_that_gives_up_every_waypoint_without_moving_asks_for_help(tmp_path, drive_state, blocked_m):
    bench = Bench(tmp_path, budget_s=120).under_way()
    bench.moves, bench.drive_state, bench.blocked_m = False, drive_state, blocked_m
    bench.until(lambda: bench.progress.state in ("paused", "finished"))
    assert bench.progress.state == "paused" and "has not moved since the start (why)" in bench.progress.detail


def test_a_robot_that_does_not_set_off_keeps_its_budget(tmp_path):
    bench = Bench(tmp_path, budget_s=100, own_follower=True)
    bench.drive_state = None
    bench.under_way().until(lambda: bench.t_s > 320)
    assert "has not set off" in bench.progress.detail and bench.progress.findings.elapsed_s < 15
    bench.robot_m = bench.progress.waypoint.position_m
    bench.until(lambda: not bench.progress.detail)


def test_a_budget_too_short_to_move_in_does_not_pass_for_clean_air(tmp_path):
    bench = Bench(tmp_path, budget_s=10)
    bench.moves, bench.drive_state = False, "arrived"
    bench.supervisor.start()
    bench.until(lambda: bench.progress.state == "finished")
    assert (bench.progress.detail, bench.progress.findings.estimate.status) == (
        "the robot never moved",
        "uncertain",
    )


def test_a_follower_that_fails_at_every_try_uses_up_no_budget(tmp_path, monkeypatch):
    bench = Bench(tmp_path).under_way()
    bench.robot_m = (3.0, 1.0, 0.0)
    for bench.drive_state in ["driving", "waiting", "idle", "waiting", "idle"]:
        bench.tick()
    assert (bench.progress.state, bench.progress.detail) == ("waiting", "why")
    failed_s = bench.t_s
    monkeypatch.setattr(headway, "RETRY_S", 0.0)
    for bench.drive_state in ["waiting", "idle", "driving", "driving"] * 50:
        bench.tick()
    assert (bench.progress.state, bench.progress.detail) == ("running", "trying again: why")
    bench.robot_m = (3.5, 1.0, 0.0)
    bench.tick()
    bench.supervisor.close()
    assert [record["t_s"] for record in bench.records("sample") if record["t_s"] > failed_s] == [bench.t_s]


def test_a_stop_before_the_first_sample_also_stops_a_resume(tmp_path):
    Bench(tmp_path).under_way().crash()
    after = Bench(tmp_path, autostart=True)
    after.supervisor.stop()
    after.until(lambda: after.t_s > 120 and after.progress.state == "finished")
    assert after.progress.waypoints == 0 and not after.progress.log_path


def test_a_mission_ended_by_ctrl_c_is_not_resumed(tmp_path):
    before = Bench(tmp_path).under_way()
    before.supervisor.close()
    assert before.records("end")[0]["outcome"] == "interrupted"
    assert Bench(tmp_path).under_way().progress.log_path != before.progress.log_path


def test_a_log_that_cannot_be_written_is_reported_and_the_search_goes_on(tmp_path):
    (tmp_path / "file").touch()
    bench = Bench(tmp_path / "file/logs").under_way()
    bench.drive_state = "arrived"
    bench.until(lambda: bench.progress.disk_problem and bench.progress.waypoints > 2)
    bench.supervisor.close()
    assert bench.progress.state == "finished"
    (tmp_path / "file").unlink()
    bench.until(lambda: "mission log" not in (bench.progress.disk_problem or ""))
    assert bench.records("end")


def test_a_passive_locator_takes_a_looping_recording_once():
    observer = Observer(BOUNDS, wake=lambda: None)
    for _loop in range(2):
        for second in range(60):
            for sensor in range(2):
                observer.add_samples(
                    "odom", [Reading(1 + second, (second / 10, 1, 0.3), 1.0, sensor, False)], (0, 0, 0)
                )
    while observer.progress.findings is None:
        observer.update()
        time.sleep(0.01)
    assert len(observer.progress.findings.readings) == 120


def test_a_lidar_that_starts_again_adds_to_the_plan_of_a_resumed_mission(tmp_path):
    left, right = (FloorPlan.checked([row] * 2, 4, (0, 0)) for row in ([0, -1], [-1, 100]))
    bench = Bench(tmp_path)
    bench.supervisor.offer_plan(PlanOffer(seen=(left,)))
    bench.under_way().crash()
    bench = Bench(tmp_path)
    bench.supervisor.offer_plan(PlanOffer(seen=(right,)))
    assert bench.under_way().progress.findings.plan.cells.tolist() == [[0, 100]] * 2
