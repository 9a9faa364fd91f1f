"""Serves `segment_cloud` and `segment_objects`, and follows a depth camera or a lidar."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from plume_interfaces.msg import SceneObjects
from plume_interfaces.srv import SegmentCloud, SegmentObjects
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from plume_common.errors import InputError
from plume_common.nodes.base import run_node
from seg_nodes.cloud import segment as patches
from seg_nodes.cloud.missing import within_range
from seg_nodes.cloud.sampling import NoSurfaceError
from seg_nodes.cloud.settings import CloudSettings, RangeSettings
from seg_nodes.nodes.arrays import to_field
from seg_nodes.nodes.cloud_messages import labelled_message, points_from_message
from seg_nodes.nodes.depth_messages import points_from_depth
from seg_nodes.nodes.image_messages import to_message
from seg_nodes.nodes.object_messages import objects_message
from seg_nodes.nodes.service import SegmenterNode
from seg_nodes.nodes.settings import CloudNodeSettings
from seg_nodes.objects import segment as objects
from seg_nodes.preview import depth_overlay

_REQUEST_OPTIONS = ("n_clusters", "method", "curvature_weight")
_RESULTS = ("n_clusters", "objective", "partition_coefficient", "partition_entropy", "xie_beni", "iterations")


class CloudSegmenterNode(SegmenterNode):
    subject = "cloud"
    service_type = SegmentCloud
    labels_type = PointCloud2
    _camera_info: CameraInfo | None = None

    def __init__(self) -> None:
        super().__init__(CloudNodeSettings, _warm_up)
        self.create_service(
            SegmentObjects, "segment_objects", partial(self._answer, segment=self._segment_objects)
        )

    def segment(self, request: SegmentCloud.Request, response: SegmentCloud.Response) -> str:
        given = {name: value for name in _REQUEST_OPTIONS if (value := getattr(request, name))}
        points = points_from_message(request.cloud)
        result = self._patches(within_range(points, self._settings.max_range_m), **given)
        response.labels = to_field(result.labels, "i")
        response.cloud = labelled_message(request.cloud.header, points, result.labels)
        for name in _RESULTS:
            setattr(response, name, getattr(result, name))
        return result.summary

    def _patches(self, points: np.ndarray, **given: Any) -> patches.CloudSegmentation:
        settings = {field.name: getattr(self._settings, field.name) for field in fields(CloudSettings)}
        return patches.segment_cloud(points, **settings | given)

    def _segment_objects(self, request: SegmentObjects.Request, response: SegmentObjects.Response) -> str:
        if request.depth.data and request.cloud.data:
            raise InputError("the request has both a cloud and a depth image; send one of them")
        frame = request.depth if request.depth.data else request.cloud
        points = _points(frame, request.camera_info)
        limit = RangeSettings(request.max_range_m or self._settings.max_range_m)
        result = objects.segment_objects(within_range(points, limit.max_range_m), up=self._settings.up)
        response.labels = to_field(result.labels, "i")
        response.objects = objects_message(frame.header, result.objects)
        response.cloud = labelled_message(frame.header, points, result.labels)
        return result.summary

    def _subscribe(self, newest_only: QoSProfile) -> None:
        self._objects_publisher = self.create_publisher(SceneObjects, "~/objects", 10)
        self._object_labels_publisher = self.create_publisher(PointCloud2, "~/object_labels", 1)
        self._overlay_publisher = self.create_publisher(Image, "~/overlay", 1)
        self.create_subscription(CameraInfo, "camera_info", self._on_camera_info, newest_only)
        self.create_subscription(Image, "depth", self._on_frame, newest_only)
        super()._subscribe(newest_only)

    def _on_camera_info(self, info: CameraInfo) -> None:
        self._camera_info = info

    def _segment_frame(self, frame: PointCloud2 | Image, _: SegmentCloud.Response) -> str:
        """Patches take far longer than objects, so they and the pictures are made only for a subscriber."""
        if isinstance(frame, Image) and self._camera_info is None:
            raise InputError(f"no CameraInfo has come on {self.resolve_topic_name('camera_info')}; remap it")
        points = _points(frame, self._camera_info)
        near = within_range(points, self._settings.max_range_m)
        try:
            result = objects.segment_objects(near, up=self._settings.up)
        except NoSurfaceError:  # a camera may well face open space
            result = objects.ObjectSegmentation(np.full(points.shape[:2], -1, np.int32), [])
        self._objects_publisher.publish(objects_message(frame.header, result.objects))
        if self._object_labels_publisher.get_subscription_count():
            self._object_labels_publisher.publish(labelled_message(frame.header, points, result.labels))
        if self._overlay_publisher.get_subscription_count() and len(points) > 1:
            picture = depth_overlay(points, result.labels)
            self._overlay_publisher.publish(to_message(picture, "rgb8", frame.header))
        if self._publisher.get_subscription_count():
            self._publisher.publish(labelled_message(frame.header, points, self._patches(near).labels))
        return result.summary


def _points(frame: PointCloud2 | Image, info: CameraInfo) -> np.ndarray:
    return points_from_depth(frame, info) if isinstance(frame, Image) else points_from_message(frame)


def _warm_up() -> None:
    patches.warm_up()
    objects.warm_up()


def main() -> None:
    run_node(CloudSegmenterNode)
