"""GLB and DAE: every piece of the scene, placed by its nodes, as one mesh."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import numpy as np

from plume_common.errors import InputError
from seg_nodes.mesh.polygons import Polygons, check_size

#: Vertices, corners and sizes, as in `Polygons`.
_Piece = tuple[np.ndarray, np.ndarray, np.ndarray]
_COMPRESSIONS = ("draco", "meshopt")
#: Left out of a DAE, so that a missing texture or the like does not make its shape unreadable.
_DECORATION = re.compile(r"(bind_material|_(image|effect|material|light|camera|animation)s?)$")


def parse_glb(content: bytes) -> Polygons:
    import trimesh

    header = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])
    if any(word in name for name in header.get("extensionsRequired", ()) for word in _COMPRESSIONS):
        raise InputError("the mesh is compressed; export it without Draco or meshopt")
    scene: trimesh.Scene = trimesh.load(  # type: ignore[assignment]
        io.BytesIO(content), "glb", force="scene", process=False, skip_materials=True
    )
    placed = (
        (matrix, scene.geometry[name]) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)
    )
    return _join(
        (trimesh.transform_points(mesh.vertices, matrix), mesh.faces.ravel(), np.full(len(mesh.faces), 3))
        for matrix, mesh in placed
        if isinstance(mesh, trimesh.Trimesh)
    )


def parse_dae(content: bytes) -> Polygons:
    from collada import Collada, common

    try:
        root = ElementTree.fromstring(content)
        for parent in list(root.iter()):
            parent[:] = [child for child in parent if not _DECORATION.search(child.tag)]
        document = Collada(io.BytesIO(ElementTree.tostring(root)))
        return _join(_dae_pieces(document.scene or document.scenes[0]))
    except (common.DaeError, ElementTree.ParseError):
        raise ValueError from None


def _dae_pieces(scene: Any) -> Iterator[_Piece]:
    skins = (controller.geometry for controller in scene.objects("controller"))
    for geometry in chain(scene.objects("geometry"), skins):
        for piece in geometry.primitives():
            corners = piece.vertex_index
            if corners is not None and corners.shape[1:] != (2,):  # lines are no surface
                sizes = np.full(len(corners), 3) if corners.ndim == 2 else piece.original.vcounts
                yield piece.vertex, corners.ravel(), sizes


def _join(pieces: Iterable[_Piece]) -> Polygons:
    """Counts as it goes, since a small file can place one piece many times."""
    kept = [(np.empty((0, 3)), np.empty(0, np.int64), np.empty(0, np.int64))]
    n_vertices = n_triangles = 0
    for vertices, corners, sizes in pieces:
        n_triangles += len(corners) - 2 * len(sizes)
        check_size(n_triangles)
        used, corners = np.unique(corners, return_inverse=True)
        kept.append((vertices[used], corners + n_vertices, sizes))
        n_vertices += len(used)
    return Polygons(*map(np.concatenate, zip(*kept, strict=True)))
