"""Faults on the running graph. Each must leave the robot stopped or the search going, and the log whole."""

import math
import resource
import time

import numpy as np

AHEAD_S = 5000


def samples_in(records):
    """Rows of t, x and y."""
    lowest = [record for record in records if record["type"] == "sample" and record["sensor"] == 0]
    return np.array([(record["t_s"], *record["position_m"][:2]) for record in lowest])


def test_survives_an_unplugged_board_and_each_node_being_killed(graph, lab):
    from std_srvs.srv import SetBool

    started_s, lab = time.time(), lab(locator={"autostart": True})
    lab.wait_until_searching()
    graph.call(SetBool, "plug_serial", SetBool.Request(data=False))
    lab.wait_for_state("waiting", "no samples")
    lab.wait_until_stopped()
    graph.call(SetBool, "plug_serial", SetBool.Request(data=True))
    lab.wait_until_searching()

    lab.parameters["locator"]["autostart"] = False  # so only its log can set it going again
    for name in ("gas_sensor", "sampler", "follower", "locator"):
        waypoints, taken_s = lab.statuses[-1].waypoints, lab.statuses[-1].last_sample.sec
        if name == "locator":
            graph.spin(1.0)  # the most that a kill may lose
            lab.parameters[name]["restart_of_s"] = started_s  # as the launch file would
        lab.processes[name].kill()
        lab.wait_until_stopped()
        lab.start(name)
        lab.wait_until_searching()
        assert lab.statuses[-1].waypoints >= waypoints

    lab.processes["simulator"].kill()
    graph.wait_for(lambda: lab.reports[-1].state == "waiting", "the follower to stop")
    records = lab.finish()
    restart = next(index for index, record in enumerate(records) if record.get("name") == "restarted")
    assert samples_in(records[:restart])[-1, 0] >= taken_s
    assert len(samples_in(records[restart:]))


class FaultyDriver:
    """Passes the simulator's odometry and clock on, the odometry best effort, spoilt as `fault` says."""

    def __init__(self, graph):
        from nav_msgs.msg import Odometry
        from rosgraph_msgs.msg import Clock

        from plume_locator.nodes.convert import BEST_EFFORT

        self.fault, self.ahead_s, self._last_pose = None, AHEAD_S, None
        self._odometry = graph.probe.create_publisher(Odometry, "odom", BEST_EFFORT)
        self._clock = graph.probe.create_publisher(Clock, "clock", 10)
        graph.probe.create_subscription(Odometry, "good_odom", self._pass_on, 50)

    def _pass_on(self, message):
        from rosgraph_msgs.msg import Clock

        message.header.stamp.sec += self.ahead_s
        self._clock.publish(Clock(clock=message.header.stamp))
        if self.fault == "frozen":
            message.pose.pose = self._last_pose
            message.twist.twist.linear.x = message.twist.twist.angular.z = 0.0
        elif self.fault == "nan":
            message.pose.pose.position.x = math.nan
        else:
            self._last_pose = message.pose.pose
        if self.fault != "silent":
            self._odometry.publish(message)


def test_survives_bad_odometry_and_a_clock_turned_back(graph, lab):
    from std_msgs.msg import Empty

    driver = FaultyDriver(graph)
    lab = lab(
        remappings=["odom:=good_odom", "/clock:=good_clock"],
        locator={"autostart": True},
        odometry_drift=False,
        scan_hz=0,
        furniture=0,
    )
    reset = graph.publisher(Empty, "commands/reset_odometry")
    lab.wait_until_searching()
    for driver.fault in ("silent", "nan"):
        lab.wait_for_state("waiting")
        lab.wait_until_stopped()
        driver.fault = None
        lab.wait_until_searching()

    driver.ahead_s -= 1000
    graph.wait_for(lambda: lab.statuses[-1].last_sample.sec < 1000 + AHEAD_S, "samples at the new time")
    lab.wait_until_searching()

    reset.publish(Empty())
    graph.wait_for(lambda: "odometry was reset" in lab.processes["sampler"].output, "the reset to be noticed")
    lab.wait_until_searching()
    lab.call("pause")
    lab.wait_until_stopped()
    graph.spin(0.5)
    assert math.dist(lab.place_m, (lab.reports[-1].position.x, lab.reports[-1].position.y)) < 0.2

    lab.call("resume")  # from the pause above; no fault so far has needed it
    lab.wait_until_searching()
    driver.fault = "frozen"
    lab.wait_for_state("paused", "odometry does not follow")
    lab.wait_until_stopped()

    samples = samples_in(lab.finish())
    steps_s, steps_m = np.diff(samples[:, 0]), np.hypot(*np.diff(samples[:, 1:], axis=0).T)
    assert np.isfinite(samples).all() and steps_m[np.abs(steps_s) < 0.5].max() < 0.3


def test_a_full_disk_gives_a_diagnostic_and_the_search_goes_on(graph, lab):
    from diagnostic_msgs.msg import DiagnosticArray

    diagnostics = graph.collect(DiagnosticArray, "/diagnostics")
    lab = lab(locator={"autostart": True})
    lab.wait_until_searching()
    pid, limit = lab.processes["locator"].pid, resource.RLIMIT_FSIZE
    roomy = resource.prlimit(pid, limit)
    resource.prlimit(pid, limit, (1, roomy[1]))  # from now on, none of its files can grow

    def reported():
        return any(".jsonl" in status.message for array in diagnostics for status in array.status)

    graph.wait_for(reported, "a diagnostic that names the log")
    lab.wait_until_searching()
    resource.prlimit(pid, limit, roomy)
    graph.wait_for(lambda: diagnostics.clear() or graph.spin(1.5) or not reported(), "the log to catch up")
    assert len(samples_in(lab.finish())) > 5
