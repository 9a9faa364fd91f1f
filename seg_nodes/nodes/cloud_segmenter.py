"""Serves point-cloud segmentation."""

from dataclasses import asdict

from plume_interfaces.srv import SegmentCloud
from sensor_msgs.msg import PointCloud2

from plume_common.nodes.base import run_node
from seg_nodes.cloud.segment import segment_cloud, warm_up
from seg_nodes.cloud.settings import CloudSettings
from seg_nodes.nodes.arrays import to_field
from seg_nodes.nodes.cloud_messages import labelled_message, points_from_message
from seg_nodes.nodes.service import SegmenterNode

_REQUEST_OPTIONS = ("n_clusters", "method", "curvature_weight")
_RESULTS = ("n_clusters", "objective", "partition_coefficient", "partition_entropy", "xie_beni", "iterations")


class CloudSegmenterNode(SegmenterNode):
    subject = "cloud"
    service_type = SegmentCloud

    def segment(self, request: SegmentCloud.Request, response: SegmentCloud.Response) -> str:
        given = {name: value for name in _REQUEST_OPTIONS if (value := getattr(request, name))}
        points = points_from_message(request.cloud)
        result = segment_cloud(points, **asdict(self._settings) | given)
        response.labels = to_field(result.labels, "i")
        response.cloud = labelled_message(request.cloud.header, points, result.labels)
        for name in _RESULTS:
            setattr(response, name, getattr(result, name))
        return result.summary

    def stream_output(self, response: SegmentCloud.Response) -> PointCloud2:
        return response.cloud


def main() -> None:
    run_node(lambda: CloudSegmenterNode(CloudSettings, warm_up))
