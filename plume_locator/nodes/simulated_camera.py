"""Speaks a depth camera's topics for the simulated robot."""

import array
import math

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image

from plume_common.errors import InputError
from plume_locator.motion.steering import Pose
from plume_locator.nodes.convert import header_at, transform_stamped
from plume_locator.nodes.frames import TFMessage
from plume_locator.nodes.simulated_kobuki import BASE_FRAME
from plume_locator.sim.camera import CENTRE_PIXELS, FOCAL_PIXELS, HEIGHT, MOUNT, PERIOD_S, WIDTH, DepthCamera

OPTICAL_FRAME = "camera_depth_optical_frame"


class SimulatedCamera:
    def __init__(self, node: Node, camera: DepthCamera) -> None:
        if TFMessage is None:
            raise InputError("the camera's pose needs tf2_msgs; install it, or set camera to false")
        self._camera, self._due_s = camera, -math.inf
        self._depth = node.create_publisher(Image, "depth", 1)
        self._info = node.create_publisher(CameraInfo, "camera_info", 1)
        self._tf = node.create_publisher(TFMessage, "tf", 100)

    def step(self, t_s: float, pose: Pose) -> None:
        self._tf.publish(TFMessage(transforms=[transform_stamped(t_s, BASE_FRAME, OPTICAL_FRAME, MOUNT)]))
        if t_s < self._due_s:
            return
        self._due_s, header = t_s + PERIOD_S - 1e-6, header_at(t_s, OPTICAL_FRAME)
        matrix = [FOCAL_PIXELS, 0.0, CENTRE_PIXELS[0], 0.0, FOCAL_PIXELS, CENTRE_PIXELS[1], 0.0, 0.0, 1.0]
        self._info.publish(CameraInfo(header=header, width=WIDTH, height=HEIGHT, k=matrix))
        data = array.array("B", self._camera.depth_m(pose).astype("<f4").tobytes())
        self._depth.publish(
            Image(header=header, width=WIDTH, height=HEIGHT, encoding="32FC1", step=4 * WIDTH, data=data)
        )
