"""Finds training meshes and their label files."""

import re
from collections.abc import Sequence
from pathlib import Path

from plume_common.errors import InputError
from seg_nodes.mesh.formats.files import PARSERS
from seg_nodes.ply import header_text

#: What follows the mesh's stem in the name of its label file.
_LABEL_ENDINGS = (".seg", "_labels.txt")
_HEADER_BYTES = 100_000


def find_labelled_meshes(inputs: Sequence[Path], label_folder: Path | None = None) -> list[tuple[Path, Path]]:
    """Each mesh named, or in a folder named, with its label file."""
    meshes = [mesh for path in inputs for mesh in _meshes_at(path)]
    # A mesh given twice would be validated against itself.
    mesh_of: dict[Path, Path] = {}
    for mesh in meshes:
        labels = _label_file(mesh, label_folder or mesh.parent)
        other = mesh_of.setdefault(labels, mesh)
        if not other.samefile(mesh):
            raise InputError(f"{other} and {mesh} would share the labels {labels}; leave one out")
    return [(mesh, labels) for labels, mesh in mesh_of.items()]


def _meshes_at(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"there is no {path}; name mesh files, or folders of them")
    if not path.is_dir():
        return [path]
    found = [
        file for file in path.iterdir() if file.suffix.lower() in PARSERS and not file.name.startswith(".")
    ]
    if not found:
        raise InputError(
            f"{path} holds no OFF, OBJ, PLY, STL, GLB or DAE file; name the folder that has the meshes"
        )
    return sorted(found)


def _label_file(mesh: Path, folder: Path) -> Path:
    candidates = [folder / f"{mesh.stem}{ending}" for ending in _LABEL_ENDINGS]
    found = [path for path in candidates if path.is_file()]
    ply = folder / (mesh.name if mesh.suffix.lower() == ".ply" else f"{mesh.stem}.ply")
    if not found and ply.is_file() and _labels_its_faces(ply):
        found = [ply]
    if not found:
        raise InputError(f"{mesh} has no labels; put them in {' or '.join(map(str, candidates))}")
    if len(found) > 1:
        raise InputError(f"{mesh} has labels in both {found[0]} and {found[1]}; move one away")
    return found[0].resolve()


def _labels_its_faces(ply: Path) -> bool:
    with ply.open("rb") as file:
        header = header_text(file.read(_HEADER_BYTES))
    return re.search(r"property\s+\w+\s+label\b", header.partition("element face")[2], re.I) is not None
