import json
import time
from pathlib import Path

import pytest

from plume_common.errors import InputError
from plume_locator.core.stream import Reading
from plume_locator.mission.robot_state import DriveReport
from plume_locator.mission.settings import LocatorSettings
from plume_locator.mission.supervisor import Supervisor
from plume_locator.nodes.launch_plan import (
    NODE_SETTINGS,
    check_shared_frame,
    robot_names,
    simulation_plan,
    team_plan,
)
from plume_locator.parameter_files import checked_parameters
from plume_locator.recording.load import load_recording
from plume_locator.recording.log.format import MissionHeader
from plume_locator.recording.settings import LogSettings
from plume_locator.search.settings import SearchSettings

CONFIG = Path(__file__).parents[2] / "config"


def test_each_computer_starts_its_own_nodes_from_one_file(tmp_path):
    (tmp_path / "my.yaml").write_text(
        "/ada/sampler: {ros__parameters: {sensor_heights: [0.5]}}\n"
        "/bob/sampler: {ros__parameters: {search_frame: ''}}\n"
    )
    paths, names = [CONFIG / "team.yaml", tmp_path / "my.yaml"], robot_names("[ada, bob]")
    locator, ada, bob = (checked_parameters(paths, name, NODE_SETTINGS, names) for name in ("", *names))
    plan = team_plan(locator, names, {"ada": ada})
    assert list(plan) == ["locator", "ada/gas_sensor", "ada/sampler", "ada/follower"]
    assert plan["ada/sampler"] == {"search_frame": "map", "sensor_heights": [0.5]}
    assert plan["locator"] == {"autostart": False, "robot_names": ["ada", "bob"]}
    assert "locator" not in team_plan(None, (), {"ada": ada})
    with pytest.raises(InputError, match="set search_frame"):
        check_shared_frame(bob)
    with pytest.raises(InputError, match="not in the team"):
        team_plan(locator, names, {"cy": ada})


@pytest.mark.parametrize("text", ["a,a", "0", "99", "a/b"])
def test_bad_names_are_refused(text):
    with pytest.raises(InputError, match="different names"):
        robot_names(text)


def test_a_robot_that_is_late_halted_or_in_another_frame_holds_up_no_other(tmp_path):
    supervisor = Supervisor(
        LocatorSettings(robot_names=("ada", "bob"), autostart=True, silence_timeout_s=60),
        SearchSettings(strategy="raster"),
        LogSettings(log_folder=str(tmp_path), write_report=False),
        MissionHeader(((0, 0, 0), (8, 6, 2.5)), (0.3,), team=("ada", "bob")),
        wake=lambda: None,
    )

    def until(states, *robots):
        deadline_s = time.monotonic() + 200
        while [supervisor.progress_of(robot).state for robot in (0, 1)] != states:
            assert time.monotonic() < deadline_s, supervisor.progress
            for robot, (frame, state) in enumerate(robots):
                place_m = (1.0 + robot, 1.0, 0.0)
                supervisor.add_samples(
                    frame, [Reading(time.monotonic(), place_m, 1, 0, False, robot)], place_m
                )
                supervisor.add_drive_report(DriveReport(state, "lifted", 0, place_m), robot)
            supervisor.update()
            time.sleep(0.002)
        return supervisor.progress

    well = "map", "driving"
    assert until(["running", "waiting"], well).detail.startswith("bob: no samples")
    until(["running", "running"], well, well)
    assert "its frame is odom" in until(["running", "waiting"], well, ("odom", "driving")).detail
    progress = until(["running", "paused"], well, ("map", "halted"))
    assert (progress.state, progress.detail) == ("running", "bob: lifted")
    supervisor.resume()
    until(["running", "running"], well, well)
    assert until(["paused", "paused"], ("map", "halted"), ("map", "halted")).state == "paused"
    supervisor.close()


def test_a_simulated_team_searches_on_when_a_robot_drops_out_and_is_replayed(graph):
    from nav_msgs.msg import Odometry
    from plume_interfaces.msg import SearchHealth, SearchStatus
    from std_srvs.srv import SetBool, Trigger

    from plume_locator.nodes.convert import LATCHED

    configured = checked_parameters([CONFIG / "sim.yaml"], "", NODE_SETTINGS)
    world = {"world": "clean_air", "troubles": ["none"], "furniture": 0, "scan_hz": 0, "real_time_factor": 3}
    configured["simulator"].update(world, robots=2, port=str(graph.folder / "port"))
    configured["locator"].update(time_budget_s=1e5, silence_timeout_s=3, write_report=False)
    configured["follower"].update(source_radius_m=0)
    team, nodes = graph.namespace, {}
    for name, parameters in simulation_plan(configured).items():
        robot, _, node = name.rpartition("/")
        graph.namespace = f"{team}/{robot}".rstrip("/")
        nodes[name] = graph.start(f"plume_locator.nodes.{node}", "-r", "/clock:=clock", **parameters)
    statuses = graph.collect(SearchStatus, "status", LATCHED)
    health = graph.collect(SearchHealth, "robot1/search_health", LATCHED)
    truths = [graph.collect(Odometry, f"robot{robot}/ground_truth") for robot in (0, 1)]

    def wait_until(robot, is_driving):
        truth = truths[robot]
        truth.clear()
        graph.wait_for(
            lambda: (
                len(truth) > 10 and all((each.twist.twist.linear.x > 0) == is_driving for each in truth[-10:])
            ),
            f"robot {robot} to drive: {is_driving}",
            timeout_s=200,
        )

    wait_until(0, is_driving=True)
    wait_until(1, is_driving=True)
    graph.wait_for(lambda: health and len(health[-1].sensors) == 2, "robot 1's own sensors")
    graph.call(SetBool, "robot1/plug_serial", SetBool.Request(data=False))
    graph.wait_for(lambda: statuses[-1].detail.startswith("robot1: no samples"), "the drop-out to be named")
    wait_until(1, is_driving=False)
    wait_until(0, is_driving=True)
    assert graph.call(Trigger, "stop", Trigger.Request()).success
    graph.wait_for(lambda: "touched 0 times" in nodes["simulator"].output, "the end")
    path = Path(statuses[-1].log_path)
    assert json.loads(path.read_text().partition("\n")[0])["team"] == ["robot0", "robot1"]
    assert set(load_recording(path).readings.channels()) == {0, 1, 1000, 1001}

    graph.namespace = f"{team}/replay"
    replayed = graph.collect(SearchHealth, "replay/search_health", LATCHED)
    locator = graph.start("plume_locator.nodes.locator", passive=True)
    player = graph.start("plume_locator.nodes.replay", recording=str(path), rate=1000)
    graph.wait_for(lambda: "has the whole recording" in player.output and replayed, "the replay")
    topics = {
        name for name, _ in graph.probe.get_subscriber_names_and_types_by_node("locator", graph.namespace)
    }
    assert f"{graph.namespace}/robot1/samples" in topics and "Traceback" not in locator.output
