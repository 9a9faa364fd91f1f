import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plume_locator import demo

ROOT = Path(__file__).parents[2]


@pytest.mark.timeout(900)
@pytest.mark.usefixtures("graph")
def test_the_demo_finds_the_source_from_serial_lines_and_odometry(tmp_path):
    command = [sys.executable, "-m", "plume_locator.demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Status:   found" in done.stdout
    assert float(re.search(r"Error: +(\S+) m", done.stdout)[1]) < 0.5
    assert '"walls":[[[' in (tmp_path / "demo_report.html").read_text()


def test_without_ros_the_demo_says_so_and_simulates(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    monkeypatch.setattr(sys, "argv", ["demo", "--report", str(tmp_path / "report.html")])
    assert demo.main() == 0
    printed = capsys.readouterr()
    assert "No ROS 2 here" in printed.err and "Truth:" in printed.out
    assert (tmp_path / "report.html").exists()


def test_the_robot_waits_to_be_asked_and_obeys_pause_resume_and_cancel(graph, lab):
    from action_msgs.msg import GoalStatus
    from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Vector3Stamped
    from plume_interfaces.action import LocateSource
    from plume_interfaces.msg import SearchHealth
    from rclpy.action import ActionClient
    from visualization_msgs.msg import MarkerArray

    lab = lab(anemometer=True)
    outputs = {"waypoint": PoseStamped, "estimate": PoseWithCovarianceStamped, "markers": MarkerArray}
    outputs["search_health"] = SearchHealth
    heard = {topic: graph.collect(message_type, topic) for topic, message_type in outputs.items()}
    winds = graph.collect(Vector3Stamped, "wind")
    lab.wait_for_state("idle")
    graph.wait_for(lambda: winds and lab.reports and lab.reports[-1].state == "idle", "all nodes to be up")
    lab.wait_until_stopped()
    assert lab.place_m == (0.5, 0.5) and not heard["waypoint"]
    assert "no search is under way" in lab.call("pause").message

    client, feedback = ActionClient(graph.probe, LocateSource, "locate_source"), []
    graph.wait_for(client.server_is_ready, "the action server")
    answer = client.send_goal_async(LocateSource.Goal(), feedback.append)
    lab.wait_until_searching()
    graph.wait_for(lambda: answer.done() and feedback and all(heard.values()), "all the locator's outputs")
    assert heard["estimate"][-1].header.frame_id == heard["waypoint"][-1].header.frame_id == "odom"
    second = client.send_goal_async(LocateSource.Goal())
    graph.wait_for(second.done, "the answer to a second goal")
    assert not second.result().accepted

    assert lab.call("pause").success
    lab.wait_until_stopped()
    assert lab.call("resume").success
    lab.wait_until_searching()

    ending = answer.result().get_result_async()
    answer.result().cancel_goal_async()
    graph.wait_for(ending.done, "the result")
    lab.wait_until_stopped()
    log_path = Path(ending.result().result.log_path)
    assert ending.result().status == GoalStatus.STATUS_CANCELED
    assert ending.result().result.status in ("no_gas", "uncertain")
    assert "source at" not in lab.processes["locator"].output
    assert '"type":"wind"' in log_path.read_text() and log_path.with_suffix(".html").exists()
    graph.wait_for(lambda: len(heard["search_health"][-1].sensors) == 2, "the health of both sensors")
    client.destroy()

    example = [
        sys.executable,
        ROOT / "examples/locate_source_client.py",
        "--ros-args",
        "-r",
        f"__ns:={graph.namespace}",
    ]
    with subprocess.Popen(example, stdout=subprocess.PIPE, text=True) as process:
        try:
            lab.wait_until_searching()
        finally:
            process.send_signal(signal.SIGINT)
        lab.wait_for_state("finished", "cancelled")
        assert "log in" in process.communicate(timeout=60)[0]


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("follower", {"speed_m_s": 3}, "speed_m_s is 3; set it to a number from 0.05 to 0.7"),
        ("locator", {"bounds": [0, 0, 8, 6]}, "set it to [x_min, y_min, z_min, x_max, y_max, z_max]"),
    ],
)
def test_a_wrong_parameter_ends_a_node_with_one_line(graph, node, parameters, message):
    process = graph.start(f"plume_locator.nodes.{node}", **parameters)
    assert process.wait(90) == 2
    assert message in process.output and process.output.count("\n") == 1


def test_a_search_stopped_before_its_first_sample_has_no_estimate(graph):
    from plume_interfaces.msg import SearchStatus
    from std_srvs.srv import Trigger

    statuses = graph.collect(SearchStatus, "status")
    graph.start("plume_locator.nodes.locator", bounds=[0, 0, 0, 8, 6, 2])
    for order in ("start", "stop"):
        assert graph.call(Trigger, order, Trigger.Request()).success
    graph.wait_for(lambda: statuses and statuses[-1].state == "finished", "the end")
    assert (statuses[-1].status, statuses[-1].radius95_m) == ("uncertain", float("inf"))


def test_the_simulator_never_replaces_a_file_with_its_port(graph, tmp_path):
    (tmp_path / "notes").write_text("mine")
    process = graph.start("plume_locator.nodes.simulator", port=str(tmp_path / "notes"))
    assert process.wait(90) == 2 and "already exists" in process.output
    assert (tmp_path / "notes").read_text() == "mine"
