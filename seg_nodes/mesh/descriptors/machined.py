"""Descriptors for flat, turned and sharp-edged parts, on which one neighbourhood looks much like the next."""

import numpy as np
from scipy.spatial import ConvexHull

from seg_nodes.mesh.descriptors.shape import Shape
from seg_nodes.mesh.surface import outer

_SLICES = 48
_SAMPLES = 500
#: A change of normal between patches that is more than a curved surface explains.
_SHARP_TURN = 0.3


def profile(shape: Shape) -> list[np.ndarray]:
    """The place on the outline that a lathe would cut. No column depends on the sign of the axis."""
    axis, origin = shape.lathe_axis
    heights = (shape.centres - origin) @ axis
    spokes = shape.centres - origin - np.outer(heights, axis)
    radii, length = np.linalg.norm(spokes, axis=1), np.ptp(heights) + 1e-6
    widths = radii / (radii.max() + 1e-6)
    places = (2 * heights - heights.min() - heights.max()) / length

    slices, outline = ((places + 1) / 2 * _SLICES).astype(int), np.full(_SLICES, 1e-2)
    np.maximum.at(outline, slices, widths)
    outline = np.where(outline > 1e-2, outline, np.maximum(np.roll(outline, 1), np.roll(outline, -1)))
    widest_below = np.maximum.accumulate(outline)[slices]
    widest_above = np.maximum.accumulate(outline[::-1])[::-1][slices]
    middle, widest = (np.average(np.linspace(-1, 1, _SLICES), weights=outline**power) for power in (2, 12))
    heavy_end, facing = np.tanh(15 * middle), shape.normals @ axis
    return [
        radii,
        widths,
        shape.rank(radii),
        outline[slices],
        widths / (outline[slices] + 0.02),
        np.abs(places),
        places * heavy_end,
        (places - widest) * heavy_end,
        np.abs(places - widest),
        np.minimum(widest_below, widest_above),
        (widest_above - widest_below) * heavy_end,
        np.abs(facing),
        facing * heavy_end,
        facing * np.tanh(10 * (places - widest)),
        (shape.normals * spokes).sum(axis=1) / (radii + 0.005),
        np.log(length * (1 - np.abs(places)) / 2 + 0.01),
        np.where(places > 0, outline[-3], outline[2]),
    ]


def planes(shape: Shape) -> list[np.ndarray]:
    """What lies above, below, in and parallel to the patch's plane, and its depth in the convex hull."""
    centres, normals = shape.centres.astype(np.float32), shape.normals.astype(np.float32)
    heights = normals @ centres[:_SAMPLES].T - (normals * centres).sum(axis=1, keepdims=True)
    alignments = normals @ normals[:_SAMPLES].T
    above, below = np.maximum(heights.max(axis=1), 0), np.maximum(-heights.min(axis=1), 0)
    is_above, is_below = np.clip(heights / 0.03, 0, 1), np.clip(-heights / 0.03, 0, 1)
    is_parallel = np.exp(30 * (np.abs(alignments) - 1))
    is_level, is_alike = np.exp(-np.minimum((heights / 0.015) ** 2, 30)), is_parallel * (alignments > 0)
    shares = is_above, is_parallel, is_parallel * is_level, is_alike * is_above, is_alike * is_below
    # "QJ" lets the hull cope with flat input.
    hull = ConvexHull(shape.centres[:_SAMPLES], qhull_options="QJ").equations.astype(np.float32)
    depths = np.maximum(-(centres @ hull[:, :3].T + hull[:, 3]).max(axis=1), 0)
    return [
        np.log(np.column_stack([above, below, above + below, depths]) + 0.01),
        above / (above + below + 0.01),
        *(np.sqrt(share.mean(axis=1)) for share in shares),
    ]


def facet(shape: Shape) -> list[np.ndarray]:
    """The plane, cylinder or other smooth stretch between sharp edges that the patch lies on."""
    return _region(shape, np.exp(-((shape.turns / 0.2) ** 2)))


def lump(shape: Shape) -> list[np.ndarray]:
    """The piece between concave edges that the patch lies on, such as a boss or one step of a shaft."""
    return _region(shape, np.exp(-((np.minimum(shape.turns, 0) / 0.12) ** 2)))


def _region(shape: Shape, openness: np.ndarray) -> list[np.ndarray]:
    """A region's size, form, edges and place. Its limits are soft, so no threshold can split or join it."""
    centres, normals, axis = shape.centres, shape.normals, shape.lathe_axis[0]
    edges = [
        shape.patches.graph(np.maximum(side * shape.turns - _SHARP_TURN, 0)).sum(1).A for side in (1, -1)
    ]
    moments = [centres, normals, outer(centres), outer(normals), (centres * normals).sum(axis=1), *edges]
    places = [shape.columns(profile), shape.columns(planes), np.log(shape.inner_balls + 0.005)]
    means = shape.pool(np.column_stack(moments + places), openness)
    middle, facing, squares, fan, reach, edge_shares, place = np.split(means, [3, 6, 15, 24, 25, 27], axis=1)
    covariance = squares - outer(middle) + 1e-4 * np.eye(3).ravel()
    sizes = np.sqrt(np.linalg.eigvalsh(covariance.reshape(-1, 3, 3)))
    sizes = np.column_stack([sizes, np.sqrt(covariance @ np.outer(axis, axis).ravel())])
    size, outwards = np.linalg.norm(sizes[:, :3], axis=1), (middle * facing).sum(axis=1)
    return [
        np.log(sizes),
        sizes / size[:, None],
        np.linalg.eigvalsh(fan.reshape(-1, 3, 3)),
        np.linalg.norm(facing, axis=1),
        (reach[:, 0] - outwards) / size,  # negative in a hole
        np.linalg.norm(middle, axis=1) / shape.radius,
        outwards / shape.radius,
        np.log(edge_shares + 0.02),
        place,
    ]
