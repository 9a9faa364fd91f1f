"""Image, point-cloud and mesh segmentation. The names load on first use, to keep `--help` quick."""

from importlib import import_module
from typing import Any

_MODULES = {
    "segment_image": "seg_nodes.image.segment",
    "segment_cloud": "seg_nodes.cloud.segment",
    "MeshSegmenter": "seg_nodes.mesh.segmenter",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
