"""Sends a cloud file to a running cloud_segmenter, and prints the size of each patch.

ros2 launch plume_locator segmentation.launch.py
python examples/segment_cloud_client.py scan.pcd
"""

import array
import sys

import numpy as np
import rclpy
from plume_interfaces.srv import SegmentCloud
from sensor_msgs.msg import PointCloud2, PointField

from seg_nodes.cloud.files import read_cloud

PATIENCE_S = 120.0


def cloud_message(points):
    """`points` is (N, 3), or (height, width, 3)."""
    height, width = points.shape[:2] if points.ndim == 3 else (1, len(points))
    return PointCloud2(
        height=height,
        width=width,
        fields=[
            PointField(name=n, offset=4 * i, datatype=PointField.FLOAT32, count=1)
            for i, n in enumerate("xyz")
        ],
        point_step=12,
        row_step=12 * width,
        data=array.array("B", points.astype("<f4").tobytes()),  # far quicker than bytes or an ndarray
    )


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    request = SegmentCloud.Request(cloud=cloud_message(read_cloud(sys.argv[1])))
    rclpy.init()
    node = rclpy.create_node("segment_cloud_client")
    client = node.create_client(SegmentCloud, "segment_cloud")
    print("waiting for the service segment_cloud", file=sys.stderr)
    if not client.wait_for_service(PATIENCE_S):
        sys.exit("no service segment_cloud; start segmentation.launch.py")
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=PATIENCE_S)
    reply = future.result()
    rclpy.shutdown()
    if reply is None or not reply.success:
        sys.exit(reply.message if reply else "no reply from segment_cloud")
    labels = np.asarray(reply.labels)
    print(reply.message)
    print("points in each:", *np.bincount(labels[labels >= 0]))


if __name__ == "__main__":
    main()
