"""OFF and OBJ."""

import re
from collections.abc import Sequence

import numpy as np

from plume_common.errors import InputError
from seg_nodes.mesh.polygons import Polygons, check_size


def _text(content: bytes) -> str:
    return re.sub(r"#[^\r\n]*", "", content.decode("utf-8-sig", errors="replace"))


def _vertices(lines: Sequence[str]) -> np.ndarray:
    """The first three numbers of each line; colours and the like may follow."""
    if not lines:
        return np.empty((0, 3))
    if "," in lines[0] + lines[-1]:
        raise InputError("the vertices hold commas; write decimal points, and spaces between the numbers")
    return np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2)


def parse_off(content: bytes) -> Polygons:
    # The counts may share the keyword's line, even without a space.
    text = re.sub(r"^\s*(ST)?C?N?OFF", "", _text(content), flags=re.IGNORECASE)
    counts, *lines = filter(str.strip, text.splitlines())
    n_vertices, n_faces = map(int, counts.split()[:2])
    check_size(n_faces)
    if len(lines) != n_vertices + n_faces:
        raise InputError(
            f"the header promises {n_vertices:,} vertices and {n_faces:,} faces, "
            f"but {len(lines):,} lines follow; export the mesh again"
        )
    rows = [line.split() for line in lines[n_vertices:]]
    sizes = [int(row[0]) for row in rows]
    corners = [int(word) for row, size in zip(rows, sizes, strict=True) for word in row[1 : size + 1]]
    if len(corners) != sum(sizes):
        raise ValueError
    return Polygons(_vertices(lines[:n_vertices]), np.array(corners, np.int64), np.array(sizes, np.int64))


def parse_obj_vertices(content: bytes) -> np.ndarray:
    return _vertices(re.findall(r"^[ \t]*v[ \t](.*)", _text(content).replace("\r", "\n"), re.MULTILINE))


def parse_obj(content: bytes) -> Polygons:
    vertices: list[str] = []
    corners, sizes, vertices_so_far = [], [], []
    for line in re.sub(r"\\[ \t]*\r?\n", " ", _text(content)).splitlines():
        words = line.split(maxsplit=1)
        if words and words[0] == "v":
            vertices.append(words[1])
        elif words and words[0] == "f":
            face = [int(word.partition("/")[0]) for word in words[1].split()]
            corners += face
            sizes.append(len(face))
            vertices_so_far.append(len(vertices))
    numbers = np.array(corners, np.int64)
    indices = np.where(
        numbers < 0, numbers + np.repeat(np.array(vertices_so_far, np.int64), sizes), numbers - 1
    )
    outside = numbers[(indices < 0) | (indices >= len(vertices))]
    if len(outside):
        raise InputError(
            f"a face uses vertex {outside[0]}, but the vertices are numbered 1 to {len(vertices)}; "
            "correct the indices"
        )
    return Polygons(_vertices(vertices), indices, np.array(sizes, np.int64))
