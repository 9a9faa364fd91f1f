import math
import os
import time
from pathlib import Path

import pandas as pd
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer

from plume_locator.core.source import Candidate
from plume_locator.core.stream import Reading, Wind
from plume_locator.recording.bags.storage import known_types
from plume_locator.recording.load import load_recording
from plume_locator.recording.log.format import Candidates, MissionHeader
from plume_locator.recording.log.mission_log import MissionLog
from plume_locator.recording.settings import LogSettings
from plume_locator.search.locate import locate
from plume_locator.sim.graph_settings import SimulatorSettings
from plume_locator.sim.stage import graph_parameters

NODES = "plume_locator.nodes"
LAUNCH_FILE = Path(__file__).parents[2] / "launch/replay.launch.py"
#: The seed draws a strong leak.
SMALL_ROOM = {"seed": 3, "room": (-1, -2, 0, 4, 2, 2), "source_m": (2.5, 0.5, 0.4), "wind_m_s": (-0.3, 0)}
#: Set REPLAY_SEEDS="1 2 3" to measure full-size searches instead of the quick one.
WORLDS = [{"seed": int(seed)} for seed in os.environ.get("REPLAY_SEEDS", "").split()] or [SMALL_ROOM]


def xyz(point):
    return point.x, point.y, point.z


def statuses_of(graph, topic="status"):
    from plume_interfaces.msg import SearchStatus

    from plume_locator.nodes.convert import LATCHED

    return graph.collect(SearchStatus, topic, LATCHED)


def replayed(graph, path, **parameters):
    """The statuses of a passive locator, up to its estimate from the whole recording."""
    statuses = statuses_of(graph, "apart/status")
    namespace, graph.namespace = graph.namespace, f"{graph.namespace}/apart"
    graph.start(f"{NODES}.locator", passive=True)
    player = graph.start(f"{NODES}.replay", recording=str(path), rate=1000, **parameters)
    graph.namespace = namespace
    graph.wait_for(lambda: "has the whole recording" in player.output, "the end of the replay")
    heard = len(statuses)
    graph.wait_for(lambda: len(statuses) > heard + 1 and not statuses[-1].planning, "the last estimate")
    return statuses


def record_live_search(graph, world, bag_path):
    """Runs the robot's nodes against the simulator, and records the bytes as `ros2 bag record` does."""
    from geometry_msgs.msg import PoseStamped, Vector3Stamped
    from nav_msgs.msg import OccupancyGrid
    from plume_interfaces.msg import Samples, SearchStatus

    topics = {"samples": Samples, "wind": Vector3Stamped, "status": SearchStatus, "waypoint": PoseStamped}
    topics["floor_plan"] = OccupancyGrid
    simulation = SimulatorSettings(port=str(graph.folder / "port"), furniture=0, anemometer=True, **world)
    parameters = graph_parameters(simulation)
    parameters["locator"] |= {"autostart": True, "time_budget_s": 90 if "room" in world else 600}
    with Writer(bag_path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        listeners = []
        for topic, kind in topics.items():
            name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
            link = writer.add_connection(f"/{topic}", name, typestore=known_types())

            def write(raw, link=link):
                writer.write(link, time.time_ns(), raw)

            listeners.append(graph.probe.create_subscription(kind, topic, write, 1000, raw=True))
        statuses = statuses_of(graph)
        nodes = [graph.start(f"{NODES}.{name}", **values) for name, values in parameters.items()]
        graph.wait_for(lambda: statuses and statuses[-1].state == "finished", "the search's end", 280)
        graph.spin(1)
        for listener in listeners:
            graph.probe.destroy_subscription(listener)
    for node in nodes:
        node.terminate()
    return statuses[-1]


@pytest.mark.parametrize(
    "world", WORLDS, ids=lambda world: "small room" if "room" in world else world["seed"]
)
def test_a_live_runs_log_and_bag_give_its_estimate_to_within_5_cm(graph, world, tmp_path):
    live = record_live_search(graph, world, tmp_path / "bag")
    log, bag = load_recording(live.log_path), load_recording(tmp_path / "bag")
    again_m = {
        "locate on the log": locate(log.readings, log.bounds, log.plan).position,
        "locate on the bag": locate(bag.readings, bag.bounds, bag.plan).position,
        "replay of the bag": xyz(replayed(graph, tmp_path / "bag")[-1].position),
    }
    apart_m = {way: round(math.dist(found_m, xyz(live.position)), 4) for way, found_m in again_m.items()}
    print(f"\nlive: {live.status}, radius95 {live.radius95_m:.2f} m; metres from it: {apart_m}")
    assert live.status != "no_gas" and len(bag.steps) > 2
    assert log.plan.cells.tolist() == bag.plan.cells.tolist()
    assert max(apart_m.values()) < 0.05


def test_a_looping_replay_commands_no_motion_and_its_estimate_holds(graph, sweep, tmp_path):
    from plume_interfaces.msg import Samples

    columns = dict(zip("xyz", sweep.position_m.T, strict=True), t=sweep.t_s, value=sweep.value)
    pd.DataFrame(columns).to_csv(tmp_path / "sweep.csv", index=False)
    samples = graph.collect(Samples, "apart/samples")
    statuses = replayed(graph, tmp_path / "sweep.csv", loop=True)
    first, heard, sent = statuses[-1], len(statuses), len(samples)
    graph.wait_for(lambda: len(samples) > sent + len(sweep) and len(statuses) > heard + 3, "two more rounds")
    assert (statuses[-1].position, statuses[-1].radius95_m) == (first.position, first.radius95_m)
    assert math.dist(xyz(first.position), (1, 2, 0.4)) < 0.5
    topics = [name for name, _ in graph.probe.get_topic_names_and_types()]
    assert not [name for name in topics if name.endswith(("waypoint", "velocity"))]


def test_a_replay_takes_the_logs_gas_unit_and_candidates(graph, sweep, tmp_path):
    from plume_interfaces.msg import Leaks

    from plume_locator.nodes.convert import LATCHED

    mission = MissionHeader(((0, 0, 0), (5, 4, 2)), None, gas="ethanol", gas_unit="ppm")
    log = MissionLog.start(LogSettings(log_folder=str(tmp_path)), mission)
    log.write(Candidates((Candidate("tank", (1, 2, 0), (1, 2, 1)), Candidate("pump", (4, 1, 0), (4, 1, 1)))))
    for reading in zip(sweep.t_s, sweep.position_m, sweep.value, sweep.sensor, strict=True):
        log.write(Wind(reading[0], (0.3, 0.0)))
        log.write(Reading(*reading))
    log.close()
    heard = graph.collect(Leaks, "apart/leaks", LATCHED)
    replayed(graph, log.path)
    recording, (leak,) = load_recording(log.path), heard[-1].leaks
    (source,) = locate(recording.readings, recording.bounds, facts=recording.facts).sources
    assert leak.candidates[0] == source.likeliest == "tank"
    assert leak.no_rate == source.no_rate
    assert "(set gas)" not in leak.no_rate and "gas_unit" not in leak.no_rate


def test_an_unreadable_recording_ends_the_node_with_one_line(graph):
    player = graph.start(f"{NODES}.replay", recording="/no/such/bag")
    assert player.wait(60) == 2
    assert "/no/such/bag does not exist" in player.output and "Traceback" not in player.output


def test_the_launch_file_replays_a_log_within_its_recorded_bounds(graph, sweep, tmp_path):
    pytest.importorskip("launch_ros")
    from ros_graph import NodeProcess

    log = MissionLog.start(
        LogSettings(log_folder=str(tmp_path / "my logs")), MissionHeader(((1.5, 0, 0), (5, 4, 2)), None)
    )
    for reading in zip(sweep.t_s, sweep.position_m, sweep.value, sweep.sensor, strict=True):
        log.write(Reading(*reading))
    log.close()
    statuses = statuses_of(graph)
    arguments = [f"recording:={log.path}", "rate:=500", f"namespace:={graph.namespace}"]
    launch = NodeProcess(["ros2", "launch", "-n", LAUNCH_FILE, *arguments], tmp_path / "out")
    graph.processes.append(launch)
    graph.wait_for(lambda: statuses and statuses[-1].elapsed_s > 199, "the last estimate")
    recording = load_recording(log.path)
    assert xyz(statuses[-1].position) == pytest.approx(
        locate(recording.readings, recording.bounds).position, abs=0.01
    )
    assert {name for name, _ in graph.probe.get_node_names_and_namespaces()} >= {"replay", "locator"}
    assert "follower" not in launch.output
