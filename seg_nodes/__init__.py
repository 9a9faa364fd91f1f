"""Image, point-cloud and mesh segmentation. The names load on first use, to keep `--help` quick."""

from typing import Any

from plume_common.lazy import load_name

_MODULES = {
    "segment_image": "image.segment",
    "ImageStream": "image.stream",
    "segment_cloud": "cloud.segment",
    "segment_objects": "objects.segment",
    "MeshSegmenter": "mesh.segmenter",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return load_name(__name__, name, _MODULES)
