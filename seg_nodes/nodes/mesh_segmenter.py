"""The mesh segmentation service."""

import numpy as np
from plume_interfaces.srv import SegmentMesh
from shape_msgs.msg import Mesh
from std_msgs.msg import Int32MultiArray

from plume_common.errors import InputError
from plume_common.files import expand_path
from plume_common.nodes.base import run_node
from seg_nodes.mesh.model import find_model
from seg_nodes.mesh.polygons import check_size
from seg_nodes.mesh.segmenter import MeshSegmenter, warm_up
from seg_nodes.mesh.settings import MeshServiceSettings
from seg_nodes.nodes.arrays import to_field
from seg_nodes.nodes.service import SegmenterNode


class MeshSegmenterNode(SegmenterNode):
    subject = "mesh"
    service_type = SegmentMesh
    labels_type = Int32MultiArray

    def check_settings(self) -> None:
        if self._settings.default_model:
            self._load("")
        elif self._stream.stream:
            raise InputError("stream is on, but there is no model for it; set default_model")

    def segment(self, request: SegmentMesh.Request, response: SegmentMesh.Response) -> str:
        result = self._load(request.model).segment(_arrays(request.mesh))
        response.labels = to_field(result.part_indices, "i")
        response.confidences = to_field(result.confidences, "f")
        response.part_names = result.part_names
        summary = f"{len(result.part_indices)} faces, {len(np.unique(result.part_indices))} parts"
        if not result.warning:
            return summary
        self.get_logger().warning(result.warning, throttle_duration_sec=5.0)  # the stream has no message
        return f"warning: {result.warning}. {summary}"

    def _segment_frame(self, frame: Mesh, response: SegmentMesh.Response) -> str:
        summary = self.segment(SegmentMesh.Request(mesh=frame), response)
        self._publisher.publish(Int32MultiArray(data=response.labels))
        return summary

    def _load(self, name: str) -> MeshSegmenter:
        """Loading takes milliseconds, so every request sees the folder as it is now."""
        folder = expand_path(self._settings.model_folder)
        return MeshSegmenter.load(find_model(folder, name or self._settings.default_model))


def _arrays(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    check_size(len(mesh.triangles))
    vertices = np.array([(point.x, point.y, point.z) for point in mesh.vertices]).reshape(-1, 3)
    return vertices, np.array([triangle.vertex_indices for triangle in mesh.triangles]).reshape(-1, 3)


def main() -> None:
    run_node(lambda: MeshSegmenterNode(MeshServiceSettings, warm_up))
