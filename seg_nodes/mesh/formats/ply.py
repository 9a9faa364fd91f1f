"""PLY, as text or binary, with faces of any and of mixed sizes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from seg_nodes.mesh.polygons import Polygons, check_size

# Other type names, such as "uint8", are NumPy's too.
_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
}
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}

#: For each property: all its values in one array, and how many each row has.
_Table = dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass
class _Element:
    name: str
    count: int
    #: The name, the type of a list's length (None if it is no list), and the type of the values.
    properties: list[tuple[str, np.dtype | None, np.dtype]] = field(default_factory=list)


def parse_ply(content: bytes) -> Polygons:
    # A binary body may begin with any byte, so the header's last line must end as its first does.
    match = re.match(
        rb"(?s)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)(.*?)[\r\n][ \t]*end_header[ \t]*(?:\1|\r?\n)",
        content,
    )
    if match is None:
        raise ValueError
    elements, is_text = _parse_header(match[2].decode(errors="replace"))
    check_size(sum(element.count for element in elements if element.name == "face"))
    read = _read_text if is_text else _read_binary
    tables: dict[str, _Table] = {}
    for name, table in read([element for element in elements if element.count], content[match.end() :]):
        tables[name] = table
        if {"vertex", "face"} <= tables.keys():
            break
    vertices = np.column_stack([tables["vertex"][axis][0] for axis in "xyz"]).astype(np.float64)
    faces = tables.get("face", {"vertex_index": (np.empty(0), np.empty(0))})
    corners, sizes = faces.get("vertex_indices") or faces["vertex_index"]
    if (corners % 1 != 0).any():
        raise ValueError
    return Polygons(vertices, corners.astype(np.int64), sizes.astype(np.int64))


def _parse_header(header: str) -> tuple[list[_Element], bool]:
    """A text body is read as if it were binary with nothing but doubles."""
    lines = [line.split() for line in header.splitlines() if line.strip()]
    (encoding,) = (words[1] for words in lines if words[0] == "format")

    def dtype(name: str) -> np.dtype:
        code = "f8" if encoding == "ascii" else _TYPES.get(name, name)
        return np.dtype(_BYTE_ORDERS[encoding] + np.dtype(code).str[1:])

    elements = []
    for words in lines:
        if words[0] == "element":
            elements.append(_Element(words[1], int(words[2])))
        elif words[0] == "property":
            length_type = dtype(words[2]) if words[1] == "list" else None
            elements[-1].properties.append((words[-1], length_type, dtype(words[-2])))
    return elements, encoding == "ascii"


def _read_text(elements: list[_Element], body: bytes) -> Iterator[tuple[str, _Table]]:
    """A row is a line. Some writers put more on it than they declare."""
    lines = filter(bytes.strip, body.splitlines())
    for element in elements:
        rows = list(islice(lines, element.count))
        bounds = 8 * np.cumsum([0, *(len(row.split()) for row in rows)])
        doubles = np.array(b" ".join(rows).split(), dtype=np.float64).tobytes()
        table, ends = _read_rows(element, doubles, bounds[:-1])
        if len(rows) < element.count or (ends > bounds[1:]).any():
            raise ValueError
        yield element.name, table


def _read_binary(elements: list[_Element], body: bytes) -> Iterator[tuple[str, _Table]]:
    offset = 0
    for element in elements:
        if element.count > len(body):
            raise ValueError
        # Usually every row is as long as the first. Where not, their starts are found one by one.
        starts = offset + (_row_end(element, body, offset) - offset) * np.arange(element.count)
        try:
            table, ends = _read_rows(element, body, starts)
            if not np.array_equal(ends[:-1], starts[1:]):
                raise ValueError
        except (ValueError, IndexError):
            for row in range(element.count):
                starts[row], offset = offset, _row_end(element, body, offset)
            table, ends = _read_rows(element, body, starts)
        offset = int(ends[-1])
        yield element.name, table


def _row_end(element: _Element, body: bytes, offset: int) -> int:
    for _, length_type, value_type in element.properties:
        length = 1
        if length_type is not None:
            length = int(np.frombuffer(body, length_type, 1, offset)[0])
            offset += length_type.itemsize
        offset += length * value_type.itemsize
    return offset


def _read_rows(element: _Element, body: bytes, starts: np.ndarray) -> tuple[_Table, np.ndarray]:
    """The rows that begin at these bytes, and where each ends."""

    def gather(dtype: np.dtype, places: np.ndarray) -> np.ndarray:
        return np.ndarray(len(body) - dtype.itemsize + 1, dtype, body, strides=(1,))[places]

    table, places = {}, starts
    for name, length_type, value_type in element.properties:
        lengths = np.ones(len(starts), np.int64)
        if length_type is not None:
            given, places = gather(length_type, places), places + length_type.itemsize
            if not (given.min() >= 0 and given.sum(dtype=np.float64) <= len(body)):
                raise ValueError
            lengths = given.astype(np.int64)
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        table[name] = gather(value_type, np.repeat(places, lengths) + within * value_type.itemsize), lengths
        places = places + lengths * value_type.itemsize
    return table, places


def format_ply(
    mesh: Polygons, colours: np.ndarray, labels: np.ndarray, confidences: np.ndarray, comments: Sequence[str]
) -> bytes:
    """Binary, with a colour, a label and a confidence for each face."""
    length_type = "uchar" if mesh.sizes.max() < 256 else "int"
    label_type = "int" if np.array_equal(labels, labels.astype(np.int32)) else "double"
    header = ["ply", "format binary_little_endian 1.0"]
    header += [f"comment {' '.join(comment.split())}" for comment in comments]
    header += [f"element vertex {len(mesh.vertices)}", *(f"property double {axis}" for axis in "xyz")]
    header += [f"element face {mesh.n_faces}", f"property list {length_type} int vertex_indices"]
    header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    header += [f"property {label_type} label", "property float confidence", "end_header\n"]

    def as_bytes(values: np.ndarray, name: str) -> np.ndarray:
        code = np.dtype(_TYPES.get(name, name)).newbyteorder("<")
        return np.ascontiguousarray(values, code).view(np.uint8).reshape(len(values), -1)

    tails = np.hstack([colours, as_bytes(labels, label_type), as_bytes(confidences, "float")])
    streams = as_bytes(mesh.sizes, length_type), as_bytes(mesh.corners, "int"), tails
    widths = np.column_stack(np.broadcast_arrays(streams[0].shape[1], 4 * mesh.sizes, tails.shape[1]))
    source = np.repeat(np.tile(np.arange(3, dtype=np.uint8), mesh.n_faces), widths.ravel())
    faces = np.empty(len(source), np.uint8)
    for number, stream in enumerate(streams):
        faces[source == number] = stream.ravel()
    return "\n".join(header).encode() + as_bytes(mesh.vertices, "double").tobytes() + faces.tobytes()
