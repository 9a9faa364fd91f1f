"""Reads and writes PLY, for clouds and meshes: text or binary, with faces of any and of mixed sizes."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from plume_common.errors import InputError

# Other type names, such as "uint8" and "double", are NumPy's too.
_TYPES = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", float="f4")  # noqa: C408
_BYTE_ORDERS: dict[str, Any] = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
# A binary body may begin with any byte, so the header's last line must end as its first does.
_HEADER = re.compile(
    rb"(?s)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)(.*?)[\r\n][ \t]*end_header[ \t]*(?:\1|\r?\n)", re.I
)

#: For each property: all its values in one array and, if it is a list, how many each row has.
Rows = dict[str, tuple[np.ndarray, np.ndarray | None]]


class _Element(NamedTuple):
    name: str
    size: int
    #: The name, the type of a list's length (None if it is no list), and the type of the values.
    properties: list[tuple[str, np.dtype | None, np.dtype]]


def parse_ply(content: bytes, size_checks: dict[str, Callable[[int], None]]) -> dict[str, Rows]:
    """The elements named in `size_checks`, unless empty. Damage raises a ValueError or LookupError."""
    match = _HEADER.match(content)
    if match is None:
        raise InputError("there is no PLY header; check that the name's ending fits the file")
    elements, is_text = _parse_header(match[2].decode(errors="replace"))
    while elements and elements[-1].name not in size_checks:
        elements.pop()
    for element in elements:
        if element.name in size_checks:
            size_checks[element.name](element.size)
    return dict((_read_text if is_text else _read_binary)(elements, content[match.end() :]))


def header_text(content: bytes) -> str:
    """Empty if the content does not start with a header."""
    match = _HEADER.match(content)
    return match[2].decode(errors="replace") if match else ""


def vertices_of(elements: dict[str, Rows]) -> np.ndarray:
    if "vertex" not in elements:
        return np.empty((0, 3))
    return np.stack([elements["vertex"][axis][0] for axis in "xyz"], axis=1, dtype=np.float64)


def _parse_header(header: str) -> tuple[list[_Element], bool]:
    """A text body is read as if it were binary with nothing but doubles."""
    lines = [line.split() for line in header.splitlines() if line.strip()]
    (encoding,) = (words[1] for words in lines if words[0] == "format")

    def dtype(name: str) -> np.dtype:
        code = "f8" if encoding == "ascii" else _TYPES.get(name, name)
        return np.dtype(code).newbyteorder(_BYTE_ORDERS[encoding])

    elements = []
    for words in lines:
        if words[0] == "element":
            elements.append(_Element(words[1], int(words[2]), []))
        elif words[0] == "property":
            length_type = dtype(words[2]) if words[1] == "list" else None
            elements[-1].properties.append((words[-1].lower(), length_type, dtype(words[-2])))
    return [element for element in elements if element.size], encoding == "ascii"


def _read_text(elements: list[_Element], body: bytes) -> Iterator[tuple[str, Rows]]:
    """A row starts a line. Some writers put more on it than they declare, and some spread it over several."""
    lines = list(filter(bytes.strip, body.splitlines()))
    for element in elements:
        firsts = accumulate(len(line.split()) for line in lines[: len(element.properties)])
        span = next((n for n, values in enumerate(firsts, 1) if values >= len(element.properties)), 1)
        texts, lines = lines[: span * element.size], lines[span * element.size :]
        bounds = 8 * np.cumsum([0, *(len(text.split()) for text in texts)])[::span]
        if len(bounds) <= element.size:
            raise ValueError(f"{len(bounds) - 1:,} of {element.size:,} rows")
        doubles = np.array(b" ".join(texts).split(), dtype=np.float64).tobytes()
        rows, ends = _read_rows(element, doubles, bounds[:-1])
        if (ends > bounds[1:]).any():
            raise ValueError(f"a {element.name} lacks a value")
        yield element.name, rows


def _read_binary(elements: list[_Element], body: bytes) -> Iterator[tuple[str, Rows]]:
    offset = 0
    for element in elements:
        if not 0 < element.size <= len(body):
            raise ValueError(f"too few bytes for {element.size:,} of {element.name}")
        # Usually every row is as long as the first. Where not, their starts are found one by one.
        starts = offset + (_row_end(element, body, offset) - offset) * np.arange(element.size)
        try:
            rows, ends = _read_rows(element, body, starts)
            if not np.array_equal(ends[:-1], starts[1:]):
                raise ValueError
        except (ValueError, IndexError):
            for row in range(element.size):
                starts[row], offset = offset, _row_end(element, body, offset)
            rows, ends = _read_rows(element, body, starts)
        offset = int(ends[-1])
        yield element.name, rows


def _row_end(element: _Element, body: bytes, offset: int) -> int:
    for _, length_type, value_type in element.properties:
        length = 1
        if length_type is not None:
            length = int(np.frombuffer(body, length_type, 1, offset)[0])
            offset += length_type.itemsize
        offset += length * value_type.itemsize
    return offset


def _read_rows(element: _Element, body: bytes, starts: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The rows that begin at these bytes, and where each ends."""

    def gather(dtype: np.dtype, places: np.ndarray) -> np.ndarray:
        return np.ndarray(len(body) - dtype.itemsize + 1, dtype, body, strides=(1,))[places]

    rows: Rows = {}
    places = starts
    for name, length_type, value_type in element.properties:
        if length_type is None:
            rows[name], places = (gather(value_type, places), None), places + value_type.itemsize
            continue
        given, places = gather(length_type, places), places + length_type.itemsize
        if not (given.min() >= 0 and given.sum(dtype=np.float64) <= len(body)):
            raise ValueError(f"a list of {name} has an impossible length")
        lengths = given.astype(np.int64)
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        rows[name] = gather(value_type, np.repeat(places, lengths) + within * value_type.itemsize), lengths
        places = places + lengths * value_type.itemsize
    return rows, places


def format_ply(
    vertices: np.ndarray,
    columns: dict[str, np.ndarray],
    faces: tuple[np.ndarray, np.ndarray] | None = None,
    comments: Sequence[str] = (),
) -> bytes:
    """Binary. `faces` are corners and sizes. `columns` describe the faces, or without any the vertices."""
    header = ["ply", "format binary_little_endian 1.0"]
    header += [f"comment {' '.join(comment.split())}" for comment in comments]

    def packed(named: dict[str, np.ndarray]) -> np.ndarray:
        header.extend(f"property {_type_name(values)} {name}" for name, values in named.items())
        records = np.rec.fromarrays(list(named.values()), [(n, f"<{v.dtype.char}") for n, v in named.items()])
        return np.asarray(records).view(np.uint8).reshape(len(records), -1)

    header.append(f"element vertex {len(vertices)}")
    body = packed(dict(zip("xyz", vertices.T, strict=True)) | ({} if faces else columns)).tobytes()
    if faces:
        corners, sizes = faces
        lengths = sizes.astype("u1" if sizes.max() < 256 else "<i4")
        header += [f"element face {len(sizes)}", f"property list {_type_name(lengths)} int vertex_indices"]
        before, after = lengths.view(np.uint8).reshape(len(sizes), -1), packed(columns)
        ends = 4 * np.cumsum(sizes)
        places = np.repeat(np.c_[ends - 4 * sizes, ends], [before.shape[1], after.shape[1]], axis=1).ravel()
        body += np.insert(
            corners.astype("<i4").view(np.uint8), places, np.c_[before, after].ravel()
        ).tobytes()
    return "\n".join([*header, "end_header\n"]).encode() + body


def colour_columns(colours: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("red", "green", "blue"), colours.T, strict=True))


def _type_name(values: np.ndarray) -> str:
    return next((name for name, code in _TYPES.items() if values.dtype == code), "double")
