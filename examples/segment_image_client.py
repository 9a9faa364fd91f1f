"""Send a picture to the image service, and draw the reply.

ros2 launch plume_locator segmentation.launch.py cloud:=false mesh:=false
python examples/segment_image_client.py photo.jpg preview.png
"""

import argparse
import sys

import numpy as np
import rclpy
from PIL import Image
from plume_interfaces.srv import SegmentImage
from rclpy.utilities import remove_ros_args
from std_msgs.msg import Header

from seg_nodes.nodes.image_messages import to_array, to_message
from seg_nodes.palette import label_colours

PATIENCE_S = 60


def segment(node, rgb):
    client = node.create_client(SegmentImage, "segment_image")
    node.get_logger().info("waiting for segment_image")
    if not client.wait_for_service(PATIENCE_S):
        sys.exit("segment_image is not offered; start segmentation.launch.py")
    reply = client.call_async(SegmentImage.Request(image=to_message(rgb, "rgb8", Header())))
    rclpy.spin_until_future_complete(node, reply, timeout_sec=PATIENCE_S)
    if not reply.done():
        sys.exit("segment_image did not answer")
    return reply.result()


def main():
    parser = argparse.ArgumentParser(description="Segment a picture through the ROS service.")
    parser.add_argument("picture")
    parser.add_argument("preview")
    arguments = parser.parse_args(remove_ros_args()[1:])
    rgb = np.asarray(Image.open(arguments.picture).convert("RGB"))
    rclpy.init()
    try:
        reply = segment(rclpy.create_node("segment_image_client"), rgb)
    finally:
        rclpy.try_shutdown()
    if not reply.success:
        sys.exit(reply.message)
    print(reply.message)
    Image.fromarray(label_colours(to_array(reply.labels)[..., 0])).save(arguments.preview)


if __name__ == "__main__":
    main()
