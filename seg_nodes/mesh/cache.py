"""Keeps descriptors on disk, under a digest of the surface that they describe."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from seg_nodes.mesh.descriptors.sets import CURRENT_SET, describe
from seg_nodes.mesh.patches import Patches
from seg_nodes.mesh.storage import DAMAGE, load_arrays, save_arrays
from seg_nodes.mesh.surface import Surface


def default_cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "plume_locator" / "descriptors"


def describe_cached(surface: Surface, patches: Patches, folder: Path | None) -> np.ndarray:
    if folder is None:
        return describe(surface, patches, CURRENT_SET)
    digest = hashlib.sha256(surface.centres.tobytes() + surface.normals.tobytes())
    digest.update(patches.of_triangle.tobytes())
    path = folder / f"set{CURRENT_SET}-{digest.hexdigest()[:32]}.npz"
    with suppress(*DAMAGE):
        return load_arrays(path)["descriptors"]
    descriptors = describe(surface, patches, CURRENT_SET)
    with suppress(OSError):  # a full or read-only cache only costs time
        save_arrays(path, descriptors=descriptors)
    return descriptors
