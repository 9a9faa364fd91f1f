import json
import math
import sys
from pathlib import Path

import numpy as np
import pytest

from plume_common.errors import InputError
from plume_locator import Search
from plume_locator.cli import main
from plume_locator.search.settings import ENTRY_POINT_GROUP, SearchSettings
from plume_locator.search.stopping import Stopping
from plume_locator.search.strategies.base import Strategy

ROOT = Path(__file__).parents[2]
ROOM = ((0, 0, 0), (8, 6, 2.5))
PLUG_IN = """
from pathlib import Path
from plume_locator.search.strategies.base import Strategy

Path("imported").touch()

class Corner(Strategy):
    def plan(self, robot_m):
        return (2, 1.5, 0)

class Lazy(Strategy):
    pass
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current one. It has my_plans.py, and is not on the path, as for an installed command."""
    (tmp_path / "my_plans.py").write_text(PLUG_IN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield tmp_path
    sys.modules.pop("my_plans", None)


def install(folder, package, entry):
    info = folder / "site" / f"{package}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{ENTRY_POINT_GROUP}]\n{entry}\n")
    sys.path.append(str(info.parent))


@pytest.mark.parametrize("waypoint_m", [(2, math.nan, 0), (2, 1.5)])
def test_a_waypoint_that_is_no_place_is_refused(waypoint_m):
    class Lost(Strategy):
        def plan(self, robot_m):
            return waypoint_m

    with pytest.raises(InputError, match="the strategy planned"):
        Search(ROOM, strategy=Lost).next_waypoint((1, 1, 0))


def test_a_module_in_the_current_folder_plans_in_simulate(capsys):
    assert Search(ROOM, strategy="my_plans:Corner").next_waypoint((1, 1, 0)) == (2, 1.5, 0)
    assert main(["simulate", "--strategy", "my_plans:Corner", "--time-budget-s", "15", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["status"] == "uncertain"


def test_an_entry_point_gives_a_strategy_its_name(folder):
    install(folder, "theirs", "corner = my_plans:Corner")
    with pytest.raises(InputError, match="surge_cast, corner, or to my_module:MyClass"):
        SearchSettings(strategy="coner")
    assert SearchSettings(strategy="corner") and not Path("imported").exists()
    assert Search(ROOM, strategy="corner").next_waypoint((1, 1, 0)) == (2, 1.5, 0)


def test_a_name_that_two_packages_offer_is_refused(folder):
    install(folder, "theirs", "corner = my_plans:Corner")
    install(folder, "others", "corner = my_plans:Lazy")
    with pytest.raises(InputError, match="set it to my_plans:Corner or my_plans:Lazy"):
        Search(ROOM, strategy="corner")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my_plan:Corner", "there is no module my_plan; put it in"),
        ("my_plans:Cornre", "my_plans.py has no Cornre"),
        ("my_plans:Lazy", "give it plan"),
        ("my_plans:Path", "not a subclass of"),
        ("my_plans.py:Corner", "my_module:MyClass for my_module.py"),
        ("needy:Corner", "No module named 'not_installed'"),
        ("quitter:Corner", "SystemExit"),
    ],
)
def test_a_plug_in_that_cannot_be_used_says_why(folder, name, message):
    (folder / "needy.py").write_text("import not_installed")
    (folder / "quitter.py").write_text("raise SystemExit(0)")
    with pytest.raises(InputError, match=message):
        Search(ROOM, strategy=name)


def test_a_log_that_names_a_module_does_not_import_it(folder):
    header, *lines = map(json.loads, (ROOT / "test/recording/mission_v1.jsonl").read_text().splitlines())
    sample = next(line for line in lines if line["type"] == "sample")
    samples = [{**sample, "t_s": t_s, "position_m": [t_s / 10, 1, 0.3]} for t_s in range(20)]
    lines = [{**header, "strategy": "my_plans:Corner"}, *samples]
    (folder / "log.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert main(["locate", "log.jsonl", "--report", "log.html"]) == 0
    assert not Path("imported").exists()


def test_the_example_is_short_goes_round_walls_and_obeys_the_stopping_rule(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    assert len(Path("hunch_strategy.py").read_text().splitlines()) <= 20
    search, robot_m, cells = Search(ROOM, strategy="hunch_strategy:Hunch"), (1, 1, 0), np.zeros((60, 80))
    cells[:45, 39:41] = 100
    search.observe_map(cells, 0.1, (0, 0))
    monkeypatch.setattr(Stopping, "is_sure", lambda *_: False)
    path_m = []
    for _ in range(12):
        waypoint_m = search.next_waypoint(robot_m)
        for robot_m in np.linspace(robot_m, waypoint_m, 10):  # noqa: B020
            path_m.append(robot_m)
            search.observe(len(path_m) / 2, np.add(robot_m, (0, 0, 0.3)), 0.4 + 0.01 * math.sin(len(path_m)))
    assert np.ptp(path_m, axis=0).max() > 2
    assert all(abs(x_m - 4) > 0.25 or y_m > 4.5 for x_m, y_m, _ in path_m)
    monkeypatch.setattr(Stopping, "is_sure", lambda *_: True)
    assert search.next_waypoint(robot_m) is None


def test_the_locator_node_loads_a_plug_in_and_refuses_a_missing_one(graph):
    from geometry_msgs.msg import PoseStamped
    from plume_interfaces.msg import Samples

    settings = {"bounds": [0.0, 0.0, 0.0, 8.0, 6.0, 2.5], "autostart": True, "own_follower": True}
    refused = graph.start("plume_locator.nodes.locator", strategy="my_plan:Corner", **settings)
    graph.wait_for(lambda: refused.poll() is not None, "the refusal")
    assert refused.returncode == 2 and "there is no module my_plan" in refused.output

    waypoints = graph.collect(PoseStamped, "waypoint")
    graph.start("plume_locator.nodes.locator", strategy="my_plans:Corner", **settings)
    samples, message = graph.publisher(Samples, "samples"), Samples(ppm=[0.4], sensor=[0], saturated=[False])
    message.header.frame_id, message.robot.x, message.robot.y = "odom", 1.0, 1.0
    message.position = [message.robot]

    def send_sample():
        message.header.stamp = graph.probe.get_clock().now().to_msg()
        samples.publish(message)

    graph.wait_for(lambda: send_sample() or waypoints, "a waypoint")
    assert (waypoints[0].pose.position.x, waypoints[0].pose.position.y) == (2, 1.5)
