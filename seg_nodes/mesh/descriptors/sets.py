"""The numbered sets of descriptors.

A model names the set it was trained on, and must give the same labels in every later release. So a
released set never changes, and nor do the surface and patches under it: add a set instead.
"""

import numpy as np

from seg_nodes.mesh.descriptors import local, machined, volume, whole
from seg_nodes.mesh.descriptors.shape import Shape
from seg_nodes.mesh.patches import Patches
from seg_nodes.mesh.surface import Surface

#: For each set: its families, and the number of columns in each.
DESCRIPTOR_SETS = {
    1: {
        local.curvature: 15,
        local.pca: 48,
        whole.shape_context: 38,
        whole.geodesic: 20,
        volume.shape_diameter: 21,
        volume.protrusion: 13,
        volume.exposure: 9,
        whole.position: 28,
        whole.heat_kernel: 11,
    }
}
DESCRIPTOR_SETS[2] = DESCRIPTOR_SETS[1] | {
    machined.profile: 17,
    machined.planes: 10,
    machined.facet: 45,
    machined.lump: 45,
}
CURRENT_SET = 2


def family_of_columns(descriptor_set: int) -> np.ndarray:
    widths = list(DESCRIPTOR_SETS[descriptor_set].values())
    return np.repeat(np.arange(len(widths)), widths)


def describe(surface: Surface, patches: Patches, descriptor_set: int) -> np.ndarray:
    """(patches, columns)"""
    shape = Shape(surface, patches)
    return np.hstack([shape.columns(family) for family in DESCRIPTOR_SETS[descriptor_set]], dtype=np.float32)
