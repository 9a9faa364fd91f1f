"""Sends a cloud file to a running cloud_segmenter, and prints its objects, floor, tables and walls.

ros2 launch plume_locator segmentation.launch.py
python examples/segment_objects_client.py frame.pcd
"""

import sys

import rclpy
from plume_interfaces.srv import SegmentObjects
from segment_cloud_client import PATIENCE_S, cloud_message

from seg_nodes.cloud.files import read_cloud


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    request = SegmentObjects.Request(cloud=cloud_message(read_cloud(sys.argv[1])))
    rclpy.init()
    node = rclpy.create_node("segment_objects_client")
    client = node.create_client(SegmentObjects, "segment_objects")
    print("waiting for the service segment_objects", file=sys.stderr)
    if not client.wait_for_service(PATIENCE_S):
        sys.exit("no service segment_objects; start segmentation.launch.py")
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=PATIENCE_S)
    reply = future.result()
    rclpy.shutdown()
    if reply is None or not reply.success:
        sys.exit(reply.message if reply else "no reply from segment_objects")
    print(reply.message)
    for found in reply.objects.objects:
        at, size = found.centroid, found.box_size
        print(
            f"{found.name} ({at.x:.2f}, {at.y:.2f}, {at.z:.2f}), {size.x:.2f} x {size.y:.2f} x {size.z:.2f}"
        )


if __name__ == "__main__":
    main()
