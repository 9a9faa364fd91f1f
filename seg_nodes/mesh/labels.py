"""Labels of faces: checked, numbered, and read from and written to `.seg` and Princeton label files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.errors import InputError, naming

MAX_PARTS = 100
_FACE_NUMBERS = re.compile(r"[-\d\s,]*")


def check_labels(labels: Any, n_faces: int) -> np.ndarray:
    given = np.asarray(labels, dtype=None if isinstance(labels, np.ndarray) else object)
    if given.shape != (n_faces,):
        found = f"{len(given):,} labels" if given.ndim == 1 else f"labels of shape {given.shape}"
        raise InputError(f"there are {found} for {n_faces:,} faces; give one label per face")
    if given.dtype == object:
        items = given.tolist()
        is_mixed = len({isinstance(item, str) for item in items}) > 1 or not all(map(np.isscalar, items))
        given = given if is_mixed else np.array(items)
    if given.dtype.kind not in "biufU" or (given.dtype.kind == "f" and not np.isfinite(given).all()):
        raise InputError("some labels are missing or of another kind; give every face a name, or a number")
    return given


def number_parts(labels: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The distinct labels of all meshes, sorted, and each mesh's labels as indices into them."""
    if len({one.dtype.kind == "U" for one in labels}) > 1:
        raise InputError("some meshes are labelled with names and some with numbers; use one kind for all")
    parts = np.unique(np.concatenate([np.unique(one) for one in labels]))
    if not 2 <= len(parts) <= MAX_PARTS:
        raise InputError(f"the number of distinct labels is {len(parts):,}; label 2 to {MAX_PARTS} parts")
    return parts, [np.searchsorted(parts, one) for one in labels]


def read_labels(path: str | Path, n_faces: int) -> np.ndarray:
    """`.seg` has a number or name for each face. `.txt` has part names, each followed by its faces."""
    path = Path(path)
    with naming(path):
        try:
            lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
        except UnicodeError:
            raise InputError("it is not UTF-8 text; save it as UTF-8") from None
        lines = [line for line in lines if line and not line.startswith("#")]
        labels = _from_seg(lines) if path.suffix.lower() == ".seg" else _from_part_lists(lines, n_faces)
        return check_labels(labels, n_faces)


def _from_seg(lines: list[str]) -> np.ndarray:
    distinct, place = np.unique(
        np.array(lines[0].split() if len(lines) == 1 else lines, str), return_inverse=True
    )
    is_number = [re.fullmatch(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?", text) is not None for text in distinct]
    if not any(is_number):
        return distinct[place]
    if not all(is_number):
        raise InputError(
            f"'{distinct[is_number.index(False)][:40]}' stands among numbers; give one label a line"
        )
    numbers = distinct.astype(float)
    return (numbers.astype(int) if (numbers == numbers.round()).all() else numbers)[place]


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
