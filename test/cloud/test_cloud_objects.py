import json

import numpy as np
import pytest
from cloud.any_points import ANY_POINTS
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from plume_common.errors import InputError
from plume_locator.cli import main as locator_main
from seg_nodes import segment_objects
from seg_nodes.cli import main
from seg_nodes.cloud.camera import find_camera
from seg_nodes.cloud.files import read_cloud, write_cloud
from seg_nodes.objects.cells import cubic_cells
from seg_nodes.objects.viewpoint import recovered_camera

KINDS = ["floor", "wall", "wall", "object", "object", "object"]


def matched(result, truth):
    return [
        result.objects[np.bincount(result.labels[truth == solid]).argmax()]
        for solid in range(truth.max() + 1)
    ]


def test_a_room_gives_its_floor_walls_and_objects_with_planes_and_boxes(scenes, room):
    points, truth = room
    result = segment_objects(points)
    floor, far, side, box, cupboard, _ = found = matched(result, truth)
    assert [each.kind for each in found] == KINDS
    assert result.summary.startswith("3 objects, ") and result.n_clusters == 6
    assert scenes.overlaps(truth, result.labels).min() > 0.85
    for each, plane in ((floor, (0, -1, 0, 0.4)), (far, (0, 0, -1, 4)), (side, (1, 0, 0, 1.6))):
        np.testing.assert_allclose(each.plane, plane, atol=0.03)
    for each in found:
        own = points[result.labels == each.label].astype(float)
        assert each.point_count == len(own)
        np.testing.assert_allclose(each.centroid, own.mean(axis=0), atol=1e-6)
        assert np.mean(np.abs((own - each.box_centre) @ each.box_axes) <= each.box_size / 2 + 1e-6) > 0.999
        assert np.linalg.det(each.box_axes) == pytest.approx(1)
    assert (box.support, cupboard.support, box.plane) == (floor.label, floor.label, None)
    np.testing.assert_allclose(box.box_centre, (0.6, 0.25, 2), atol=0.03)
    np.testing.assert_allclose([*sorted(box.box_size[:2]), box.box_size[2]], (0.3, 0.5, 0.3), atol=0.06)
    assert box.corners[:, 1].max() == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize("form", ["shuffled", "millimetres", "zeros", "moved", "thinned"])
def test_the_form_of_a_frame_does_not_matter(scenes, room, form):
    points, truth = room
    rows = np.random.default_rng(0).permutation(truth.size)
    if form == "shuffled":
        points, truth = points.reshape(-1, 3)[rows], truth.ravel()[rows]
    elif form == "millimetres":
        points = 1000 * points
    elif form == "thinned":  # as by a voxel filter, and off the pixels' grid
        kept = np.unique(np.round(points / 0.015).astype(int) @ (1, 10**4, 10**8), return_index=True)[1]
        points = points.reshape(-1, 3)[kept] + np.random.default_rng(0).normal(0, 0.001, (len(kept), 3))
        truth = truth.ravel()[kept]
    else:
        points, truth = points.copy(), truth.copy()
        points[:100], truth[:100] = 0, -1
        points[200, ::7], truth[200, ::7] = np.finfo(np.float32).max / 9, -1
        if form == "moved":
            points = points @ Rotation.from_rotvec([1, 2, 3]).as_matrix() + (30, -2, 7)
    result = segment_objects(points)
    assert [each.kind for each in matched(result, truth)] == KINDS
    assert scenes.overlaps(truth, result.labels).min() > 0.75
    np.testing.assert_array_equal(result.labels < 0, truth < 0)


@pytest.mark.parametrize("voxel_m", [0, 0.03])
def test_a_frame_in_the_maps_coordinates_and_off_its_grid_gives_no_false_objects(scenes, room, voxel_m):
    points, truth = scenes.moved(room[0] @ scenes.camera_axes(0), room[1], 0, voxel_m)
    result = segment_objects(points)
    assert [each.kind for each in matched(result, truth)] == KINDS and result.n_clusters == 6
    assert scenes.overlaps(truth, result.labels).min() > 0.75


def test_a_noisy_room_that_shows_every_side_is_not_taken_for_one_frame(shapes):
    floor, wall = (9, lambda u, v: (3 * u - 1, 3 * v - 1, 0)), (6, lambda u, v: (2, 3 * u - 1, 2 * v))
    points = shapes.faces([floor, wall, *shapes.box_faces(0.5, 0.4, 0.6)[1:]], 20_000)[0]
    assert recovered_camera(cubic_cells(shapes.with_noise(points, 0.001))) is None


def test_a_stack_a_mug_and_a_half_hidden_box_are_each_whole(scenes):
    stack = [scenes.box(0.6, 0.2, (0.2, 0.16, 0.05)), scenes.box(0.6, 0.2, (0.1, 0.08, 0.06), 0.7, z=0.05)]
    hidden = [scenes.box(0.68, -0.1, (0.06, 0.26, 0.05)), scenes.drum(0.6, -0.09, 0.03, 0.2)]
    solids = [scenes.plane((0, 0, 1), 0), *stack, *hidden, scenes.drum(0.42, 0.04, 0.045, 0.09, is_open=True)]
    points, truth = scenes.kinect(solids, height_m=0.6, pitch=0.8)
    result = segment_objects(np.where(points[..., 2:] < 1.1, points, np.nan))
    assert [each.kind for each in matched(result, np.where(result.labels < 0, -1, truth))] == [
        "table",
        *5 * ["object"],
    ]
    assert scenes.overlaps(truth, result.labels)[1:].min() > 0.85


def test_a_table_is_marked_and_the_lid_of_a_crate_is_not(scenes):
    table = [scenes.box(2.3, 0.6, (0.8, 0.9, 0.04), z=0.7), scenes.box(2.3, 0.6, (0.2, 0.2, 0.2), z=0.74)]
    solids = [scenes.plane((0, 0, 1), 0), *table, scenes.box(2.6, -0.7, (0.8, 0.8, 0.7))]
    points, truth = scenes.kinect(solids, height_m=1.5, pitch=0.4, shrink=2)
    found = matched(segment_objects(points), truth)
    assert [each.kind for each in found] == ["floor", "table", "object", "object"]
    assert [each.support for each in found] == [None, None, found[1].label, found[0].label]


def test_a_cloud_that_shows_every_side_needs_no_camera(scenes, shapes):
    floor = 9, lambda u, v: (3 * u - 1, 3 * v - 1, 0)
    points, faces = shapes.faces([floor, *shapes.box_faces(0.5, 0.4, 0.6)[1:]], 12_000)
    drum = shapes.turned([(0.2, 0), (0.2, 0.5), (0, 0.5)], 900)[0] + (1.2, 1, 0)
    points, truth = np.vstack([points, drum]), np.append(faces > 0, np.full(len(drum), 2))
    assert find_camera(points) is None
    result = segment_objects(points)
    assert result.summary == "2 objects, 1 floor from 12,900 points (0 invalid)"
    assert scenes.overlaps(truth, result.labels).min() > 0.85
    assert segment_objects(points, up=(1, 0, 0)).objects[0].kind == "wall"


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(150, 1500), st.floats(-20, 20), st.integers(0, 9), st.booleans())
def test_a_camera_is_recovered_from_its_points(focal_px, offset_px, seed, is_moved):
    rng, (rows, columns) = np.random.default_rng(seed), np.mgrid[-30:30, -40:40] + offset_px
    points = np.dstack([columns / focal_px, rows / focal_px, 0 * rows + 1]) * rng.uniform(1, 3, (60, 80, 1))
    turn, shift = Rotation.random(random_state=seed).as_matrix(), rng.normal(size=3)
    if is_moved and focal_px < 700:  # any narrower, and the view is refused as too nearly parallel
        camera = find_camera(points @ turn + shift)
        np.testing.assert_allclose([camera.forward, -camera.up], turn[[2, 1]], atol=1e-4)
    else:
        camera = find_camera(rng.permutation(points.reshape(-1, 3)))
    assert camera.focal_px == pytest.approx(focal_px, rel=1e-4)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(ANY_POINTS)
@pytest.mark.filterwarnings("error")
def test_any_numbers_get_objects_or_a_refusal(points):
    try:
        result = segment_objects(points)
    except InputError as error:
        assert "; " in str(error)
    else:
        assert set(result.labels) - {-1} == {found.label for found in result.objects}
        assert (result.labels[~np.isfinite(points).all(axis=1)] == -1).all()
        assert all(np.isfinite(found.corners).all() for found in result.objects)


def test_the_commands_table_lets_locate_name_the_leaking_object(scenes, room, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_cloud("room.pcd", room[0], room[1])
    pose = ["0", "0", "0.4", "-0.5", "0.5", "-0.5", "0.5"]
    assert (
        main(["objects", "room.pcd", "-o", "out.pcd", "--pose", *pose, "--max-range-m", "3", "--json"]) == 0
    )
    found = json.loads(capsys.readouterr().out)["objects"]
    box, _ = (each for each in found if each["kind"] == "object")  # the third is out of range
    np.testing.assert_allclose(box["box_centre"], (2, -0.6, 0.15), atol=0.03)
    np.testing.assert_allclose(found[0]["plane"], (0, 0, 1, 0), atol=0.01)
    np.testing.assert_array_equal(read_cloud("out.pcd"), room[0])

    rng = np.random.default_rng(0)
    places = rng.uniform((0, -2, 0.1), (4, 2, 1), (400, 3))
    ppm = 1 + 30 / (0.2 + np.linalg.norm(places - (2, -0.6, 0.2), axis=1)) * rng.lognormal(
        0, 0.1, len(places)
    )
    np.savetxt("gas.csv", np.c_[places, ppm], delimiter=",", header="x,y,z,ppm", comments="")
    assert locator_main(["locate", "gas.csv", "--candidates", "out_objects.csv", "--json"]) == 0
    candidates = json.loads(capsys.readouterr().out)["sources"][0]["candidates"]
    assert len(candidates) == 3 and max(candidates, key=candidates.get) == box["name"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--table", "in.csv"], "would be overwritten"),
        (["--table", "out.csv"], "a name of its own"),
        (["--pose", *"0000000"], "unit quaternion"),
        (["--max-range-m", "0.1"], "none of the 3 points is valid"),
    ],
)
def test_the_command_refuses_before_it_writes(tmp_path, capsys, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("0,0,1\n0,1,0\n1,0,0\n")
    assert main(["objects", "in.csv", "-o", "out.csv", *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
