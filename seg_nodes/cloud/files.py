"""Reads clouds, and writes them back coloured and labelled. Each format imports its library when used."""

import csv
import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from plume_common.errors import InputError
from plume_common.files import written_whole
from seg_nodes.cloud.records import coordinate_type, labelled_records
from seg_nodes.cloud.sampling import check_point_count
from seg_nodes.mesh.formats.text import parse_obj_vertices
from seg_nodes.palette import label_colours
from seg_nodes.ply import colour_columns, format_ply, parse_ply, vertices_of

_HEADER_BYTES = 65_536
_NO_VIEWPOINT = (0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)
_DAMAGE = (ValueError, LookupError, OverflowError, TypeError, RuntimeError, struct.error, csv.Error)


def read_cloud(path: str | Path) -> np.ndarray:
    """The points in the file's order: (N, 3), or (height, width, 3) for an organised PCD."""
    path = Path(path)
    read = _for_suffix(path, _READERS)
    try:
        return read(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        detail = " ".join(str(error).split())[:120]
        raise InputError(f"{path} is cut short or damaged ({detail}); export it again") from None


def read_viewpoint(path: str | Path) -> tuple[float, ...]:
    """A PCD file's VIEWPOINT: x, y, z, then a quaternion with w first. Other files have the default."""
    if Path(path).suffix.lower() != ".pcd":
        return _NO_VIEWPOINT
    with Path(path).open("rb") as file:
        line = re.search(rb"(?im)^[ \t]*VIEWPOINT(.*)", file.read(_HEADER_BYTES).partition(b"\nDATA")[0])
    with suppress(ValueError):
        if line and len(words := line[1].split()) == len(_NO_VIEWPOINT):
            return tuple(map(float, words))
    return _NO_VIEWPOINT


def write_cloud(
    path: str | Path, points: np.ndarray, labels: np.ndarray, viewpoint: tuple[float, ...] = _NO_VIEWPOINT
) -> None:
    """Every point is written, in order. Only PCD holds a viewpoint. The file appears once it is whole."""
    path = Path(path)
    write = _for_suffix(path, _WRITERS)
    if write is _write_pcd:
        write = partial(write, viewpoint=viewpoint)
    with written_whole(path) as draft:
        write(draft, points, labels)


def check_output_name(path: Path) -> None:
    _for_suffix(path, _WRITERS)


def _for_suffix(path: Path, choices: dict[str, Callable[..., Any]]) -> Callable[..., Any]:
    if path.suffix.lower() not in choices:
        raise InputError(f"{path} is not a known kind of cloud file; use one of {', '.join(choices)}")
    return choices[path.suffix.lower()]


def _read_pcd(path: Path) -> np.ndarray:
    from pypcd4 import MetaData, PointCloud

    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
        end = re.search(rb"^DATA[^\n]*\n", start, re.MULTILINE)
        if not end:
            raise InputError("there is no PCD header; check that the name's ending fits the file")
        header = MetaData.parse_header(_plain_pcd_header(start[: end.end()].decode("utf-8-sig", "replace")))
        check_point_count(header.points)
        file.seek(end.end())
        if header.data == "ascii" and header.points:  # pypcd4 wants exactly one space between values
            names = header.build_dtype().names or ()
            points = np.loadtxt(file, usecols=[names.index(axis) for axis in "xyz"], ndmin=2)
        else:
            whole: Any = io.BytesIO(header.compose_header().encode() + file.read())
            records = PointCloud.from_fileobj(whole).pc_data
            points = np.column_stack([records[axis] for axis in "xyz"])
    if len(points) != header.points:
        raise ValueError(f"{len(points):,} of {header.points:,} points")
    organised = header.height > 1 and header.height * header.width == len(points)
    return points.reshape(header.height, header.width, 3) if organised else points


def _plain_pcd_header(text: str) -> list[str]:
    """As pypcd4 wants it: nothing left out, no empty or repeated field, and no version but its own."""
    said = {words[0].upper(): words[1:] for words in map(str.split, text.lower().splitlines()) if words}
    names = said["FIELDS"]
    if not set("xyz") <= set(names):
        raise InputError(f"the fields are {', '.join(names)}; a cloud needs x, y and z")
    names = [name if name in ("x", "y", "z") else f"other{n}" for n, name in enumerate(names)]
    fields = zip(names, said["SIZE"], said["TYPE"], said.get("COUNT", ["1"] * len(names)), strict=True)
    columns = zip(*((name, size, kind.upper(), n) for name, size, kind, n in fields if int(n)), strict=True)
    width, height = int((said.get("WIDTH") or said["POINTS"])[0]), int(said.get("HEIGHT", "1")[0])
    count = said["POINTS"][0] if "POINTS" in said else width * height
    lines = [
        " ".join([key, *row]) for key, row in zip(("FIELDS", "SIZE", "TYPE", "COUNT"), columns, strict=True)
    ]
    return [*lines, f"WIDTH {width}", f"HEIGHT {height}", f"POINTS {count}", f"DATA {said['DATA'][0]}"]


def _read_las(path: Path) -> np.ndarray:
    import laspy

    try:
        with laspy.open(path) as file:
            count = file.header.point_count
            check_point_count(count)
            points = file.read().xyz
    except laspy.LaspyException as error:
        raise ValueError(error) from None
    if len(points) != count:
        raise ValueError(f"{len(points):,} of {count:,} points")
    return points


def _read_obj(path: Path) -> np.ndarray:
    return parse_obj_vertices(path.read_bytes())


def _read_ply(path: Path) -> np.ndarray:
    return vertices_of(parse_ply(path.read_bytes(), {"vertex": check_point_count}))


def _read_text(path: Path) -> np.ndarray:
    from seg_nodes.cloud.text_table import read_text

    return read_text(path)


def _write_pcd(path: Path, points: np.ndarray, labels: np.ndarray, viewpoint: tuple[float, ...]) -> None:
    from pypcd4 import Encoding, PointCloud

    records = labelled_records(points, labels)
    names = records.dtype.names or ()
    cloud = PointCloud.from_points(
        [records[name] for name in names], names, [records.dtype[n] for n in names]
    )
    cloud.metadata.viewpoint = viewpoint  # type: ignore[assignment]
    if labels.ndim == 2:
        cloud.metadata.height, cloud.metadata.width = labels.shape
    cloud.save(path, Encoding.BINARY)


def _write_ply(path: Path, points: np.ndarray, labels: np.ndarray) -> None:
    points, labels = points.reshape(-1, 3), labels.ravel()
    with np.errstate(over="ignore"):
        vertices = points.astype(coordinate_type(points, labels))
    columns = colour_columns(label_colours(labels)) | {"label": labels.astype(np.uint32)}
    path.write_bytes(format_ply(vertices, columns))


def _write_csv(path: Path, points: np.ndarray, labels: np.ndarray) -> None:
    points, labels = points.reshape(-1, 3), labels.ravel()
    number = "%.9g," if points.dtype == np.float32 else "%.15g,"
    rows = np.column_stack([points, label_colours(labels), labels])
    with path.open("w") as file:
        file.write("x,y,z,red,green,blue,label\n")
        for block in np.array_split(rows, 1 + len(rows) // 10_000):  # savetxt formats row by row, slowly
            file.write((3 * number + "%d,%d,%d,%d\n") * len(block) % tuple(block.ravel().tolist()))


_READERS: dict[str, Callable[..., Any]] = {
    ".pcd": _read_pcd,
    ".ply": _read_ply,
    ".las": _read_las,
    ".laz": _read_las,
    ".obj": _read_obj,
    **dict.fromkeys((".xyz", ".csv", ".tsv", ".txt", ".asc", ".pts"), _read_text),
}
_WRITERS: dict[str, Callable[..., Any]] = {".ply": _write_ply, ".pcd": _write_pcd, ".csv": _write_csv}
