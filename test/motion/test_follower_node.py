"""The follower as a process, with this test in the place of the robot, the sampler and the locator."""

import math
import signal

import numpy as np
import pytest

BOUNDS = ((-1.0, -3.0, 0.0), (7.0, 3.0, 2.5))
STEP_S = 0.1


def link(parent, child, position_m, rotation):
    from geometry_msgs.msg import TransformStamped

    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z = map(float, position_m)
    turn.x, turn.y, turn.z, turn.w = map(float, rotation)
    return message


class Rig:
    def __init__(self, graph, **parameters):
        from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
        from plume_interfaces.msg import DriveStatus, SearchStatus

        from plume_locator.nodes.convert import LATCHED

        self.graph, self.t_s, self.pose, self.state = graph, 100.0, (0.0, 0.0, 0.0), "running"
        self.trace, self.each_step = [], lambda: None
        self.process = graph.start("plume_locator.nodes.follower", **{"stale_after_s": 10, **parameters})
        self.commands = graph.collect(
            TwistStamped if parameters.get("stamped_velocity") else Twist, "commands/velocity"
        )
        self.reports = graph.collect(DriveStatus, "drive_status")
        self._poses = graph.publisher(PoseStamped, "pose")
        self._status = graph.publisher(SearchStatus, "status", LATCHED)
        self._waypoints = graph.publisher(PoseStamped, "waypoint", LATCHED)
        graph.wait_for(lambda: self.reports and self.commands, "the follower to hear and be heard")

    @property
    def command(self):
        twist = getattr(self.commands[-1], "twist", self.commands[-1]) if self.commands else None
        return (twist.linear.x, twist.angular.z) if twist else (0.0, 0.0)

    def go_to(self, x_m, y_m):
        from plume_locator.nodes.convert import pose_stamped
        from plume_locator.placing.geometry import Transform

        message = pose_stamped(self.t_s, "odom", Transform((x_m, y_m, 0)))
        self._waypoints.publish(message)
        self.until(lambda: self.reports[-1].waypoint_stamp == message.header.stamp)

    def step(self):
        from plume_interfaces.msg import SearchStatus

        from plume_locator.nodes.convert import point, pose_stamped
        from plume_locator.placing.geometry import Transform

        (x, y, yaw), (linear, angular) = self.pose, self.command
        self.pose = (
            x + linear * STEP_S * math.cos(yaw),
            y + linear * STEP_S * math.sin(yaw),
            yaw + angular * STEP_S,
        )
        self.t_s += STEP_S
        self.trace.append(self.pose)
        low, high = map(point, BOUNDS)
        self._status.publish(
            SearchStatus(state=self.state, bounds_min=low, bounds_max=high, radius95_m=math.inf)
        )
        self.each_step()
        message = pose_stamped(self.t_s, "odom", Transform.planar(*self.pose))

        def answered():
            if self.reports and self.reports[-1].header.stamp == message.header.stamp:
                return True
            self._poses.publish(message)  # best effort, so the first may be lost
            self.graph.spin(0.004)
            return False

        self.graph.wait_for(answered, "the follower's report")

    def until(self, condition):
        self.graph.wait_for(lambda: self.step() or condition(), "the follower", timeout_s=120)

    def under_way(self):
        self.go_to(4.0, 0.0)
        self.until(lambda: self.command[0] > 0.2)
        return self

    def wait_for_stop(self):
        """Without a new pose."""
        self.graph.wait_for(lambda: self.command == (0, 0), "a stop command")

    def closest_pass_m(self, places_m):
        return np.linalg.norm(np.array(self.trace)[:, None, :2] - places_m, axis=2).min()


@pytest.mark.parametrize("stamped", [False, True])
def test_drives_only_while_the_search_runs_and_stops_on_ctrl_c(graph, stamped):
    rig = Rig(graph, stamped_velocity=stamped, sensor_heights=[0.3]).under_way()
    rig.state = "paused"
    rig.until(lambda: rig.reports[-1].state == "idle" and rig.command == (0, 0))
    rig.state = "running"
    rig.until(lambda: rig.command[0] > 0.2)
    rig.process.send_signal(signal.SIGINT)
    rig.wait_for_stop()
    assert rig.process.wait(30) == 0 and "Traceback" not in rig.process.output


def test_stops_when_the_pose_goes_stale_and_says_why(graph):
    rig = Rig(graph, stale_after_s=1).under_way()
    rig.wait_for_stop()
    graph.wait_for(lambda: "no fresh pose on" in rig.process.output, "the warning")


def test_each_kobuki_event_stops_the_robot_before_the_next_pose(graph):
    from kobuki_ros_interfaces.msg import BumperEvent, CliffEvent, WheelDropEvent

    rig = Rig(graph)
    for topic, event in [("bumper", BumperEvent), ("cliff", CliffEvent), ("wheel_drop", WheelDropEvent)]:
        publisher = graph.publisher(event, f"events/{topic}")
        rig.under_way()
        publisher.publish(event(state=1))
        rig.wait_for_stop()
        publisher.publish(event(state=0))
        rig.until(lambda: rig.command[0] < 0)


def test_a_bumper_held_since_before_the_start_is_noticed(graph):
    from kobuki_ros_interfaces.msg import SensorState

    rig = Rig(graph)
    core = graph.publisher(SensorState, "sensors/core")
    rig.each_step = lambda: core.publish(SensorState(bumper=SensorState.BUMPER_LEFT))
    rig.until(lambda: "left bumper sensor is still active" in rig.reports[-1].detail)


def test_goes_round_what_an_upside_down_scanner_and_a_map_in_another_frame_show(graph):
    from nav_msgs.msg import OccupancyGrid
    from sensor_msgs.msg import LaserScan
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED, stamp
    from plume_locator.sim.furniture import BEAM_ANGLES_RAD, Room, box

    rig = Rig(graph, base_frame="base")
    links = [
        link("base", "laser", (0.1, 0, 0.2), (1, 0, 0, 0)),
        link("map", "odom", (10, 20, 0), (0, 0, 0, 1)),
    ]
    static = graph.publisher(TFMessage, "/tf_static", LATCHED, subscribers=0)
    static.publish(TFMessage(transforms=links))
    grid = OccupancyGrid(data=[100] * 4)
    grid.header.frame_id, grid.info.resolution, grid.info.width, grid.info.height = "map", 0.1, 2, 2
    grid.info.origin.position.x, grid.info.origin.position.y = 13.9, 19.9
    graph.publisher(OccupancyGrid, "map", LATCHED).publish(grid)
    scans, room = graph.publisher(LaserScan, "scan"), Room([box((3, 0), (30, 30))], [(2, 0.15, 0.1)])

    def send_scan():
        x, y, yaw = rig.pose
        ranges_m = room.ranges_m((x + 0.1 * math.cos(yaw), y + 0.1 * math.sin(yaw), yaw))[::-1]
        step_rad = math.tau / len(ranges_m)
        scan = LaserScan(
            angle_min=-float(BEAM_ANGLES_RAD[-1]),
            angle_increment=step_rad,
            range_max=8.0,
            ranges=ranges_m.tolist(),
        )
        scan.header.stamp, scan.header.frame_id = stamp(rig.t_s), "laser"
        scans.publish(scan)

    rig.each_step = send_scan
    rig.until(lambda: static.get_subscription_count())
    graph.spin(0.5)
    rig.go_to(6.0, 0.0)
    rig.until(lambda: rig.reports[-1].state == "arrived")
    assert rig.closest_pass_m([(2, 0.15), (4, 0)]) > 0.3


def test_will_not_drive_when_its_scanner_is_silent(graph):
    from sensor_msgs.msg import LaserScan

    rig = Rig(graph)
    graph.publisher(LaserScan, "scan")
    rig.until(lambda: "/scan; check the scanner" in rig.reports[-1].detail)


def test_nav2_gets_safe_goals_which_a_pause_cancels_and_a_failure_drops(graph):
    from nav2_msgs.action import NavigateToPose
    from rclpy.action import ActionServer, CancelResponse

    rig, goals = Rig(graph, use_nav2=True), []
    rig.go_to(6.9, 0.0)
    rig.until(lambda: "no navigate_to_pose server" in rig.reports[-1].detail)
    endings = []

    def end(goal):
        getattr(goal, endings.pop())()
        return NavigateToPose.Result()

    server = ActionServer(
        graph.probe,
        NavigateToPose,
        "navigate_to_pose",
        end,
        handle_accepted_callback=goals.append,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
    )
    rig.until(lambda: goals)
    assert goals[0].request.pose.pose.position.x == pytest.approx(6.72, abs=0.01)
    rig.state = "paused"
    rig.until(lambda: goals[0].is_cancel_requested)
    rig.state = "running"
    rig.until(lambda: len(goals) == 2)
    endings.append("abort")
    goals[1].execute()
    rig.until(lambda: rig.reports[-1].state == "unreachable")
    rig.go_to(0.2, 0.0)
    rig.until(lambda: len(goals) == 3)
    assert goals[2].request.pose.pose.position.x == pytest.approx(0.4), "Nav2 would count 0.2 m as reached"
    endings.append("succeed")
    goals[2].execute()
    rig.until(lambda: rig.reports[-1].state == "arrived")
    assert rig.pose == (0, 0, 0)
    server.destroy()
