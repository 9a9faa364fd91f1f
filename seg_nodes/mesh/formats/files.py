"""Reads a mesh, and writes its segmentation, in the format that the file's name ends with."""

import io
from pathlib import Path

import numpy as np

from plume_common.errors import InputError, naming
from plume_common.files import written_whole
from seg_nodes.mesh.formats.scenes import parse_dae, parse_glb
from seg_nodes.mesh.formats.text import parse_obj, parse_off
from seg_nodes.mesh.labels import format_part_lists, format_seg, seg_numbers
from seg_nodes.mesh.polygons import Polygons, as_polygons, check_size
from seg_nodes.mesh.segmenter import MeshSegmentation
from seg_nodes.palette import label_colours
from seg_nodes.ply import colour_columns, format_ply, parse_ply, vertices_of

MAX_FILE_BYTES = 1_000_000_000
OUTPUT_SUFFIXES = (".seg", ".ply", ".txt")


def _parse_stl(content: bytes) -> Polygons:
    from trimesh.exchange.stl import load_stl  # half a second, which the other formats need not pay

    is_binary = len(content) == 84 + 50 * int.from_bytes(content[80:84], "little")
    if not is_binary:
        if b"endsolid" not in content[-1000:].lower():
            raise ValueError
        content = content.decode("ascii", errors="ignore").encode()
    loaded = load_stl(io.BytesIO(content))
    solids = loaded.get("geometry", {"": loaded}).values()
    vertices = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    return as_polygons((vertices, np.arange(len(vertices)).reshape(-1, 3)))


def _parse_ply(content: bytes) -> Polygons:
    elements = parse_ply(content, {"vertex": lambda _: None, "face": check_size})
    faces = elements.get("face", {"vertex_index": (np.empty(0), np.empty(0))})
    corners, sizes = faces.get("vertex_indices") or faces["vertex_index"]
    if sizes is None or (corners % 1 != 0).any():
        raise ValueError
    return Polygons(vertices_of(elements), corners.astype(np.int64), sizes.astype(np.int64))


PARSERS = {
    ".off": parse_off,
    ".obj": parse_obj,
    ".ply": _parse_ply,
    ".stl": _parse_stl,
    ".glb": parse_glb,
    ".dae": parse_dae,
}


def read_mesh(path: str | Path) -> Polygons:
    """The faces are the file's own, in its order: a quad stays one face."""
    path = Path(path)
    suffix = path.suffix.lower()
    with naming(path):
        if suffix not in PARSERS:
            raise InputError(
                f"the name does not end in {', '.join(PARSERS)}; convert the mesh to one of these"
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is over {MAX_FILE_BYTES / 1e9:g} GB; simplify the mesh")
        try:
            return PARSERS[suffix](path.read_bytes())
        except (InputError, OSError, MemoryError):
            raise
        except Exception:  # on a damaged file, the libraries raise errors of every kind
            raise InputError(
                f"the file is cut short or is not {suffix[1:].upper()}; export it again"
            ) from None


def check_output_name(path: Path) -> None:
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(f"cannot write {path}; end its name in one of {', '.join(OUTPUT_SUFFIXES)}")


def write_segmentation(path: str | Path, mesh: object, result: MeshSegmentation) -> None:
    """`.seg`: a number a line. `.ply`: the mesh, coloured. `.txt`: the Princeton label format."""
    path = Path(path)
    check_output_name(path)
    if path.suffix.lower() == ".ply":
        numbers = seg_numbers(result.parts)
        legend = [f"label {number} {name}" for number, name in zip(numbers, result.part_names, strict=True)]
        polygons, labels = as_polygons(mesh), numbers[result.part_indices]
        columns = colour_columns(label_colours(result.part_indices)) | {
            "label": labels.astype(np.int32 if np.array_equal(labels, labels.astype(np.int32)) else float),
            "confidence": result.confidences.astype(np.float32),
        }
        faces = polygons.corners, polygons.sizes
        content = format_ply(polygons.vertices.astype(float), columns, faces, legend)
    else:
        formatter = format_seg if path.suffix.lower() == ".seg" else format_part_lists
        content = formatter(result.parts, result.part_indices)
    with written_whole(path) as draft:
        draft.write_bytes(content)
