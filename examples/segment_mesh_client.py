"""Sends a mesh file, or a generated bolt, to a running mesh_segmenter, and prints the size of each part.

python examples/train_mesh_model.py
ros2 launch plume_locator segmentation.launch.py
python examples/segment_mesh_client.py [MODEL_NAME MESH_FILE]
"""

import sys

import numpy as np
import rclpy
from geometry_msgs.msg import Point
from plume_interfaces.srv import SegmentMesh
from rclpy.utilities import remove_ros_args
from shape_msgs.msg import Mesh, MeshTriangle

from seg_nodes.mesh.formats.files import read_mesh
from seg_nodes.mesh.generated import bolt

PATIENCE_S = 120.0


def mesh_message(vertices, triangles):
    return Mesh(
        vertices=[Point(x=x, y=y, z=z) for x, y, z in np.asarray(vertices, float).tolist()],
        triangles=[MeshTriangle(vertex_indices=row) for row in np.asarray(triangles, np.uint32)],
    )


def make_request(arguments):
    if not arguments:
        return SegmentMesh.Request(model="example_bolt", mesh=mesh_message(*bolt(seed=100)[0]))
    if len(arguments) != 2:
        sys.exit(__doc__)
    mesh = read_mesh(arguments[1])
    return SegmentMesh.Request(model=arguments[0], mesh=mesh_message(mesh.vertices, mesh.triangulate()[0]))


def main():
    request = make_request(remove_ros_args()[1:])
    rclpy.init()
    node = rclpy.create_node("segment_mesh_client")
    client = node.create_client(SegmentMesh, "segment_mesh")
    print("waiting for the service segment_mesh", file=sys.stderr)
    if not client.wait_for_service(PATIENCE_S):
        sys.exit("no service segment_mesh; start segmentation.launch.py")
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=PATIENCE_S)
    reply = future.result()
    rclpy.shutdown()
    if reply is None or not reply.success:
        sys.exit(reply.message if reply else "no reply from segment_mesh")
    print(reply.message)
    labels, confidences = np.asarray(reply.labels), np.asarray(reply.confidences)
    for label in np.unique(labels):
        chosen = confidences[labels == label]
        print(f"{reply.part_names[label]}: {len(chosen)} triangles, mean confidence {chosen.mean():.2f}")


if __name__ == "__main__":
    main()
