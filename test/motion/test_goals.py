"""A goal's area, and the candidates, from the supervisor to the log and the ROS graph."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from motion.test_supervisor import Bench

from plume_common.errors import InputError
from plume_locator.core.area import Area
from plume_locator.core.estimate import Estimate
from plume_locator.core.source import Candidate, Source
from plume_locator.core.stream import Reading
from plume_locator.core.trace import Step
from plume_locator.estimation.settings import SourceSettings
from plume_locator.recording.facts import gather_facts
from plume_locator.recording.load import load_recording
from plume_locator.recording.log.format import Candidates, MissionHeader, last_candidates, read_records
from plume_locator.recording.log.mission_log import MissionLog
from plume_locator.recording.settings import LogSettings
from plume_locator.search.goal import Goal


def box(x0, y0, x1, y1):
    return ((x0, y0), (x1, y0), (x1, y1), (x0, y1))


GOAL = Goal(Area.checked(box(4, 0, 8, 6), [box(2, 0, 3, 4)]), 90.0, True)


def test_a_resumed_mission_keeps_its_goal_and_its_objects_but_a_new_goal_starts_afresh(tmp_path):
    first = Bench(tmp_path)
    for _ in range(2):
        first.supervisor._suspects.see("odom", [np.array([(5, 5, 0), (5.5, 5.5, 1)])])
    first.supervisor.start(GOAL)
    first.until(lambda: first.progress.waypoint)
    first.crash()

    second = Bench(tmp_path)
    second.until(lambda: second.progress.state == "paused")
    settings = second.supervisor._search._search.settings
    assert (second.progress.area, settings.time_budget_s, settings.find_all) == GOAL
    assert second.progress.log_path == first.progress.log_path
    second.supervisor.resume()
    second.until(lambda: second.progress.waypoint)
    assert second.progress.findings.facts.candidates == (Candidate("object_1", (5, 5, 0), (5.5, 5.5, 1)),)
    second.crash()
    assert load_recording(second.progress.log_path).area == GOAL.area

    third = Bench(tmp_path)
    third.supervisor.start(Goal(Area.checked(box(0, 0, 3, 3))))
    third.until(lambda: third.progress.waypoint)
    assert third.progress.log_path != first.progress.log_path and not third.progress.area.keep_out


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (Goal(Area.checked(None, [box(0, 0, 2, 2)])), "stands in a keep-out"),
        (Goal(time_budget_s=-1), "time_budget_s"),
    ],
)
def test_a_refused_goal_changes_nothing(tmp_path, goal, reason):
    bench = Bench(tmp_path)
    bench.tick()
    with pytest.raises(InputError, match=reason):
        bench.supervisor.start(goal)
    assert bench.progress.state == "idle" and not bench.progress.area


def test_the_log_gives_back_every_leak_and_what_the_search_was_told(tmp_path):
    sources = (
        Source((1, 2, 0.5), 0.3, 12.0, (5.0, 30.0), candidates={"tank": 0.9, "somewhere else": 0.1}),
        Source((6, 4, 0.5), 0.5, no_rate="why"),
    )
    estimate = Estimate((1, 2, 0.5), 0.3, "found", np.eye(3), True, (), (), 0.0, 0.8, True, sources)
    tank = Candidate("tank", (1, 2, -math.inf), (1.5, 2.5, math.inf))
    header = MissionHeader(((0, 0, 0), (8, 6, 2)), (0.3,), gas="methane", gas_unit="ppm")
    log = MissionLog.start(LogSettings(log_folder=str(tmp_path)), header)
    log.write(Reading(1.0, (1, 1, 0.3), 2.0))
    log.write(Candidates((tank,)))
    log.write(Step(1.0, None, np.zeros((0, 3)), estimate, 0, 1))
    log.end("found", estimate)
    recording = load_recording(log.path)
    assert recording.steps[0].estimate == estimate and recording.steps[0].estimate.sources == sources
    assert gather_facts(SourceSettings(), recording) == ("methane", "ppm", (tank,))
    assert "Infinity" not in log.path.read_text()


def test_room_a_and_then_room_b_with_the_cameras_objects_on_the_real_graph(graph, lab):
    from plume_interfaces.action import SearchArea
    from plume_interfaces.msg import Leaks, SceneObjects
    from rclpy.action import ActionClient
    from visualization_msgs.msg import MarkerArray

    from plume_locator.nodes.convert import LATCHED
    from plume_locator.nodes.search_messages import polygon_message
    from plume_locator.sim.graph_settings import SimulatorSettings
    from plume_locator.sim.stage import staged_scenario
    from plume_locator.sim.world import World

    # In clean air, so that nothing rests on luck. The way round the keep-out area faces the object.
    world = {"room": (0, 0, 0, 8, 6, 2.5), "source_m": (4.2, 2.6, 0.6), "objects": 1, "furniture": 0}
    world |= {"camera": True, "odometry_drift": False, "real_time_factor": 10}
    lab = lab(**world)
    graph.start("seg_nodes.nodes.cloud_segmenter", stream=True)
    markers, leaks = graph.collect(MarkerArray, "markers", LATCHED), graph.collect(Leaks, "leaks", LATCHED)
    seen = graph.collect(SceneObjects, "cloud_segmenter/objects")
    client = ActionClient(graph.probe, SearchArea, "search_area")
    graph.wait_for(lambda: client.server_is_ready() and seen, "the action server and the segmenter", 200)

    def search(polygon, *keep_out, time_budget_s):
        polygon, *keep_out = map(polygon_message, (polygon, *keep_out))
        goal = SearchArea.Goal(polygon=polygon, keep_out=keep_out, time_budget_s=time_budget_s)
        answer = client.send_goal_async(goal)
        graph.wait_for(answer.done, "the goal to be taken")
        ending = answer.result().get_result_async()
        graph.wait_for(ending.done, "the result", 200)
        return ending.result().result

    refusal = search(((1, 1), (4, 4), (4, 1), (1, 5)), time_budget_s=0.0)
    assert refusal.status == "refused" and "crosses itself" in refusal.detail

    room_a, room_b = (
        Area.checked(box(2.5, 0, 5.5, 2), [box(1.25, -1, 1.75, 1)]),
        Area.checked(box(2, 2.5, 3.5, 5)),
    )
    for area in (room_a, room_b):
        lab.truth.clear()
        result = search(area.polygon, *area.keep_out, time_budget_s=30.0)
        path_m = [(each.pose.pose.position.x, each.pose.pose.position.y) for each in lab.truth]
        assert area.contains(path_m).any() and area.keep_out_gap_m(path_m).min() > 0.17
        assert not result.detail and 0 <= result.leaks.cleared_share <= 1
        header = json.loads(Path(result.log_path).read_text().splitlines()[0])
        assert Area.checked(header["goal"]["polygon"], header["goal"]["keep_out"]) == area
    client.destroy()

    (thing,) = World(staged_scenario(SimulatorSettings(**world))).robot.room.objects
    (candidate,) = last_candidates(list(read_records(Path(result.log_path))))
    assert candidate.name == "object_1"
    assert thing.gap_m(np.add(candidate.low_m, candidate.high_m) / 2) < 0.1
    graph.wait_for(lambda: leaks and markers, "the displays")
    assert {"area", "candidates"} <= {marker.ns for marker in markers[-1].markers if marker.points}
    assert not any("Traceback" in process.output for process in graph.processes)
