import json

import imageio.v3 as iio
import laspy
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pypcd4 import Encoding, PointCloud

from plume_common.errors import InputError
from seg_nodes.cli import main
from seg_nodes.cloud.files import read_cloud, write_cloud
from seg_nodes.palette import label_colours
from seg_nodes.preview import render_preview

POINTS = [[1.5, 2, -3], [4, 5.25, 6], [7, 8, 90]]
PCD = "VERSION .5\nFIELDS i x y z\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 3\nPOINTS 3\nDATA "
PLY = "ply\nformat ascii 1.0\nelement vertex 3\n"
PLY += "property float x\nproperty float y\nproperty float z\nend_header\n"
COLOURED = PLY.replace(
    "end_header", "".join(f"property uchar {c}\n" for c in ("red", "green", "blue")) + "end_header"
)
PADDED = (
    "FIELDS _ x y z _ ring _\nSIZE 1 4 4 4 1 2 1\nTYPE U F F F U U U\nCOUNT 0 1 1 1 2 1 0\nWIDTH 3\nDATA "
)


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.xyz", "1.5 2 -3\n4 5.25 6\n7 8 9e1"),
        ("aligned.XYZ", "  1.5\t  2  -3 \r\n  4 5.25   6\r\n\r\n  7    8  90\r\n"),
        ("normals.txt", "1.5, 2, -3,0,0,1\n4, 5.25, 6,0,0,1\n# note\n7, 8, 90,0,0,1\n"),
        ("count.pts", "3\n1.5 2 -3 0\n4 5.25 6 0\n7 8 90 0\n"),
        ("numbered.csv", "1,1.5,2,-3\n2,4,5.25,6\n3,7,8,90\n"),
        ("excel.csv", "\ufeffScan 4;;\n;;\nZ (m);Y (m);X (m)\n-3;2;1,5\n;;\n6;5,25;4\n90;8;7\n"),
        ("quoted.csv", '"name","x","y","z"\n"a","1,5","2","-3"\n"b","4","5,25","6"\n"c","7","8","90"\n'),
        ("compare.asc", "//normal_x X Y Z\n3\n0 1.5 2 -3\n0 4 5.25 6\n0 7 8 90\n"),
        ("spaced.txt", "x (mm) y (mm) z (mm)\n1.5 2 -3\n4 5.25 6\n7 8 90\n"),
        ("old.pcd", PCD + "ascii\r\n0 1.5  2 -3 \r\n0 4 5.25\t6\r\n0 7 8 90\r\n"),
        ("text.ply", PLY + "1.5 2 -3\n4 5.25 6\n7 8 90\n"),
        ("realsense.ply", COLOURED + "1.5 2 -3 \n9 9 9 \n4 5.25 6 \n9 9 9 \n7 8 90 \n9 9 9 \n"),
        (
            "blender.ply",
            PLY.replace("end_h", "element face 0\nelement edge 1\nproperty int vertex1\nend_h")
            + "1.5 2 -3 255\n4 5.25 6 255\n7 8 90 255\n0\n",
        ),
        (
            "pdal.ply",
            PLY.replace("ascii", "binary_little_endian")
            .replace("float z", "float Z")
            .replace("float", "float64")
            .encode()
            + np.array(POINTS, "<f8").tobytes(),
        ),
        ("pdal.pcd", PCD.replace("i x y z", "Intensity X Y Z") + "ascii\n0 1.5 2 -3\n0 4 5.25 6\n0 7 8 90\n"),
        (
            "padded.pcd",
            (PADDED + "binary\n").encode() + np.c_[POINTS, [0] * 3].astype("<f4").tobytes() + bytes(99),
        ),
        ("padded_text.pcd", PADDED + "ascii\n1.5 2 -3 0 0 1\n4 5.25 6 0 0 1\n7 8 90 0 0 1\n"),
        ("scans.pts", "1\r\n1.5 2 -3 -120 9 9 9\r\n0\r\n2 \r\n4 5.25 6 -80 9 9 9\r\n7 8 90 0 9 9 9"),
        (
            "points.obj",
            "# Blender\no scan\nv 1.5 2 -3 1 0 0\nvn 0 0 1\nv 4 5.25 6 1 0 0\nv\t7 8 90\np 1 2 3\n",
        ),
        ("big.ply", PLY.replace("ascii", "binary_big_endian").encode() + np.array(POINTS, ">f4").tobytes()),
    ],
)
def test_files_as_people_save_them_give_the_same_points(tmp_path, name, content):
    assert read_cloud(saved(tmp_path, name, content)).tolist() == POINTS


def test_a_gap_in_the_first_row_is_an_invalid_point_not_a_title(tmp_path):
    points = read_cloud(saved(tmp_path, "a.csv", "x,y,z\n1,2,\nn/a,2,3\n4,5,6\n"))
    np.testing.assert_array_equal(points, [[1, 2, np.nan], [np.nan, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED])
def test_every_pcd_encoding_is_read(tmp_path, encoding):
    PointCloud.from_xyz_points(np.tile(POINTS, (50, 1))).save(tmp_path / "a.pcd", encoding)
    assert read_cloud(tmp_path / "a.pcd").tolist() == 50 * POINTS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.e57", "", "not a known kind of cloud file"),
        ("a.xyz", "", "no row starts with three numbers"),
        ("a.xyz", "1 2 3\n4 five 6\n", "y of point 2 is 'five'"),
        ("a.csv", "x,y,z\n#DIV/0!,2,3\n4,5,6\n", "x of point 1 is '#DIV/0!'"),
        ("a.csv", "1,200;2.5;3\n4;5;6\n", "x of point 1 is '1,200'"),
        ("a.csv", "x_mm,y_mm,z_m\n1,2,3\n", "different units"),
        ("a.csv", "x,y,z\n1,5,2,5,3,5\n", "the header has 3 columns but the first row 6"),
        ("a.pcd", "1 2 3\n", "no PCD header"),
        ("a.pcd", PCD + "ascii\n0 1 2 3\n", "cut short or damaged .1 of 3 points"),
        ("a.pcd", PCD + "binary_compressed\nabc", "cut short or damaged"),
        ("a.pcd", PCD.replace("x y z", "a b c") + "ascii\n", "needs x, y and z"),
        ("a.pcd", PCD.replace("POINTS 3", "POINTS 20000000") + "binary\n", "over the limit"),
        ("a.las", "LASF", "cut short or damaged"),
        ("a.ply", COLOURED + "1 2 3\n4 5 6\n7 8 9\n", "cut short or damaged"),
        ("a.ply", "solid", "no PLY header"),
        ("a.ply", PLY + "1 2 3\n", "cut short or damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_cloud(saved(tmp_path, name, content))


@given(
    arrays(float, (6, 3), elements=st.floats(-1, 1, width=32), unique=True),
    st.sampled_from([0, 5e6]),
    st.sampled_from([".ply", ".pcd", ".csv"]),
)
def test_written_points_read_back_in_order_even_in_map_coordinates(tmp_path_factory, points, offset, suffix):
    path, points = tmp_path_factory.getbasetemp() / f"round_trip{suffix}", points + offset
    points[2] = np.nan
    write_cloud(path, points, np.array([0, 1, -1, 1, 0, 2]))
    np.testing.assert_allclose(read_cloud(path), points, rtol=0, atol=2e-6)


def test_other_readers_see_the_colours_labels_and_grid(tmp_path):
    points, labels = np.arange(18.0).reshape(2, 3, 3), np.array([[0, 1, 2], [2, -1, 0]])
    for name in ("a.ply", "a.pcd"):
        write_cloud(tmp_path / name, points, labels)
    ply, pcd = trimesh.load(tmp_path / "a.ply"), PointCloud.from_path(tmp_path / "a.pcd")
    for colours in (ply.colors[:, :3], PointCloud.decode_rgb(pcd.pc_data["rgb"].copy())):
        np.testing.assert_array_equal(colours, label_colours(labels.ravel()))
    for written in (pcd.pc_data["label"], ply.metadata["_ply_raw"]["vertex"]["data"]["label"]):
        assert (written.dtype, written.tolist()) == (np.uint32, [0, 1, 2, 2, 2**32 - 1, 0])
    assert (pcd.metadata.height, pcd.metadata.width) == (2, 3)


@pytest.mark.parametrize("command", ["cloud", "objects"])
def test_the_viewpoint_survives(tmp_path, command):
    header = PCD.replace("POINTS", "VIEWPOINT 1.25 -2 3 0 0.6 0 0.8\nPOINTS")
    source = saved(tmp_path, "in.pcd", header + "ascii\n0 1.5 2 -3\n0 4 5.25 6\n0 7 8 90\n")
    assert main([command, str(source), "-o", str(tmp_path / "out.pcd")]) == 0
    assert PointCloud.from_path(tmp_path / "out.pcd").metadata.viewpoint == (1.25, -2, 3, 0, 0.6, 0, 0.8)


def test_the_command_writes_labels_a_picture_and_a_summary(tmp_path, shapes, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("can.xyz", np.vstack([shapes.can(3000)[0], [np.nan] * 3]))
    assert main(["cloud", "can.xyz", "-o", "can.csv", "--preview", "can.png", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    labels = np.loadtxt("can.csv", delimiter=",", skiprows=1, usecols=6).astype(int)
    assert (summary["n_clusters"], summary["invalid"], labels[-1]) == (3, 1, -1)
    assert summary["sizes"] == np.bincount(labels[:-1]).tolist()
    assert iio.imread("can.png").shape == (960, 960, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "in.csv"], "would be overwritten"),
        (["-o", "out.obj"], "use one of .ply, .pcd, .csv"),
        (["-o", "missing/out.ply"], "there is no folder missing"),
        (["-o", "out.ply", "--preview", "view.txt"], "end it in .png"),
        (["-o", "out.ply", "--method", "fast"], "one of patches, clusters"),
    ],
)
def test_the_command_refuses_before_it_writes(tmp_path, capsys, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "in.csv", "0,0,1\n0,1,0\n1,0,0\n")
    assert main(["cloud", "in.csv", *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_the_preview_shows_the_near_side_in_front_and_the_far_side_from_behind(shapes):
    points, labels = shapes.faces(
        [(1, lambda u, v: (2 * u, v, 0)), (0.3, lambda u, v: (0.8 + 0.4 * u, v, 0.1))], 9000
    )
    picture = render_preview(points, labels, size_px=100).astype(float)
    for pixel, label in ((picture[50, 50], 1), (picture[150, 50], 0)):
        colour = label_colours(np.array(label))
        np.testing.assert_allclose(pixel / pixel.max(), colour / colour.max(), atol=0.02)
    assert (render_preview(points, labels - 2) == 255).all()


@pytest.mark.parametrize("name", ["a.las", "a.LAZ"])
def test_las_keeps_its_map_coordinates(tmp_path, name):
    points = np.tile(POINTS, (500, 1)) + np.array([571_000, 5_540_000, 0])
    cloud = laspy.create(point_format=6, file_version="1.4")
    cloud.header.offsets, cloud.header.scales = points[0], [0.001] * 3
    cloud.x, cloud.y, cloud.z = points.T
    cloud.write(path := tmp_path / name)
    np.testing.assert_allclose(read_cloud(path), points, rtol=0, atol=1e-6)
    for cut in (30, 31):
        with pytest.raises(InputError, match="cut short or damaged"):
            read_cloud(saved(tmp_path, f"cut_{name}", path.read_bytes()[:-cut]))


@given(
    st.sampled_from(
        [("a.pcd", PADDED + "ascii\n"), ("a.ply", COLOURED), ("a.pts", "3\n"), ("a.csv", "x y z\n")]
    ),
    st.integers(0, 200),
    st.text("0123456789 .-\nxe#", max_size=4),
)
def test_a_mangled_file_gives_points_or_a_one_line_message(tmp_path_factory, file, place, typed):
    text = file[1] + "1 2 3 4 5 6\n" * 3
    place %= len(text)
    try:
        points = read_cloud(
            saved(tmp_path_factory.getbasetemp(), file[0], text[:place] + typed + text[place + 1 :])
        )
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert points.shape[-1] == 3
