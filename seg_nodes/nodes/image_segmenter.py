"""Serves `segment_image`."""

from dataclasses import asdict

import numpy as np
from plume_interfaces.srv import SegmentImage

from plume_common.nodes.base import run_node
from seg_nodes.image.segment import segment_image, warm_up
from seg_nodes.image.settings import ImageSettings
from seg_nodes.nodes.arrays import to_field
from seg_nodes.nodes.image_messages import DEPTH_ENCODING, to_array, to_message
from seg_nodes.nodes.service import SegmenterNode


class ImageSegmenterNode(SegmenterNode):
    subject = "image"
    service_type = SegmentImage

    def segment(self, request: SegmentImage.Request, response: SegmentImage.Response) -> str:
        settings = asdict(self._settings)
        settings["n_clusters"] = request.n_clusters or self._settings.n_clusters
        settings["method"] = request.method or self._settings.method
        settings["zero_is_invalid"] |= request.image.encoding == DEPTH_ENCODING
        result = segment_image(to_array(request.image), **settings)

        response.labels = to_message(result.labels.astype(np.int16), "16SC1", request.image.header)
        response.n_clusters = result.n_clusters
        response.centers = to_field(result.centers, "d")
        response.method = result.method
        for name, value in asdict(result.quality).items():
            setattr(response, name, value)
        return result.summary


def main() -> None:
    run_node(lambda: ImageSegmenterNode(ImageSettings, warm_up))
