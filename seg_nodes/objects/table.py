"""Objects as a table of candidates, and as JSON."""

import csv
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from plume_common.files import written_whole
from seg_nodes.objects.boxes import SceneObject

_COLUMNS = "name,label,points,x,y,z,x_min,y_min,z_min,x_max,y_max,z_max"


def placed(found: SceneObject, metre: float, pose: tuple[float, ...]) -> SceneObject:
    """In metres, and in the frame in which the cloud's own has `pose`: x, y, z, qx, qy, qz, qw."""
    turn, shift_m = Rotation.from_quat(pose[3:]).as_matrix(), np.array(pose[:3])
    plane = found.plane
    if plane is not None:
        plane = np.append(turn @ plane[:3], plane[3] / metre - turn @ plane[:3] @ shift_m)
    return replace(
        found,
        centroid=turn @ found.centroid / metre + shift_m,
        box_centre=turn @ found.box_centre / metre + shift_m,
        box_axes=turn @ found.box_axes,
        box_size=found.box_size / metre,
        plane=plane,
    )


def write_table(path: Path, objects: list[SceneObject]) -> None:
    """Floors, tables and walls are left out: they would outweigh the things that can leak."""
    with written_whole(path) as draft, draft.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS.split(","))
        for found in objects:
            if found.kind == "object":
                places = (*found.centroid, *found.corners.min(axis=0), *found.corners.max(axis=0))
                writer.writerow([found.name, found.label, found.point_count, *(f"{m:.4f}" for m in places)])


def summary_of(found: SceneObject) -> dict[str, Any]:
    return {"name": found.name} | {name: np.asarray(value).tolist() for name, value in asdict(found).items()}
