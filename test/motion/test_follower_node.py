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


def switch_publisher(graph, kind):
    from kobuki_ros_interfaces import msg

    event = getattr(msg, f"{kind.title().replace('_', '')}Event")
    return graph.publisher(event, f"events/{kind}", subscribers=0)


class Rig:
    def __init__(self, graph, *remappings, **parameters):
        from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
        from plume_interfaces.msg import DriveStatus, SearchStatus

        from plume_locator.nodes.convert import LATCHED

        self.graph, self.t_s, self.pose, self.state = graph, 100.0, (0.0, 0.0, 0.0), "running"
        self.trace, self.each_step = [], lambda: None
        self.switches = {kind: switch_publisher(graph, kind) for kind in ("bumper", "cliff", "wheel_drop")}
        rules = [word for rule in remappings for word in ("-r", rule)]
        self.process = graph.start(
            "plume_locator.nodes.follower", *rules, **{"stale_after_s": 10, **parameters}
        )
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

    def stands_because(self, reason):
        self.until(lambda: reason in self.reports[-1].detail and self.command == (0, 0))
        place = self.pose
        for _ in range(5):
            self.step()
        assert self.pose == place and self.reports[-1].state == "waiting"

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
    rig = Rig(graph)
    for publisher in rig.switches.values():
        event = publisher.msg_type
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


def test_waits_while_a_switch_has_no_publisher_and_learns_what_it_missed(graph):
    from kobuki_ros_interfaces.msg import SensorState

    rig, state = Rig(graph), SensorState()
    core = graph.publisher(SensorState, "sensors/core")
    rig.each_step = lambda: core.publish(state)
    rig.under_way()
    graph.probe.destroy_publisher(rig.switches["cliff"])
    rig.stands_because("/events/cliff; start the robot's driver")
    state.cliff = SensorState.CLIFF_LEFT
    switch_publisher(graph, "cliff")
    rig.until(lambda: "left cliff sensor is still active" in rig.reports[-1].detail)


def test_a_base_without_switches_drives_once_that_is_stated(graph):
    elsewhere = [f"events/{kind}:=no/{kind}" for kind in ("bumper", "cliff", "wheel_drop")]
    assert Rig(graph, *elsewhere, required_switches="none").under_way().reports[-1].state == "driving"


@pytest.mark.parametrize("topic", ["scan", "map"])
def test_a_scan_or_map_that_the_user_named_must_come(graph, topic):
    rig = Rig(graph, f"{topic}:=misspelt")
    rig.go_to(4.0, 0.0)
    rig.stands_because(f"nothing on {graph.namespace}/misspelt")


class Scanner:
    def __init__(self, rig):
        from sensor_msgs.msg import LaserScan

        self.ranges_m, self.frozen = [math.inf] * 90, False
        self._rig, self._publisher = rig, rig.graph.publisher(LaserScan, "scan")
        self._scan = LaserScan(angle_increment=math.tau / 90, range_min=0.1, range_max=8.0)
        self._scan.header.frame_id = "laser"

    def send(self):
        from plume_locator.nodes.convert import stamp

        self._scan.ranges = self.ranges_m
        if not self.frozen:
            self._scan.header.stamp = stamp(self._rig.t_s)
        self._publisher.publish(self._scan)
        self._rig.graph.spin(0.03)  # so that the robot is still under way when the scan gets old


def test_waits_while_its_scanner_is_silent_blind_or_frozen(graph):
    rig = Rig(graph, stale_after_s=0.3, scan_mount=[0.0, 0.0, 0.0], speed_m_s=0.1)
    scanner = Scanner(rig)
    rig.go_to(6.0, 0.0)
    rig.stands_because("/scan; check the scanner")
    rig.each_step = scanner.send
    for fault, reason in [
        ({"ranges_m": [math.nan, 0.0, 0.12, -math.inf]}, "no valid range"),
        ({"frozen": True}, "repeats one scan"),
    ]:
        scanner.ranges_m, scanner.frozen = [math.inf] * 90, False
        rig.until(lambda: rig.command[0] > 0)
        vars(scanner).update(fault)
        rig.stands_because(reason)


def test_never_guesses_which_way_the_scanner_faces(graph):
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED

    rig = Rig(graph, base_frame="base")
    rig.each_step = Scanner(rig).send
    rig.stands_because("no TF from the scan's frame 'laser' to base")
    mount = link("base", "laser", (0, 0, 0.2), (0, 0, 1, 0))
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    rig.under_way()


def test_waits_while_its_map_is_missing_broken_or_cannot_be_placed(graph):
    from nav_msgs.msg import OccupancyGrid
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED

    rig, maps = Rig(graph), graph.publisher(OccupancyGrid, "map", LATCHED)
    rig.go_to(4.0, 0.0)
    rig.stands_because("/map; publish the map")
    grid = OccupancyGrid(data=[0])
    grid.header.frame_id, grid.info.width, grid.info.height = "map", 1, 1
    maps.publish(grid)
    rig.stands_because("resolution")
    grid.info.resolution = 0.1
    maps.publish(grid)
    rig.stands_because("no fresh TF from map to odom")
    moving = graph.publisher(TFMessage, "/tf")
    rig.each_step = lambda: moving.publish(
        TFMessage(transforms=[link("map", "odom", (0, 0, 0), (0, 0, 0, 1))])
    )
    rig.until(lambda: rig.command[0] > 0.2)
    rig.each_step = lambda: graph.spin(0.1)  # the localiser dies
    rig.stands_because("no fresh TF from map to odom")


class StandInNav2:
    """Keeps asking for `command` whatever becomes of its goals, which the test ends."""

    def __init__(self, rig, stamped=False):
        from geometry_msgs.msg import Twist, TwistStamped
        from nav2_msgs.action import NavigateToPose
        from rclpy.action import ActionServer, CancelResponse

        self.goals, self.twist = [], Twist()
        self._result = NavigateToPose.Result()
        self.server = ActionServer(
            rig.graph.probe,
            NavigateToPose,
            "navigate_to_pose",
            lambda goal: self._ending(goal) or self._result,
            handle_accepted_callback=self.goals.append,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        output = rig.graph.publisher(TwistStamped if stamped else Twist, "cmd_vel", subscribers=0)
        rig.each_step = lambda: output.publish(TwistStamped(twist=self.twist) if stamped else self.twist)

    def end(self, how, error_code=0):
        self._ending, self._result.error_code = lambda goal: getattr(goal, how)(), error_code
        self.goals[-1].execute()


def test_nav2_gets_safe_goals_and_only_a_barred_way_drops_a_waypoint(graph):
    rig = Rig(graph, use_nav2=True)
    rig.go_to(6.9, 0.0)
    rig.stands_because("no navigate_to_pose server")
    nav2 = StandInNav2(rig)
    rig.until(lambda: nav2.goals)
    assert nav2.goals[0].request.pose.pose.position.x == pytest.approx(6.72, abs=0.01)
    for error_code in (0, 202):  # it has no pose; it has lost TF
        count = len(nav2.goals)
        nav2.end("abort", error_code)
        rig.stands_because("see that it has the robot's pose")
        rig.until(lambda count=count: len(nav2.goals) > count)
    assert "unreachable" not in [report.state for report in rig.reports]
    nav2.end("abort", 208)  # no path
    rig.until(lambda: rig.reports[-1].state == "unreachable")
    rig.go_to(0.2, 0.0)
    rig.until(lambda: len(nav2.goals) == 4)
    assert nav2.goals[3].request.pose.pose.position.x == pytest.approx(0.4), "Nav2 counts 0.2 m as reached"
    nav2.end("succeed")
    rig.until(lambda: rig.reports[-1].state == "arrived")
    nav2.server.destroy()


@pytest.mark.parametrize("stamped", [False, True])
def test_the_limits_and_stops_hold_though_nav2_drives_on(graph, stamped):
    rig = Rig(graph, use_nav2=True)
    nav2 = StandInNav2(rig, stamped)
    nav2.twist.linear.x = 0.6
    rig.under_way()
    rig.state = "paused"
    rig.until(lambda: nav2.goals[-1].is_cancel_requested and rig.command == (0, 0))
    rig.state, rig.pose = "running", (6.0, 0.0, 0.0)  # near the bounds
    rig.until(lambda: rig.pose[0] > 6.5 and rig.command[0] < 0.01)
    assert rig.pose[0] < 7 - 0.18 and max(command.linear.x for command in rig.commands) <= 0.3
    nav2.server.destroy()


@pytest.mark.parametrize("same_topic", [False, True])
def test_waits_while_nav2_could_drive_the_base_directly(graph, same_topic):
    import rclpy
    from geometry_msgs.msg import Twist

    rig = Rig(graph, *["cmd_vel:=commands/velocity"] * same_topic, use_nav2=True)
    name = "renamed" if same_topic else "collision_monitor"
    monitor = rclpy.create_node(name, namespace=graph.namespace, context=graph.context)
    monitor.create_publisher(Twist, "commands/velocity", 1)
    rig.stands_because("Nav2 drives the base directly")
    monitor.destroy_node()
