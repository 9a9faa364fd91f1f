import json
from pathlib import Path

import pytest


class Lab:
    """The simulator and the robot's four nodes as processes, in clean air so that the search goes on."""

    def __init__(self, graph, remappings=(), locator=None, **world):
        from nav_msgs.msg import Odometry
        from plume_interfaces.msg import DriveStatus, SearchStatus
        from std_srvs.srv import Trigger

        from plume_locator.nodes.convert import LATCHED
        from plume_locator.sim.graph_settings import SimulatorSettings
        from plume_locator.sim.stage import graph_parameters

        self.graph = graph
        world = {"world": "clean_air", "room": (0, 0, 0, 30, 30, 2.5), "source_m": (28, 28, 1), **world}
        settings = SimulatorSettings(port=str(graph.folder / "port"), **{"real_time_factor": 4, **world})
        self.parameters = graph_parameters(settings)
        self.parameters["locator"].update({"silence_timeout_s": 3, "time_budget_s": 1e5, **(locator or {})})
        self.parameters["follower"].update(
            source_radius_m=0, stale_after_s=1, speed_m_s=0.25
        )  # under 1 m once the locator dies
        self.statuses = graph.collect(SearchStatus, "status", LATCHED)
        self.reports = graph.collect(DriveStatus, "drive_status")
        self.truth = graph.collect(Odometry, "ground_truth")
        graph.client(Trigger, "stop")
        self.processes = {}
        for name in self.parameters:
            self.start(name, *(remappings if name == "simulator" else ()))

    def start(self, name, *remappings):
        rules = [word for rule in (*remappings, "/clock:=clock", "/tf:=tf") for word in ("-r", rule)]
        self.processes[name] = self.graph.start(
            f"plume_locator.nodes.{name}", *rules, **self.parameters[name]
        )

    @property
    def place_m(self):
        position = self.truth[-1].pose.pose.position
        return position.x, position.y

    def call(self, service):
        from std_srvs.srv import Trigger

        return self.graph.call(Trigger, service, Trigger.Request())

    def wait_for_state(self, state, detail=""):
        self.statuses.clear()
        self.graph.wait_for(
            lambda: self.statuses and self.statuses[-1].state == state and detail in self.statuses[-1].detail,
            f"the search to be {state} {detail}",
            timeout_s=200,  # the first run compiles
        )

    def wait_until_searching(self):
        """The robot drives, and the search takes samples."""
        self.wait_for_state("running")
        taken_s = self.statuses[-1].last_sample.sec
        self.truth.clear()
        self.graph.wait_for(
            lambda: (
                self.statuses[-1].last_sample.sec != taken_s
                and self.truth
                and self.truth[-1].twist.twist.linear.x > 0.2
            ),
            "the robot to drive",
        )

    def wait_until_stopped(self):
        def still_for_a_second():
            twists = [message.twist.twist for message in self.truth[-10:]]
            return len(twists) == 10 and not any(twist.linear.x or twist.angular.z for twist in twists)

        self.truth.clear()
        self.graph.wait_for(still_for_a_second, "the robot to stand still")

    def finish(self):
        """Stop the search, and return the records of its log, all of which must be readable."""
        assert self.call("stop").success
        self.wait_for_state("finished")
        path = Path(self.statuses[-1].log_path)
        assert list(path.parent.glob("*.jsonl")) == [path]
        assert not any("Traceback" in process.output for process in self.graph.processes)
        records = [json.loads(line) for line in path.read_text().splitlines() if line]
        assert [records[0]["type"], records[-1]["type"]] == ["mission", "end"]
        return records


@pytest.fixture
def lab(graph):
    return lambda **options: Lab(graph, **options)
