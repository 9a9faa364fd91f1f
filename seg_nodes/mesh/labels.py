"""Labels of faces: checked, numbered, and read from and written to `.seg`, Princeton and PLY files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.errors import InputError, naming
from seg_nodes.ply import header_text, parse_ply

MAX_PARTS = 100
#: The label of a face that has none, among numbers or among names.
UNLABELLED = -1
_FACE_NUMBERS = re.compile(r"[-\d\s,]*")


def check_labels(labels: Any, n_faces: int) -> np.ndarray:
    given = np.asarray(labels, dtype=None if isinstance(labels, np.ndarray) else object)
    if given.shape != (n_faces,):
        found = f"{len(given):,} labels" if given.ndim == 1 else f"labels of shape {given.shape}"
        raise InputError(f"there are {found} for {n_faces:,} faces; give one label per face")
    if given.dtype == object:
        items = given.tolist()
        if any(isinstance(item, str) for item in items):
            items = [str(UNLABELLED) if np.isscalar(item) and item == UNLABELLED else item for item in items]
        is_mixed = len({isinstance(item, str) for item in items}) > 1 or not all(map(np.isscalar, items))
        given = given if is_mixed else np.array(items)
    if given.dtype.kind not in "biufU" or (given.dtype.kind == "f" and not np.isfinite(given).all()):
        raise InputError("some labels are missing or of another kind; give every face a name, or a number")
    if _is_unlabelled(given).all():
        raise InputError(f"every face is unlabelled ({UNLABELLED}); label some, or leave the mesh out")
    return given


def _is_unlabelled(labels: np.ndarray) -> np.ndarray:
    return labels == (str(UNLABELLED) if labels.dtype.kind == "U" else UNLABELLED)


def number_parts(labels: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The distinct labels of all meshes, sorted, and each mesh's labels as indices into them, or -1."""
    if len({one.dtype.kind == "U" for one in labels}) > 1:
        raise InputError("some meshes are labelled with names and some with numbers; use one kind for all")
    parts = np.unique(np.concatenate([np.unique(one) for one in labels]))
    parts = parts[~_is_unlabelled(parts)]
    if not 2 <= len(parts) <= MAX_PARTS:
        raise InputError(f"the number of distinct labels is {len(parts):,}; label 2 to {MAX_PARTS} parts")
    return parts, [np.where(_is_unlabelled(one), UNLABELLED, np.searchsorted(parts, one)) for one in labels]


def read_labels(path: str | Path, n_faces: int) -> np.ndarray:
    """`.seg` has a number or name for each face. `.txt` has part names, each followed by its faces.

    A `.ply` has a `label` on each face, and perhaps comments that name the numbers.
    """
    path = Path(path)
    with naming(path):
        if path.suffix.lower() == ".ply":
            return check_labels(_from_ply(path.read_bytes()), n_faces)
        try:
            lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
        except UnicodeError:
            raise InputError("it is not UTF-8 text; save it as UTF-8") from None
        lines = [line for line in lines if line and not line.startswith("#")]
        labels = _from_seg(lines) if path.suffix.lower() == ".seg" else _from_part_lists(lines, n_faces)
        return check_labels(labels, n_faces)


def _from_ply(content: bytes) -> np.ndarray:
    try:
        numbers = _whole_if_possible(parse_ply(content, {"face": lambda _: None})["face"]["label"][0])
    except (ValueError, LookupError, TypeError):
        raise InputError("its faces have no readable `label`; put the labels in a .seg file") from None
    legend = dict(re.findall(r"^comment label (\S+) (.*\S)", header_text(content), re.MULTILINE))
    if all(number == name for number, name in legend.items()):
        return numbers
    distinct, place = np.unique(numbers, return_inverse=True)
    return np.array([legend.get(str(number), str(number)) for number in distinct])[place]


def _whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(int) if (np.isfinite(numbers) & (numbers == numbers.round())).all() else numbers


def _from_seg(lines: list[str]) -> np.ndarray:
    distinct, place = np.unique(
        np.array(lines[0].split() if len(lines) == 1 else lines, str), return_inverse=True
    )
    is_number = [re.fullmatch(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?", text) is not None for text in distinct]
    if set(distinct[is_number]) <= {str(UNLABELLED)}:
        return distinct[place]
    if not all(is_number):
        raise InputError(
            f"'{distinct[is_number.index(False)][:40]}' stands among numbers; give one label a line"
        )
    return _whole_if_possible(distinct.astype(float))[place]


def _from_part_lists(lines: list[str], n_faces: int) -> np.ndarray:
    names: list[str] = []
    part = np.full(n_faces, -1)
    for line in lines:
        if not _FACE_NUMBERS.fullmatch(line):
            names.append(line)
            continue
        if not names:
            raise InputError(
                "it starts with numbers, not a part's name; call a file of one label a line .seg"
            )
        numbers = [int(text) for text in re.findall(r"-?\d+", line)]
        outside = [number for number in numbers if not 1 <= number <= n_faces]
        if outside:
            raise InputError(
                f"'{names[-1][:40]}' lists face {outside[0]}, but faces are numbered 1 to {n_faces}; "
                "check that the labels belong to this mesh"
            )
        faces = np.array(numbers, dtype=int) - 1
        taken = faces[(part[faces] >= 0) & (part[faces] != len(names) - 1)]
        if len(taken):
            both = f"'{names[part[taken[0]]]}' and '{names[-1]}'"
            raise InputError(f"face {taken[0] + 1} is in both {both}; list it once")
        part[faces] = len(names) - 1
    if (part < 0).any():
        raise InputError(
            f"{(part < 0).sum():,} of the {n_faces:,} faces are in no part, "
            f"the first being {part.argmin() + 1}; check that the labels belong to this mesh"
        )
    return np.array(names)[part]


def seg_numbers(parts: np.ndarray) -> np.ndarray:
    """The number that stands for each part in a file: itself, or for a name its place from 0."""
    return parts if parts.dtype.kind in "iuf" else np.arange(len(parts))


def format_seg(parts: np.ndarray, part_indices: np.ndarray) -> bytes:
    return "".join(f"{number}\n" for number in seg_numbers(parts)[part_indices].tolist()).encode()


def format_part_lists(parts: np.ndarray, part_indices: np.ndarray) -> bytes:
    if any(_FACE_NUMBERS.fullmatch(str(part)) for part in parts):
        raise InputError("a .txt needs named parts, and this model's are numbers; write a .seg instead")
    lists = {part: np.flatnonzero(part_indices == index) + 1 for index, part in enumerate(parts)}
    return "".join(
        f"{part}\n{' '.join(map(str, faces.tolist()))}\n" for part, faces in lists.items() if len(faces)
    ).encode()
