import math

import pytest

from plume_locator.placing.geometry import Transform, from_pose, seconds

NODE = "plume_locator.nodes.sampler"


class Robot:
    """Publishes odometry, best effort, and collects what the sampler makes of it."""

    def __init__(self, graph):
        from geometry_msgs.msg import PoseStamped
        from nav_msgs.msg import Odometry
        from plume_interfaces.msg import Samples

        from plume_locator.nodes.convert import BEST_EFFORT

        self.graph = graph
        self.t_s = 1000.0
        self.poses = graph.collect(PoseStamped, "pose")
        self.samples = graph.collect(Samples, "samples")
        self._odometry = graph.publisher(Odometry, "odom", BEST_EFFORT)

    def report(self, x_m, y_m, yaw_rad):
        from nav_msgs.msg import Odometry

        from plume_locator.nodes.convert import pose_stamped

        self.t_s += 0.05
        pose = pose_stamped(self.t_s, "odom", Transform.planar(x_m, y_m, yaw_rad))
        message = Odometry(header=pose.header, child_frame_id="base")
        message.pose.pose = pose.pose
        self._odometry.publish(message)
        self.graph.spin(0.05)

    def stand(self, *pose):
        """The sampler's pose, once it has heard that the odometry says this."""
        start_s = self.t_s + 0.01
        self.until(lambda: self.poses and start_s < seconds(self.poses[-1].header.stamp) < self.t_s + 1, pose)
        continuous = from_pose(self.poses[-1].pose)
        return (*continuous.position[:2], continuous.yaw_rad)

    def until(self, condition, pose, publisher=None, message=None):
        from plume_locator.nodes.convert import stamp

        def step():
            if publisher:
                message.header.stamp = stamp(self.t_s + 0.025)
                publisher.publish(message)
            self.report(*pose)
            return condition()

        self.graph.wait_for(step, "the sampler's answer")


def xyz(point):
    return (point.x, point.y, point.z)


def test_the_frame_survives_a_reset_nan_the_clock_going_back_and_a_crash(graph):
    from geometry_msgs.msg import PoseStamped
    from plume_interfaces.msg import Gas

    from plume_locator.nodes.convert import LATCHED

    node = graph.start(NODE, sensor_x_m=[0.1])
    robot, gas = Robot(graph), graph.publisher(Gas, "gas")
    offsets = graph.collect(PoseStamped, "frame_offset", LATCHED)
    here = pytest.approx((2, 1, math.pi / 2))
    assert robot.stand(2, 1, math.pi / 2) == here

    gas.publish(Gas(ppm=[9.0, 9.0], saturated=[False, False], warming_up=True))
    robot.report(math.nan, 0, 0)
    assert robot.stand(0, 0, 0) == here
    graph.wait_for(lambda: offsets and offsets[-1].pose.position.x == pytest.approx(2), "the frame offset")
    robot.t_s -= 500
    assert robot.stand(0, 0, 0) == here

    robot.until(lambda: robot.samples, (0, 0, 0), gas, Gas(ppm=[1.0, 2.0], saturated=[False, True]))
    sample = robot.samples[0]
    assert (sample.header.frame_id, list(sample.ppm), sample.saturated) == ("odom", [1, 2], [False, True])
    assert [xyz(point) for point in sample.position] == [pytest.approx((2, 1.1, z)) for z in (0.3, 0.9)]

    graph.wait_for(lambda: "the odometry's clock went back" in node.output, "the warnings")
    assert "the odometry was reset or jumped" in node.output
    assert "the odometry holds NaN" in node.output
    node.kill()
    node.wait()
    graph.start(NODE)
    assert robot.stand(0.05, 0, 0) == pytest.approx((2, 1.05, math.pi / 2))


def test_olfaction_topics_are_placed_through_tf_in_the_map(graph):
    from conftest import require_ros

    require_ros("olfaction_msgs.msg", "tf2_msgs.msg")
    from geometry_msgs.msg import TransformStamped, Vector3Stamped
    from olfaction_msgs.msg import Anemometer, GasSensor
    from tf2_msgs.msg import TFMessage

    from plume_locator.nodes.convert import LATCHED

    def link(parent, child, x_m, z_m):
        message = TransformStamped(child_frame_id=child)
        message.header.frame_id = parent
        message.transform.translation.x, message.transform.translation.z = x_m, z_m
        return TFMessage(transforms=[message])

    node = graph.start(NODE, gas_topics=["nose"], sensor_heights=[0.1], search_frame="map")
    robot, wind = Robot(graph), graph.collect(Vector3Stamped, "wind")
    pose = (1, 0, math.pi / 2)
    graph.publisher(TFMessage, "/tf_static", LATCHED).publish(link("base", "nose_link", 0.2, 0.7))
    robot.until(lambda: "TF has no transform from odom to map" in node.output, pose)
    assert not robot.poses
    moving = graph.publisher(TFMessage, "/tf")
    graph.probe.create_timer(0.1, lambda: moving.publish(link("map", "odom", 10.0, 0.0)))
    robot.until(lambda: robot.poses, pose)

    nose, reading = graph.publisher(GasSensor, "nose"), GasSensor(raw=2500.0, raw_units=GasSensor.UNITS_PPB)
    reading.header.frame_id = "nose_link"
    robot.until(lambda: robot.samples and robot.samples[-1].position[0].z > 0.5, pose, nose, reading)
    assert (robot.samples[-1].header.frame_id, list(robot.samples[-1].ppm)) == ("map", [2.5])
    assert xyz(robot.samples[-1].position[0]) == pytest.approx((11, 0.2, 0.7))

    headwind = Anemometer(wind_speed=0.5, wind_direction=0.0)
    robot.until(lambda: wind, pose, graph.publisher(Anemometer, "anemometer"), headwind)
    assert xyz(wind[0].vector) == pytest.approx((0, -0.5, 0), abs=1e-6)

    vector = Vector3Stamped()
    vector.header.frame_id, vector.vector.x = "map", 0.25
    publisher = graph.publisher(Vector3Stamped, "anemometer_vector")
    robot.until(lambda: wind[-1].vector.x == 0.25, pose, publisher, vector)

    reading.raw_units = GasSensor.UNITS_UNKNOWN
    robot.until(lambda: "nose: a GasSensor message has raw_units 0; send" in node.output, pose, nose, reading)


def test_silent_odometry_is_named_with_its_cure(graph):
    node = graph.start(NODE)
    text = f"nothing on {graph.namespace}/odom for 5 s; start the robot's driver"
    graph.wait_for(lambda: text in node.output, "the complaint")
    assert node.poll() is None


def test_gas_topics_may_carry_plain_numbers_and_a_wrong_type_is_named(graph):
    from nav_msgs.msg import Odometry
    from plume_interfaces.msg import Samples
    from std_msgs.msg import Float32, Float32MultiArray, String, UInt16

    def heard(publishers):
        def step():
            for publisher, message in publishers:
                publisher.publish(message)
            pose = Odometry()
            pose.header.frame_id = "odom"
            odometry.publish(pose)
            graph.spin(0.05)
            return len(found()) == 2

        def found():
            return {(at.z, ppm) for s in samples for at, ppm in zip(s.position, s.ppm, strict=True)}

        graph.wait_for(step, "both sensors")
        return found()

    node = graph.start(NODE, gas_topics=["low", "high", "name"], sensor_heights=[0.3, 0.9, 1.5])
    samples, odometry = graph.collect(Samples, "samples"), graph.publisher(Odometry, "odom")
    graph.publisher(String, "name", subscribers=0)
    low, high = graph.publisher(Float32, "low"), graph.publisher(UInt16, "high")
    assert heard([(low, Float32(data=2.5)), (high, UInt16(data=7))]) == {(0.3, 2.5), (0.9, 7)}
    graph.wait_for(lambda: "name carries std_msgs/msg/String; publish" in node.output, "the complaint")

    graph.start(NODE, "-r", "__node:=second", "-r", "samples:=array_samples", gas_topics=["array"])
    samples, array = graph.collect(Samples, "array_samples"), graph.publisher(Float32MultiArray, "array")
    assert heard([(array, Float32MultiArray(data=[4.0, 5.0]))]) == {(0.3, 4), (0.9, 5)}
