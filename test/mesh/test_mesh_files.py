import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from plume_common.errors import InputError
from seg_nodes.mesh.formats.files import read_mesh, write_segmentation
from seg_nodes.mesh.labels import read_labels
from seg_nodes.mesh.segmenter import MeshSegmentation

VERTICES = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 0.5, 2)]
FACES = [(0, 1, 4), (3, 2, 1, 0), (1, 2, 4)]
ROWS = "".join("{} {} {}\n".format(*vertex) for vertex in VERTICES) + "3 0 1 4\n4 3 2 1 0\n3 1 2 4\n"
PLY_HEADER = (
    "ply\nformat {} 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float32 z\n"
    "element face 3\nproperty list uchar int vertex_indices\nend_header\n"
)
OBJ = (
    "mtllib absent.mtl\nv 0 0 0\nv 1 0 0 1 0 0\nv\t1 1 0\nv 0 1 0\nv .5 .5 2\nvn 0 0 1\n"
    "usemtl a\nf 1/1/1 2//1 5\nusemtl b\nf -2 -3 \\\n-4 -5 # base\nusemtl a\nf 2 3 5\nv 9 9 9\n"
)
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_materials><material id="paint"><instance_effect url="#absent"/></material></library_materials>
<library_geometries><geometry id="g"><mesh><source id="s">
<float_array id="a" count="15">-2 0 0 -1.5 0 0 -1.5 .5 0 -2 .5 0 -1.75 .25 1</float_array>
<technique_common><accessor source="#a" count="5" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1</p></lines>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 4</p></triangles>
<polylist count="2"><input semantic="VERTEX" source="#v" offset="0"/>
<vcount>4 3</vcount><p>3 2 1 0 1 2 4</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><scale>2 2 2</scale><node><translate>2 0 0</translate>
<instance_geometry url="#g"><bind_material><technique_common><instance_material symbol="m" target="#paint"/>
</technique_common></bind_material></instance_geometry></node></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
GLB = trimesh.creation.box().export(file_type="glb")


def binary_ply(encoding, order):
    faces = b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in FACES)
    return PLY_HEADER.format(encoding).encode() + np.array(VERTICES, f"{order}f4").tobytes() + faces


FILES = {
    "plain.off": f"OFF\n5 3 0\n{ROWS}".encode(),
    "windows.OFF": f"\ufeff# by hand\nCOFF5 3 0\n\n{ROWS}".replace("\n", " \r\n").encode(),
    "groups.obj": OBJ.encode(),
    "text.ply": (PLY_HEADER.format("ascii") + ROWS).replace("\n", "\r\n").encode(),
    "undeclared.ply": (PLY_HEADER.format("ascii") + ROWS.replace("\n", " 9 9\n")).encode(),
    "realsense.ply": (
        PLY_HEADER.format("ascii").replace("element face", "property uchar red\nelement face")
        + ROWS.replace("\n", " \n\t9\n", 5)
    ).encode(),
    "little.ply": binary_ply("binary_little_endian", "<"),
    "big.ply": binary_ply("binary_big_endian", ">"),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_is_the_pyramid(mesh):
    np.testing.assert_array_equal(mesh.vertices[:5], VERTICES)
    assert [tuple(face) for face in np.split(mesh.corners, mesh.starts[1:])] == FACES


@pytest.mark.parametrize("name", FILES)
def test_faces_are_read_whole_and_in_order(tmp_path, name):
    assert_is_the_pyramid(read_mesh(saved(tmp_path, name, FILES[name])))


def test_stl_is_read_as_binary_and_as_several_solids(tmp_path):
    box = trimesh.creation.box()
    binary = b"solid" + box.export(file_type="stl")[5:]
    text = box.export(file_type="stl_ascii").replace("solid", "solid Würfel", 1).encode("cp1252")
    for content, copies in ((binary, 1), (text + b"\n" + text, 2)):
        mesh = read_mesh(saved(tmp_path, "box.STL", content))
        np.testing.assert_array_equal(
            mesh.vertices[mesh.triangulate()[0]], np.tile(box.triangles, (copies, 1, 1))
        )


def test_dae_is_placed_by_its_nodes_and_keeps_its_polygons(tmp_path):
    mesh = read_mesh(saved(tmp_path, "a.dae", DAE))
    assert mesh.sizes.tolist() == [3, 4, 3]
    np.testing.assert_array_equal(mesh.vertices[mesh.corners], np.array(VERTICES)[np.concatenate(FACES)])


def test_glb_is_placed_by_its_nodes_and_each_copy_counts(tmp_path, monkeypatch):
    box, scene = trimesh.creation.box((1, 2, 3)), trimesh.Scene()
    outer = trimesh.transformations.rotation_matrix(1, (1, 2, 3), (4, 0, 0))
    inner = trimesh.transformations.scale_and_translate(2, (0, 9, 0))
    scene.add_geometry(box, node_name="outer", geom_name="box", transform=outer)
    scene.graph.update("inner", "outer", matrix=inner, geometry="box")
    path = saved(tmp_path, "a.glb", scene.export(file_type="glb"))
    mesh, corners = read_mesh(path), box.triangles.reshape(-1, 3)
    expected = [trimesh.transform_points(corners, matrix) for matrix in (outer, outer @ inner)]
    np.testing.assert_allclose(mesh.vertices[mesh.corners], np.concatenate(expected), atol=1e-5)
    monkeypatch.setattr("seg_nodes.mesh.polygons.MAX_TRIANGLES", 20)
    with pytest.raises(InputError, match="24 triangles"):
        read_mesh(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.glb", GLB[:-9], "cut short or is not GLB"),
        ("a.glb", b"", "cut short or is not GLB"),
        ("a.glb", GLB[:12] + b'\x3c\0\0\0JSON{"extensionsRequired":["KHR_draco_mesh_compression"]}', "Draco"),
        ("a.dae", DAE[:-9], "cut short or is not DAE"),
        ("a.dae", DAE.replace('url="#g"', 'url="#absent"'), "cut short or is not DAE"),
        ("a.off", f"OFF\n5 4 0\n{ROWS}", "promises 5 vertices and 4 faces, but 8 lines follow"),
        ("a.off", f"OFF\n5 3 0\n{ROWS}".replace("1 2 4", "1 2 5"), "face 2 uses vertex 5"),
        ("a.off", f"OFF\n5 3 0\n{ROWS}".replace(".", ","), "write decimal points"),
        ("a.off", "OFF\n5 9000000 0\n", "9,000,000 triangles"),
        ("a.off", "", "cut short or is not OFF"),
        ("a.obj", OBJ + "f 0 1 2", "vertex 0, but the vertices are numbered 1 to 6"),
        ("a.obj", "v 0 0 0", "no faces"),
        ("a.ply", FILES["little.ply"][:-2], "cut short or is not PLY"),
        ("a.ply", FILES["text.ply"][:-4], "cut short or is not PLY"),
        ("a.stl", trimesh.creation.box().export(file_type="stl")[:-9], "cut short or is not STL"),
        ("a.step", "", "does not end in .off"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_mesh(saved(tmp_path, name, content))


@given(st.sampled_from(sorted(FILES)), st.integers(0, 250), st.integers(0, 9), st.binary(max_size=4))
def test_a_corrupted_file_gives_a_valid_mesh_or_an_input_error(tmp_path_factory, name, place, length, junk):
    content = FILES[name]
    place %= len(content)
    path = saved(tmp_path_factory.getbasetemp(), name, content[:place] + junk + content[place + length :])
    try:
        mesh = read_mesh(path)
    except InputError as error:
        assert name in str(error)
    else:
        assert np.isfinite(mesh.vertices[mesh.triangulate()[0]]).all()


def result(parts):
    return MeshSegmentation(np.array(parts), np.array([1, 0, 1]), np.array([0.5, 1, 0.25]))


def test_written_labels_read_back(tmp_path):
    for name, parts, expected in [
        ("numbers.seg", [3, 70], [70, 3, 70]),
        ("numbers.ply", [3, 70], [70, 3, 70]),
        ("names.ply", ["base", "left side"], ["left side", "base", "left side"]),
        ("names.seg", ["base", "side"], [1, 0, 1]),
        ("names.txt", ["base", "left side"], ["left side", "base", "left side"]),
    ]:
        write_segmentation(tmp_path / name, (VERTICES, FACES), result(parts))
        assert read_labels(tmp_path / name, 3).tolist() == expected
    with pytest.raises(InputError, match="needs named parts"):
        write_segmentation(tmp_path / "numbers.txt", (VERTICES, FACES), result([3, 70]))


def test_a_coloured_ply_keeps_the_faces_and_opens_elsewhere(tmp_path):
    write_segmentation(tmp_path / "out.ply", (VERTICES, FACES), result(["two\nlines", "end_header"]))
    assert_is_the_pyramid(read_mesh(tmp_path / "out.ply"))
    write_segmentation(tmp_path / "out.ply", (VERTICES, [face[:3] for face in FACES]), result([3, 70]))
    mesh = trimesh.load(tmp_path / "out.ply", process=False)
    colours, rows = mesh.visual.face_colors.tolist(), mesh.metadata["_ply_raw"]["face"]["data"]
    assert colours[0] == colours[2] != colours[1]
    assert rows[["label", "confidence"]].tolist() == [(70, 0.5), (3, 1), (70, 0.25)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.seg", "\ufeff2\r\n 10 \r\n\r\n2.0e+00", [2, 10, 2]),
        ("a.seg", "leg\n-1\nseat", ["leg", "-1", "seat"]),
        ("a.seg", "0\n-1\n1", [0, -1, 1]),
        ("a.seg", "2 10 2\n", [2, 10, 2]),
        ("a.seg", "leg\nseat top\nleg\n", ["leg", "seat top", "leg"]),
        ("a_labels.txt", "leg\n1\n3\nunused\n\nseat\n2 \n", ["leg", "seat", "leg"]),
        ("a_labels.txt", "leg\n1\nseat\n2\nleg\n3", ["leg", "seat", "leg"]),
    ],
)
def test_label_files_are_read_as_people_save_them(tmp_path, name, content, expected):
    assert read_labels(saved(tmp_path, name, content), 3).tolist() == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.seg", "1\n2\n", "2 labels for 3 faces"),
        ("a.seg", "", "0 labels for 3 faces"),
        ("a.seg", "label\n1\n2\n", "'label' stands among numbers"),
        ("a.seg", "1\n2\n1".encode("utf-16"), "not UTF-8"),
        ("a.ply", FILES["text.ply"], "no readable `label`"),
        ("a.seg", "-1\n-1\n-1", "every face is unlabelled"),
        ("a.txt", "leg\n0 1 2", "'leg' lists face 0, but faces are numbered 1 to 3"),
        ("a.txt", "leg\n1 2\nseat\n2 3", "face 2 is in both 'leg' and 'seat'"),
        ("a.txt", "leg\n1 3", "1 of the 3 faces are in no part, the first being 2"),
        ("a.txt", "1\n2\n1", "starts with numbers"),
    ],
)
def test_a_label_file_that_does_not_fit_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_labels(saved(tmp_path, name, content), 3)
