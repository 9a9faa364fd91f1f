import pickle

import numpy as np
import pytest
from cloud.any_points import ANY_POINTS
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score as agreement

from plume_common.errors import InputError
from seg_nodes import segment_cloud

TURN = 2 * np.pi


def square(x=0.0, z=0.0):
    return 1, lambda u, v: (x + u, v, z)


@pytest.mark.parametrize(("shape", "faces"), [("box", 6), ("can", 3), ("flange", 8)])
@pytest.mark.parametrize(("noise", "least"), [(0, 0.98), (0.001, 0.93)])
def test_each_face_of_a_solid_is_one_patch(shapes, shape, faces, noise, least):
    points, truth = getattr(shapes, shape)(8000)
    result = segment_cloud(shapes.with_noise(points, noise))
    assert result.n_clusters == faces
    assert agreement(truth, result.labels) > least
    assert (np.diff(np.bincount(result.labels)) <= 0).all()


def test_a_dense_noisy_cloud_is_segmented_through_coarser_ones(shapes):
    points, truth = shapes.box(50_000)
    result = segment_cloud(shapes.with_noise(points, 0.005))
    assert result.n_clusters == 6
    assert agreement(truth, result.labels) > 0.9


@pytest.mark.parametrize(
    "place",
    [
        lambda u, v: (
            (1 + 0.3 * np.cos(TURN * v)) * np.cos(TURN * u),
            (1 + 0.3 * np.cos(TURN * v)) * np.sin(TURN * u),
            0.3 * np.sin(TURN * v),
        ),
        lambda u, v: (u, v, 0.05 * np.sin(8 * u) * np.cos(6 * v)),
    ],
    ids=["torus", "waves"],
)
def test_a_smooth_surface_that_is_no_quadric_is_one_patch(shapes, place):
    assert np.mean(segment_cloud(shapes.faces([(1, place)], 10_000)[0]).labels == 0) > 0.98


def test_the_two_sides_of_a_wall_thinner_than_the_spacing_are_told_apart(shapes):
    points, truth = shapes.box(8000, size=(1, 1, 0.015))
    assert agreement(truth, segment_cloud(points).labels) > 0.93


def test_separate_plates_in_one_plane_stay_apart(shapes):
    points, truth = shapes.faces([square(), square(x=1.3)], 3000)
    assert agreement(truth, segment_cloud(points).labels) == 1


def test_a_table_is_one_patch_though_an_object_hides_its_middle(shapes):
    roof = 0.3, lambda u, v: (1 + 0.3 * u, v, 0.2)
    points, truth = shapes.faces([square(), square(x=1.3), roof], 5000)
    assert agreement(truth == 2, segment_cloud(points).labels) == 1


def test_the_rings_of_a_lidar_make_one_floor():
    azimuth, elevation = np.meshgrid(np.linspace(0.001, TURN, 1024), np.radians(np.linspace(-30, 15, 32)))
    rays = np.dstack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    ranges = np.dstack([np.array([4, 3, 2]) / rays, np.array([-3, -2.5, -1]) / rays])
    ranges[ranges < 0] = np.inf
    labels = segment_cloud(rays * ranges.min(axis=2, keepdims=True)).labels
    assert agreement(ranges.argmin(axis=2).ravel(), labels.ravel()) > 0.95


def test_posts_that_stand_apart_in_a_lidar_scan_share_no_patch(scenes):
    posts = [scenes.drum((8 + n) * np.cos(n), (8 + n) * np.sin(n), 0.1, 3, z=0.6) for n in range(10)]
    points, truth = scenes.lidar([scenes.plane((0, 0, 1), 0), *posts], rings=48)
    labels = segment_cloud(points).labels
    assert scenes.overlaps(truth, labels)[0] > 0.85
    assert all(np.ptp(truth[labels == label]) == 0 for label in range(labels.max() + 1))


@pytest.mark.parametrize("voxel_m", [None, 0, 0.05], ids=["as scanned", "moved", "moved and thinned"])
def test_16_rings_make_one_ground_and_one_patch_of_each_wall_in_a_row(scenes, voxel_m):
    points, truth = scenes.lidar([*scenes.fences(0), scenes.drum(0, 6, 0.5, 2)], rings=16, columns=1800)
    if voxel_m is not None:
        points, truth = scenes.moved(points, truth, 0, voxel_m)
    assert scenes.overlaps(truth, segment_cloud(points).labels).min() > 0.9


def test_a_stepped_depth_frame_gives_whole_faces_and_its_zeros_are_invalid(scenes, room):
    points, truth = room[0].copy(), room[1].copy()
    points[:100], truth[:100] = 0, -1
    result = segment_cloud(points)
    assert result.n_clusters < 15
    assert scenes.overlaps(truth, result.labels)[:3].min() > 0.95
    np.testing.assert_array_equal(result.labels < 0, truth < 0)


def test_one_point_at_the_origin_is_valid_and_a_heap_is_not(shapes):
    for count, least in ((3, 0), (300, -1)):
        assert segment_cloud(np.vstack([shapes.box(2000)[0], np.zeros((count, 3))])).labels.min() == least


def test_the_fuzzy_clusters_are_found_only_when_asked_for(shapes, monkeypatch):
    points = shapes.box(2000)[0]
    with monkeypatch.context() as patched:
        patched.delattr("seg_nodes.cloud.segment.fit_clusters")
        result = pickle.loads(pickle.dumps(segment_cloud(points)))
    np.testing.assert_array_equal(result.cluster_labels, segment_cloud(points, method="clusters").labels)


def test_curvature_weight_decides_whether_a_fillet_is_its_own_patch(shapes):
    fillet = 0.47, lambda u, v: (1 + 0.3 * np.sin(u * TURN / 4), v, 0.3 - 0.3 * np.cos(u * TURN / 4))
    points, truth = shapes.faces([square(), fillet, (1, lambda u, v: (1.3, v, 0.3 + u))], 8000)
    assert agreement(truth, segment_cloud(points).labels) > 0.93
    assert segment_cloud(points, curvature_weight=0).n_clusters == 1


def test_the_papers_clusters_put_parallel_faces_together(shapes):
    points, truth = shapes.box(8000)
    result = segment_cloud(points, 3, method="clusters")
    assert agreement(truth // 2, result.labels) > 0.85
    assert 0.7 < result.partition_coefficient <= 1
    assert 0 < result.partition_entropy < 0.5
    assert 0 < result.xie_beni < 0.3
    np.testing.assert_array_equal(result.labels, result.cluster_labels)


def test_every_seed_finds_the_same_clusters(shapes):
    points = shapes.flange(5000)[0]
    costs = [segment_cloud(points, 8, method="clusters", seed=seed).objective for seed in range(5)]
    assert max(costs) < 1.001 * min(costs)


@pytest.mark.parametrize("method", ["patches", "clusters"])
def test_units_pose_order_and_duplicates_change_nothing(shapes, method):
    points = shapes.with_noise(shapes.flange(6000)[0], 0.002)
    labels = segment_cloud(points, method=method).labels
    rows = np.random.default_rng(0).permutation(np.r_[:6000, :2000])
    np.testing.assert_array_equal(segment_cloud(points[rows], method=method).labels, labels[rows])
    for scale in (1e-4, -1000):  # the second mirrors too
        moved = scale * (Rotation.from_rotvec([1, 2, 3]).apply(points) + np.array([300, -20, 7]))
        assert agreement(labels, segment_cloud(moved, method=method).labels) > 0.995


@pytest.mark.parametrize(("asked", "given"), [(1, 1), (4, 4), (6, 6), (9, 6)])
def test_n_clusters_is_the_most_patches_returned(shapes, asked, given):
    assert set(segment_cloud(shapes.box(2000)[0], asked).labels) == set(range(given))


def test_n_clusters_also_joins_patches_that_do_not_touch(shapes):
    points, truth = shapes.faces([square(), square(z=1), (0.2, lambda u, v: (u / 5, v, 1.3))], 3000)
    assert agreement(truth == 0, segment_cloud(points, 2).labels) == 1


def test_invalid_points_get_minus_one_and_an_organised_cloud_stays_organised(shapes):
    points = shapes.box(2400)[0].reshape(40, 60, 3).astype(np.float32)
    points[1, 2, 0], points[3, 4], points[5, 6, 2] = np.nan, -np.inf, np.finfo(np.float32).max
    untouched = points.copy()
    result = segment_cloud(points)
    assert np.argwhere(result.labels == -1).tolist() == [[1, 2], [3, 4], [5, 6]]
    assert result.summary == "6 patches from 2,400 points (3 invalid)"
    np.testing.assert_array_equal(points, untouched)


@pytest.mark.parametrize("method", ["patches", "clusters"])
def test_a_plane_or_a_triangle_has_one_label(shapes, method):
    assert not segment_cloud(shapes.faces([square()], 500)[0], method=method).labels.any()
    assert segment_cloud(np.eye(3, dtype=int).tolist(), method=method).labels.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.empty((0, 3)), "the cloud is empty"),
        (np.full((50, 3), np.nan), "none of the 50 points is valid"),
        (np.ones((50, 3)), "only 1 distinct valid point"),
        (np.outer(np.arange(50), [0.1, 0.2, 0.3]).astype(np.float32), "lie on one line"),
        (np.ones((50, 2)), r"shape \(50, 2\)"),
        ([["a", "b", "c"]], "not an array of real numbers"),
        (np.broadcast_to(0.0, (10_000_001, 3)), "over the limit of 10,000,000"),
    ],
)
def test_a_cloud_with_no_surface_is_refused(points, message):
    with pytest.raises(InputError, match=message):
        segment_cloud(points)


@settings(max_examples=100)
@given(ANY_POINTS, st.sampled_from(["patches", "clusters"]), st.sampled_from([None, 2, 64]))
@pytest.mark.filterwarnings("error")
def test_any_numbers_get_labels_or_a_refusal(points, method, count):
    try:
        result = segment_cloud(points, count, method=method)
    except InputError as error:
        assert "; " in str(error)
    else:
        assert set(result.labels) - {-1} == set(range(result.n_clusters))
        assert (result.labels[~np.isfinite(points).all(axis=1)] == -1).all()
