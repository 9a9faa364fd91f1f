"""Serves `segment_image`, and follows a camera."""

from dataclasses import asdict
from typing import Any

import numpy as np
from plume_interfaces.srv import SegmentImage
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

from plume_common.nodes.base import run_node
from seg_nodes.image.preview import draw_overlay
from seg_nodes.image.segment import segment_image, warm_up
from seg_nodes.image.settings import ImageNodeSettings
from seg_nodes.image.stream import ImageStream
from seg_nodes.nodes.arrays import to_field
from seg_nodes.nodes.image_input import ImageInput
from seg_nodes.nodes.image_messages import DEPTH_ENCODING, decompress, source_encoding, to_array, to_message
from seg_nodes.nodes.service import SegmenterNode


class ImageSegmenterNode(SegmenterNode):
    subject = "image"
    service_type = SegmentImage
    labels_type = Image
    _video: ImageStream
    _video_source: tuple[str, str] | None = None

    def segment(self, request: SegmentImage.Request, response: SegmentImage.Response) -> str:
        settings = self._settings_for(request.image)
        settings["n_clusters"] = request.n_clusters or self._settings.n_clusters
        settings["method"] = request.method or self._settings.method
        result = segment_image(to_array(request.image), **settings)

        response.labels = to_message(result.labels.astype(np.int16), "16SC1", request.image.header)
        response.n_clusters = result.n_clusters
        response.centers = to_field(result.centers, "d")
        response.method = result.method
        for name, value in asdict(result.quality).items():
            setattr(response, name, value)
        return result.summary

    def _settings_for(self, image: Image | CompressedImage) -> dict[str, Any]:
        settings = asdict(self._settings)
        del settings["steady"]
        settings["zero_is_invalid"] |= source_encoding(image) == DEPTH_ENCODING
        return settings

    def _subscribe(self, newest_only: QoSProfile) -> None:
        self._overlay_publisher = self.create_publisher(Image, "~/overlay", 1)
        ImageInput(self, self.subject, self._on_frame, newest_only)

    def _segment_frame(self, frame: Image | CompressedImage, _: SegmentImage.Response) -> str:
        image = to_array(frame) if isinstance(frame, Image) else decompress(frame)
        source = frame.header.frame_id, source_encoding(frame)
        if source != self._video_source or not self._settings.steady:
            self._video, self._video_source = ImageStream(**self._settings_for(frame)), source
        labels = self._video.segment(image)
        self._publisher.publish(to_message(labels.astype(np.int16), "16SC1", frame.header))
        if self._overlay_publisher.get_subscription_count():
            self._overlay_publisher.publish(to_message(draw_overlay(image, labels), "rgb8", frame.header))
        return "a frame"


def main() -> None:
    run_node(lambda: ImageSegmenterNode(ImageNodeSettings, warm_up))
